//! What travels over a relation: settings, bindings, secrets and receipts.

use std::collections::{BTreeMap, BTreeSet};
use std::fmt;
use std::str::FromStr;

use serde::{Deserialize, Serialize};
use serde_json::Value as Json;

use crate::{
    Error, Generation, Key, ModelUuid, Networks, Result, Revision, Shape, Token, UnitName,
};

/// What one side of a relation has written.
pub type Settings = BTreeMap<String, Setting>;

/// One entry of [`Settings`]. Types are in the engine's JSON notation.
#[derive(Clone, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Setting {
    /// A value in the clear.
    Value {
        /// The value.
        value: Json,
        /// The value's type.
        ty: Json,
    },
    /// A reference to a secret. It stays the same when the secret is rotated.
    Secret {
        /// The secret.
        uri: SecretUri,
        /// The type of its value.
        ty: Json,
    },
}

impl Setting {
    /// A plain string.
    pub fn text(text: impl Into<String>) -> Self {
        Self::Value { value: Json::String(text.into()), ty: "string".into() }
    }

    /// The type of the value.
    pub fn ty(&self) -> &Json {
        let (Self::Value { ty, .. } | Self::Secret { ty, .. }) = self;
        ty
    }

    pub(crate) fn shape(&self) -> Shape {
        Shape { ty: Some(self.ty().clone()), sensitive: self.secret().is_some() }
    }

    /// The secret, if this refers to one.
    pub fn secret(&self) -> Option<&SecretUri> {
        match self {
            Self::Secret { uri, .. } => Some(uri),
            Self::Value { .. } => None,
        }
    }
}

impl fmt::Debug for Setting {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Setting").field("secret", &self.secret()).finish_non_exhaustive()
    }
}

/// The value of an output or a variable. `Debug` leaves it out.
#[derive(Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct Value {
    /// The value.
    pub value: Json,
    /// The value's type, in the engine's JSON notation.
    pub ty: Json,
    /// Whether it is a secret.
    pub sensitive: bool,
}

impl fmt::Debug for Value {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Value").field("sensitive", &self.sensitive).finish_non_exhaustive()
    }
}

/// The most bytes of JSON in one side's settings, or in the outputs of one endpoint.
pub(crate) const MAX_SETTINGS_BYTES: usize = 1 << 20;

/// The deepest nesting of a value or a type. JSON parsers stop at 128, envelopes included.
pub(crate) const MAX_DEPTH: usize = 100;

/// Refuses values that could be stored but not sent or read back.
pub(crate) fn check_size<'a>(values: impl IntoIterator<Item = (&'a str, &'a Json)>) -> Result<()> {
    fn fits(value: &Json, depth: usize) -> bool {
        match value {
            Json::Array(items) => depth > 0 && items.iter().all(|item| fits(item, depth - 1)),
            Json::Object(map) => depth > 0 && map.values().all(|item| fits(item, depth - 1)),
            _ => true,
        }
    }
    let mut bytes = 0;
    for (key, value) in values {
        ensure!(fits(value, MAX_DEPTH), NotValid, "{key} is nested over {MAX_DEPTH} levels deep");
        bytes += key.len() + value.to_string().len();
        ensure!(bytes <= MAX_SETTINGS_BYTES, NotValid, "with {key}, the values exceed 1 MiB");
    }
    Ok(())
}

pub(crate) fn check_settings(settings: &Settings) -> Result<()> {
    check_size(settings.iter().flat_map(|(key, setting)| {
        let value = match setting {
            Setting::Value { value, .. } => value,
            Setting::Secret { .. } => &Json::Null,
        };
        [(key.as_str(), value), (key.as_str(), setting.ty())]
    }))
}

/// The requirer's side of a relation.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "schemars", derive(schemars::JsonSchema))]
pub struct Binding {
    /// The offered key that feeds each variable.
    pub inputs: BTreeMap<Key, Key>,
    /// Literal strings for the producer's `connections` variable.
    pub requests: BTreeMap<Key, String>,
}

impl Binding {
    /// The keys that it binds.
    pub fn keys(&self) -> BTreeSet<Key> {
        self.inputs.values().cloned().collect()
    }

    /// As settings: `var.<variable>` holds a key, `request.<name>` a request.
    pub(crate) fn to_settings(&self) -> Settings {
        let inputs = self.inputs.iter().map(|(name, key)| (format!("var.{name}"), key.as_str()));
        let requests =
            self.requests.iter().map(|(name, text)| (format!("request.{name}"), &**text));
        inputs.chain(requests).map(|(name, text)| (name, Setting::text(text))).collect()
    }

    /// The inverse of [`to_settings`](Self::to_settings). Other entries are passed over.
    pub(crate) fn from_settings(settings: &Settings) -> Self {
        let under = |prefix: &'static str| {
            settings.iter().filter_map(move |(name, setting)| match setting {
                Setting::Value { value: Json::String(text), .. } => {
                    Some((name.strip_prefix(prefix)?.parse::<Key>().ok()?, text.clone()))
                }
                _ => None,
            })
        };
        Self {
            inputs: under("var.")
                .filter_map(|(name, key)| Some((name, key.parse().ok()?)))
                .collect(),
            requests: under("request.").collect(),
        }
    }
}

/// One entry of a producer's `connections` variable.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "schemars", derive(schemars::JsonSchema))]
pub struct ConnectionEntry {
    /// The networks to let in. Empty while suspended.
    pub ingress: Networks,
    /// What the consumer asks for.
    pub requests: BTreeMap<Key, String>,
    /// Whether the relation is suspended.
    pub suspended: bool,
}

/// What one unit has applied from one relation.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "schemars", derive(schemars::JsonSchema))]
pub struct Receipt {
    /// False while it is pending: an apply has started, and none has succeeded.
    pub applied: bool,
    /// The generation of the other side's settings.
    pub generation: Generation,
    /// The revision of each secret.
    pub secrets: BTreeMap<SecretUri, Revision>,
    /// Of a publishing instance: its entry for this relation.
    pub entry: Option<ConnectionEntry>,
}

/// `secret://<project uuid>/<id>`.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct SecretUri {
    /// The project that owns the secret.
    pub model: ModelUuid,
    /// The secret within it.
    pub id: Token,
}

impl FromStr for SecretUri {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self> {
        let (model, id) = text
            .strip_prefix("secret://")
            .and_then(|rest| rest.split_once('/'))
            .ok_or_else(|| error!(NotValid, "a secret URI looks like `secret://<uuid>/<id>`"))?;
        Ok(Self { model: model.parse()?, id: id.parse()? })
    }
}

impl fmt::Display for SecretUri {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "secret://{}/{}", self.model, self.id)
    }
}

as_text!(SecretUri);

/// A unit's use of a secret.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct SecretConsumer {
    /// The unit.
    pub unit: UnitName,
    /// The revision that it last applied; 0 before the first.
    pub current: Revision,
    /// The newest revision known on this side. Above `current`, a rotation is pending.
    pub latest: Revision,
}
