//! The ways in which one engine plans and applies some instances.

mod alone;
mod attribution;
mod composed;
mod composed_apply;
mod evidence;
mod in_place;
mod inits;
mod refreshed;
mod server;
mod ticks;

use std::collections::BTreeMap;

use terrace_apply_output::{Diagnostic, Outcome};
use terrace_plan_slice::Slice;

pub(crate) use alone::Alone;
pub(crate) use composed::{Composed, Part};
pub(crate) use in_place::Puller;

use crate::{Error, calls};

/// Plans some instances with one engine, and applies that very plan at most once.
///
/// Members are known by their position in the list that the runner was made with.
pub trait Runner: Send {
    /// Plans every member. Nothing is changed.
    fn plan(&mut self) -> Result<Vec<MemberPlan>, PlanFailure>;

    /// Applies the plan, whose slices are given back, and saves every member's state.
    fn apply(&mut self, plans: &[&MemberPlan]) -> Vec<MemberOutcome>;

    /// Removes what planning left on disk. It is safe to repeat.
    fn release(&mut self);

    /// Why the plan no longer held, if that is why `apply` changed nothing. It needs a new approval.
    fn outdated(&self) -> Option<String> {
        None
    }
}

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
    /// Whether applying it is known to do nothing at all, not even to store a refreshed state.
    pub idle: bool,
}

/// Why a plan failed. It may hold secrets in clear.
#[derive(Default)]
pub struct PlanFailure {
    /// The errors that could be traced to a member, by its position.
    pub blamed: BTreeMap<usize, Vec<Diagnostic>>,
    /// The other errors.
    pub general: Vec<Diagnostic>,
}

impl From<Vec<Diagnostic>> for PlanFailure {
    fn from(general: Vec<Diagnostic>) -> Self {
        Self { general, ..Self::default() }
    }
}

impl From<Error> for PlanFailure {
    fn from(error: Error) -> Self {
        vec![calls::problem(error)].into()
    }
}

/// What an apply did to one member. It may hold secrets in clear.
pub struct MemberOutcome {
    /// Its status, and what was done.
    pub outcome: Outcome,
    /// The engine's errors and warnings about it.
    pub diagnostics: Vec<Diagnostic>,
    /// Why its state is not in its backend, if so.
    pub unsaved: Option<String>,
}

impl MemberOutcome {
    /// The outcome of a member whose apply was never launched.
    pub fn not_launched(slice: &Slice, why: &impl ToString) -> Self {
        let outcome = terrace_apply_output::outcome(
            slice,
            &[],
            terrace_apply_output::Exit::NotLaunched,
            None,
        );
        Self { outcome, diagnostics: vec![calls::problem(why.to_string())], unsaved: None }
    }
}
