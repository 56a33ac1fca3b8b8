//! What an apply did, and what `verify` found.

use serde::Serialize;
use terrace_apply_output::{Diagnostic, Status};
use terrace_config::InstanceId;
use terrace_plan_slice::Counts;

use crate::UnapprovedRoot;

/// The result of an apply, whether or not it got to the end.
pub struct Applied {
    /// Every selected instance, in the order of applying.
    pub roots: Vec<RootOutcome>,
    /// Why it stopped early, unless that was a root's own failure.
    pub stop: Option<Stop>,
}

/// Why an apply left roots undone.
pub enum Stop {
    /// These plans are not within what was approved.
    Unapproved(Vec<UnapprovedRoot>),
    /// It could not go on safely.
    Error(Box<dyn std::error::Error + Send + Sync>),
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
    /// How many objects `[[moves]]` has moved out of its state or into it.
    pub moved: usize,
    /// Whether the apply has finished with it, its `after_apply` included.
    pub done: bool,
    /// How long the engine that applied it ran.
    pub seconds: f64,
    /// Why it was not started, where another root is the cause.
    pub reason: Option<String>,
    /// Why its state is not in its backend, if so.
    pub unsaved: Option<String>,
    /// That state, **with its secrets**, if no file could take it. Hand it to the user.
    #[serde(skip)]
    pub last_copy: Option<String>,
    /// Whether the engine was killed or the state could not be read, so that more may have been done.
    pub unconfirmed: bool,
    /// Errors and warnings, in the user's own files and addresses.
    pub diagnostics: Vec<Diagnostic>,
}

impl RootOutcome {
    /// Whether something went wrong in it, as against its being done or never started.
    pub fn has_failed(&self) -> bool {
        self.status != Status::NotStarted && !self.is_ok()
    }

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

/// How a root's composed plan compares with its stock plan.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Comparison {
    /// They show the same changes.
    Same,
    /// They differ in these ways.
    Different(Vec<String>),
    /// They cannot be compared, for this reason.
    Skipped(String),
    /// Neither way could plan it, for this reason.
    Failed(String),
}

impl Comparison {
    /// Whether it gives no cause for concern.
    pub fn is_ok(&self) -> bool {
        matches!(self, Self::Same | Self::Skipped(_))
    }
}
