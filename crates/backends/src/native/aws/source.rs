//! Which link of the credential chain applies.

use std::sync::Arc;

use reqsign_aws_core::Credential;
use terrace_place::{Options, Origin, Profiles};
use terrace_statemgr::Error;

use super::Session;
use super::machine::{Container, Instance};
use super::process::Process;
use super::role::{Role, Token};
use super::sso::Sso;
use crate::settings::{Settings, wrong};

#[derive(Clone, PartialEq, Eq, Hash)]
pub(super) enum Source {
    Keys {
        id: String,
        secret: String,
        token: Option<String>,
    },
    Role(Role, Box<Source>),
    WebIdentity(Role, Token),
    Sso(Sso),
    Process(Process),
    Container(Container),
    Instance(Instance),
    /// What only the engine can sign in with.
    Lacking(&'static str),
}

impl Source {
    pub(super) fn of(settings: Settings<'_>, profiles: &Profiles) -> Result<Source, Error> {
        let base = if let Some(block) = settings.block("assume_role_with_web_identity")? {
            let role = Role::of_options(block, "", &["AWS_ROLE_ARN"], &["AWS_ROLE_SESSION_NAME"])?;
            Source::WebIdentity(role, Token::of(block)?)
        } else {
            match Source::base(settings, profiles)? {
                Source::Role(..) | Source::WebIdentity(..) | Source::Sso(_)
                    if profiles.has_disputed_endpoint(&settings)? =>
                {
                    Source::Lacking("signing in at the endpoint of all services")
                }
                base => base,
            }
        };
        let role = match settings.block("assume_role")? {
            Some(block) => Role::of_options(block, "", &[], &[])?,
            // The older spelling, which OpenTofu still accepts.
            None if settings.value("role_arn").is_some() => {
                Role::of_options(settings, "assume_role_", &[], &[])?
            }
            None => return Ok(base),
        };
        Ok(Source::Role(role, Box::new(base)))
    }

    /// Names a link that only the engine supports.
    pub(super) fn lacking(&self, region: &str) -> Option<&'static str> {
        match self {
            Source::Lacking(what) => Some(what),
            Source::Role(role, _) if !role.suits_reqsign(region) => Some("this role's settings"),
            Source::Role(_, base) => base.lacking(region),
            _ => None,
        }
    }

    pub(super) fn fetch(&self, session: &Arc<Session>) -> Result<Credential, Error> {
        match self.clone() {
            Source::Keys { id: access_key_id, secret: secret_access_key, token: session_token } => {
                Ok(Credential { access_key_id, secret_access_key, session_token, expires_in: None })
            }
            Source::Role(role, base) => role.assume(session, base.fetch(session)?),
            Source::WebIdentity(role, token) => role.assume_with_token(session, token),
            Source::Sso(sso) => sso.fetch(session),
            Source::Process(process) => process.fetch(),
            Source::Container(container) => container.fetch(session),
            Source::Instance(instance) => instance.fetch(session),
            Source::Lacking(what) => {
                Err(Error::Settings(format!("only the engine supports {what}")))
            }
        }
    }

    fn base(settings: Settings<'_>, profiles: &Profiles) -> Result<Source, Error> {
        let [id, secret, token] = ["access_key", "secret_key", "token"].map(|o| settings.given(o));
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
                return Ok(Source::WebIdentity(role, Token::File(settings.dir().join(file))));
            }
        }
        if !profiles.is_complete {
            return Ok(Source::Lacking("AWS's shared files in a pipe, or with HOME unset"));
        }
        let sign_in = profiles.sign_in(&settings)?;
        let origin = Source::of_origin(sign_in.origin, settings, profiles)?;
        let roles = sign_in.roles.into_iter().filter_map(Role::of_profile);
        Ok(roles.fold(origin, |base, role| Source::Role(role, Box::new(base))))
    }

    fn of_origin(
        origin: Origin,
        settings: Settings<'_>,
        profiles: &Profiles,
    ) -> Result<Source, Error> {
        let instance = || Instance::of(settings, profiles).map(Source::Instance);
        let container = || Container::of(settings).map(|it| it.map(Source::Container));
        let missing = || wrong("credential_source", "a source that is available here");
        Ok(match origin {
            Origin::Keys { id, secret, token } => {
                Source::Keys { id: id.into(), secret: secret.into(), token: token.map(Into::into) }
            }
            Origin::Source("Environment") => variables(settings).ok_or_else(missing)?,
            Origin::Source("EcsContainer") => container()?.ok_or_else(missing)?,
            Origin::Source("Ec2InstanceMetadata") => instance()?,
            Origin::Source(_) => return Err(missing()),
            Origin::WebIdentity { role_arn, session_name, token_file } => {
                let role = Role::new(role_arn.into(), session_name.map(Into::into));
                Source::WebIdentity(role, Token::File(settings.dir().join(token_file)))
            }
            Origin::Sso { account, role, region, login } => {
                let [account, role, region, login] = [account, role, region, login].map(Into::into);
                Source::Sso(Sso {
                    account,
                    role,
                    region,
                    login,
                    home: settings.expanded_path("~/"),
                })
            }
            Origin::Login => Source::Lacking("`aws login`"),
            Origin::Process(command) => Source::Process(Process::new(command, settings.spec)),
            Origin::Machine => container()?.map_or_else(instance, Ok)?,
        })
    }
}

fn variables(settings: Settings<'_>) -> Option<Source> {
    let either = |name, older| settings.variable(name).or(settings.variable(older));
    Some(Source::Keys {
        id: either("AWS_ACCESS_KEY_ID", "AWS_ACCESS_KEY")?,
        secret: either("AWS_SECRET_ACCESS_KEY", "AWS_SECRET_KEY")?,
        token: settings.variable("AWS_SESSION_TOKEN"),
    })
}
