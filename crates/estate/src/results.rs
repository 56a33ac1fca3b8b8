//! What a plan and an apply of some estates give back.

use std::collections::{BTreeMap, BTreeSet};
use std::path::PathBuf;

use terrace_apply_output::{Diagnostic, Outcome, Status};
use terrace_config::InstanceId;
use terrace_plan_digest::Digest;
use terrace_plan_slice::{Counts, PlannedOutput, Slice};
use terrace_run::MemberPlan;

use crate::Resource;

/// The plan of some estates. It holds secrets in clear.
#[derive(Clone)]
#[non_exhaustive]
pub struct EstatePlan {
    /// The hash that an approval names.
    pub digest: Digest,
    /// The estates, upstream first.
    pub members: Vec<PlannedEstate>,
    /// The whole plan as choudoufu gave it, in the generated root's addresses. [`Slice::json`] is
    /// what `show -json` printed. It has every output as new; the members have the real changes.
    pub whole: Slice,
    /// What `show` printed. Empty if that failed.
    pub text: String,
    /// choudoufu's plan file, which lasts until the plan is applied or released.
    pub file: PathBuf,
    /// The SHA-256 of each generated file, in hexadecimal, by its name.
    pub generated: BTreeMap<String, String>,
}

impl EstatePlan {
    /// How many objects all the estates add, change and so on.
    pub fn counts(&self) -> Counts {
        self.members.iter().map(|member| member.counts).sum()
    }

    /// One line that says how much changes, outputs included.
    pub fn summary(&self) -> String {
        let all = self.members.len();
        match self.members.iter().filter(|member| member.plan.slice.has_work()).count() {
            0 => "No changes.".to_owned(),
            changed => format!("Plan: {}, in {changed} of {all} estates.", self.counts()),
        }
    }
}

/// One estate's share of a plan. It holds secrets in clear.
#[derive(Clone)]
#[non_exhaustive]
pub struct PlannedEstate {
    /// The instance.
    pub id: InstanceId,
    /// Its slice, text and warnings.
    pub plan: MemberPlan,
    /// How many objects it adds, changes and so on.
    pub counts: Counts,
    /// The outputs that it reads and that only the apply will tell, as (estate, output).
    pub unknown_inputs: BTreeSet<(String, String)>,
}

/// What an apply did.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct EstateApply {
    /// The estates, upstream first.
    pub members: Vec<AppliedEstate>,
    /// Why the plan no longer held, if so. Nothing was changed, and a new plan needs approval.
    pub outdated: Option<String>,
    /// The whole of the second plan, made after the apply, if there is one.
    pub after: Option<Slice>,
}

impl EstateApply {
    /// Whether all the work of every estate is done, without an error.
    pub fn is_ok(&self) -> bool {
        self.members.iter().all(AppliedEstate::is_ok)
    }

    /// The first error, upstream first. Each member has all of its own.
    pub fn error(&self) -> Option<&Diagnostic> {
        self.members.iter().flat_map(|member| &member.diagnostics).find(|found| found.error)
    }
}

/// What an apply did to one estate. It holds secrets in clear.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct AppliedEstate {
    /// The instance.
    pub id: InstanceId,
    /// Its status, and what was done.
    pub outcome: Outcome,
    /// The errors and warnings about it.
    pub diagnostics: Vec<Diagnostic>,
    /// The objects that the second plan found, whatever its status. With no second plan, the
    /// planned ones if it is `applied` or `no-changes`.
    pub resources: Vec<Resource>,
    /// Its outputs, if it is `applied` or `no-changes`.
    pub outputs: BTreeMap<String, PlannedOutput>,
}

impl AppliedEstate {
    /// Whether all its work is done, without an error.
    pub fn is_ok(&self) -> bool {
        matches!(self.outcome.status, Status::Applied | Status::NoChanges)
            && !self.diagnostics.iter().any(|diagnostic| diagnostic.error)
    }
}
