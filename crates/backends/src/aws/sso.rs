//! IAM Identity Center, with the token that `aws sso login` left in its cache.

use std::io::Write;
use std::path::PathBuf;
use std::time::{Duration, SystemTime};

use aws_credential_types::Credentials;
use reqwest::Method;
use serde_json::{Value as Json, json};
use sha1::{Digest, Sha1};
use terrace_statemgr::Error;

use super::profile::{Profiles, Section};
use super::{Service, Session, credentials};
use crate::net::Request;
use crate::settings::Settings;

#[derive(Clone, PartialEq, Eq, Hash)]
pub(super) struct Sso {
    account: String,
    role: String,
    region: String,
    cache: PathBuf,
}

impl Sso {
    pub(super) fn of(
        settings: Settings<'_>,
        profiles: &Profiles,
        profile: &Section,
    ) -> Option<Sso> {
        let (login, name) = match profile.get("sso_session") {
            Some(name) => (profiles.section("sso-session", name)?, name),
            None => (profile, profile.get("sso_start_url")?),
        };
        let file = hex::encode(Sha1::digest(name));
        Some(Sso {
            account: profile.get("sso_account_id")?.clone(),
            role: profile.get("sso_role_name")?.clone(),
            region: login.get("sso_region")?.clone(),
            cache: settings.path(&format!("~/.aws/sso/cache/{file}.json")),
        })
    }

    pub(super) fn fetch(&self, session: &Session) -> Result<Credentials, Error> {
        let mut url = session.access.endpoint_in(Service::Sso, &self.region)?;
        url.set_path("federation/credentials");
        url.query_pairs_mut()
            .extend_pairs([("account_id", &self.account), ("role_name", &self.role)]);
        let request = Request::new(Method::GET, url, &[]);
        let request = request.header("x-amz-sso_bearer_token", self.token(session)?);
        let answer = &call(session, Service::Sso, &request)?["roleCredentials"];
        let text = |key: &str| answer[key].as_str().ok_or_else(signed_out);
        let expiry = answer["expiration"].as_u64().map(Duration::from_millis);
        let expiry = expiry.and_then(|since| SystemTime::UNIX_EPOCH.checked_add(since));
        let token = Some(text("sessionToken")?.to_owned());
        Ok(credentials::new(text("accessKeyId")?, text("secretAccessKey")?, token, expiry))
    }

    fn token(&self, session: &Session) -> Result<String, Error> {
        let cached = std::fs::read(&self.cache).unwrap_or_default();
        let mut cached: Json = serde_json::from_slice(&cached).map_err(|_| signed_out())?;
        let expiry = cached["expiresAt"].as_str().and_then(credentials::parse_time);
        if credentials::expires_soon(expiry) && cached["refreshToken"].is_string() {
            self.renew(session, &mut cached)?;
        }
        cached["accessToken"].as_str().map(str::to_owned).ok_or_else(signed_out)
    }

    fn renew(&self, session: &Session, cached: &mut Json) -> Result<(), Error> {
        let mut body = json!({"grantType": "refresh_token"});
        for key in ["clientId", "clientSecret", "refreshToken"] {
            body[key] = cached[key].clone();
        }
        let body = body.to_string();
        let mut url = session.access.endpoint_in(Service::SsoOidc, &self.region)?;
        url.set_path("token");
        let request = Request::new(Method::POST, url, body.as_bytes());
        let request = request.header("content-type", "application/json");
        let answer = call(session, Service::SsoOidc, &request)?;
        for key in ["accessToken", "refreshToken"].into_iter().filter(|key| answer[key].is_string())
        {
            cached[key] = answer[key].clone();
        }
        let lifetime = answer["expiresIn"].as_u64().unwrap_or(0).min(u32::MAX.into());
        let expiry = SystemTime::now() + Duration::from_secs(lifetime);
        cached["expiresAt"] = humantime::format_rfc3339_seconds(expiry).to_string().into();
        // The old refresh token may be spent now, and the AWS tools need the new one.
        self.save(cached).map_err(|error| {
            Error::Denied(format!("cannot save the renewed {}: {error}", self.cache.display()))
        })
    }

    fn save(&self, token: &Json) -> std::io::Result<()> {
        let mut file = tempfile::NamedTempFile::new_in(self.cache.with_file_name(""))?;
        file.write_all(token.to_string().as_bytes())?;
        Ok(file.persist(&self.cache).map(drop)?)
    }
}

fn call(session: &Session, service: Service, request: &Request) -> Result<Json, Error> {
    let response = session.call_as(None, service, request)?;
    match response.status {
        200 => serde_json::from_slice(&response.body).map_err(|_| signed_out()),
        400 | 401 => Err(signed_out()),
        _ => Err(super::refusal("AWS SSO", &response)),
    }
}

fn signed_out() -> Error {
    Error::Denied("the AWS SSO session is missing or has expired; run `aws sso login`".into())
}
