//! Assuming roles, and finding out whose credentials these are.

use std::collections::BTreeMap;

use aws_credential_types::Credentials;
use reqwest::Method;
use terrace_statemgr::Error;

use super::profile::Section;
use super::{Service, Session, credentials, element, refusal};
use crate::net::{Request, Response};
use crate::settings::{Settings, wrong};

/// The parameters of a request to assume a role.
#[derive(Clone, PartialEq, Eq, Hash)]
pub(super) struct Role(BTreeMap<String, String>);

impl Role {
    pub(super) fn new(arn: String, session_name: Option<String>) -> Role {
        let name = session_name.unwrap_or("terrace".into());
        Role([("RoleArn".into(), arn), ("RoleSessionName".into(), name)].into())
    }

    /// The variables are those that stand in for the role and the session name.
    pub(super) fn of_block(
        block: Settings<'_>,
        arn: &[&str],
        name: &[&str],
    ) -> Result<Role, Error> {
        let role =
            Role::new(block.required("role_arn", arn)?, block.text_or("session_name", name)?);
        let duration = block.text("duration")?.map(|text| humantime::parse_duration(&text));
        let duration = duration.transpose().map_err(|_| wrong("duration", "like 1h30m"))?;
        role.with("DurationSeconds", duration.map(|duration| duration.as_secs().to_string()))
            .with("SourceIdentity", block.text("source_identity")?)
            .with_limits(block, "")
    }

    /// The older spelling, which OpenTofu still accepts.
    pub(super) fn of_flat_options(settings: Settings<'_>) -> Result<Role, Error> {
        Role::new(settings.required("role_arn", &[])?, settings.text("session_name")?)
            .with("DurationSeconds", settings.text("assume_role_duration_seconds")?)
            .with_limits(settings, "assume_role_")
    }

    pub(super) fn of_profile(profile: &Section) -> Option<Role> {
        let get = |key: &str| profile.get(key).cloned();
        let role = Role::new(get("role_arn")?, get("role_session_name"));
        Some(
            role.with("ExternalId", get("external_id"))
                .with("DurationSeconds", get("duration_seconds")),
        )
    }

    fn with(mut self, parameter: &str, value: Option<String>) -> Role {
        self.0.extend(value.map(|value| (parameter.to_owned(), value)));
        self
    }

    fn with_limits(mut self, settings: Settings<'_>, prefix: &str) -> Result<Role, Error> {
        let option = |name: &str| format!("{prefix}{name}");
        for (n, arn) in (1..).zip(settings.list(&option("policy_arns"))?) {
            self.0.insert(format!("PolicyArns.member.{n}.arn"), arn);
        }
        for (n, key) in (1..).zip(settings.list(&option("transitive_tag_keys"))?) {
            self.0.insert(format!("TransitiveTagKeys.member.{n}"), key);
        }
        for (n, (key, value)) in (1..).zip(settings.map(&option("tags"))?) {
            self.0.insert(format!("Tags.member.{n}.Key"), key);
            self.0.insert(format!("Tags.member.{n}.Value"), value);
        }
        let policy = settings.text(&option("policy"))?;
        Ok(self.with("Policy", policy).with("ExternalId", settings.text("external_id")?))
    }

    pub(super) fn assume(
        &self,
        session: &Session,
        base: &Credentials,
    ) -> Result<Credentials, Error> {
        self.request(session, Some(base), "AssumeRole")
    }

    pub(super) fn assume_with_token(
        &self,
        session: &Session,
        token: &str,
    ) -> Result<Credentials, Error> {
        let role = self.clone().with("WebIdentityToken", Some(token.to_owned()));
        role.request(session, None, "AssumeRoleWithWebIdentity")
    }

    fn request(
        &self,
        session: &Session,
        signer: Option<&Credentials>,
        action: &str,
    ) -> Result<Credentials, Error> {
        let response = call(session, signer, action, &self.0)?;
        let field = |name: &str| required(&response, name);
        let (id, secret) = (field("AccessKeyId")?, field("SecretAccessKey")?);
        let expiry = credentials::parse_time(&field("Expiration")?);
        Ok(credentials::new(&id, &secret, Some(field("SessionToken")?), expiry))
    }
}

/// Applies `allowed_account_ids` and `forbidden_account_ids`.
pub(super) fn check_account(session: &Session, credentials: &Credentials) -> Result<(), Error> {
    let (allowed, forbidden) =
        (&session.access.allowed_accounts, &session.access.forbidden_accounts);
    if allowed.is_empty() && forbidden.is_empty() {
        return Ok(());
    }
    let response = call(session, Some(credentials), "GetCallerIdentity", &BTreeMap::new())?;
    let account = required(&response, "Account")?;
    let fault = if forbidden.contains(&account) {
        "is in `forbidden_account_ids`"
    } else if !allowed.is_empty() && !allowed.contains(&account) {
        "is not in `allowed_account_ids`"
    } else {
        return Ok(());
    };
    Err(Error::Denied(format!("the credentials are for the AWS account {account}, which {fault}")))
}

fn call(
    session: &Session,
    signer: Option<&Credentials>,
    action: &str,
    parameters: &BTreeMap<String, String>,
) -> Result<Response, Error> {
    let body = form_urlencoded::Serializer::new(String::new())
        .extend_pairs([("Action", action), ("Version", "2011-06-15")])
        .extend_pairs(parameters)
        .finish();
    let request =
        Request::new(Method::POST, session.access.endpoint(Service::Sts)?, body.as_bytes())
            .header("content-type", "application/x-www-form-urlencoded");
    let response = session.call_as(signer, Service::Sts, &request)?;
    if response.is_success() { Ok(response) } else { Err(refusal(action, &response)) }
}

fn required(response: &Response, name: &str) -> Result<String, Error> {
    element(response, name)
        .ok_or_else(|| Error::Refused(format!("the answer of STS has no {name}")))
}
