//! Where AWS is and who calls it, worked out from options, variables and the shared files.

use std::collections::BTreeMap;
use std::time::Duration;

use reqwest::Url;
use terrace_statemgr::Error;

use super::profile::Profiles;
use super::source::{self, Source};
use crate::net::{Retry, Transport, parse_url};
use crate::settings::{Settings, wrong};

/// The options of the `s3` backend that concern access. The `skip_` options and `retry_mode` only
/// switch off or tune checks that this client does not make.
#[rustfmt::skip]
pub(crate) const OPTIONS: &[&str] = &[
    "access_key", "secret_key", "token", "profile", "shared_config_files",
    "shared_credentials_file", "shared_credentials_files", "assume_role",
    "assume_role_with_web_identity", "role_arn", "session_name", "external_id",
    "assume_role_duration_seconds", "assume_role_policy", "assume_role_policy_arns",
    "assume_role_tags", "assume_role_transitive_tag_keys", "allowed_account_ids",
    "forbidden_account_ids", "region", "sts_region", "endpoints", "endpoint", "dynamodb_endpoint",
    "iam_endpoint", "sts_endpoint", "use_fips_endpoint", "use_dualstack_endpoint",
    "ec2_metadata_service_endpoint", "ec2_metadata_service_endpoint_mode", "custom_ca_bundle",
    "insecure", "http_proxy", "https_proxy", "no_proxy", "max_retries", "retry_mode",
    "skip_credentials_validation", "skip_metadata_api_check", "skip_region_validation",
    "skip_requesting_account_id",
];

/// Names what only the engine supports in these settings.
pub(crate) fn lacking(settings: Settings<'_>) -> Option<String> {
    let blocks = [
        ("endpoints", &["s3", "dynamodb", "sts", "iam", "sso"][..]),
        ("assume_role", source::ROLE_OPTIONS),
        ("assume_role_with_web_identity", source::WEB_IDENTITY_OPTIONS),
    ];
    for (name, known) in blocks {
        match settings.block(name) {
            Ok(None) => {}
            Ok(Some(block)) if block.other_than(known).is_none() => {}
            _ => return Some(format!("this form of `{name}`")),
        }
    }
    let region = settings.text_or("region", REGION_VARIABLES).ok()?.unwrap_or_default();
    if region.contains("-iso") || region.contains("fips") || region.starts_with("eusc-") {
        return Some(format!("the region {region}"));
    }
    Profiles::load(settings).ok()?.lacking()
}

const REGION_VARIABLES: &[&str] = &["AWS_REGION", "AWS_DEFAULT_REGION"];

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(crate) enum Service {
    S3,
    DynamoDb,
    Sts,
    Sso,
    SsoOidc,
}

impl Service {
    /// The name in signatures, options and variables.
    pub(super) fn name(self) -> &'static str {
        match self {
            Service::S3 => "s3",
            Service::DynamoDb => "dynamodb",
            Service::Sts => "sts",
            Service::Sso => "sso",
            Service::SsoOidc => "sso_oidc",
        }
    }
}

#[derive(Clone, PartialEq, Eq, Hash)]
pub(crate) struct Access {
    pub(super) source: Source,
    pub(super) transport: Transport,
    pub(super) retry: Retry,
    pub(super) allowed_accounts: Vec<String>,
    pub(super) forbidden_accounts: Vec<String>,
    region: String,
    sts_region: Option<String>,
    endpoints: BTreeMap<Service, Url>,
    fips: bool,
    dual_stack: bool,
}

impl Access {
    pub(crate) fn of(settings: Settings<'_>) -> Result<Access, Error> {
        let profiles = Profiles::load(settings)?;
        let switch = |name: &str| {
            let set = settings.flag(name, &[&format!("AWS_{}", name.to_uppercase())])?;
            Ok::<_, Error>(set.unwrap_or(profiles.setting(name) == Some("true")))
        };
        let mut endpoints = BTreeMap::new();
        let shared = !switch("ignore_configured_endpoint_urls")?;
        for service in
            [Service::S3, Service::DynamoDb, Service::Sts, Service::Sso, Service::SsoOidc]
        {
            let url = custom_endpoint(settings, shared.then_some(&profiles), service.name())?;
            endpoints.extend(url.map(|url| (service, url)));
        }

        let mut transport = Transport::from_environment(settings);
        transport.http_proxy = settings.text("http_proxy")?.or(transport.http_proxy);
        transport.https_proxy = settings.text("https_proxy")?.or(transport.https_proxy);
        transport.no_proxy = settings.text("no_proxy")?.or(transport.no_proxy);
        transport.insecure = settings.is_on("insecure")?;
        let bundle = settings.text_or("custom_ca_bundle", &["AWS_CA_BUNDLE"])?;
        let bundle = bundle.as_deref().or(profiles.setting("ca_bundle"));
        transport.authorities = bundle.map(|path| settings.read_file(path)).transpose()?;

        Ok(Access {
            source: Source::of(settings, &profiles)?,
            transport,
            retry: Retry {
                times: settings.number("max_retries", &[])?.unwrap_or(5),
                shortest: Duration::from_millis(100),
                longest: Duration::from_secs(5),
            },
            allowed_accounts: settings.list("allowed_account_ids")?,
            forbidden_accounts: settings.list("forbidden_account_ids")?,
            region: settings.required("region", REGION_VARIABLES)?,
            sts_region: settings.text("sts_region")?,
            endpoints,
            fips: switch("use_fips_endpoint")?,
            dual_stack: switch("use_dualstack_endpoint")?,
        })
    }

    pub(super) fn region_of(&self, service: Service) -> &str {
        self.sts_region.as_deref().filter(|_| service == Service::Sts).unwrap_or(&self.region)
    }

    pub(crate) fn endpoint(&self, service: Service) -> Result<Url, Error> {
        self.endpoint_in(service, self.region_of(service))
    }

    pub(super) fn endpoint_in(&self, service: Service, region: &str) -> Result<Url, Error> {
        if let Some(url) = self.endpoints.get(&service) {
            return Ok(url.clone());
        }
        if !region.bytes().all(|byte| byte.is_ascii_alphanumeric() || byte == b'-') {
            return Err(wrong("region", "the name of a region, such as eu-west-1"));
        }
        let label = match service {
            Service::Sso => "portal.sso",
            Service::SsoOidc => "oidc",
            other => other.name(),
        };
        // In GovCloud the ordinary endpoints of all but S3 are the FIPS ones.
        let implied = region.starts_with("us-gov-") && service != Service::S3 && !self.dual_stack;
        let fips = if self.fips && !implied { "-fips" } else { "" };
        let china = region.starts_with("cn-");
        let domain = if china { "amazonaws.com.cn" } else { "amazonaws.com" };
        let rest = match (self.dual_stack, service) {
            (false, _) => format!("{region}.{domain}"),
            (true, Service::S3) => format!("dualstack.{region}.{domain}"),
            (true, _) if china => format!("{region}.api.amazonwebservices.com.cn"),
            (true, _) => format!("{region}.api.aws"),
        };
        parse_url("region", &format!("https://{label}{fips}.{rest}"))
    }
}

/// `shared` is absent where the SDK-wide ways to set an endpoint are switched off.
fn custom_endpoint(
    settings: Settings<'_>,
    shared: Option<&Profiles>,
    service: &str,
) -> Result<Option<Url>, Error> {
    let upper = service.to_uppercase();
    let variables = [&format!("AWS_ENDPOINT_URL_{upper}")[..], &format!("AWS_{upper}_ENDPOINT")];
    let older = if service == "s3" { "endpoint".into() } else { format!("{service}_endpoint") };
    let in_block = settings.block("endpoints")?.map(|block| block.text(service)).transpose()?;
    let text = in_block.flatten().or(settings.text_or(&older, &variables)?).or_else(|| {
        let profiles = shared?;
        settings.variable("AWS_ENDPOINT_URL").or(profiles.endpoint(service).map(str::to_owned))
    });
    let parse = |text: String| {
        let scheme = if text.contains("://") { "" } else { "https://" };
        parse_url(&format!("endpoints.{service}"), &format!("{scheme}{text}"))
    };
    text.map(parse).transpose()
}
