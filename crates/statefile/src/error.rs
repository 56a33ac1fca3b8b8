use crate::{MAX_BYTES, MAX_DEPTH};

/// Why a state could not be read or changed. No variant holds a value from the state.
#[derive(Debug, Clone, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// There are no bytes, or only white space.
    #[error("the state is empty")]
    Empty,
    /// The JSON ends too early.
    #[error("the state is cut off after {0} bytes; restore it from a backup or an earlier version")]
    Truncated(usize),
    /// The bytes are not JSON.
    #[error("the state is not valid JSON: {0}")]
    Syntax(String),
    /// The bytes are OpenTofu's envelope around an encrypted state.
    #[error("the state is encrypted; only OpenTofu with the root's `encryption` block can read it")]
    Encrypted,
    /// The format is that of Terraform 0.11 or earlier.
    #[error(
        "the state has the old format version {0}; apply once with an engine that reads it, \
         which upgrades it to version 4"
    )]
    OlderFormat(u64),
    /// The format is newer than version 4.
    #[error("the state has format version {0}, and only version 4 is known; upgrade terrace")]
    NewerFormat(u64),
    /// The JSON is not laid out as a state.
    #[error("the state is malformed: {0}")]
    Malformed(String),
    /// There are more than [`MAX_BYTES`] bytes.
    #[error("the state is larger than the limit of {} MiB", MAX_BYTES >> 20)]
    TooLarge,
    /// The JSON nests deeper than [`MAX_DEPTH`].
    #[error("the state nests deeper than the limit of {MAX_DEPTH} levels")]
    TooDeep,
    /// A name cannot label a `module` block.
    #[error("{0:?} is not a valid module name")]
    ModuleName(String),
}

impl Error {
    /// Says where in the state the fault lies.
    pub(crate) fn within(self, place: impl std::fmt::Display) -> Self {
        match self {
            Error::Malformed(fault) => Error::Malformed(format!("{place}: {fault}")),
            other => other,
        }
    }
}
