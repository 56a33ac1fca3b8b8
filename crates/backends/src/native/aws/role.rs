//! Assuming roles.

use std::path::PathBuf;
use std::sync::Arc;
use std::time::Duration;

use reqsign_aws_core::{
    AssumeRoleCredentialProvider, AssumeRoleWithWebIdentityCredentialProvider, Credential,
    StaticCredentialProvider,
};
use reqsign_core::{Context, ErrorKind, SignRequest, Signer};
use terrace_place::{Options, Section};
use terrace_statemgr::Error;

use super::fetch::{Peer, fetch, provide};
use super::{Service, Session};
use crate::settings::{Settings, wrong};

/// reqsign cannot send `source_identity` or `transitive_tag_keys`.
pub(super) const OPTIONS: &[&str] =
    &["role_arn", "session_name", "duration", "policy", "policy_arns", "external_id", "tags"];

#[rustfmt::skip]
pub(super) const WEB_IDENTITY_OPTIONS: &[&str] = &[
    "role_arn", "session_name", "duration", "policy", "policy_arns", "web_identity_token",
    "web_identity_token_file",
];

#[derive(Clone, Default, PartialEq, Eq, Hash)]
pub(super) struct Role {
    arn: String,
    session_name: String,
    seconds: Option<u32>,
    external_id: Option<String>,
    policy: Option<String>,
    policy_arns: Vec<String>,
    tags: Vec<(String, String)>,
}

#[derive(Clone, PartialEq, Eq, Hash)]
pub(super) enum Token {
    Text(String),
    File(PathBuf),
}

impl Token {
    pub(super) fn of(block: Settings<'_>) -> Result<Token, Error> {
        if let Some(text) = block.optional("web_identity_token", &["AWS_WEB_IDENTITY_TOKEN"])? {
            return Ok(Token::Text(text));
        }
        let file = block.required("web_identity_token_file", &["AWS_WEB_IDENTITY_TOKEN_FILE"])?;
        Ok(Token::File(block.expanded_path(&file)))
    }
}

impl Role {
    pub(super) fn new(arn: String, session_name: Option<String>) -> Role {
        Role { arn, session_name: session_name.unwrap_or("terrace".into()), ..Role::default() }
    }

    /// `prefix` starts the names of most options. The variables stand in for the role and the name.
    pub(super) fn of_options(
        it: Settings<'_>,
        prefix: &str,
        arn: &[&str],
        name: &[&str],
    ) -> Result<Role, Error> {
        let duration = it.given("duration")?.map(|text| humantime::parse_duration(&text));
        let duration = duration.transpose().map_err(|_| wrong("duration", "like 1h30m"))?;
        let seconds = duration.map(|it| u32::try_from(it.as_secs()).unwrap_or(u32::MAX));
        Ok(Role {
            seconds: seconds.or(it.number("assume_role_duration_seconds", &[])?),
            external_id: it.given("external_id")?,
            policy: it.given(&format!("{prefix}policy"))?,
            policy_arns: it.list(&format!("{prefix}policy_arns"))?,
            tags: it.map(&format!("{prefix}tags"))?.into_iter().collect(),
            ..Role::new(it.required("role_arn", arn)?, it.optional("session_name", name)?)
        })
    }

    pub(super) fn of_profile(profile: &Section) -> Option<Role> {
        let get = |key: &str| profile.get(key).cloned();
        Some(Role {
            seconds: get("duration_seconds").and_then(|text| text.parse().ok()),
            external_id: get("external_id"),
            ..Role::new(get("role_arn")?, get("role_session_name"))
        })
    }

    /// reqsign refuses requests that servers accept, such as for a role of MinIO or Ceph, or with a
    /// policy that AWS manages. It says so before it sends, and here it has no means to send.
    pub(super) fn suits_reqsign(&self, region: &str) -> bool {
        let tried = provide(&self.provider(region, "http://localhost"), Context::new());
        !tried.is_err_and(|it| {
            matches!(it.kind(), ErrorKind::RequestInvalid | ErrorKind::ConfigInvalid)
        })
    }

    pub(super) fn assume(
        self,
        session: &Arc<Session>,
        base: Credential,
    ) -> Result<Credential, Error> {
        let endpoint = session.access.endpoint(Service::Sts)?;
        let provider = self.provider(session.access.region_of(Service::S3), endpoint.as_str());
        fetch(session, Peer::Sts(Some(base)), &provider)
    }

    fn provider(&self, region: &str, endpoint: &str) -> AssumeRoleCredentialProvider {
        let Role { arn, session_name, seconds, external_id, policy, policy_arns, tags } =
            self.clone();
        let signer = Signer::new(Context::new(), StaticCredentialProvider::new("-", "-"), Unsigned);
        let mut provider = AssumeRoleCredentialProvider::new(arn, signer)
            .with_region(region.into())
            .with_sts_endpoint(endpoint)
            .with_role_session_name(session_name)
            .with_duration_seconds(seconds.unwrap_or(3600))
            .with_policy_arns(policy_arns)
            .with_tags(tags);
        if let Some(id) = external_id {
            provider = provider.with_external_id(id);
        }
        match policy {
            Some(policy) => provider.with_policy(policy),
            None => provider,
        }
    }

    pub(super) fn assume_with_token(
        self,
        session: &Arc<Session>,
        token: Token,
    ) -> Result<Credential, Error> {
        let mut provider = AssumeRoleWithWebIdentityCredentialProvider::new()
            .with_sts_endpoint(session.access.endpoint(Service::Sts)?)
            .with_role_arn(self.arn)
            .with_role_session_name(self.session_name)
            .with_policy_arns(self.policy_arns);
        if let Some(seconds) = self.seconds {
            provider = provider.with_duration_seconds(seconds);
        }
        if let Some(policy) = self.policy {
            provider = provider.with_policy(policy);
        }
        let provider = match token {
            Token::Text(text) => provider.with_subject_token(text),
            Token::File(path) => provider.with_web_identity_token_file(path),
        };
        fetch(session, Peer::Sts(None), &provider)
    }
}

/// Leaves signing to the session, which signs each try anew and by AWS's clock.
#[derive(Debug)]
struct Unsigned;

impl SignRequest for Unsigned {
    type Credential = Credential;

    async fn sign_request(
        &self,
        _: &Context,
        _: &mut http::request::Parts,
        _: Option<&Credential>,
        _: Option<Duration>,
    ) -> reqsign_core::Result<()> {
        Ok(())
    }
}
