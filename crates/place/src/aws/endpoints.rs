//! The addresses of AWS's services, or of those that stand in for them.

use std::collections::BTreeMap;

use super::Profiles;
use crate::Options;

/// How the regions' names start in each partition but the usual one.
const PARTITIONS: [(&str, &str); 7] = [
    ("cn-", "aws-cn"),
    ("us-gov-", "aws-us-gov"),
    ("us-iso-", "aws-iso"),
    ("us-isob-", "aws-iso-b"),
    ("us-isof-", "aws-iso-f"),
    ("eu-isoe-", "aws-iso-e"),
    ("eusc-", "aws-eusc"),
];

/// The partition of a region, such as `aws` or `aws-cn`. Each has its own buckets.
pub fn partition(region: &str) -> &'static str {
    PARTITIONS.iter().find(|(start, _)| region.starts_with(start)).map_or("aws", |(_, name)| name)
}

/// A service that the `s3` backend calls.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Service {
    /// For the state and its lock file.
    S3,
    /// For the lock and digest items.
    DynamoDb,
    /// For roles.
    Sts,
    /// For the credentials of IAM Identity Center.
    Sso,
    /// For renewing its token.
    SsoOidc,
}

impl Service {
    /// The name in signatures, options and variables.
    pub fn name(self) -> &'static str {
        match self {
            Service::S3 => "s3",
            Service::DynamoDb => "dynamodb",
            Service::Sts => "sts",
            Service::Sso => "sso",
            Service::SsoOidc => "sso_oidc",
        }
    }
}

/// Where an `s3` backend finds each [`Service`].
#[derive(Clone, PartialEq, Eq, Hash)]
pub struct Endpoints {
    custom: BTreeMap<Service, String>,
    fips: bool,
    dual_stack: bool,
}

impl Endpoints {
    /// Reads the settings of an `s3` backend.
    pub fn of<O: Options + ?Sized>(
        options: &O,
        profiles: &Profiles,
    ) -> Result<Endpoints, O::Error> {
        let mut custom = BTreeMap::new();
        for service in
            [Service::S3, Service::DynamoDb, Service::Sts, Service::Sso, Service::SsoOidc]
        {
            custom.extend(profiles.endpoint(options, service)?.map(|url| (service, url)));
        }
        // The engines pass on only an option that is true, so a false one overrides nothing.
        let switch = |name: &str| {
            let inherited = options.variable(&format!("AWS_{}", name.to_uppercase()));
            let inherited = inherited.as_deref().or(profiles.setting(name)).unwrap_or_default();
            Ok(options.flag(name, &[])? == Some(true) || inherited.eq_ignore_ascii_case("true"))
        };
        let (fips, dual_stack) = (switch("use_fips_endpoint")?, switch("use_dualstack_endpoint")?);
        Ok(Endpoints { custom, fips, dual_stack })
    }

    /// Whether any service is set to be somewhere other than at AWS's own address.
    pub fn has_custom(&self) -> bool {
        !self.custom.is_empty()
    }

    /// A service's URL. AWS's own is known only in the standard, China and GovCloud partitions,
    /// and for a plain name of a region.
    pub fn url(&self, service: Service, region: &str) -> Option<String> {
        if let Some(url) = self.custom.get(&service) {
            return Some(if url.contains("://") { url.clone() } else { format!("https://{url}") });
        }
        let is_plain = region.bytes().all(|byte| byte.is_ascii_alphanumeric() || byte == b'-');
        if !is_plain || region.contains("fips") {
            return None;
        }
        let (domain, dual_stack_domain) = match partition(region) {
            "aws" | "aws-us-gov" => ("amazonaws.com", "api.aws"),
            "aws-cn" => ("amazonaws.com.cn", "api.amazonwebservices.com.cn"),
            _ => return None,
        };
        let label = match service {
            Service::Sso => "portal.sso",
            Service::SsoOidc => "oidc",
            other => other.name(),
        };
        // In GovCloud the ordinary endpoints of all but S3 are the FIPS ones.
        let implied =
            partition(region) == "aws-us-gov" && service != Service::S3 && !self.dual_stack;
        let fips = if self.fips && !implied { "-fips" } else { "" };
        Some(match (self.dual_stack, service) {
            (false, _) => format!("https://{label}{fips}.{region}.{domain}"),
            (true, Service::S3) => format!("https://{label}{fips}.dualstack.{region}.{domain}"),
            (true, _) => format!("https://{label}{fips}.{region}.{dual_stack_domain}"),
        })
    }
}

impl Profiles {
    /// Whether a service for signing in has no URL but the one that is set for all services. The
    /// SDK heeds that in some versions, and in others asks AWS for the credentials of a profile.
    pub fn has_disputed_endpoint<O: Options + ?Sized>(
        &self,
        options: &O,
    ) -> Result<bool, O::Error> {
        let general = options.variable("AWS_ENDPOINT_URL");
        let Some(general) = general.as_deref().or(self.setting("endpoint_url")) else {
            return Ok(false);
        };
        for service in [Service::Sts, Service::Sso, Service::SsoOidc] {
            let variable = format!("AWS_ENDPOINT_URL_{}", service.name().to_uppercase());
            if options.variable(&variable).is_none()
                && self.endpoint(options, service)?.as_deref() == Some(general)
            {
                return Ok(true);
            }
        }
        Ok(false)
    }

    /// The URL that is set for a service in the place of AWS's own.
    pub fn endpoint<O: Options + ?Sized>(
        &self,
        options: &O,
        service: Service,
    ) -> Result<Option<String>, O::Error> {
        let (service, upper) = (service.name(), service.name().to_uppercase());
        let variable = format!("AWS_ENDPOINT_URL_{upper}");
        let mut own = options.optional(&format!("endpoints.{service}"), &[])?;
        if own.is_none() && matches!(service, "s3" | "dynamodb" | "sts") {
            let older =
                if service == "s3" { "endpoint".into() } else { format!("{service}_endpoint") };
            own = options.optional(&older, &[&variable, &format!("AWS_{upper}_ENDPOINT")])?;
        }
        let ignores = options.variable("AWS_IGNORE_CONFIGURED_ENDPOINT_URLS");
        let ignores = ignores.as_deref().or(self.setting("ignore_configured_endpoint_urls"));
        if own.is_some() || ignores.is_some_and(|it| it.eq_ignore_ascii_case("true")) {
            return Ok(own);
        }
        let services = self.setting("services").and_then(|name| self.section("services", name));
        let listed = services.and_then(|it| it.get(&format!("{service}.endpoint_url")));
        let in_files = listed.map(String::as_str).or(self.setting("endpoint_url"));
        let inherited = options.variable(&variable).or(options.variable("AWS_ENDPOINT_URL"));
        Ok(inherited.or(in_files.map(str::to_owned)))
    }
}
