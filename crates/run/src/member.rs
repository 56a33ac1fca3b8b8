//! What an engine's plan says about each of its members.

use std::collections::BTreeMap;

use terrace_apply_output::Diagnostic;
use terrace_plan_slice::Slice;
use terrace_review::Upkeep;

use crate::workdir::{FileError, errors_of};

/// One member's share of a plan. It holds secrets in clear.
#[derive(Clone)]
pub struct MemberPlan {
    /// Its changes, in the engine's plan format.
    pub slice: Slice,
    /// The engine's text for them.
    pub text: String,
    /// The engine's warnings about it.
    pub warnings: Vec<Diagnostic>,
    /// The version of each provider that it uses, by source address.
    pub providers: BTreeMap<String, String>,
    /// What a stock apply would do even if the slice has no work.
    pub upkeep: Option<Upkeep>,
}

impl MemberPlan {
    /// A plan of these changes, and of nothing else.
    pub fn of(slice: Slice) -> Self {
        let (text, warnings, providers) = Default::default();
        Self { slice, text, warnings, providers, upkeep: None }
    }

    /// Whether applying it is known to do nothing at all.
    pub(crate) fn is_idle(&self) -> bool {
        self.upkeep.is_none() && !self.slice.has_work()
    }
}

/// Why a plan failed. It may hold secrets in clear.
#[derive(Default)]
pub struct PlanFailure {
    /// The errors that could be traced to a member, by its position.
    pub blamed: BTreeMap<usize, Vec<Diagnostic>>,
    /// The other errors.
    pub general: Vec<Diagnostic>,
}

impl PlanFailure {
    /// The errors of each of the plan's members: its own, and the general ones. `id` names the
    /// member at a position.
    pub(crate) fn into_errors(
        self,
        members: usize,
        id: impl Fn(usize) -> String,
    ) -> Vec<Vec<Diagnostic>> {
        let culprits = Vec::from_iter(self.blamed.keys().map(|&member| id(member))).join(", ");
        let errors = |member| match (self.blamed.get(&member), self.general.is_empty()) {
            (None, true) => errors_of(format!(
                "it shares one plan with {culprits}, and that plan failed\n\
                 Fix that, or leave it out with --exclude."
            )),
            (own, _) => own.into_iter().flatten().chain(&self.general).cloned().collect(),
        };
        (0..members).map(errors).collect()
    }
}

impl From<Vec<Diagnostic>> for PlanFailure {
    fn from(general: Vec<Diagnostic>) -> Self {
        Self { general, ..Self::default() }
    }
}

impl From<FileError> for PlanFailure {
    fn from(error: FileError) -> Self {
        errors_of(error).into()
    }
}
