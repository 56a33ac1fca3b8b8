//! The last tasks of a root: its engine's apply, its `after_apply`, and telling the registry.

use std::collections::BTreeMap;
use std::sync::Arc;
use std::time::Instant;

use terrace_apply_output::{Diagnostic, Status};
use terrace_config::Instance;
use terrace_plan_slice::Slice;
use terrace_review::{Event, Mode, UnapprovedRoot};

use super::applier::{Applier, Ready, all_known};
use super::stages_conflict;
use crate::jobs::HeldPlan;
use crate::masks::{Mask, Relay};
use crate::offers::Started;
use crate::pool::acquire;
use crate::schedule::RootIndex;
use crate::schedule::applying::{Ending, Known, Report};
use crate::states::{StateAsRead, StateKey};
use crate::{Error, MemberOutcome, MemberPlan, after_apply, guards, saved};

impl Applier<'_> {
    /// Has the engine apply a plan that is approved.
    pub(super) fn apply(
        &self,
        members: &[RootIndex],
        tell: &(dyn Fn(Report) + Sync),
    ) -> Result<Report, Error> {
        let run = self.run;
        let ready = acquire(&self.ready).remove(&members[0]);
        let Some(Ready {
            plan: HeldPlan { plans, runner: Some(mut runner), used },
            reviews,
            masks,
            ..
        }) = ready
        else {
            return Ok(all_known(members, &Known::NeedsOwnPlan));
        };
        for (&root, plan) in members.iter().zip(&plans) {
            self.refuse_out_of_turn(root, &plan.slice)?;
        }
        self.confirm(members, &used)?;
        // An estate takes no part in offers, so only a root by itself has a party.
        let offers = run.tools.offers_of(run.id(members[0]));
        offers.iter().try_for_each(|offers| offers.refuse_breaks(&run.states, &plans[0]))?;
        let mut started = offers.map(|offers| offers.start(&run.states)).transpose()?.flatten();
        let before = saved::Before::note(run, members[0], &self.approved[members[0]]);
        for (&root, plan) in members.iter().zip(&plans) {
            if plan.slice.has_work() {
                after_apply::note(run, run.roots[root].instance, true)?;
            }
            if let (Some(purpose), false) = (plan.upkeep, run.options.mode.has_work(&plan.slice)) {
                run.tools.events().emit(Event::Upkeep { root: run.id(root).clone(), purpose });
            }
        }

        let plans: Vec<_> = plans.iter().map(Arc::as_ref).collect();
        let on_operation = || tell(Report::Working(members[0]));
        let relay = Relay::new(run, members, &plans, &masks, &on_operation);
        let start = Instant::now();
        let results = runner.apply(&plans, &relay);
        let seconds = start.elapsed().as_secs_f64();
        let outdated = runner.outdated();
        if let Some(why) = &outdated {
            let outside =
                reviews.iter().map(|root| UnapprovedRoot::differing(root, vec![why.clone()]));
            self.outcomes.leave_unapproved(outside.collect());
        }

        let mut endings = Vec::new();
        for ((&root, plan), result) in members.iter().zip(plans).zip(results) {
            let is_finished = matches!(result.outcome.status, Status::Applied | Status::NoChanges);
            saved::note_attempt(
                run,
                root,
                &self.approved[root],
                (&plan.slice, &before),
                is_finished,
            );
            if self.retries.wait_for_another(run, root, &result) {
                return Ok(all_known(members, &Known::NeedsOwnPlan));
            }
            let is_ok = self.conclude(root, plan, result, seconds, started.take());
            let changed = plan.slice.has_work() || self.first.graph.nodes[root].lacks_state;
            let ending = if is_ok { Ending::Done { changed } } else { Ending::Failed };
            endings.push((root, if outdated.is_some() { Ending::Unapproved } else { ending }));
        }
        Ok(Report::Ended(endings))
    }

    /// Fails if a root that had no work when the order was settled has some now, and must wait.
    fn refuse_out_of_turn(&self, root: RootIndex, plan: &Slice) -> Result<(), Error> {
        let run = self.run;
        match self.stages.read_by_earlier.get(&root) {
            _ if !run.options.mode.has_work(plan) => Ok(()),
            _ if run.only_checks(root) => {
                Err(Error::EarlierPartHasWork(vec![run.id(root).clone()]))
            }
            Some(&conflict) => Err(stages_conflict(run, conflict)),
            None => Ok(()),
        }
    }

    /// Fails if what these roots read has changed since their plan. The engine itself refuses a
    /// plan whose own state has.
    fn confirm(
        &self,
        members: &[RootIndex],
        used: &BTreeMap<StateKey, StateAsRead>,
    ) -> Result<(), Error> {
        let run = self.run;
        let instances: Vec<_> = members.iter().map(|&root| run.roots[root].instance).collect();
        run.states.refuse_unsettled(&instances)?;
        // A read of what was last applied orders nothing, so this run may be changing that state.
        let is_ordered = |key: &StateKey| match key {
            StateKey::Own(id) => run.position(id).is_some_and(|other| {
                members.iter().any(|&root| run.roots[root].upstream.binary_search(&other).is_ok())
            }),
            StateKey::Watched(_) => true,
        };
        for (key, then) in used.iter().filter(|(key, then)| then.mark.is_some() && is_ordered(key))
        {
            if !run.states.refresh(key)?.reads_as(then) {
                return Err(Error::Stale(vec![key.to_string()]));
            }
        }
        run.tools.go_on()
    }

    /// Finishes a root for which no engine has anything to do. The registry still hears of it.
    pub(super) fn pass_over(&self, root: RootIndex) -> Result<Report, Error> {
        let run = self.run;
        let offers = run.tools.offers_of(run.id(root));
        let started = offers.map(|offers| offers.start(&run.states)).transpose()?.flatten();
        let mut outcome = self.outcomes.unchanged(root);
        if self.owes_after_apply[root] {
            let (first, nothing) = (&self.first.plans[root], Slice::empty());
            let slice = first.verdict.plan().map_or(&nothing, |plan| &plan.slice);
            outcome.diagnostics.extend(self.after_apply(
                run.roots[root].instance,
                slice,
                &first.mask,
            ));
        }
        outcome
            .diagnostics
            .extend(started.and_then(|started| started.finish(&run.states, &outcome)));
        let ending = if outcome.is_ok() { Ending::Done { changed: false } } else { Ending::Failed };
        run.tools
            .events()
            .emit(Event::RootFinished { root: outcome.id.clone(), status: Status::NoChanges });
        self.outcomes.set(root, outcome);
        Ok(Report::Ended(vec![(root, ending)]))
    }

    /// Records what a root's apply did, runs its `after_apply`, and tells the registry.
    /// Returns whether the roots after it can go on.
    fn conclude(
        &self,
        root: RootIndex,
        plan: &MemberPlan,
        result: MemberOutcome,
        seconds: f64,
        started: Option<Started<'_>>,
    ) -> bool {
        let run = self.run;
        let instance = self.read_again[root].get().unwrap_or(run.roots[root].instance);
        // The state now holds secrets that the apply has made.
        let plans = |other| if other == root { Some(plan) } else { self.first_plan(other) };
        let mask = run.masks.of(run, root, instance, &plans);
        let mut outcome = self.outcomes.of_apply(root, result, seconds, &mask);
        if run.options.mode == Mode::RefreshOnly && outcome.is_ok() && plan.slice.has_drift() {
            outcome.status = Status::Applied;
            if let (Some(offers), true) = (run.tools.offers_of(&instance.id), plan.slice.has_work())
            {
                outcome.diagnostics.extend(offers.publish_refreshed(&run.states));
            }
        }
        run.tools
            .events()
            .emit(Event::RootFinished { root: instance.id.clone(), status: outcome.status });
        if outcome.is_ok() && (plan.slice.has_work() || self.owes_after_apply[root]) {
            outcome.diagnostics.extend(self.after_apply(instance, &plan.slice, &mask));
        }
        outcome
            .diagnostics
            .extend(started.and_then(|started| started.finish(&run.states, &outcome)));
        let later = self.first.graph.nodes.iter().filter(|(_, it)| it.ancestors.contains(&root));
        run.tools.hosting().note_ancestor_of(later.map(|(other, _)| run.id(other)));
        let is_ok = outcome.is_ok();
        self.outcomes.set(root, outcome);
        is_ok
    }

    /// Runs an instance's `after_apply`, and gives the error of a command that fails.
    fn after_apply(&self, instance: &Instance, slice: &Slice, mask: &Mask) -> Option<Diagnostic> {
        let failure = guards::commands::after_apply(self.run, instance, slice, mask);
        // If this cannot be noted, the commands are only run once too often.
        let _ = after_apply::note(self.run, instance, failure.is_some());
        failure
    }
}
