//! What a plan shows, and what an approval names. It holds no secret.

use serde::{Deserialize, Serialize};
use terrace_apply_output::Diagnostic;
use terrace_config::InstanceId;
use terrace_plan_digest::{Basis, Digest, Key, member_digest, run_digest};
use terrace_plan_slice::{Counts, Slice};

use crate::{Error, Mode, Orphan};

/// The plan of a whole run.
#[derive(Clone, Serialize, Deserialize)]
pub struct Review {
    /// What it sets out to do.
    pub mode: Mode,
    /// The arguments that were given for the engine's `plan`.
    pub engine_args: Vec<String>,
    /// The hash that an approval names.
    pub digest: Digest,
    /// Whether it holds secret values that the digest does not bind, for want of a key.
    pub unbound_secrets: bool,
    /// Every selected instance, in the order of applying.
    pub roots: Vec<RootReview>,
    /// The states that the change leaves without a root. The digest does not cover them.
    #[serde(default)]
    pub orphans: Vec<Orphan>,
}

/// One instance's part of a plan.
#[derive(Clone, Serialize, Deserialize)]
pub struct RootReview {
    /// The instance.
    pub id: InstanceId,
    /// Its root's path from the top.
    pub path: String,
    /// What planning made of it.
    pub status: PlanStatus,
    /// When it is expected to be applied, from 1.
    pub wave: usize,
    /// Whether it has no state yet.
    pub new: bool,
    /// The selected or unselected instances that come before it.
    pub depends_on: Vec<InstanceId>,
    /// Why it runs alone, if it does.
    pub alone_because: Option<String>,
    /// Why it is deferred, if it is.
    pub reason: Option<String>,
    /// The upstream outputs that it reads and that change.
    pub causes: Vec<Cause>,
    /// The instances that read an output that changes here, and are not selected.
    pub unselected_readers: Vec<InstanceId>,
    /// Errors and warnings, in the user's own files and addresses.
    pub diagnostics: Vec<Diagnostic>,
    /// The engine's text for its changes.
    pub text: String,
    /// Its changes in the engine's plan format; `None` if it could not be planned.
    pub slice: Option<Slice>,
    /// The sources, inputs and versions that it was planned from.
    pub basis: Basis,
    /// Its part in offers.
    #[serde(default)]
    pub offers: crate::OfferReview,
}

/// An upstream output that changes.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, schemars::JsonSchema)]
pub struct Cause {
    /// The instance that has the output.
    pub root: InstanceId,
    /// The output's name.
    pub output: String,
}

/// What planning made of an instance.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, schemars::JsonSchema)]
#[serde(rename_all = "kebab-case")]
pub enum PlanStatus {
    /// Nothing to do, as far as can be seen now.
    NoChanges,
    /// It has changes.
    Changes,
    /// It has changes, and is planned again once its ancestors are applied.
    Preview,
    /// It can be planned only after an ancestor is applied or put right.
    Deferred,
    /// It could not be planned, or a guard refused its plan.
    Error,
}

impl std::fmt::Display for PlanStatus {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.pad(match self {
            Self::NoChanges => "no-changes",
            Self::Changes => "changes",
            Self::Preview => "preview",
            Self::Deferred => "deferred",
            Self::Error => "error",
        })
    }
}

impl Review {
    /// Whether there is anything to apply. A deferred root counts.
    pub fn has_changes(&self) -> bool {
        self.roots.iter().any(|root| {
            !matches!(root.status, PlanStatus::NoChanges | PlanStatus::Error)
                || root.offers.has_changes()
        })
    }

    /// The roots that could not be planned, or whose plans were refused.
    pub fn errors(&self) -> Vec<InstanceId> {
        let failed = self.roots.iter().filter(|root| root.status == PlanStatus::Error);
        failed.map(|root| root.id.clone()).collect()
    }

    /// Why it cannot be applied as a whole, if so.
    pub fn failure(&self) -> Option<Error> {
        failure(&self.roots)
    }

    /// The sum of the roots' counts.
    pub fn counts(&self) -> Counts {
        self.roots.iter().map(RootReview::counts).sum()
    }
}

impl RootReview {
    /// Whether it was planned, and a guard refused the plan.
    pub fn is_refused(&self) -> bool {
        self.status == PlanStatus::Error && self.slice.is_some()
    }

    /// How many objects it adds, changes and so on.
    pub fn counts(&self) -> Counts {
        self.slice.as_ref().map(Slice::counts).unwrap_or_default()
    }
}

pub(crate) fn digest(roots: &[RootReview], key: Option<&Key>) -> Digest {
    let members: Vec<_> =
        roots.iter().map(|root| member_digest(&root.basis, root.slice.as_ref(), key)).collect();
    run_digest(&members, key)
}

pub(crate) fn failure(roots: &[RootReview]) -> Option<Error> {
    let failed = roots.iter().filter(|root| root.status == PlanStatus::Error);
    let (refused, unplanned): (Vec<_>, Vec<_>) = failed.partition(|root| root.is_refused());
    let ids = |roots: Vec<&RootReview>| roots.iter().map(|root| root.id.clone()).collect();
    match (unplanned.is_empty(), refused.is_empty()) {
        (false, _) => Some(Error::Unplanned(ids(unplanned))),
        (true, false) => Some(Error::Refused(ids(refused))),
        (true, true) => None,
    }
}
