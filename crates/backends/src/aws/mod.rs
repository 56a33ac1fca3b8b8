//! Signed calls to AWS.
//!
//! The credential chain is built here because the SDK's reads this process's environment, while
//! each root has an environment of its own. Its order is that of the Go SDK, which the engines use.

mod access;
mod credentials;
mod machine;
mod profile;
mod source;
mod sso;
mod sts;

use std::sync::Arc;
use std::time::SystemTime;

pub(crate) use access::{Access, OPTIONS, Service, lacking};
use aws_credential_types::Credentials;
use aws_sigv4::http_request::{
    PayloadChecksumKind, PercentEncodingMode, SignableBody, SignableRequest, SigningSettings,
    UriPathNormalizationMode, sign,
};
use aws_sigv4::sign::v4::SigningParams;
use terrace_statemgr::Error;

use crate::net::{Net, Request, Response};
use crate::shared::Renewable;

/// One identity at AWS, shared by all clients with equal [`Access`].
pub(crate) struct Session {
    pub(crate) access: Access,
    net: Arc<Net>,
    credentials: Renewable<Credentials>,
}

impl Session {
    pub(crate) fn new(access: Access, net: &Arc<Net>) -> Session {
        Session { access, net: Arc::clone(net), credentials: Renewable::new() }
    }

    /// Signs and sends a request, with retries. A final refusal is `Ok`, for the caller to judge.
    pub(crate) fn call(&self, service: Service, request: &Request) -> Result<Response, Error> {
        let first = self.credentials(None)?;
        let response = self.call_as(Some(&first), service, request)?;
        if !code(&response).starts_with("ExpiredToken") {
            return Ok(response);
        }
        self.call_as(Some(&self.credentials(Some(&first))?), service, request)
    }

    fn credentials(&self, expired: Option<&Credentials>) -> Result<Credentials, Error> {
        let is_good =
            |it: &Credentials| Some(it) != expired && !credentials::expires_soon(it.expiry());
        self.credentials.get(is_good, || {
            let fetched = credentials::fetch(self, &self.access.source)?;
            sts::check_account(self, &fetched).map(|()| fetched)
        })
    }

    fn call_as(
        &self,
        signer: Option<&Credentials>,
        service: Service,
        request: &Request,
    ) -> Result<Response, Error> {
        self.access.retry.run(|| {
            let mut request = request.clone();
            if let Some(credentials) = signer {
                let signature =
                    self.signature(credentials, service, &request).ok_or_else(|| {
                        Error::Settings(
                            "an option or credential is not valid in an HTTP header".into(),
                        )
                    })?;
                request.headers.extend(signature);
            }
            let response = self.net.send(&self.access.transport, &request)?;
            let code = code(&response);
            let busy = ["Throttling", "RequestTimeout", "ProvisionedThroughput", "RequestLimit"];
            if response.is_transient() || busy.iter().any(|prefix| code.starts_with(prefix)) {
                return Err(Error::Unavailable(describe(service.name(), &response)));
            }
            Ok(response)
        })
    }

    fn signature(
        &self,
        credentials: &Credentials,
        service: Service,
        request: &Request,
    ) -> Option<Vec<(String, String)>> {
        let mut settings = SigningSettings::default();
        if service == Service::S3 {
            settings.payload_checksum_kind = PayloadChecksumKind::XAmzSha256;
            settings.percent_encoding_mode = PercentEncodingMode::Single;
            settings.uri_path_normalization_mode = UriPathNormalizationMode::Disabled;
        }
        let identity = credentials.clone().into();
        let params = SigningParams::builder()
            .identity(&identity)
            .region(self.access.region_of(service))
            .name(service.name())
            .time(SystemTime::now())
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
