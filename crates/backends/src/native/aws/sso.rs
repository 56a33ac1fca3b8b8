//! IAM Identity Center, with the token that `aws sso login` left in its cache.

use std::io::Write;
use std::path::PathBuf;
use std::sync::{Arc, Mutex};
use std::time::Duration;

use reqsign_aws_core::{Credential, SSOCredentialProvider};
use reqsign_core::time::Timestamp;
use reqwest::Method;
use serde_json::{Value as Json, json};
use sha1::{Digest, Sha1};
use terrace_statemgr::Error;

use super::fetch::{Peer, fetch};
use super::{Service, Session, refusal};
use crate::native::net::requests::Request;
use crate::native::shared::guard;

/// Held while a token is renewed. Many accounts share one, and a refresh token may work only once.
static RENEWAL: Mutex<()> = Mutex::new(());

#[derive(Clone, PartialEq, Eq, Hash)]
pub(super) struct Sso {
    pub(super) account: String,
    pub(super) role: String,
    pub(super) region: String,
    /// The session's name or else its start URL, after which the token's file is named.
    pub(super) login: String,
    pub(super) home: PathBuf,
}

impl Sso {
    pub(super) fn fetch(self, session: &Arc<Session>) -> Result<Credential, Error> {
        self.renew_if_expired(session)?;
        let mut url = session.access.endpoint_in(Service::Sso, &self.region)?;
        url.set_path("federation/credentials");
        let provider = SSOCredentialProvider::new()
            .with_endpoint(url)
            .with_account_id(self.account)
            .with_role_name(self.role)
            .with_region(self.region)
            .with_start_url(self.login);
        let fetched = fetch(session, Peer::Sso(self.home), &provider);
        fetched.map_err(|error| match error {
            Error::Denied(why) => Error::Denied(format!("{why}; run `aws sso login`")),
            other => other,
        })
    }

    /// reqsign would keep a renewed token in memory, and leave the engine a spent one on disk.
    fn renew_if_expired(&self, session: &Session) -> Result<(), Error> {
        let _only_one = guard(&RENEWAL);
        let cache = self.home.join(".aws/sso/cache");
        let file = cache.join(hex::encode(Sha1::digest(&self.login)) + ".json");
        let mut cached: Json =
            serde_json::from_slice(&std::fs::read(&file).unwrap_or_default()).unwrap_or_default();
        let expiry = cached["expiresAt"].as_str().and_then(|text| text.parse::<Timestamp>().ok());
        if expiry.ok_or_else(signed_out)? > Timestamp::now() {
            return Ok(());
        }
        self.renew(session, &mut cached)?;
        let saved = tempfile::NamedTempFile::new_in(cache).and_then(|mut new| {
            new.write_all(cached.to_string().as_bytes())?;
            Ok(new.persist(&file).map(drop)?)
        });
        saved.map_err(|why| Error::Denied(format!("cannot save {}: {why}", file.display())))
    }

    fn renew(&self, session: &Session, cached: &mut Json) -> Result<(), Error> {
        let mut body = json!({"grantType": "refresh_token"});
        for key in ["clientId", "clientSecret", "refreshToken"] {
            body[key] = cached[key].as_str().ok_or_else(signed_out)?.into();
        }
        let body = body.to_string();
        let mut url = session.access.endpoint_in(Service::SsoOidc, &self.region)?;
        url.set_path("token");
        let request = Request::new(Method::POST, url, body.as_bytes());
        let request = request.header("content-type", "application/json");
        let response = session.call_as(None, Service::SsoOidc, &request)?;
        let answer: Json = match response.status {
            200 => serde_json::from_slice(&response.body).map_err(|_| signed_out())?,
            400 | 401 => return Err(signed_out()),
            _ => return Err(refusal("AWS SSO", &response)),
        };
        for key in ["accessToken", "refreshToken"].into_iter().filter(|key| answer[key].is_string())
        {
            cached[key] = answer[key].clone();
        }
        let lifetime = answer["expiresIn"].as_u64().unwrap_or(0).min(u32::MAX.into());
        let expiry = Timestamp::now() + Duration::from_secs(lifetime);
        cached["expiresAt"] = expiry.format_rfc3339_zulu().into();
        Ok(())
    }
}

fn signed_out() -> Error {
    Error::Denied("the AWS SSO session is missing or has expired; run `aws sso login`".into())
}
