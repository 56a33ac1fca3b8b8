//! Where a state lives, spelt so that a backend and a read of it compare equal.

mod settings;

use std::cmp::Ordering;
use std::fmt;
use std::hash::{Hash, Hasher};

use serde::{Deserialize, Serialize};
use terrace_place::{BackendType, Server};

pub(crate) use self::settings::{BackendSettings, Fields, fields};

/// Where a state lives. It holds no secret.
///
/// Two locations are equal if their settings lead to one place, however they are spelt. `Display`
/// gives the spelling, which is the same in every checkout and is what digests cover. So it leaves
/// out what only this machine's files say, such as the cluster that a kubeconfig names.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Location {
    kind: String,
    name: String,
    /// The server as the settings spell it, where it is not the backend's usual one.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    server: Option<String>,
    /// `None` where the spelling is all that is known, as in the records of the first release.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    resolved: Option<Resolved>,
}

/// Where the settings, the environment and the files that they name lead the engine.
#[derive(Clone, Debug, Serialize, Deserialize)]
struct Resolved {
    name: String,
    server: Server,
}

impl Location {
    /// The backend's type. A `cloud` block counts as `remote`.
    pub fn kind(&self) -> &str {
        &self.kind
    }

    /// For a local state, its file from the top.
    pub fn local_path(&self) -> Option<&str> {
        (self.kind == "local").then_some(&self.name)
    }

    /// Like `==`, but the spelling decides if that is all that is known of one of them.
    /// Compare a location that was stored in this way.
    pub fn is_same_state(&self, other: &Self) -> bool {
        match (&self.resolved, &other.resolved) {
            (Some(_), Some(_)) => self == other,
            _ => self.spelling() == other.spelling(),
        }
    }

    /// Whether the two have one name, and nothing shows that their servers differ.
    pub fn may_be_same_state(&self, other: &Self) -> bool {
        let servers = self.resolved.as_ref().zip(other.resolved.as_ref());
        self.is_named_like(other)
            && !servers.is_some_and(|(ours, theirs)| ours.server.differs_from(&theirs.server))
    }

    /// Whether the two have one name, on whatever servers.
    pub fn is_named_like(&self, other: &Self) -> bool {
        self.without_server() == other.without_server()
    }

    /// The location with only what `Display` shows.
    pub fn spelling(&self) -> Self {
        Self { resolved: None, ..self.clone() }
    }

    /// An estate with no literal name is known by its root's path.
    pub(crate) fn of_estate(estate: &crate::Estate, path: &str) -> Self {
        let name = estate.known_as.clone().unwrap_or_else(|| format!("./{path}"));
        Self { kind: "estate".to_owned(), name, server: None, resolved: None }
    }

    pub(crate) fn without_server(&self) -> (&str, &str) {
        (&self.kind, self.resolved.as_ref().map_or(&self.name, |resolved| &resolved.name))
    }

    fn identity(&self) -> ((&str, &str), Option<&str>) {
        let resolved = self.resolved.as_ref().map(|resolved| resolved.server.name());
        (self.without_server(), resolved.or(self.server.as_deref()))
    }
}

impl PartialEq for Location {
    fn eq(&self, other: &Self) -> bool {
        self.identity() == other.identity()
    }
}

impl Eq for Location {}

impl PartialOrd for Location {
    fn partial_cmp(&self, other: &Self) -> Option<Ordering> {
        Some(self.cmp(other))
    }
}

impl Ord for Location {
    fn cmp(&self, other: &Self) -> Ordering {
        self.identity().cmp(&other.identity())
    }
}

impl Hash for Location {
    fn hash<H: Hasher>(&self, state: &mut H) {
        self.identity().hash(state);
    }
}

impl fmt::Display for Location {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        if !BackendType::of(&self.kind).name_is_address {
            write!(f, "{}://", self.kind)?;
        }
        f.write_str(&self.name)?;
        self.server.iter().try_for_each(|server| write!(f, " at {server}"))
    }
}
