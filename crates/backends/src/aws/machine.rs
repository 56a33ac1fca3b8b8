//! The credentials that a container or an EC2 instance is given.

use std::net::IpAddr;
use std::path::PathBuf;
use std::time::Duration;

use aws_credential_types::Credentials;
use reqwest::{Method, Url};
use terrace_statemgr::Error;

use super::credentials::{from_json, read_token};
use super::profile::Profiles;
use crate::net::{Net, Request, Response, Transport, parse_url};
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
            token_file: token_file.map(|path| settings.path(&path)),
        }))
    }

    pub(super) fn fetch(&self, net: &Net) -> Result<Credentials, Error> {
        let mut request = Request::new(Method::GET, self.url.clone(), &[]);
        let from_file = self.token_file.as_deref().map(read_token).transpose()?;
        if let Some(token) = from_file.or(self.token.clone()) {
            request = request.header("authorization", token);
        }
        from_json(&successful(send(net, request)?)?, "the container's credential endpoint")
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
            let set = settings.text_or(name, &[&format!("AWS_{}", name.to_uppercase())])?;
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

    pub(super) fn fetch(&self, net: &Net) -> Result<Credentials, Error> {
        let endpoint = self.endpoint.as_ref().ok_or_else(|| Error::Denied(NONE_FOUND.into()))?;
        let request = |method, path: &str| {
            let mut url = endpoint.clone();
            url.set_path(&format!("latest/{path}"));
            Request::new(method, url, &[])
        };
        let ask = request(Method::PUT, "api/token");
        let ask = ask.header("x-aws-ec2-metadata-token-ttl-seconds", "300");
        let token = match send(net, ask).and_then(successful) {
            Err(error) if self.needs_token => return Err(error),
            token => token.ok(),
        };
        let get = |role: &str| {
            let path = format!("meta-data/iam/security-credentials/{role}");
            let mut request = request(Method::GET, &path);
            if let Some(token) = &token {
                request =
                    request.header("x-aws-ec2-metadata-token", String::from_utf8_lossy(token));
            }
            successful(send(net, request)?)
        };
        let roles = get("").map_err(|error| Error::Denied(format!("{NONE_FOUND} ({error})")))?;
        let roles = String::from_utf8_lossy(&roles);
        from_json(&get(roles.lines().next().unwrap_or_default())?, "the EC2 metadata service")
    }
}

/// These services are next door: they need no proxy, and answer at once or not at all.
fn send(net: &Net, request: Request) -> Result<Response, Error> {
    net.send(&Transport::default(), &Request { timeout: Some(Duration::from_secs(3)), ..request })
}

fn successful(response: Response) -> Result<Vec<u8>, Error> {
    if response.is_success() {
        return Ok(response.body);
    }
    Err(response.error(format!("this machine's credential service gave HTTP {}", response.status)))
}
