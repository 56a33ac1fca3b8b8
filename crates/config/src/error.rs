//! What stops a whole project from loading, or a selection from being made.

use std::path::PathBuf;

use crate::Diagnostic;

/// A failure that concerns the whole project. One root's failures are its `problems` instead.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// The current directory cannot be used.
    #[error("cannot open the directory {}: {cause}", .path.display())]
    Directory {
        /// The directory.
        path: PathBuf,
        /// What the system said.
        cause: std::io::Error,
    },
    /// `terrace.toml` is wrong.
    #[error("{0}")]
    Settings(Diagnostic),
    /// A flag is wrong.
    #[error("{0}")]
    Argument(String),
    /// A name selects nothing.
    #[error("no root is named `{name}`: {hint}")]
    UnknownRoot {
        /// The name as it was given.
        name: String,
        /// The nearest name, or what to do.
        hint: String,
    },
    /// No root has an instance of this name.
    #[error("no instance is named `{name}`: {hint}")]
    UnknownInstance {
        /// The name as it was given.
        name: String,
        /// The nearest name, or what to do.
        hint: String,
    },
}

/// A hint at the candidate that was meant, if there is any.
pub(crate) fn suggest<'a>(
    name: &str,
    candidates: impl IntoIterator<Item = &'a str>,
) -> Option<String> {
    nearest(name, candidates).map(|near| format!("the nearest is `{near}`"))
}

/// The candidate that `name` is most likely a misspelling of.
pub(crate) fn nearest<'a>(
    name: &str,
    candidates: impl IntoIterator<Item = &'a str>,
) -> Option<&'a str> {
    let name: String = name.chars().take(200).collect();
    let distance = |candidate: &&str| {
        let last = candidate.rsplit('/').next().unwrap_or_default();
        let whole = strsim::normalized_damerau_levenshtein(&name, candidate);
        let likeness = whole.max(strsim::normalized_damerau_levenshtein(&name, last) - 0.01);
        ((1.0 - likeness) * 1000.0) as u32
    };
    candidates.into_iter().min_by_key(distance)
}
