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

/// A hint at the candidate that was meant, if any is like it.
pub(crate) fn suggest<'a>(
    name: &str,
    candidates: impl IntoIterator<Item = &'a str>,
) -> Option<String> {
    nearest(name, candidates).map(|near| format!("the nearest is `{near}`"))
}

/// The candidate that `name` is most likely a misspelling of, if any is like it.
pub(crate) fn nearest<'a>(
    name: &str,
    candidates: impl IntoIterator<Item = &'a str>,
) -> Option<&'a str> {
    let name: String = name.chars().take(200).collect();
    let scored = candidates.into_iter().filter_map(|it| Some((likeness(&name, it)?, it)));
    scored.min_by(|a, b| b.0.total_cmp(&a.0)).map(|(_, candidate)| candidate)
}

/// Up to 1 for equal names. `None` if more than half differs, and one is no part of the other.
fn likeness(name: &str, candidate: &str) -> Option<f64> {
    // Lying in one directory does not make two names alike.
    let (mut a, mut b) = (name, candidate);
    while let (Some(ours), Some(theirs)) = (a.split_once('/'), b.split_once('/'))
        && ours.0 == theirs.0
    {
        (a, b) = (ours.1, theirs.1);
    }
    let score = |a: &str, b: &str| {
        let score = strsim::normalized_damerau_levenshtein(a, b);
        let is_part = a.len().min(b.len()) >= 3 && (a.contains(b) || b.contains(a));
        (score >= 0.5 || is_part).then_some(score)
    };
    let last = b.rsplit_once('/').and_then(|(_, last)| score(a, last)).map(|score| score - 0.01);
    score(a, b).into_iter().chain(last).reduce(f64::max)
}
