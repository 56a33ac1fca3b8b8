//! The credentials that a container or an EC2 instance is given.

use std::net::IpAddr;
use std::path::PathBuf;
use std::sync::Arc;

use reqsign_aws_core::{Credential, ECSCredentialProvider, IMDSv2CredentialProvider};
use reqwest::Url;
use terrace_place::{Options, Profiles};
use terrace_statemgr::Error;

use super::Session;
use super::fetch::{Peer, fetch};
use crate::native::net::requests::{Retry, origin, parse_url};
use crate::settings::{Settings, wrong};

const NONE_FOUND: &str = "no AWS credentials were found; set AWS_PROFILE, or AWS_ACCESS_KEY_ID \
                          and AWS_SECRET_ACCESS_KEY";

#[derive(Clone, PartialEq, Eq, Hash)]
pub(super) struct Container {
    url: Url,
    token: Option<String>,
    token_file: Option<PathBuf>,
}

impl Container {
    pub(super) fn of(settings: Settings<'_>) -> Result<Option<Container>, Error> {
        const FULL: &str = "AWS_CONTAINER_CREDENTIALS_FULL_URI";
        let relative = settings.variable("AWS_CONTAINER_CREDENTIALS_RELATIVE_URI");
        let relative = relative.map(|path| format!("http://169.254.170.2{path}"));
        let Some(url) = relative.or(settings.variable(FULL)) else { return Ok(None) };
        let url = parse_url(FULL, &url)?;
        if url.scheme() == "http" && !is_agent(url.host_str().unwrap_or_default()) {
            return Err(wrong(FULL, "an https URL, or one on this machine"));
        }
        let token_file = settings.variable("AWS_CONTAINER_AUTHORIZATION_TOKEN_FILE");
        Ok(Some(Container {
            url,
            token: settings.variable("AWS_CONTAINER_AUTHORIZATION_TOKEN"),
            token_file: token_file.map(|path| settings.dir().join(path)),
        }))
    }

    pub(super) fn fetch(self, session: &Arc<Session>) -> Result<Credential, Error> {
        let provider = ECSCredentialProvider::new().with_endpoint(self.url);
        let provider = match (self.token_file, self.token) {
            (Some(file), _) => provider.with_auth_token_file(file.to_string_lossy()),
            (None, Some(token)) => provider.with_auth_token(token),
            (None, None) => provider,
        };
        fetch(session, Peer::Machine(session.access.retry), &provider)
    }
}

/// The only hosts to which the SDKs send a token in clear text: loopback, ECS and EKS.
fn is_agent(host: &str) -> bool {
    let host = host.trim_matches(['[', ']']);
    matches!(host, "localhost" | "169.254.170.2" | "169.254.170.23" | "fd00:ec2::23")
        || host.parse::<IpAddr>().is_ok_and(|address| address.is_loopback())
}

#[derive(Clone, PartialEq, Eq, Hash)]
pub(super) struct Instance {
    /// Absent where the metadata service is switched off.
    endpoint: Option<Url>,
    needs_token: bool,
}

impl Instance {
    pub(super) fn of(settings: Settings<'_>, profiles: &Profiles) -> Result<Instance, Error> {
        let setting = |name: &str| {
            let set = settings.optional(name, &[&format!("AWS_{}", name.to_uppercase())])?;
            Ok::<_, Error>(set.or(profiles.setting(name).map(str::to_owned)))
        };
        let is = |value: Option<String>, word| value.is_some_and(|v| v.eq_ignore_ascii_case(word));
        let disabled = (settings.flag("skip_metadata_api_check", &[])?)
            .unwrap_or(is(settings.variable("AWS_EC2_METADATA_DISABLED"), "true"));
        let ipv6 = is(setting("ec2_metadata_service_endpoint_mode")?, "ipv6");
        let usual = if ipv6 { "http://[fd00:ec2::254]" } else { "http://169.254.169.254" };
        const ENDPOINT: &str = "ec2_metadata_service_endpoint";
        let endpoint = parse_url(ENDPOINT, setting(ENDPOINT)?.as_deref().unwrap_or(usual))?;
        let needs_token = is(setting("ec2_metadata_v1_disabled")?, "true");
        Ok(Instance { endpoint: (!disabled).then_some(endpoint), needs_token })
    }

    pub(super) fn fetch(self, session: &Arc<Session>) -> Result<Credential, Error> {
        let endpoint = self.endpoint.ok_or_else(|| Error::Denied(NONE_FOUND.into()))?;
        let provider = IMDSv2CredentialProvider::new().with_endpoint(origin(&endpoint));
        let provider = if self.needs_token { provider } else { provider.with_imdsv1_fallback() };
        // Most machines that get this far are no instances, and should not wait long to hear so.
        let peer = Peer::Machine(Retry { times: 1, ..session.access.retry });
        fetch(session, peer, &provider)
            .map_err(|why| Error::Denied(format!("{NONE_FOUND} ({why})")))
    }
}
