use crate::{ImportError, LockInfo};

/// Why a state could not be read, written or locked. No variant holds a secret.
#[derive(Debug, Clone, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// Someone holds the lock; here is who, if the backend says.
    #[error("the state is locked{}", .0.as_ref().map(|by| format!(" {by}")).unwrap_or_default())]
    Locked(Option<Box<LockInfo>>),
    /// The lock to release, or the one that a write relies on, is not this client's.
    #[error("the lock is not held: {0}")]
    NotHeld(String),
    /// Another writer changed the named state since it was read.
    #[error("another writer changed the state at {0} since it was read")]
    Conflict(String),
    /// The credentials are missing, expired or insufficient.
    #[error("access denied: {0}")]
    Denied(String),
    /// The backend could not be reached, or failed in a way that may pass.
    #[error("the backend is unavailable: {0}")]
    Unavailable(String),
    /// The backend's settings are wrong, or name something that does not exist.
    #[error("invalid backend settings: {0}")]
    Settings(String),
    /// The backend refused, and would refuse again.
    #[error("{0}")]
    Refused(String),
    /// The bytes are not a state that can be used.
    #[error(transparent)]
    State(#[from] terrace_statefile::Error),
    /// A state may not replace the existing one.
    #[error(transparent)]
    Import(#[from] ImportError),
}

impl Error {
    /// Whether the same call may succeed a little later, with nothing else changed.
    pub fn is_transient(&self) -> bool {
        matches!(self, Error::Unavailable(_))
    }

    /// The refusal of a lock that `holder` has.
    pub fn locked_by(holder: LockInfo) -> Self {
        Error::Locked(Some(Box::new(holder)))
    }
}
