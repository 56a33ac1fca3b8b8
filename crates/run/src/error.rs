//! What can stop a whole run. A fault of one root is that root's status instead.

use std::path::{Path, PathBuf};

use terrace_config::InstanceId;

/// Why a run could not start or go on.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// The project could not be read, or the selection names nothing.
    #[error(transparent)]
    Config(#[from] terrace_config::Error),
    /// The registry of offers refused, or could not be reached.
    #[error(transparent)]
    Registry(#[from] terrace_crossmodel::Error),
    /// The selected roots read each other.
    #[error("{0}")]
    Cycle(String),
    /// A file of terrace's own could not be used.
    #[error("cannot use {}: {source}", path.display())]
    Io {
        /// The file or directory.
        path: PathBuf,
        /// The cause.
        source: std::io::Error,
    },
    /// Something failed for one root, and the run cannot go on without it.
    #[error("{root}: {message}")]
    Root {
        /// The root.
        root: InstanceId,
        /// What failed, and what to do next.
        message: String,
    },
    /// A root to be destroyed has readers that stay.
    #[error(
        "{root} is still read by {}; destroy them too with --include-dependents, or remove their reads first",
        names(readers)
    )]
    StillRead {
        /// The root to be destroyed.
        root: InstanceId,
        /// Its readers that have a state and are not selected.
        readers: Vec<InstanceId>,
    },
    /// A state changed between the plan and the apply.
    #[error("the state of {} changed after it was planned; run the command again", .0.join(", "))]
    Stale(Vec<String>),
    /// An earlier run left state that has not reached its backend.
    #[error("an earlier run left unsaved state for {}; run `terrace recover` first", names(.0))]
    Unsettled(Vec<InstanceId>),
    /// Some roots could not be planned, and the options do not allow applying the rest.
    #[error(
        "{} could not be planned, so nothing more is applied; fix that, or apply the rest with --continue-on-error",
        names(.0)
    )]
    Unplanned(Vec<InstanceId>),
    /// The guards refused the plans of some roots, and the options do not allow applying the rest.
    #[error(
        "a guard refused the plan of {}, so nothing more is applied; fix that, or apply the rest with --continue-on-error",
        names(.0)
    )]
    Refused(Vec<InstanceId>),
    /// Git cannot say what has changed.
    #[error("cannot tell what changed: {0}")]
    Git(String),
    /// An argument for the engine cannot be passed on.
    #[error("{0}")]
    Flag(String),
    /// A saved plan cannot be used.
    #[error("{0}")]
    SavedPlan(String),
    /// The caller asked the run to stop.
    #[error("interrupted")]
    Interrupted,
}

impl Error {
    pub(crate) fn io(path: &Path) -> impl FnOnce(std::io::Error) -> Self {
        move |source| Self::Io { path: path.to_owned(), source }
    }

    pub(crate) fn root(root: &InstanceId, message: impl ToString) -> Self {
        Self::Root { root: root.clone(), message: message.to_string() }
    }
}

fn names(ids: &[InstanceId]) -> String {
    ids.iter().map(InstanceId::as_str).collect::<Vec<_>>().join(", ")
}
