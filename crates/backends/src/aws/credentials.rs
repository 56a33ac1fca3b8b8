//! Fetching credentials from a [`Source`].

use std::path::Path;
use std::process::{Command, Stdio};
use std::time::{Duration, SystemTime};

use aws_credential_types::Credentials;
use serde_json::Value as Json;
use terrace_statemgr::Error;

use super::Session;
use super::source::{Source, Token};

pub(super) fn fetch(session: &Session, source: &Source) -> Result<Credentials, Error> {
    match source {
        Source::Keys { id, secret, token } => Ok(new(id, secret, token.clone(), None)),
        Source::Role(role, base) => role.assume(session, &fetch(session, base)?),
        Source::WebIdentity(role, Token::Text(token)) => role.assume_with_token(session, token),
        Source::WebIdentity(role, Token::File(path)) => {
            role.assume_with_token(session, &read_token(path)?)
        }
        Source::Sso(sso) => sso.fetch(session),
        Source::Process { command, dir, env } => {
            let failed = |why: String| Error::Denied(format!("the `credential_process` {why}"));
            let mut shell = Command::new("/bin/sh");
            shell.args(["-c", command]).current_dir(dir).env_clear().envs(env).stdin(Stdio::null());
            let output = shell.output().map_err(|e| failed(format!("did not start: {e}")))?;
            if !output.status.success() {
                let said = String::from_utf8_lossy(&output.stderr);
                return Err(failed(format!("failed ({}): {}", output.status, said.trim())));
            }
            from_json(&output.stdout, "the `credential_process`")
        }
        Source::Container(container) => container.fetch(&session.net),
        Source::Instance(instance) => instance.fetch(&session.net),
    }
}

pub(super) fn new(
    id: &str,
    secret: &str,
    token: Option<String>,
    expiry: Option<SystemTime>,
) -> Credentials {
    Credentials::new(id, secret, token.filter(|token| !token.is_empty()), expiry, "terrace")
}

/// Reads the document that processes, containers and instances all give.
pub(super) fn from_json(bytes: &[u8], origin: &str) -> Result<Credentials, Error> {
    let json: Json = serde_json::from_slice(bytes).unwrap_or_default();
    let token = json["SessionToken"].as_str().or(json["Token"].as_str()).map(str::to_owned);
    let expiry = json["Expiration"].as_str().and_then(parse_time);
    match (json["AccessKeyId"].as_str(), json["SecretAccessKey"].as_str()) {
        (Some(id), Some(secret)) => Ok(new(id, secret, token, expiry)),
        _ => Err(Error::Denied(format!("{origin} gave no AccessKeyId and SecretAccessKey"))),
    }
}

/// Reads a time in UTC. Credentials with any other are renewed when AWS calls them expired.
pub(super) fn parse_time(text: &str) -> Option<SystemTime> {
    let bare = ["Z", "+00:00", "UTC"].iter().find_map(|zone| text.strip_suffix(zone))?;
    humantime::parse_rfc3339_weak(bare).ok()
}

pub(super) fn expires_soon(expiry: Option<SystemTime>) -> bool {
    expiry.is_some_and(|expiry| expiry < SystemTime::now() + Duration::from_secs(120))
}

pub(super) fn read_token(path: &Path) -> Result<String, Error> {
    let text = std::fs::read_to_string(path);
    let text = text.map_err(|e| Error::Denied(format!("cannot read {}: {e}", path.display())))?;
    Ok(text.trim().to_owned())
}
