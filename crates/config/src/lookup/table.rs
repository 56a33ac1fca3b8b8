//! Which arguments identify each type of object, by the providers' documentation.
//!
//! A type that is not listed follows the general rule: its data source names a resource of the same
//! type, and each of its arguments must equal the resource's argument of that name.

use std::path::Path;

use super::term::Term;
use crate::eval::Value;
use crate::paths;

/// How one or several types of data source name their objects.
pub(super) struct Kind {
    sources: &'static [&'static str],
    /// The types of resource that it names, if not its own. The first that has a match counts.
    pub(super) targets: &'static [(&'static str, UpdateVisibility)],
    /// The arguments that name an object, each with the resource's argument. The first one set counts.
    pub(super) names: &'static [(&'static str, &'static str)],
    /// The other arguments that the resource spells otherwise.
    pub(super) renamed: &'static [(&'static str, &'static str)],
    /// The arguments that do not choose between objects.
    pub(super) ignored: &'static [&'static str],
    /// Whether it gives every object that fits, and not exactly one.
    pub(super) is_plural: bool,
}

/// How much of an update of an object its data source shows.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum UpdateVisibility {
    /// The attributes that change, under the same names.
    Attributes,
    /// Nothing, as long as the object still fits.
    Existence,
    /// Anything might differ.
    Unforeseen,
}

const GENERAL: Kind =
    Kind { sources: &[], targets: &[], names: &[], renamed: &[], ignored: &[], is_plural: false };
const BY_NAME: Kind = Kind { names: &[("name", "name")], ..GENERAL };

const KINDS: &[Kind] = &[
    Kind {
        sources: &["aws_ssm_parameter"],
        names: &[("name", "name"), ("arn", "name")],
        ignored: &["with_decryption"],
        ..GENERAL
    },
    Kind {
        sources: &["aws_ssm_parameters_by_path"],
        targets: &[("aws_ssm_parameter", UpdateVisibility::Unforeseen)],
        names: &[("path", "name")],
        ignored: &["recursive", "with_decryption"],
        is_plural: true,
        ..GENERAL
    },
    Kind {
        sources: &["aws_secretsmanager_secret"],
        names: &[("name", "name"), ("arn", "name")],
        ..GENERAL
    },
    Kind {
        sources: &["aws_secretsmanager_secret_version"],
        targets: &[
            ("aws_secretsmanager_secret_version", UpdateVisibility::Unforeseen),
            ("aws_secretsmanager_secret", UpdateVisibility::Existence),
        ],
        names: &[("secret_id", "name")],
        ignored: &["version_id", "version_stage"],
        ..GENERAL
    },
    Kind {
        sources: &["aws_vpc", "aws_subnet"],
        names: &[("cidr_block", "cidr_block")],
        ignored: &["state"],
        ..GENERAL
    },
    Kind {
        sources: &["aws_vpcs"],
        targets: &[("aws_vpc", UpdateVisibility::Existence)],
        is_plural: true,
        ..GENERAL
    },
    Kind {
        sources: &["aws_subnets", "aws_subnet_ids"],
        targets: &[("aws_subnet", UpdateVisibility::Existence)],
        is_plural: true,
        ..GENERAL
    },
    Kind {
        sources: &["aws_security_groups"],
        targets: &[("aws_security_group", UpdateVisibility::Existence)],
        is_plural: true,
        ..GENERAL
    },
    Kind {
        sources: &["aws_route53_zone"],
        renamed: &[("private_zone", "vpc"), ("vpc_id", "vpc.vpc_id")],
        ..BY_NAME
    },
    Kind {
        sources: &["aws_acm_certificate"],
        names: &[("domain", "domain_name")],
        renamed: &[("types", "type"), ("key_types", "key_algorithm")],
        ignored: &["most_recent", "statuses"],
        ..GENERAL
    },
    Kind {
        sources: &["aws_kms_key"],
        targets: &[("aws_kms_alias", UpdateVisibility::Unforeseen)],
        names: &[("key_id", "name")],
        ignored: &["grant_tokens"],
        ..GENERAL
    },
    // The ARN of the alias's key changes with its `target_key_id`.
    Kind {
        sources: &["aws_kms_alias"],
        targets: &[("aws_kms_alias", UpdateVisibility::Unforeseen)],
        ..BY_NAME
    },
    Kind {
        sources: &[
            "aws_eks_cluster",
            "aws_iam_role",
            "aws_security_group",
            "aws_sns_topic",
            "aws_sqs_queue",
        ],
        ..BY_NAME
    },
    Kind {
        sources: &["aws_eks_cluster_auth"],
        targets: &[("aws_eks_cluster", UpdateVisibility::Existence)],
        ..BY_NAME
    },
    Kind { sources: &["aws_iam_policy"], names: &[("name", "name"), ("arn", "name")], ..GENERAL },
    Kind { sources: &["aws_iam_user"], names: &[("user_name", "name")], ..GENERAL },
    Kind { sources: &["aws_iam_group"], names: &[("group_name", "name")], ..GENERAL },
    Kind { sources: &["aws_s3_bucket"], names: &[("bucket", "bucket")], ..GENERAL },
    Kind { sources: &["aws_ecs_cluster"], names: &[("cluster_name", "name")], ..GENERAL },
    Kind {
        sources: &["aws_db_instance"],
        names: &[("db_instance_identifier", "identifier")],
        ..GENERAL
    },
    Kind {
        sources: &[
            "azurerm_key_vault",
            "azurerm_resource_group",
            "azurerm_subnet",
            "azurerm_virtual_network",
            "google_compute_network",
            "google_compute_subnetwork",
        ],
        ..BY_NAME
    },
    // A new value makes a new version with a new id, which the plan does not show.
    Kind {
        sources: &["azurerm_key_vault_secret"],
        targets: &[("azurerm_key_vault_secret", UpdateVisibility::Unforeseen)],
        ignored: &["version"],
        ..BY_NAME
    },
    Kind { sources: &["azurerm_key_vault_certificate"], ignored: &["version"], ..BY_NAME },
    Kind {
        sources: &["google_secret_manager_secret"],
        names: &[("secret_id", "secret_id")],
        ..GENERAL
    },
    Kind {
        sources: &[
            "google_secret_manager_secret_version",
            "google_secret_manager_secret_version_access",
        ],
        targets: &[
            ("google_secret_manager_secret_version", UpdateVisibility::Unforeseen),
            ("google_secret_manager_secret", UpdateVisibility::Existence),
        ],
        names: &[("secret", "secret_id")],
        ignored: &["fetch_secret_data", "is_secret_data_base64", "version"],
        ..GENERAL
    },
    Kind {
        sources: &["local_file", "local_sensitive_file"],
        targets: &[
            ("local_file", UpdateVisibility::Unforeseen),
            ("local_sensitive_file", UpdateVisibility::Unforeseen),
        ],
        names: &[("filename", "filename")],
        ..GENERAL
    },
    Kind { sources: &[OUTPUTS], names: &[("workspace", "workspace")], ..GENERAL },
];

/// Every Kubernetes object, config maps and secrets among them.
const KUBERNETES: Kind = Kind {
    names: &[("metadata.name", "metadata.name")],
    renamed: &[("metadata.namespace", "metadata.namespace")],
    ignored: &["binary_data", "immutable"],
    ..GENERAL
};

/// The data source that reads the outputs of a workspace of HCP Terraform.
pub(super) const OUTPUTS: &str = "tfe_outputs";

/// The type through which roots hand each other a secret's ARN, and the arguments that hold it.
pub(super) const PARAMETER: &str = "aws_ssm_parameter";
pub(super) const PARAMETER_VALUES: [&str; 2] = ["value", "insecure_value"];

/// Data sources that do something, and share only their name with a resource.
const NO_LOOKUPS: [&str; 2] = ["aws_kms_ciphertext", "aws_lambda_invocation"];

/// The arguments that name an object under the general rule. The first one set counts.
pub(super) const NAMES: [&str; 11] = [
    "name",
    "key",
    "bucket",
    "path",
    "identifier",
    "display_name",
    "slug",
    "title",
    "domain",
    "url",
    "username",
];

/// The endings of arguments that name an object where none of [`NAMES`] and no tag does.
pub(super) const NAME_ENDINGS: [&str; 3] = ["_identifier", "_name", "_id"];

/// The names of EC2's filters, each with the resource's argument.
pub(super) const FILTERS: [(&str, &str); 6] = [
    ("availability-zone", "availability_zone"),
    ("cidr", "cidr_block"),
    ("cidr-block", "cidr_block"),
    ("cidr-block-association.cidr-block", "cidr_block"),
    ("group-name", "name"),
    ("vpc-id", "vpc_id"),
];

/// A type without the `_v1` that the Kubernetes provider gives a second name for it.
pub(super) fn plain_type(type_name: &str) -> &str {
    match type_name.strip_suffix("_v1") {
        Some(plain) if type_name.starts_with("kubernetes_") => plain,
        _ => type_name,
    }
}

pub(super) fn kind(type_name: &str) -> Option<&'static Kind> {
    if NO_LOOKUPS.contains(&type_name) {
        return None;
    }
    let general = if type_name.starts_with("kubernetes_") { &KUBERNETES } else { &GENERAL };
    Some(KINDS.iter().find(|kind| kind.sources.contains(&type_name)).unwrap_or(general))
}

/// The types of resource that a type of data source names.
pub(super) fn targets(type_name: &str) -> Vec<(&str, UpdateVisibility)> {
    match kind(type_name) {
        None => Vec::new(),
        Some(Kind { targets: [], .. }) => {
            vec![(plain_type(type_name), UpdateVisibility::Attributes)]
        }
        Some(kind) => kind.targets.to_vec(),
    }
}

/// The argument of a resource that holds a field. A secret's version goes by its secret's name.
pub(super) fn argument<'a>(type_name: &str, field: &'a str) -> &'a str {
    match (type_name, field) {
        ("aws_secretsmanager_secret_version", "name") => "secret_id",
        ("google_secret_manager_secret_version", "secret_id") => "secret",
        _ => field,
    }
}

/// The argument that an attribute such as `id` stands for, wherever either may name the object.
pub(super) fn named_by(type_name: &str, attribute: &str) -> Option<&'static str> {
    match (type_name, attribute) {
        ("azurerm_key_vault", "id") => Some("name"),
        ("aws_s3_bucket", "id") => Some("bucket"),
        _ => None,
    }
}

/// Whether an attribute that is not configured names a secret, and with it the secret's place.
pub(super) fn names_secret(type_name: &str, attribute: &str) -> bool {
    matches!(
        (type_name, attribute),
        ("aws_secretsmanager_secret", "id" | "arn" | "name")
            | ("google_secret_manager_secret", "id" | "name")
    )
}

/// Whether an object is a secret or a part of one, and so lies wherever that secret does.
pub(super) fn lies_with_secret(type_name: &str) -> bool {
    ["aws_secretsmanager_secret", "google_secret_manager_secret"]
        .iter()
        .any(|start| type_name.starts_with(start))
}

/// Whether a type's objects belong to a zone of Google Cloud, unless they name a `location`.
pub(super) fn is_zonal(type_name: &str) -> bool {
    const ZONAL: [&str; 12] = [
        "google_compute_autoscaler",
        "google_compute_disk",
        "google_compute_instance",
        "google_compute_network_endpoint",
        "google_compute_node_group",
        "google_compute_reservation",
        "google_compute_storage_pool",
        "google_compute_target_instance",
        "google_container_cluster",
        "google_container_node_pool",
        "google_filestore_instance",
        "google_tpu_",
    ];
    ZONAL.iter().any(|start| type_name.starts_with(start)) && !type_name.contains("_template")
}

/// Whether a type's objects belong to no region.
pub(super) fn is_global(type_name: &str) -> bool {
    const GLOBAL: [&str; 10] = [
        "aws_cloudfront_",
        "aws_iam_",
        "aws_organizations_",
        "aws_route53_zone",
        "aws_s3_",
        "google_compute_network",
        "google_dns_",
        "google_secret_manager_secret",
        "google_service_account",
        "google_storage_",
    ];
    GLOBAL.iter().any(|start| type_name.starts_with(start))
}

/// A field in the spelling that both ends share. `dir` is where relative paths start.
pub(super) fn normal(type_name: &str, field: &str, term: Term, dir: &Path) -> Term {
    let last_part = |text: &str| text.rsplit('/').next().unwrap_or(text).to_owned();
    let or = |term: Term, default: &str| term.or_else(|| Term::Text(default.to_owned()));
    match (type_name, field) {
        // A parameter outside any hierarchy answers to `name` and to `/name`.
        ("aws_ssm_parameter", "name") => term.map(|name| name.trim_start_matches('/').to_owned()),
        ("aws_route53_zone", "name") | ("aws_acm_certificate", "domain_name") => {
            term.map(|name| name.trim_end_matches('.').to_lowercase())
        }
        ("aws_acm_certificate", "type") => or(term, "AMAZON_ISSUED"),
        ("aws_acm_certificate", "key_algorithm") => or(term, "RSA_2048"),
        ("local_file" | "local_sensitive_file", "filename") => {
            term.map(|path| paths::text(&paths::clean(&dir.join(path))))
        }
        (_, "metadata.namespace") => or(term, "default"),
        (_, "key_vault_id") => term.map(|id| last_part(id).to_lowercase()),
        (_, "secret_id") if type_name.starts_with("google_") => term.map(last_part),
        _ if type_name.starts_with("azurerm_") && field.ends_with("name") => {
            term.map(str::to_lowercase)
        }
        _ => term,
    }
}

/// Whether a hosted zone is private, from its `vpc` blocks.
pub(super) fn is_private(networks: &Value) -> Term {
    match networks {
        Value::Unknown(_) => Term::Unknown,
        _ if networks.is_null() || networks.elements() == Some(&[]) => Term::Text("false".into()),
        _ => Term::Text("true".into()),
    }
}

/// A name that also says where its object is: an ARN, or the full name of a Google secret.
pub(super) struct FullName<'a> {
    pub(super) account: &'a str,
    pub(super) region: &'a str,
    /// The names that it may stand for.
    pub(super) names: Vec<&'a str>,
}

pub(super) fn full_name<'a>(type_name: &str, text: &'a str) -> Option<FullName<'a>> {
    if type_name.starts_with("google_") {
        let (account, name) = text.strip_prefix("projects/")?.split_once("/secrets/")?;
        return Some(FullName { account, region: "", names: vec![name] });
    }
    let ["arn", _, service, region, account, rest] = Vec::from_iter(text.splitn(6, ':'))[..] else {
        return None;
    };
    let names = match service {
        "ssm" => vec![rest.strip_prefix("parameter")?],
        "iam" => vec![rest.rsplit('/').next()?],
        "secretsmanager" => {
            // A whole ARN ends in a hyphen and six random characters.
            let name = rest.strip_prefix("secret:")?;
            let short = name.rsplit_once('-').filter(|(_, suffix)| suffix.len() == 6);
            [name].into_iter().chain(short.map(|(start, _)| start)).collect()
        }
        _ => vec![rest],
    };
    Some(FullName { account, region, names })
}
