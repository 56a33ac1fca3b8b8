//! The guards, which refuse what may do harm.
//!
//! A new one is a function, and an entry in [`ALL`] that says when it judges. One that refuses a
//! whole run gives its reason as a variant of [`Refusal`].
//!
//! They judge what terrace plans and applies. `exec` and the `state` commands are the user's way
//! around that, and ask only `places` and `protect` where those matter.

mod abandoned;
pub(crate) mod commands;
mod in_use;
mod other_engine;
mod patterns;
pub(crate) mod places;
pub(crate) mod protect;
pub(crate) mod readers;
mod refusal;
mod renames;
mod unfinished;

use terrace_apply_output::Diagnostic;
use terrace_config::Instance;
use terrace_engine::Engine;
use terrace_plan_slice::Slice;
use terrace_review::{Mode, PlanStatus};
use terrace_statefile::State;

pub use self::refusal::Refusal;
use crate::masks::Mask;
use crate::workdir::{error_of, errors_of, from_config};
use crate::{Error, Planned, Run};

/// The guards of one moment judge in this order.
const ALL: &[Guard] = &[
    Guard::OnState(refuse_moved),
    Guard::OnState(other_engine::refuse),
    Guard::BeforePlanning(in_use::refuse_live),
    Guard::OnChanges(protect::refuse_breaches),
    Guard::OnChangesOrRefresh(in_use::refuse_removed_outputs),
    Guard::OnChanges(abandoned::refuse_abandoning),
    Guard::OnChanges(refuse_unknown_consumers),
    Guard::OnChanges(patterns::refuse_stranding),
    Guard::OnChanges(refuse_lapsed_settings),
    Guard::OnChanges(commands::after_plan),
    Guard::BeforeApplying(|planned| Ok(planned.run.project.refuse_trial()?)),
    Guard::BeforeApplying(unfinished::refuse_unsettled_states),
    Guard::BeforeApplying(unfinished::refuse_untested_ancestors),
];

/// A check, by the moment at which it judges.
enum Guard {
    /// Each time a root's state has been read for a plan. A refusal is that root's error.
    OnState(fn(&StoredState<'_>) -> Result<(), Vec<Diagnostic>>),
    /// Once, when all states have been read. A refusal ends the run.
    BeforePlanning(fn(&Run<'_>) -> Result<(), Error>),
    /// On each preview and own plan that has changes, a destroy's too. An error among what it says
    /// is that root's error in every report, and the rest are warnings.
    OnChanges(fn(&Proposal<'_>) -> Vec<Diagnostic>),
    /// The same, and on a refresh-only plan, which changes no object but does store today's outputs.
    OnChangesOrRefresh(fn(&Proposal<'_>) -> Vec<Diagnostic>),
    /// Once, after the approval, and so never in a mere `plan`. A refusal ends the run with nothing applied.
    BeforeApplying(fn(&Planned<'_>) -> Result<(), Error>),
}

/// A root's state, as it was just read.
pub(crate) struct StoredState<'a> {
    pub(crate) run: &'a Run<'a>,
    pub(crate) instance: &'a Instance,
    pub(crate) engine: &'a Engine,
    /// `None` if the root has no state yet.
    pub(crate) state: Option<&'a State>,
}

/// A root's plan that has changes.
#[derive(Clone, Copy)]
pub(crate) struct Proposal<'a> {
    pub(crate) run: &'a Run<'a>,
    pub(crate) instance: &'a Instance,
    pub(crate) slice: &'a Slice,
    pub(crate) status: PlanStatus,
    pub(crate) mask: &'a Mask,
}

pub(crate) fn judge_state(stored: &StoredState<'_>) -> Result<(), Vec<Diagnostic>> {
    ALL.iter().try_for_each(|guard| match guard {
        Guard::OnState(judge) => judge(stored),
        _ => Ok(()),
    })
}

pub(crate) fn before_planning(run: &Run<'_>) -> Result<(), Error> {
    ALL.iter().try_for_each(|guard| match guard {
        Guard::BeforePlanning(judge) => judge(run),
        _ => Ok(()),
    })
}

/// What all guards say of a plan. An error among it refuses the plan.
pub(crate) fn judge_plan(proposal: &Proposal<'_>) -> Vec<Diagnostic> {
    let only_refreshes = proposal.run.options.mode == Mode::RefreshOnly;
    let said = ALL.iter().flat_map(|guard| match guard {
        Guard::OnChanges(judge) if !only_refreshes => judge(proposal),
        Guard::OnChangesOrRefresh(judge) => judge(proposal),
        _ => Vec::new(),
    });
    said.collect()
}

pub(crate) fn before_applying(planned: &Planned<'_>) -> Result<(), Error> {
    ALL.iter().try_for_each(|guard| match guard {
        Guard::BeforeApplying(judge) => judge(planned),
        _ => Ok(()),
    })
}

/// Refuses a backend that leads to another state than it did.
fn refuse_moved(stored: &StoredState<'_>) -> Result<(), Vec<Diagnostic>> {
    let judged = stored.run.states.refuse_moved(stored.instance, stored.state);
    judged.map_err(|error| errors_of(error.problem))
}

fn refuse_unknown_consumers(
    &Proposal { run, instance, slice, .. }: &Proposal<'_>,
) -> Vec<Diagnostic> {
    let Some(offers) = run.tools.offers_of(&instance.id) else { return Vec::new() };
    Vec::from_iter(offers.refuse_unknown_consumers(&run.states, slice).err().map(error_of))
}

/// Refuses a root that a table of `terrace.toml` may have been meant for, and no longer fits.
fn refuse_lapsed_settings(&Proposal { run, instance, .. }: &Proposal<'_>) -> Vec<Diagnostic> {
    instance.lapsed_settings.iter().map(|it| from_config(run.project, it)).collect()
}
