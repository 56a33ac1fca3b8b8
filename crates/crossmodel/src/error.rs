//! The one error type, whose kind survives every transport.

use serde::{Deserialize, Serialize};

/// The result of every fallible call in this crate.
pub type Result<T, E = Error> = std::result::Result<T, E>;

/// A refusal or a fault. Match on [`kind`](Self::kind), never on the text.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, thiserror::Error)]
#[error("{message}")]
pub struct Error {
    /// What went wrong, for programs.
    pub kind: ErrorKind,
    /// What went wrong and what to do next, for people. It never holds a value.
    pub message: String,
}

impl Error {
    /// An error of the given kind.
    pub fn new(kind: ErrorKind, message: impl Into<String>) -> Self {
        Self { kind, message: message.into() }
    }

    /// The same error, with what was being done put in front.
    pub fn during(self, what: impl std::fmt::Display) -> Self {
        Self::new(self.kind, format!("{what}: {}", self.message))
    }
}

/// The kinds of [`Error`].
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
#[non_exhaustive]
pub enum ErrorKind {
    /// There is no such thing, or the caller may not know of it.
    NotFound,
    /// The name or token is taken.
    AlreadyExists,
    /// The request breaks a rule.
    NotValid,
    /// The subject is being removed.
    NotAlive,
    /// Something depends on the subject.
    InUse,
    /// The caller lacks access.
    Denied,
    /// The producer's ingress policy refuses a network.
    Forbidden,
    /// A macaroon is sound but too old.
    Expired,
    /// The relation is suspended.
    Suspended,
    /// Something newer has taken the place of what the request refers to.
    Stale,
    /// Other writers kept the transaction from finishing.
    Conflict,
    /// The registry could not be reached or could not answer.
    Unavailable,
}

/// Builds an [`Error`] from a kind and a format string.
macro_rules! error {
    ($kind:ident, $($text:tt)*) => {
        $crate::Error::new($crate::ErrorKind::$kind, format!($($text)*))
    };
}

/// Returns an [`Error`] unless the condition holds.
macro_rules! ensure {
    ($holds:expr, $kind:ident, $($text:tt)*) => {
        if !$holds {
            return Err(error!($kind, $($text)*));
        }
    };
}

/// Turns `NotFound` into `None`.
pub fn found<T>(result: Result<T>) -> Result<Option<T>> {
    match result {
        Err(error) if error.kind == ErrorKind::NotFound => Ok(None),
        other => other.map(Some),
    }
}

/// Items with commas between them, for messages.
pub(crate) fn listed(items: impl IntoIterator<Item: ToString>) -> String {
    items.into_iter().map(|item| item.to_string()).collect::<Vec<_>>().join(", ")
}
