//! Planning some instances against the states as they are now, and setting aside those that fail.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::{Mutex, OnceLock};

use terrace_apply_output::Diagnostic;
use terrace_plan_slice::Slice;

use crate::arrange::expected_bytes;
use crate::carried::Carried;
use crate::guards::Rulings;
use crate::pool::{self, Task, hold};
use crate::runner::{Alone, Composed, MemberPlan, PlanFailure, Runner};
use crate::{Error, Mode, Run};

/// What planning made of one instance.
pub(crate) enum Verdict {
    /// `batch` is `None` where there is nothing for an engine to apply.
    Planned {
        plan: MemberPlan,
        batch: Option<usize>,
        gated: bool,
    },
    /// It can be planned only after an ancestor is applied.
    Deferred {
        reason: String,
        diagnostics: Vec<Diagnostic>,
    },
    Failed(Vec<Diagnostic>),
}

/// One engine plan.
pub(crate) struct Batch<'r> {
    pub(crate) members: Vec<usize>,
    pub(crate) composed: bool,
    pub(crate) runner: Mutex<Box<dyn Runner + 'r>>,
}

impl Drop for Batch<'_> {
    fn drop(&mut self) {
        hold(&self.runner).release();
    }
}

pub(crate) struct Round<'r> {
    pub(crate) run: &'r Run<'r>,
    /// By position; empty for instances outside the round.
    pub(crate) verdicts: Vec<OnceLock<Verdict>>,
    /// By number; `None` once some of its members have been planned again.
    pub(crate) batches: Mutex<Vec<Option<Batch<'r>>>>,
    /// Instances of a group that were planned alone, and why.
    pub(crate) demoted: Mutex<BTreeMap<usize, String>>,
    pub(crate) rulings: Rulings,
    /// Instances that had changes, and were planned again. The plans of their descendants rest on
    /// those changes, even if they are gone now.
    pub(crate) superseded: BTreeSet<usize>,
}

impl<'r> Round<'r> {
    /// Reads the states of `picked`, which are sorted, and plans those whose `earlier` plan no
    /// longer holds.
    pub(crate) fn plan(
        run: &'r Run<'r>,
        picked: &[usize],
        earlier: &Carried,
    ) -> Result<Self, Error> {
        let verdicts = run.selection.iter().map(|_| OnceLock::new()).collect();
        let mut round = Self {
            run,
            verdicts,
            batches: Mutex::default(),
            demoted: Mutex::default(),
            rulings: Rulings::new(),
            superseded: BTreeSet::new(),
        };
        for (at, errors) in run.read_states(picked) {
            round.decide(at, Verdict::Failed(errors));
        }
        if run.options.mode == Mode::Destroy {
            run.refuse_live_readers()?;
        }
        for &at in picked.iter().filter(|_| run.options.mode != Mode::Normal) {
            // What an empty root reads may be gone already, so its plan could fail.
            let selected = &run.selection[at];
            if !selected.is_stateless() && selected.state().is_none_or(|state| state.is_empty()) {
                let plan = MemberPlan {
                    slice: Slice::empty(),
                    text: String::new(),
                    warnings: Vec::new(),
                    providers: BTreeMap::new(),
                    idle: true,
                };
                round.decide(at, Verdict::Planned { plan, batch: None, gated: false });
            }
        }
        for (at, plan) in earlier.still_holding(&round, picked) {
            round.decide(at, Verdict::Planned { plan, batch: None, gated: false });
        }
        let open: Vec<_> =
            picked.iter().copied().filter(|&at| round.verdict(at).is_none()).collect();
        round.plan_groups(&open)?;
        Ok(round)
    }

    pub(crate) fn verdict(&self, at: usize) -> Option<&Verdict> {
        self.verdicts[at].get()
    }

    pub(crate) fn plan_of(&self, at: usize) -> Option<&MemberPlan> {
        match self.verdict(at)? {
            Verdict::Planned { plan, .. } => Some(plan),
            _ => None,
        }
    }

    /// Whether an instance's descendants must assume that applying it changes something.
    pub(crate) fn is_changed(&self, at: usize) -> bool {
        self.verdict(at).is_some()
            && self.plan_of(at).is_none_or(|plan| self.run.is_changed(at, plan))
    }

    pub(crate) fn decide(&self, at: usize, verdict: Verdict) {
        let _ = self.verdicts[at].set(verdict);
    }

    /// Plans each group in pieces where that gives the same plan, and else whole.
    pub(crate) fn plan_groups(&mut self, picked: &[usize]) -> Result<(), Error> {
        let run = self.run;
        self.plan_pieces(&run.pieces(picked), &|piece| self.can_stand_apart(piece, picked))?;
        let mut left = run.by_group(picked);
        left.retain(|members| members.iter().any(|&at| self.verdict(at).is_none()));
        for &at in left.iter().flatten() {
            hold(&self.demoted).remove(&at);
            self.forget(at);
        }
        self.plan_pieces(&left, &|_| true)
    }

    /// Takes back an instance's verdict, and releases its engine plan.
    pub(crate) fn forget(&mut self, at: usize) {
        if self.is_changed(at) {
            self.superseded.insert(at);
        }
        if let Some(Verdict::Planned { batch: Some(batch), .. }) = self.verdicts[at].take() {
            hold(&self.batches)[batch] = None;
        }
    }

    /// Plans each piece after those of its ancestors, if it is `wanted` by then.
    fn plan_pieces(
        &self,
        pieces: &[Vec<usize>],
        wanted: &(dyn Fn(&[usize]) -> bool + Sync),
    ) -> Result<(), Error> {
        let run = self.run;
        let places: BTreeMap<usize, usize> = (pieces.iter().zip(0..))
            .flat_map(|(piece, number)| piece.iter().map(move |&at| (at, number)))
            .collect();
        let task = |(members, number): (&Vec<usize>, usize)| {
            let ancestors = members.iter().flat_map(|&at| &run.selection[at].ancestors);
            let earlier: BTreeSet<_> = ancestors
                .filter_map(|at| places.get(at).copied())
                .filter(|&other| other < number)
                .collect();
            Task {
                after: earlier.into_iter().collect(),
                bytes: expected_bytes(run.group_of(members[0])),
            }
        };
        let tasks: Vec<_> = pieces.iter().zip(0..).map(task).collect();
        pool::schedule(&tasks, run.options.jobs, run.options.memory, |number| {
            let members = &pieces[number];
            if !wanted(members) {
                return;
            }
            if run.selection[members[0]].is_stateless() {
                self.plan_stateless(members, run.group_of(members[0]).alone);
            } else if run.group_of(members[0]).alone {
                members.iter().for_each(|&at| self.plan_alone(at));
            } else {
                self.plan_together(members);
            }
        });
        run.tools.go_on()
    }

    /// Whether an instance is still to be planned. Defers it if an ancestor has no plan.
    pub(crate) fn is_open(&self, at: usize) -> bool {
        let unplanned =
            |&&other: &&usize| self.verdict(other).is_some() && self.plan_of(other).is_none();
        if let Some(&other) = self.run.selection[at].ancestors.iter().find(unplanned) {
            let state = if matches!(self.verdict(other), Some(Verdict::Failed(_))) {
                "has an error"
            } else {
                "is deferred"
            };
            let reason =
                format!("it comes after {}, which {state}", self.run.selection[other].id());
            self.decide(at, Verdict::Deferred { reason, diagnostics: Vec::new() });
        }
        self.verdict(at).is_none() && !self.run.tools.interrupt.requested()
    }

    fn plan_alone(&self, at: usize) {
        if !self.is_open(at) {
            return;
        }
        let edges = self.run.project.edges(self.run.selection[at].id());
        if let Some(edge) = edges.iter().find(|edge| self.pending_values(edge).is_some()) {
            let reason =
                format!("it runs alone, and reads outputs of {} that are not applied yet", edge.to);
            return self.decide(at, Verdict::Deferred { reason, diagnostics: Vec::new() });
        }
        if let Err(failure) = self.attempt(&[at], &[], false, Box::new(Alone::new(self.run, at)))
            && !self.defer(at, &failure.general)
        {
            self.decide(at, Verdict::Failed(failure.general));
        }
    }

    fn plan_together(&self, members: &[usize]) {
        let open: Vec<_> = members.iter().copied().filter(|&at| self.is_open(at)).collect();
        if open.is_empty() {
            return;
        }
        let unfit: BTreeMap<_, _> =
            open.iter().filter_map(|&at| Some((at, self.unfit_state(at)?))).collect();
        if !unfit.is_empty() {
            return self.plan_around(&open, &|at| unfit.contains_key(at), &mut |at| {
                hold(&self.demoted).insert(at, unfit[&at].clone());
                self.plan_alone(at);
            });
        }
        let parts: Vec<_> = open.iter().map(|&at| self.part(at, &open)).collect();
        let gated: Vec<_> =
            parts.iter().filter(|part| !part.gate.is_empty()).map(|part| part.at).collect();
        let Err(failure) =
            self.attempt(&open, &gated, true, Box::new(Composed::new(self.run, parts)))
        else {
            return;
        };
        let mut blamed: BTreeMap<_, _> =
            failure.blamed.into_iter().map(|(member, errors)| (open[member], errors)).collect();
        if let [only] = open[..] {
            blamed.entry(only).or_default().extend(failure.general);
        }
        if blamed.is_empty() {
            let (first, second) = open.split_at(open.len() / 2);
            self.plan_together(first);
            return self.plan_together(second);
        }
        let mut confirmed = BTreeSet::new();
        self.plan_around(&open, &|at| blamed.contains_key(at), &mut |at| {
            self.judge_culprit(at, &blamed[&at], &mut confirmed)
        });
    }

    /// Plans the members that do not come after an `odd` one, then has `handle` deal with the
    /// first odd ones, then plans what is left.
    fn plan_around(
        &self,
        members: &[usize],
        odd: &dyn Fn(&usize) -> bool,
        handle: &mut dyn FnMut(usize),
    ) {
        let behind = |at: &usize| self.run.selection[*at].ancestors.iter().any(odd);
        let (later, now): (Vec<usize>, Vec<usize>) = members.iter().partition(|at| behind(at));
        let (first, rest): (Vec<_>, Vec<_>) = now.into_iter().partition(odd);
        self.plan_together(&rest);
        first.into_iter().for_each(handle);
        self.plan_together(&later);
    }

    /// Why something that only an instance's state holds keeps it out of a group.
    fn unfit_state(&self, at: usize) -> Option<String> {
        let state = self.run.selection[at].state()?;
        terrace_compose::assess_state(&state).first().map(ToString::to_string)
    }

    /// Decides about a member that made a composed plan fail, once its ancestors are planned.
    /// `confirmed` holds errors that the stock engine has given too.
    fn judge_culprit(
        &self,
        at: usize,
        errors: &[Diagnostic],
        confirmed: &mut BTreeSet<(String, String)>,
    ) {
        if !self.is_open(at) {
            return;
        }
        if let Some(error) = self.removed_output(at, errors) {
            return self.decide(at, Verdict::Failed(vec![error]));
        }
        if self.defer(at, errors) {
            return;
        }
        let text = |error: &Diagnostic| (error.summary.clone(), error.detail.clone());
        if errors.iter().any(|error| confirmed.contains(&text(error))) {
            return self.decide(at, Verdict::Failed(errors.to_vec()));
        }
        // Composing may be to blame, and the stock engine is the judge.
        self.plan_alone(at);
        match self.verdict(at) {
            Some(Verdict::Failed(stock)) => confirmed.extend(stock.iter().map(text)),
            _ => {
                let summary = errors.first().map_or("", |error| &error.summary);
                hold(&self.demoted).insert(at, format!("its plan failed when composed: {summary}"));
            }
        }
    }

    /// Defers an instance whose plan failed, if applying an ancestor could put that right.
    pub(crate) fn defer(&self, at: usize, errors: &[Diagnostic]) -> bool {
        let ancestors = self.run.selection[at].ancestors.iter().copied();
        let changed: Vec<_> = ancestors
            .filter(|&other| self.run.options.mode == Mode::Normal && self.is_changed(other))
            .collect();
        let Some(&nearest) = changed.last() else { return false };
        let causes: Vec<_> =
            self.causes(at).iter().map(|(root, output)| format!("{root}:{output}")).collect();
        let reads = if causes.is_empty() {
            String::new()
        } else {
            format!(" (it reads {})", causes.join(", "))
        };
        let reason = format!(
            "it cannot be planned before {} is applied{reads}",
            self.run.selection[nearest].id()
        );
        self.decide(at, Verdict::Deferred { reason, diagnostics: errors.to_vec() });
        true
    }

    pub(crate) fn attempt(
        &self,
        members: &[usize],
        gated: &[usize],
        composed: bool,
        runner: Box<dyn Runner + 'r>,
    ) -> Result<(), PlanFailure> {
        let batch = Batch { members: members.to_vec(), composed, runner: Mutex::new(runner) };
        let plans = hold(&batch.runner).plan()?;
        // Clearing up now overlaps with the other engines.
        if !self.run.options.will_apply || plans.iter().all(|plan| plan.idle) {
            hold(&batch.runner).release();
        }
        let mut batches = hold(&self.batches);
        for (&at, mut plan) in members.iter().zip(plans) {
            // It was made with values that may never be applied.
            let edges = self.run.project.edges(self.run.selection[at].id());
            plan.idle &= edges.iter().all(|edge| self.pending_values(edge).is_none());
            let gated = gated.binary_search(&at).is_ok();
            self.decide(at, Verdict::Planned { plan, batch: Some(batches.len()), gated });
        }
        batches.push(Some(batch));
        Ok(())
    }
}
