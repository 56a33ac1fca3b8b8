//! Signed calls to AWS.
//!
//! Each root has an environment of its own, so no SDK's chain of credentials can be used.
//! [`source`] chooses as the Go SDK in the engines does, and reqsign's providers fetch.

mod access;
mod fetch;
mod machine;
mod process;
mod role;
mod source;
mod sso;

use std::sync::Arc;
use std::sync::atomic::{AtomicI64, Ordering};

pub(crate) use access::{Access, OPTIONS, lacking};
use aws_credential_types::Credentials;
use aws_sigv4::http_request::{
    PayloadChecksumKind, PercentEncodingMode, SignableBody, SignableRequest, SigningSettings,
    UriPathNormalizationMode, sign,
};
use aws_sigv4::sign::v4::SigningParams;
use reqsign_aws_core::Credential;
use reqsign_core::SigningCredential;
use reqsign_core::time::Timestamp;
use reqwest::Method;
pub(crate) use terrace_place::Service;
use terrace_statemgr::Error;

use crate::native::net::Net;
use crate::native::net::renewable::Renewable;
use crate::native::net::requests::{Request, Response};
use crate::settings::wrong;

/// How the codes of refusals start that may pass. A new token takes time to reach STS.
#[rustfmt::skip]
const PASSING: &[&str] = &[
    "Throttling", "RequestTimeout", "ProvisionedThroughput", "RequestLimit",
    "InvalidIdentityToken", "IDPCommunicationError",
];

/// One identity at AWS, shared by all clients with equal [`Access`].
pub(crate) struct Session {
    pub(crate) access: Access,
    net: Arc<Net>,
    credential: Renewable<Credential>,
    /// By how many seconds AWS's clock is ahead of this machine's.
    skew: AtomicI64,
}

impl Session {
    pub(crate) fn new(access: Access, net: &Arc<Net>) -> Session {
        Session { access, net: Arc::clone(net), credential: Renewable::new(), skew: 0.into() }
    }

    /// Signs and sends a request, with retries. A final refusal is `Ok`, for the caller to judge.
    pub(crate) fn call(
        self: &Arc<Self>,
        service: Service,
        request: &Request,
    ) -> Result<Response, Error> {
        let first = self.credential(None)?;
        let response = self.call_as(Some(&first), service, request)?;
        if !code(&response).starts_with("ExpiredToken") {
            return Ok(response);
        }
        self.call_as(Some(&self.credential(Some(&first))?), service, request)
    }

    fn credential(self: &Arc<Self>, expired: Option<&Credential>) -> Result<Credential, Error> {
        let is_good = |it: &Credential| {
            it.is_valid() && expired.is_none_or(|old| old.session_token != it.session_token)
        };
        self.credential.get(is_good, || {
            let fetched = self.access.source.fetch(self)?;
            self.check_account(&fetched).map(|()| fetched)
        })
    }

    /// Applies `allowed_account_ids` and `forbidden_account_ids`.
    fn check_account(&self, credential: &Credential) -> Result<(), Error> {
        let Access { allowed_accounts: allowed, forbidden_accounts: forbidden, .. } = &self.access;
        if allowed.is_empty() && forbidden.is_empty() {
            return Ok(());
        }
        let body = b"Action=GetCallerIdentity&Version=2011-06-15";
        let request = Request::new(Method::POST, self.access.endpoint(Service::Sts)?, body)
            .header("content-type", "application/x-www-form-urlencoded");
        let response = self.call_as(Some(credential), Service::Sts, &request)?;
        let account = element(&response, "Account");
        let account = account.ok_or_else(|| refusal("GetCallerIdentity", &response))?;
        let fault = if forbidden.contains(&account) {
            "is in `forbidden_account_ids`"
        } else if !allowed.is_empty() && !allowed.contains(&account) {
            "is not in `allowed_account_ids`"
        } else {
            return Ok(());
        };
        Err(Error::Denied(format!(
            "the credentials are for the AWS account {account}, which {fault}"
        )))
    }

    fn call_as(
        &self,
        signer: Option<&Credential>,
        service: Service,
        request: &Request,
    ) -> Result<Response, Error> {
        self.access.retry.run(|| {
            let (mut request, skew) = (request.clone(), self.skew.load(Ordering::Relaxed));
            if let Some(credential) = signer {
                let signature = self.signature(credential, service, &request, skew);
                let invalid = || wrong("each option and credential", "valid in an HTTP header");
                request.headers.extend(signature.ok_or_else(invalid)?);
            }
            let response = self.net.send(&self.access.transport, &request)?;
            let code = code(&response);
            if response.is_transient()
                || PASSING.iter().any(|prefix| code.starts_with(prefix))
                || self.corrects_clock(&response, skew)
            {
                return Err(Error::Unavailable(describe(service.name(), &response)));
            }
            Ok(response)
        })
    }

    /// Takes AWS's time from a refusal, if that of the signature was more than four minutes off.
    fn corrects_clock(&self, response: &Response, used: i64) -> bool {
        let date = response.header("date").and_then(|it| Timestamp::parse_rfc2822(&it).ok());
        let skew = date.map_or(used, |date| date.as_second() - Timestamp::now().as_second());
        let was_off = matches!(response.status, 400 | 403) && skew.abs_diff(used) > 240;
        if was_off {
            self.skew.store(skew, Ordering::Relaxed);
        }
        was_off
    }

    fn signature(
        &self,
        credential: &Credential,
        service: Service,
        request: &Request,
        skew: i64,
    ) -> Option<Vec<(String, String)>> {
        let mut settings = SigningSettings::default();
        if service == Service::S3 {
            settings.payload_checksum_kind = PayloadChecksumKind::XAmzSha256;
            settings.percent_encoding_mode = PercentEncodingMode::Single;
            settings.uri_path_normalization_mode = UriPathNormalizationMode::Disabled;
        }
        let Credential { access_key_id: id, secret_access_key: secret, .. } = credential;
        let token = credential.session_token.clone().filter(|token| !token.is_empty());
        let identity = Credentials::new(id, secret, token, None, "terrace").into();
        let now = Timestamp::from_second(Timestamp::now().as_second() + skew).ok()?;
        let params = SigningParams::builder()
            .identity(&identity)
            .region(self.access.region_of(service))
            .name(service.name())
            .time(now.as_system_time())
            .settings(settings)
            .build();
        let headers = request.headers.iter().map(|(name, value)| (name.as_str(), value.as_str()));
        let (method, body) = (request.method.as_str(), SignableBody::Bytes(request.body));
        let signable = SignableRequest::new(method, request.url.as_str(), headers, body).ok()?;
        let (instructions, _) = sign(signable, &params.ok()?.into()).ok()?.into_parts();
        Some(instructions.headers().map(|(name, value)| (name.into(), value.into())).collect())
    }
}

/// The error code of a refusal, such as `NoSuchKey`, or the empty string.
pub(crate) fn code(response: &Response) -> String {
    let code = error_field(response, "Code", &["__type", "error"]).unwrap_or_default();
    code.rsplit('#').next().unwrap_or_default().to_owned()
}

/// The error for a refusal of `action`.
pub(crate) fn refusal(action: &str, response: &Response) -> Error {
    let text = describe(action, response);
    let denied = ["AccessDenied", "Expired", "Invalid", "Unrecognized", "IDP"];
    match code(response).as_str() {
        "NoSuchBucket" | "ResourceNotFoundException" => Error::Settings(text),
        "PermanentRedirect" | "AuthorizationHeaderMalformed" => {
            let region = response.header("x-amz-bucket-region");
            let region = region.map(|region| format!("; the bucket is in {region}"));
            Error::Settings(text + &region.unwrap_or_default())
        }
        "InvalidArgument" | "InvalidRequest" => Error::Refused(text),
        code if denied.iter().any(|prefix| code.starts_with(prefix)) => Error::Denied(text),
        _ => response.error(text),
    }
}

fn describe(action: &str, response: &Response) -> String {
    let message = error_field(response, "Message", &["message", "Message"]).unwrap_or_default();
    let text = format!("{action}: HTTP {} {} {message}", response.status, code(response));
    text.trim_end().chars().filter(|c| !c.is_control()).take(800).collect()
}

fn error_field(response: &Response, xml: &str, json: &[&str]) -> Option<String> {
    if response.is_success() {
        return None;
    }
    match serde_json::from_slice::<serde_json::Value>(&response.body) {
        Ok(body) => json.iter().find_map(|key| body[key].as_str()).map(str::to_owned),
        Err(_) => element(response, xml),
    }
}

/// The text of the first XML element of this name. AWS's answers here are that flat.
fn element(response: &Response, name: &str) -> Option<String> {
    let xml = std::str::from_utf8(&response.body).ok()?;
    let (text, _) = xml.split_once(&format!("<{name}>"))?.1.split_once('<')?;
    let entities =
        [("&quot;", "\""), ("&apos;", "'"), ("&lt;", "<"), ("&gt;", ">"), ("&amp;", "&")];
    Some(entities.iter().fold(text.trim().to_owned(), |text, (from, to)| text.replace(from, to)))
}
