//! Applying wave after wave, each planned for good only when those before it are done.

use std::collections::BTreeSet;
use std::sync::Mutex;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::Instant;

use terrace_apply_output::Status;
use terrace_plan_slice::Counts;

use crate::approval::Bound;
use crate::arrange::expected_bytes;
use crate::carried::Carried;
use crate::pool::{self, Task, hold};
use crate::round::{Batch, Round, Verdict};
use crate::secrets::masked;
use crate::{
    Applied, Error, Event, Mode, OnFailure, Outside, PlanStatus, Review, RootOutcome, Run, Step,
    Stop, review,
};

type Ask<'a> = &'a mut dyn FnMut(&[Outside]) -> bool;

pub(crate) struct Applier<'r> {
    run: &'r Run<'r>,
    bounds: Vec<Bound>,
    /// The wave in which each instance is expected. A round plans no more than it expects to apply.
    expected: Vec<usize>,
    /// Whether each instance had no changes when it was last planned.
    quiet: Vec<bool>,
    pending: BTreeSet<usize>,
    outcomes: Vec<RootOutcome>,
}

impl From<Error> for Stop {
    fn from(error: Error) -> Self {
        Self::Error(error)
    }
}

impl<'r> Applier<'r> {
    pub(crate) fn new(run: &'r Run<'r>, review: &Review, bounds: Vec<Bound>) -> Self {
        let outcomes = review.roots.iter().map(|root| RootOutcome {
            id: root.id.clone(),
            path: root.path.clone(),
            status: if root.status == PlanStatus::Error {
                Status::Failed
            } else {
                Status::NotStarted
            },
            counts: Counts::default(),
            seconds: 0.0,
            reason: None,
            unsaved: None,
            unconfirmed: false,
            diagnostics: if root.status == PlanStatus::Error {
                root.diagnostics.clone()
            } else {
                Vec::new()
            },
        });
        Self {
            run,
            bounds,
            expected: review.roots.iter().map(|root| root.wave).collect(),
            quiet: review.roots.iter().map(|root| root.status == PlanStatus::NoChanges).collect(),
            pending: (0..review.roots.len()).collect(),
            outcomes: outcomes.collect(),
        }
    }

    /// `outside` is what a saved plan did not show, and is asked about before anything else.
    pub(crate) fn apply(
        mut self,
        round: Round<'r>,
        outside: Vec<Outside>,
        ask: Ask<'_>,
    ) -> Applied {
        let stop = self.waves(round, outside, ask).err();
        self.finish(stop)
    }

    pub(crate) fn finish(mut self, stop: Option<Stop>) -> Applied {
        // A root with nothing to do, behind others with nothing to do, is as good as done.
        for &at in &self.pending {
            let settled = |&other: &usize| self.outcomes[other].status == Status::NoChanges;
            if self.quiet[at] && self.run.selection[at].ancestors.iter().all(settled) {
                self.outcomes[at].status = Status::NoChanges;
            }
        }
        Applied { roots: self.outcomes, stop }
    }

    fn waves(
        &mut self,
        mut round: Round<'r>,
        outside: Vec<Outside>,
        ask: Ask<'_>,
    ) -> Result<(), Stop> {
        self.refuse_to_start()?;
        self.drop_unplanned(&mut round)?;
        self.settle(&round, outside, ask)?;
        let mut carried = Carried::default();
        for wave in 1.. {
            // The roots that shared an engine plan with a refused one are planned again without it.
            loop {
                round.isolate(&Round::is_changed)?;
                round.guard()?;
                if !self.drop_unplanned(&mut round)? {
                    break;
                }
            }
            let planned: Vec<_> =
                self.pending.iter().copied().filter(|&at| round.verdict(at).is_some()).collect();
            let batches = round.take_first_wave();
            let waves = round.waves();
            let unasked = |at: &usize| {
                waves[*at] == 1
                    && matches!(round.verdict(*at), Some(Verdict::Planned { batch: None, .. }))
            };
            let mut members: Vec<_> =
                batches.iter().flat_map(|batch| batch.members.iter().copied()).collect();
            members.sort_unstable();
            let idle: Vec<_> = planned.iter().copied().filter(unasked).collect();
            for &at in &idle {
                self.outcomes[at].status = Status::NoChanges;
                self.pending.remove(&at);
            }
            carried.note(&round, &self.pending);
            planned.iter().for_each(|&at| self.quiet[at] = !round.is_changed(at));

            let reviews = round.review(&members);
            let check = |(&at, root): (&usize, _)| {
                self.bounds[at].check(self.run, at, round.plan_of(at)?, root)
            };
            let outside = members.iter().zip(&reviews).filter_map(check).collect();
            self.settle(&round, outside, ask)?;
            let mut settling = [&idle[..], &members].concat();
            settling.sort_unstable();
            // Before the first change, every state of the run must still be the one reviewed.
            let confirmed: Vec<_> = if wave == 1 {
                self.pending.iter().chain(&idle).copied().collect()
            } else {
                settling.clone()
            };
            self.run.refuse_breaks(&round, &confirmed)?;
            let started = self.run.start_offers(&settling)?;
            let failed = self.apply_wave(&round, &batches, &confirmed);
            self.run.finish_offers(started, &mut self.outcomes);
            let failed = failed?;
            for root in self.run.ids(&idle) {
                self.run.tools.emit(Event::RootFinished { root, status: Status::NoChanges });
            }
            let outdated = round.outdated(&batches);
            drop(batches);
            if !outdated.is_empty() {
                return Err(Stop::Unapproved(outdated));
            }
            self.run.tools.go_on()?;
            if failed && self.run.options.on_failure != OnFailure::Continue {
                break;
            }
            let Some(next) = self.pending.iter().map(|&at| self.expected[at]).min() else { break };
            let due = |at: &usize| self.expected[*at] <= next.max(wave + 1);
            let due: Vec<_> = self.pending.iter().copied().filter(due).collect();
            round = Round::plan(self.run, &due, &carried)?;
        }
        Ok(())
    }

    fn refuse_to_start(&self) -> Result<(), Error> {
        if self.run.options.mode == Mode::RefreshOnly {
            return Err(Error::SavedPlan("a refresh-only plan is only for reading".to_owned()));
        }
        if !self.run.options.will_apply {
            return Err(Error::SavedPlan("this plan was made only for reading".to_owned()));
        }
        self.run.refuse_unsettled()
    }

    /// Gives up the instances that could not be planned or were refused, if the options allow
    /// going on without them. Returns whether there were any.
    fn drop_unplanned(&mut self, round: &mut Round<'_>) -> Result<bool, Error> {
        let failed = |at: &usize| {
            matches!(round.verdict(*at), Some(Verdict::Failed(_))) || !round.refusal(*at).is_empty()
        };
        let failed: Vec<_> = self.pending.iter().copied().filter(failed).collect();
        let roots = round.review(&failed);
        let failure = review::failure(&roots);
        for (&at, root) in failed.iter().zip(roots) {
            (self.outcomes[at].status, self.outcomes[at].diagnostics) =
                (Status::Failed, root.diagnostics);
            self.pending.remove(&at);
            round.withdraw(at);
        }
        self.hold_back(&failed);
        match failure {
            Some(error) if self.run.options.on_failure != OnFailure::Continue => Err(error),
            _ => Ok(!failed.is_empty()),
        }
    }

    fn hold_back(&mut self, failed: &[usize]) {
        for (at, selected) in self.run.selection.iter().enumerate() {
            let Some(&cause) = selected.ancestors.iter().find(|other| failed.contains(other))
            else {
                continue;
            };
            self.pending.remove(&at);
            if self.outcomes[at].status == Status::NotStarted {
                self.outcomes[at].reason.get_or_insert_with(|| {
                    format!("it comes after {}, which has an error", self.run.selection[cause].id())
                });
            }
        }
    }

    /// Has plans outside their bounds approved, or stops.
    fn settle(
        &mut self,
        round: &Round<'_>,
        outside: Vec<Outside>,
        ask: Ask<'_>,
    ) -> Result<(), Stop> {
        if !outside.is_empty() && !ask(&outside) {
            return Err(Stop::Unapproved(outside));
        }
        for root in outside.iter().map(|outside| &outside.root) {
            if let Some((at, plan)) =
                self.run.position(&root.id).and_then(|at| Some((at, round.plan_of(at)?)))
            {
                self.bounds[at] = Bound::exact(plan, root);
            }
        }
        Ok(())
    }

    /// Returns whether a root failed.
    fn apply_wave(
        &mut self,
        round: &Round<'r>,
        batches: &[Batch<'r>],
        confirmed: &[usize],
    ) -> Result<bool, Error> {
        let run = self.run;
        run.tools.go_on()?;
        // The stock engine locks a root that runs alone.
        let composed =
            batches.iter().filter(|batch| batch.composed).flat_map(|batch| &batch.members);
        let locked: Vec<_> = composed.copied().filter(|&at| round.is_changed(at)).collect();
        run.tools.step(Step::Lock, &run.ids(&locked), || {
            run.lock_all(&locked)?;
            run.confirm(confirmed).inspect_err(|_| run.unlock_all(&locked))
        })?;

        let task = |batch: &Batch<'_>| Task {
            after: Vec::new(),
            bytes: expected_bytes(run.group_of(batch.members[0])),
        };
        let tasks: Vec<_> = batches.iter().map(task).collect();
        let (stopped, results) = (AtomicBool::new(false), Mutex::new(Vec::new()));
        pool::schedule(&tasks, run.options.jobs, run.options.memory, |number| {
            let batch = &batches[number];
            if stopped.load(Ordering::SeqCst) || run.tools.interrupt.requested() {
                return run.unlock_all(&batch.members);
            }
            let done = apply_batch(round, batch);
            let failed = done.iter().any(|(_, outcome)| !outcome.is_ok());
            stopped.fetch_or(failed && run.options.on_failure == OnFailure::Stop, Ordering::SeqCst);
            hold(&results).extend(done);
        });

        let mut failed = Vec::new();
        for (at, outcome) in hold(&results).drain(..) {
            failed.extend((!outcome.is_ok()).then_some(at));
            self.outcomes[at] = outcome;
            self.pending.remove(&at);
        }
        self.hold_back(&failed);
        Ok(!failed.is_empty())
    }
}

fn apply_batch(round: &Round<'_>, batch: &Batch<'_>) -> Vec<(usize, RootOutcome)> {
    let run = round.run;
    let plans: Vec<_> = batch.members.iter().filter_map(|&at| round.plan_of(at)).collect();
    let start = Instant::now();
    let results = hold(&batch.runner).apply(&plans);
    let seconds = start.elapsed().as_secs_f64();
    // An unsaved state keeps its lock, so that nobody plans from what its backend still holds.
    let saved = batch.members.iter().zip(&results).filter(|(_, result)| result.unsaved.is_none());
    run.unlock_all(&saved.map(|(&at, _)| at).collect::<Vec<_>>());

    batch.members.iter().for_each(|&at| run.learn_outputs(at, None));
    let outcomes = batch.members.iter().zip(plans).zip(results).map(|((&at, plan), result)| {
        let instance = run.selection[at].instance;
        let secrets = run.learn_mask(at, Some(&plan.slice));
        run.tools
            .emit(Event::RootFinished { root: instance.id.clone(), status: result.outcome.status });
        let mut outcome = RootOutcome {
            id: instance.id.clone(),
            path: instance.path.clone(),
            status: result.outcome.status,
            counts: result.outcome.counts,
            seconds,
            reason: None,
            unsaved: result.unsaved.map(|why| secrets.mask(&why)),
            unconfirmed: result.outcome.unconfirmed,
            diagnostics: result
                .diagnostics
                .iter()
                .map(|diagnostic| masked(&secrets, diagnostic))
                .collect(),
        };
        if outcome.is_ok() && plan.slice.has_work() {
            outcome.diagnostics.extend(run.after_apply(at, &plan.slice));
        }
        (at, outcome)
    });
    outcomes.collect()
}
