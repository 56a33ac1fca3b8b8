//! What an apply did. It holds no secret.

use serde::Serialize;
use terrace_apply_output::{Diagnostic, Status};
use terrace_config::InstanceId;
use terrace_plan_slice::Counts;

use crate::{Error, Outside};

/// The result of an apply, whether or not it got to the end.
pub struct Applied {
    /// Every selected instance, in the order of applying.
    pub roots: Vec<RootOutcome>,
    /// Why it stopped early, unless that was a root's own failure.
    pub stop: Option<Stop>,
}

/// Why an apply stopped between two waves.
pub enum Stop {
    /// These plans are not within what was approved.
    Unapproved(Vec<Outside>),
    /// It could not go on safely.
    Error(Error),
}

/// What an apply did to one instance.
#[derive(Clone, Serialize, schemars::JsonSchema)]
pub struct RootOutcome {
    /// The instance.
    pub id: InstanceId,
    /// Its root's path from the top.
    pub path: String,
    /// How it went.
    pub status: Status,
    /// What was really done.
    pub counts: Counts,
    /// How long the engine that applied it ran.
    pub seconds: f64,
    /// Why it was not started, where another root is the cause.
    pub reason: Option<String>,
    /// Why its state is not in its backend, if so. Its lock is then still held.
    pub unsaved: Option<String>,
    /// Whether the engine was killed or the state could not be read, so that more may have been done.
    pub unconfirmed: bool,
    /// Errors and warnings, in the user's own files and addresses.
    pub diagnostics: Vec<Diagnostic>,
}

impl RootOutcome {
    /// Whether all its work is done and saved.
    pub fn is_ok(&self) -> bool {
        matches!(self.status, Status::Applied | Status::NoChanges)
            && self.unsaved.is_none()
            && !self.diagnostics.iter().any(|diagnostic| diagnostic.error)
    }
}

impl Applied {
    /// Whether every root is done and every state saved.
    pub fn is_ok(&self) -> bool {
        self.stop.is_none() && self.roots.iter().all(RootOutcome::is_ok)
    }
}
