//! Running reqsign's providers on a session's connections, retries and signatures.

use std::fmt;
use std::path::PathBuf;
use std::sync::{Arc, Mutex};
use std::time::Duration;

use bytes::Bytes;
use reqsign_aws_core::Credential;
use reqsign_core::{Context, FileRead, HttpSend, ProvideCredential, StaticEnv};
use reqsign_crypto_rustcrypto::RustCryptoProvider;
use reqwest::Method;
use serde_json::Value as Json;
use terrace_statemgr::Error;

use super::{Service, Session, refusal};
use crate::native::net::requests::{Request, Response, Retry, Transport, parse_url};
use crate::native::shared::guard;
use crate::settings::read_file;

/// Whom a provider talks to.
pub(super) enum Peer {
    /// STS, and who signs for it.
    Sts(Option<Credential>),
    /// The SSO portal, with the token in this home directory.
    Sso(PathBuf),
    /// A service next door, which needs no proxy and answers at once or not at all.
    Machine(Retry),
}

/// What a provider gets of the outside world. It sees no environment.
struct ReqsignIo {
    session: Arc<Session>,
    peer: Peer,
    /// Why the last step failed. reqsign's own errors leave out the cause.
    failure: Mutex<Option<Error>>,
}

pub(super) fn fetch(
    session: &Arc<Session>,
    peer: Peer,
    provider: &impl ProvideCredential<Credential = Credential>,
) -> Result<Credential, Error> {
    let home_dir = if let Peer::Sso(home) = &peer { Some(home.clone()) } else { None };
    let io = Arc::new(ReqsignIo { session: session.clone(), peer, failure: None.into() });
    let context = Context::new().with_http_send(io.clone()).with_file_read(io.clone());
    let fetched = provide(provider, context.with_env(StaticEnv { home_dir, envs: [].into() }));
    fetched.map_err(|error| guard(&io.failure).take().unwrap_or(Error::Denied(error.to_string())))
}

pub(super) fn provide(
    provider: &impl ProvideCredential<Credential = Credential>,
    context: Context,
) -> reqsign_core::Result<Credential> {
    let context = context.with_crypto(RustCryptoProvider);
    let provided = futures_executor::block_on(provider.provide_credential(&context))?;
    provided.ok_or_else(|| reqsign_core::Error::unexpected("no AWS credentials were found"))
}

impl ReqsignIo {
    fn send(&self, given: &http::Request<Bytes>) -> Result<Response, Error> {
        let url = parse_url("the address of AWS's credentials", &given.uri().to_string())?;
        let mut request = Request::new(given.method().clone(), url, given.body());
        for (name, value) in given.headers() {
            // These describe a body that may change below, and are set again.
            if !["content-length", "x-amz-content-sha256"].contains(&name.as_str()) {
                request = request.header(name.as_str(), String::from_utf8_lossy(value.as_bytes()));
            }
        }
        match &self.peer {
            Peer::Sts(signer) => {
                // The engines always post to STS, and stores other than AWS's take nothing else.
                if let Some(query) = given.uri().query() {
                    (request.method, request.body) = (Method::POST, query.as_bytes());
                    request.url.set_query(None);
                }
                self.session.call_as(signer.as_ref(), Service::Sts, &request)
            }
            Peer::Sso(_) => self.session.call_as(None, Service::Sso, &request),
            Peer::Machine(retry) => retry.run(|| {
                request.timeout = Some(Duration::from_secs(3));
                match self.session.net.send(&Transport::default(), &request)? {
                    busy if busy.is_transient() => Err(refusal(ACTION, &busy)),
                    response => Ok(response),
                }
            }),
        }
    }
}

/// A container may be given lasting keys, and reqsign insists on a token and an expiry.
fn with_defaults(body: Vec<u8>) -> Vec<u8> {
    let Ok(Json::Object(mut keys)) = serde_json::from_slice(&body) else { return body };
    keys.entry("Token").or_insert("".into());
    keys.entry("Expiration").or_insert("9000-01-01T00:00:00Z".into());
    Json::Object(keys).to_string().into()
}

const ACTION: &str = "fetching AWS credentials";

impl HttpSend for ReqsignIo {
    async fn http_send(
        &self,
        request: http::Request<Bytes>,
    ) -> reqsign_core::Result<http::Response<Bytes>> {
        let sent = self.send(&request).and_then(|response| match response.status {
            200 if matches!(self.peer, Peer::Machine(_)) => Ok(with_defaults(response.body)),
            200 => Ok(response.body),
            _ => Err(refusal(ACTION, &response)),
        });
        *guard(&self.failure) = sent.as_ref().err().cloned();
        // On a 404 for its token, the instance's provider goes on without one, as the SDK does
        // after any failure. Every other provider gives up.
        let (status, body) = sent.map_or((404, Vec::new()), |body| (200, body));
        Ok(http::Response::builder().status(status).body(body.into())?)
    }
}

impl FileRead for ReqsignIo {
    async fn file_read(&self, path: &str) -> reqsign_core::Result<Vec<u8>> {
        let read = read_file(path.as_ref());
        *guard(&self.failure) = read.as_ref().err().cloned();
        read.map_err(|error| reqsign_core::Error::unexpected(error.to_string()))
    }
}

impl fmt::Debug for ReqsignIo {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("ReqsignIo").finish_non_exhaustive()
    }
}
