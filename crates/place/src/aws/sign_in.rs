//! How a profile signs in, and which profiles the SDK for Go refuses.

use super::profiles::KEY_PAIR;
use super::{Profiles, Section};
use crate::Options;

/// A profile may have only one of these. All but the last need a role.
const KINDS: [&str; 4] =
    ["source_profile", "credential_source", "web_identity_token_file", "credential_process"];

/// The steps by which the profile in use gets its credentials.
pub struct SignIn<'a> {
    /// Where the first credentials come from.
    pub origin: Origin<'a>,
    /// The profiles whose roles are then assumed, in order.
    pub roles: Vec<&'a Section>,
}

/// Where a profile's first credentials come from.
#[allow(missing_docs, reason = "the fields are named after the profile's settings")]
pub enum Origin<'a> {
    /// Keys in the profile.
    Keys { id: &'a str, secret: &'a str, token: Option<&'a str> },
    /// A `credential_source`.
    Source(&'a str),
    /// A role that is assumed with a token.
    WebIdentity { role_arn: &'a str, session_name: Option<&'a str>, token_file: &'a str },
    /// IAM Identity Center. `login` is the session's name, or else its start URL.
    Sso { account: &'a str, role: &'a str, region: &'a str, login: &'a str },
    /// The session of `aws login`.
    Login,
    /// A `credential_process`.
    Process(&'a str),
    /// The container or the instance, since no profile has credentials.
    Machine,
}

impl Profiles {
    /// Follows the profile in use through each `source_profile`. A profile that the SDK refuses is
    /// an error, and never stands for the machine's role.
    pub fn sign_in<O: Options + ?Sized>(&self, options: &O) -> Result<SignIn<'_>, O::Error> {
        let (mut name, mut visited, mut roles) = (self.selected(), Vec::new(), Vec::new());
        if !self.is_in_use() {
            return Ok(SignIn { origin: Origin::Machine, roles });
        }
        loop {
            let fault = |why: &str| options.invalid(format!("the AWS profile {name:?} {why}"));
            let profile = self.section("profile", name).ok_or_else(|| fault("does not exist"))?;
            let is_source = !visited.is_empty();
            check(profile, is_source).map_err(|why| fault(&why))?;
            // A profile that is its own source gives its credentials, and not its role again.
            let is_new = !visited.contains(&name);
            let mut next = profile.get("source_profile");
            if !is_new || is_source && keys(profile).is_some() {
                next = None;
            }
            let origin = if next.is_none() { self.origin(profile).map_err(fault)? } else { None };
            let has_role = is_new && profile.contains_key("role_arn");
            if has_role && !matches!(origin, Some(Origin::WebIdentity { .. })) {
                if profile.contains_key("mfa_serial") {
                    let why = "needs an MFA code, which no engine asks for; export its credentials";
                    return Err(fault(why));
                }
                roles.insert(0, profile);
            }
            match (next, origin) {
                (Some(next), _) => visited.push(std::mem::replace(&mut name, next)),
                (None, None) if is_source => {
                    return Err(fault("is a `source_profile`, and has no credentials"));
                }
                (None, origin) => {
                    return Ok(SignIn { origin: origin.unwrap_or(Origin::Machine), roles });
                }
            }
        }
    }

    fn origin<'a>(&'a self, profile: &'a Section) -> Result<Option<Origin<'a>>, &'static str> {
        let get = |key: &str| profile.get(key).map(String::as_str);
        let web_identity = get("web_identity_token_file").zip(get("role_arn"));
        Ok(if let Some(keys) = keys(profile) {
            Some(keys)
        } else if let Some(source) = get("credential_source") {
            Some(Origin::Source(source))
        } else if let Some((token_file, role_arn)) = web_identity {
            Some(Origin::WebIdentity {
                role_arn,
                session_name: get("role_session_name"),
                token_file,
            })
        } else if profile.keys().any(|key| key.starts_with("sso_")) {
            Some(self.sso(profile).ok_or("has incomplete or conflicting SSO settings")?)
        } else if get("login_session").is_some() {
            Some(Origin::Login)
        } else {
            get("credential_process").map(Origin::Process)
        })
    }

    fn sso<'a>(&'a self, profile: &'a Section) -> Option<Origin<'a>> {
        let (session, login) = match profile.get("sso_session") {
            Some(name) => (self.section("sso-session", name)?, name),
            None => (profile, profile.get("sso_start_url")?),
        };
        let agreed =
            |key| session.get(key).filter(|it| profile.get(key).is_none_or(|own| own == *it));
        agreed("sso_start_url")?;
        let (account, role) = (profile.get("sso_account_id")?, profile.get("sso_role_name")?);
        Some(Origin::Sso { account, role, region: agreed("sso_region")?, login })
    }
}

fn check(profile: &Section, is_source: bool) -> Result<(), String> {
    let has = |key: &str| profile.contains_key(key);
    if has(KEY_PAIR[0]) != has(KEY_PAIR[1]) {
        return Err("has only half a pair of keys".into());
    }
    match Vec::from_iter(KINDS.into_iter().filter(|kind| has(kind)))[..] {
        [kind, ..] if kind != "credential_process" && !has("role_arn") => {
            Err(format!("has `{kind}` and no `role_arn`"))
        }
        // Of a source that has keys, the SDK looks no further.
        _ if is_source && has(KEY_PAIR[0]) => Ok(()),
        [one, other, ..] => Err(format!("has both `{one}` and `{other}`")),
        _ => Ok(()),
    }
}

fn keys(profile: &Section) -> Option<Origin<'_>> {
    let token = profile.get("aws_session_token").map(String::as_str);
    Some(Origin::Keys { id: profile.get(KEY_PAIR[0])?, secret: profile.get(KEY_PAIR[1])?, token })
}
