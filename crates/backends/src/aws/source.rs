//! Which link of the credential chain applies. Nothing is fetched here.

use std::collections::BTreeMap;
use std::path::PathBuf;

use terrace_statemgr::Error;

use super::machine::{Container, Instance};
use super::profile::{Profiles, Section};
use super::sso::Sso;
use super::sts::Role;
use crate::settings::{Settings, wrong};

#[rustfmt::skip]
pub(super) const ROLE_OPTIONS: &[&str] = &[
    "role_arn", "session_name", "duration", "policy", "policy_arns", "external_id",
    "source_identity", "tags", "transitive_tag_keys",
];

#[rustfmt::skip]
pub(super) const WEB_IDENTITY_OPTIONS: &[&str] = &[
    "role_arn", "session_name", "duration", "policy", "policy_arns", "web_identity_token",
    "web_identity_token_file",
];

/// The longest chain of `source_profile` that is followed. A longer one is taken for a loop.
const MAX_CHAIN: usize = 32;

#[derive(Clone, PartialEq, Eq, Hash)]
pub(super) enum Source {
    Keys { id: String, secret: String, token: Option<String> },
    Role(Role, Box<Source>),
    WebIdentity(Role, Token),
    Sso(Sso),
    Process { command: String, dir: PathBuf, env: BTreeMap<String, String> },
    Container(Container),
    Instance(Instance),
}

#[derive(Clone, PartialEq, Eq, Hash)]
pub(super) enum Token {
    Text(String),
    File(PathBuf),
}

impl Source {
    pub(super) fn of(settings: Settings<'_>, profiles: &Profiles) -> Result<Source, Error> {
        let base = Source::base(settings, profiles)?;
        let role = match settings.block("assume_role")? {
            Some(block) => Role::of_block(block, &[], &[])?,
            None if settings.value("role_arn").is_some() => Role::of_flat_options(settings)?,
            None => return Ok(base),
        };
        Ok(Source::Role(role, Box::new(base)))
    }

    fn base(settings: Settings<'_>, profiles: &Profiles) -> Result<Source, Error> {
        if let Some(block) = settings.block("assume_role_with_web_identity")? {
            return web_identity(block);
        }
        let [id, secret, token] = ["access_key", "secret_key", "token"].map(|o| settings.text(o));
        match (id?, secret?) {
            (Some(id), Some(secret)) => return Ok(Source::Keys { id, secret, token: token? }),
            (None, None) => {}
            _ => return Err(wrong("access_key", "set together with `secret_key`")),
        }
        // A profile in the options beats the variables; one in AWS_PROFILE does not.
        if settings.value("profile").is_none() {
            if let Some(keys) = variables(settings) {
                return Ok(keys);
            }
            if let Some(file) = settings.variable("AWS_WEB_IDENTITY_TOKEN_FILE") {
                let arn = settings.variable("AWS_ROLE_ARN");
                let arn = arn.ok_or_else(|| wrong("AWS_ROLE_ARN", "set beside a token file"))?;
                let role = Role::new(arn, settings.variable("AWS_ROLE_SESSION_NAME"));
                return Ok(Source::WebIdentity(role, Token::File(settings.path(&file))));
            }
        }
        if profiles.named.is_none() && profiles.section("profile", "default").is_none() {
            return machine(settings, profiles);
        }
        Source::of_profile(settings, profiles, profiles.selected(), 0)
    }

    fn of_profile(
        settings: Settings<'_>,
        profiles: &Profiles,
        name: &str,
        depth: usize,
    ) -> Result<Source, Error> {
        let fault = |text: &str| Error::Settings(format!("the AWS profile {name:?} {text}"));
        let profile = profiles.section("profile", name).ok_or_else(|| fault("does not exist"))?;
        if depth > MAX_CHAIN {
            return Err(fault("is its own `source_profile`"));
        }
        let get = |key: &str| profile.get(key).map(String::as_str);
        let role = Role::of_profile(profile);
        let base = match (keys(profile), get("source_profile"), get("credential_source")) {
            // A profile with keys ends a chain, whatever else it says.
            (Some(keys), ..) if depth > 0 => return Ok(keys),
            (_, Some(source), _) => Source::of_profile(settings, profiles, source, depth + 1)?,
            (Some(keys), ..) => keys,
            (.., Some("Environment")) => variables(settings)
                .ok_or_else(|| fault("needs AWS_ACCESS_KEY_ID and AWS_SECRET_ACCESS_KEY"))?,
            (.., Some("Ec2InstanceMetadata")) => {
                Source::Instance(Instance::of(settings, profiles)?)
            }
            (.., Some("EcsContainer")) => Source::Container(
                Container::of(settings)?.ok_or_else(|| fault("works only in a container"))?,
            ),
            (.., Some(_)) => return Err(fault("has an unknown `credential_source`")),
            _ => {
                if let Some(file) = get("web_identity_token_file") {
                    let role = role.ok_or_else(|| fault("has no `role_arn`"))?;
                    return Ok(Source::WebIdentity(role, Token::File(settings.path(file))));
                } else if profile.keys().any(|key| key.starts_with("sso_")) {
                    let sso = Sso::of(settings, profiles, profile);
                    Source::Sso(sso.ok_or_else(|| fault("has incomplete SSO settings"))?)
                } else if let Some(command) = get("credential_process") {
                    process(settings, command)
                } else {
                    machine(settings, profiles)?
                }
            }
        };
        match role {
            Some(_) if get("mfa_serial").is_some() => {
                Err(fault("needs an MFA code, which no engine asks for; export its credentials"))
            }
            Some(role) => Ok(Source::Role(role, Box::new(base))),
            None => Ok(base),
        }
    }
}

fn web_identity(block: Settings<'_>) -> Result<Source, Error> {
    let role = Role::of_block(block, &["AWS_ROLE_ARN"], &["AWS_ROLE_SESSION_NAME"])?;
    let file = block.text_or("web_identity_token_file", &["AWS_WEB_IDENTITY_TOKEN_FILE"])?;
    let token = match (block.text("web_identity_token")?, file) {
        (Some(text), _) => Token::Text(text),
        (None, Some(file)) => Token::File(block.path(&file)),
        (None, None) => {
            Token::Text(block.required("web_identity_token", &["AWS_WEB_IDENTITY_TOKEN"])?)
        }
    };
    Ok(Source::WebIdentity(role, token))
}

fn variables(settings: Settings<'_>) -> Option<Source> {
    let either = |name, older| settings.variable(name).or(settings.variable(older));
    Some(Source::Keys {
        id: either("AWS_ACCESS_KEY_ID", "AWS_ACCESS_KEY")?,
        secret: either("AWS_SECRET_ACCESS_KEY", "AWS_SECRET_KEY")?,
        token: settings.variable("AWS_SESSION_TOKEN"),
    })
}

fn keys(profile: &Section) -> Option<Source> {
    Some(Source::Keys {
        id: profile.get("aws_access_key_id")?.clone(),
        secret: profile.get("aws_secret_access_key")?.clone(),
        token: profile.get("aws_session_token").cloned(),
    })
}

/// A command that names nothing in the root's directory is run once for all roots.
fn process(settings: Settings<'_>, command: &str) -> Source {
    let spec = settings.spec();
    let mut words = command.split_whitespace().map(|word| word.trim_matches(['"', '\'']));
    let relative = words.any(|word| !word.starts_with('/') && spec.dir.join(word).exists());
    let dir = if relative { spec.dir.clone() } else { "/".into() };
    Source::Process { command: command.to_owned(), dir, env: spec.env.clone() }
}

fn machine(settings: Settings<'_>, profiles: &Profiles) -> Result<Source, Error> {
    Ok(match Container::of(settings)? {
        Some(container) => Source::Container(container),
        None => Source::Instance(Instance::of(settings, profiles)?),
    })
}
