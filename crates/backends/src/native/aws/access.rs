//! Where AWS is and who calls it, worked out from options, variables and the shared files.

use std::time::Duration;

use reqwest::Url;
use terrace_place::{Endpoints, Options, Profiles, Service};
use terrace_statemgr::Error;

use super::role;
use super::source::Source;
use crate::native::net::requests::{Retry, Transport, parse_url};
use crate::settings::{Settings, read_file, wrong};

/// The options of the `s3` backend that concern access. The `skip_` options and `retry_mode` only
/// switch off or tune checks that this client does not make.
#[rustfmt::skip]
pub(crate) const OPTIONS: &[&str] = &[
    "access_key", "secret_key", "token", "profile", "shared_config_files",
    "shared_credentials_file", "shared_credentials_files", "assume_role",
    "assume_role_with_web_identity", "role_arn", "session_name", "external_id",
    "assume_role_duration_seconds", "assume_role_policy", "assume_role_policy_arns",
    "assume_role_tags", "allowed_account_ids",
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
        ("assume_role", role::OPTIONS),
        ("assume_role_with_web_identity", role::WEB_IDENTITY_OPTIONS),
    ];
    for (name, known) in blocks {
        match settings.block(name) {
            Ok(None) => {}
            Ok(Some(block)) if block.other_than(known).is_none() => {}
            _ => return Some(format!("this form of `{name}`")),
        }
    }
    let access = Access::of(settings).ok()?;
    let is_unknown = |it| access.endpoints.url(it, access.region_of(it)).is_none();
    if [Service::S3, Service::DynamoDb, Service::Sts].into_iter().any(is_unknown) {
        return Some("this region".into());
    }
    if settings.value("http_proxy").is_some() && access.transport.https_proxy.is_none() {
        // Terraform then uses it for HTTPS too, and OpenTofu does not.
        return Some("`http_proxy` without `https_proxy`".into());
    }
    access.source.lacking(&access.region).map(str::to_owned)
}

/// With five retries, the pauses outlast six seconds of throttling.
const RETRY: Retry =
    Retry { times: 5, shortest: Duration::from_millis(200), longest: Duration::from_secs(20) };

#[derive(Clone, PartialEq, Eq, Hash)]
pub(crate) struct Access {
    pub(super) source: Source,
    pub(super) transport: Transport,
    pub(super) retry: Retry,
    pub(super) allowed_accounts: Vec<String>,
    pub(super) forbidden_accounts: Vec<String>,
    region: String,
    sts_region: Option<String>,
    endpoints: Endpoints,
}

impl Access {
    pub(crate) fn of(settings: Settings<'_>) -> Result<Access, Error> {
        let profiles = Profiles::load(&settings)?;
        let mut transport = Transport::from_environment(settings);
        // An empty option switches off the proxy of the environment.
        let proxy = |name, usual| {
            Ok::<_, Error>(settings.text(name)?.or(usual).filter(|it| !it.is_empty()))
        };
        transport.http_proxy = proxy("http_proxy", transport.http_proxy)?;
        transport.https_proxy = proxy("https_proxy", transport.https_proxy)?;
        transport.no_proxy = settings.given("no_proxy")?.or(transport.no_proxy);
        transport.tls.insecure = settings.is_on("insecure")?;
        let bundle = settings.optional("custom_ca_bundle", &["AWS_CA_BUNDLE"])?;
        if let Some(path) = bundle.as_deref().or(profiles.setting("ca_bundle")) {
            transport.tls.authorities = Some(read_file(&settings.expanded_path(path))?);
        }

        Ok(Access {
            source: Source::of(settings, &profiles)?,
            transport,
            retry: Retry {
                times: settings.number("max_retries", &[])?.unwrap_or(RETRY.times),
                ..RETRY
            },
            allowed_accounts: settings.list("allowed_account_ids")?,
            forbidden_accounts: settings.list("forbidden_account_ids")?,
            region: settings.required("region", &["AWS_REGION", "AWS_DEFAULT_REGION"])?,
            sts_region: settings.given("sts_region")?,
            endpoints: Endpoints::of(&settings, &profiles)?,
        })
    }

    pub(super) fn region_of(&self, service: Service) -> &str {
        match &self.sts_region {
            Some(region) if service == Service::Sts => region,
            _ => &self.region,
        }
    }

    pub(crate) fn endpoint(&self, service: Service) -> Result<Url, Error> {
        self.endpoint_in(service, self.region_of(service))
    }

    pub(super) fn endpoint_in(&self, service: Service, region: &str) -> Result<Url, Error> {
        let url = self.endpoints.url(service, region);
        let url = url.ok_or_else(|| wrong("region", "the name of a region, such as eu-west-1"))?;
        parse_url(&format!("endpoints.{}", service.name()), &url)
    }
}
