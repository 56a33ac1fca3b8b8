//! The tasks of an apply up to the engine's: a root's moves, its own plan, and its approval.

use std::collections::BTreeMap;
use std::sync::{Arc, Mutex, OnceLock, mpsc};

use terrace_config::Instance;
use terrace_plan_slice::Slice;
use terrace_review::{PlanStatus, RootReview, UnapprovedRoot};

use super::{Question, judged};
use crate::approved::{Approved, Candidate, Fit, TICK};
use crate::jobs::{self, HeldPlan};
use crate::masks::Mask;
use crate::outcomes::Outcomes;
use crate::planned::FirstPlan;
use crate::pool::acquire;
use crate::recheck::recheck;
use crate::reviewing::{self, Finding};
use crate::schedule::applying::{Ending, Known, Report, Task};
use crate::schedule::planning::Unplanned;
use crate::schedule::stages::Stages;
use crate::schedule::{Graph, PerRoot, RootIndex, Verdict};
use crate::states::StateKey;
use crate::units::Retries;
use crate::workdir::from_config;
use crate::{Error, MemberPlan, PlanFailure, Run, loading, moves};

/// An engine plan that waits to be applied, with one review and one mask for each member.
pub(super) struct Ready<'r> {
    pub(super) plan: HeldPlan<'r>,
    pub(super) reviews: Vec<RootReview>,
    pub(super) masks: Vec<Mask>,
    /// How it goes beyond the approval.
    pub(super) outside: Vec<UnapprovedRoot>,
}

/// The parts of the first plan that later plans are compared with.
pub(super) struct FirstPlans<'r> {
    pub(super) graph: &'r Graph,
    pub(super) reviews: &'r [RootReview],
    pub(super) plans: &'r PerRoot<FirstPlan>,
}

pub(super) struct Applier<'r> {
    pub(super) run: &'r Run<'r>,
    pub(super) first: FirstPlans<'r>,
    pub(super) approved: &'r PerRoot<Approved>,
    pub(super) stages: &'r Stages,
    /// Whether each root's `after_apply` is run even if it has no changes.
    pub(super) owes_after_apply: PerRoot<bool>,
    /// Plans with values other than the approved ones, which the next plan is compared with.
    pub(super) doubted: Mutex<BTreeMap<RootIndex, Slice>>,
    pub(super) retries: Retries,
    /// By first member.
    pub(super) ready: Mutex<BTreeMap<RootIndex, Ready<'r>>>,
    /// Each root as its files were once its ancestors were done.
    pub(super) read_again: &'r PerRoot<OnceLock<Instance>>,
    pub(super) outcomes: &'r Outcomes,
    pub(super) questions: mpsc::Sender<Question>,
}

impl<'r> Applier<'r> {
    pub(super) fn work(&self, task: Task, tell: &(dyn Fn(Report) + Sync)) -> Report {
        let (members, result) = match task {
            Task::Check(members) => {
                let found = recheck(self.run, self.first.graph, &members);
                (members, found.map(Report::Found))
            }
            Task::Plan { members, alone } => (members.clone(), self.plan(members, alone)),
            Task::Ask(members) => return self.ask(members),
            Task::Apply(members) => (members.clone(), self.apply(&members, tell)),
            Task::PassOver(root) => (vec![root], self.pass_over(root)),
        };
        result.unwrap_or_else(|error| {
            let is_interrupt = matches!(error, Error::Interrupted);
            self.outcomes.stop(error);
            all_ended(&members, if is_interrupt { Ending::NotStarted } else { Ending::Failed })
        })
    }

    /// Makes the plan that is to be applied, has the guards judge it, and compares it with its bound.
    fn plan(&self, members: Vec<RootIndex>, alone: bool) -> Result<Report, Error> {
        let run = self.run;
        if let Some(refusal) = self.make_moves(members[0])? {
            self.outcomes.amend(members[0], |outcome| outcome.reason = Some(refusal));
            return Ok(all_ended(&members, Ending::Failed));
        }
        let instances = self.instances_now(&members)?;
        let mut blamed = loading::read_again(run, &members);
        for (&root, instance) in members.iter().zip(&instances) {
            let problems = instance.problems.iter().map(|found| from_config(run.project, found));
            problems.for_each(|problem| blamed.entry(root).or_default().push(problem));
        }
        let made = if blamed.is_empty() {
            jobs::plan_own(run, &members, instances.clone(), alone)
        } else {
            Err(PlanFailure::from(blamed.into_values().flatten().collect::<Vec<_>>()).into())
        };
        // While the engine waited for the lock, its holder may have written the state.
        if made.as_ref().is_ok_and(|made| made.plans.iter().any(|plan| plan.slice.has_work())) {
            run.states.refresh(&StateKey::Own(instances[0].id.clone()))?;
        }
        run.tools.go_on()?;
        let (plan, verdicts): (_, Vec<_>) = match made {
            Ok(plan) => {
                let applied_with: Arc<[_]> = members.as_slice().into();
                let verdict = |plan: &Arc<MemberPlan>| Verdict::Planned {
                    plan: plan.clone(),
                    applied_with: applied_with.clone(),
                };
                let verdicts = plan.plans.iter().map(verdict).collect();
                (Some(plan), verdicts)
            }
            Err(Unplanned::SetAside(odd, _)) => return Ok(Report::SetAside(members, odd)),
            Err(Unplanned::Failed(failure)) => {
                let errors =
                    failure.into_errors(members.len(), |it| run.id(members[it]).to_string());
                (None, errors.into_iter().map(Verdict::Failed).collect())
            }
        };

        let plans = |root: RootIndex| match members.binary_search(&root) {
            Ok(member) => verdicts[member].plan().map(Arc::as_ref),
            Err(_) => self.first_plan(root),
        };
        let (mut reviews, mut masks, mut fits) = (Vec::new(), Vec::new(), Vec::new());
        for ((&root, instance), verdict) in members.iter().zip(instances).zip(&verdicts) {
            let finding =
                Finding::when_due(root, instance, verdict.clone(), &self.first.reviews[root.0]);
            let reviewed = reviewing::review(run, &finding, &plans);
            if let Some(plan) = verdict.plan() {
                let (review, mask) = (&reviewed.review, &reviewed.mask);
                match self.fit(root, Candidate { instance, plan: &plan.slice, review, mask }) {
                    Some(fit) => fits.push(fit),
                    None => return Ok(all_known(&members, &Known::NeedsOwnPlan)),
                }
            }
            reviews.push(reviewed.review);
            masks.push(reviewed.mask);
        }

        let mut failed = Vec::new();
        for (&root, review) in members.iter().zip(&reviews) {
            if review.status == PlanStatus::Error {
                self.outcomes.fail(root, review);
                failed.push(root);
            }
        }
        let (Some(plan), true) = (plan, failed.is_empty()) else {
            return Ok(Report::Refused { members, failed });
        };
        let (known, outside) =
            if plan.runner.is_some() { judged(&members, fits) } else { (Known::Idle, Vec::new()) };
        acquire(&self.ready).insert(members[0], Ready { plan, reviews, masks, outside });
        Ok(all_known(&members, &known))
    }

    /// Makes a root's moves, or says why not. The other root of one would be left unplanned.
    fn make_moves(&self, root: RootIndex) -> Result<Option<String>, Error> {
        let run = self.run;
        let planned = run.moves.of(run.id(root));
        let mut ends = planned.iter().flat_map(|it| [&it.what.source, &it.what.destination]);
        let has_error = |it: RootIndex| self.first.reviews[it.0].status == PlanStatus::Error;
        if let Some(other) = ends.find(|id| run.position(id).is_some_and(has_error)) {
            return Ok(Some(format!("it shares a move with {other}, which has an error")));
        }
        moves::make(run, run.id(root)).map(|()| None)
    }

    /// Compares a root's own plan with its approval. Gives `None` if that takes one more plan, to
    /// tell whether the values that differ are new each time.
    fn fit(&self, root: RootIndex, now: Candidate<'_>) -> Option<Fit> {
        let (run, approved) = (self.run, &self.approved[root]);
        let fit = approved.fit(run, now);
        if !matches!(fit, Fit::Outside(_)) || !approved.may_be_volatile(run, now) {
            return Some(fit);
        }
        let earlier = acquire(&self.doubted).insert(root, now.plan.clone());
        let Some(earlier) = earlier else {
            std::thread::sleep(TICK);
            return None;
        };
        let mut approved = approved.clone();
        approved.note_volatile(&earlier, now.plan);
        Some(approved.fit(run, now))
    }

    /// An ancestor may have written a root's files, so they are read again after it.
    fn instances_now(&self, members: &[RootIndex]) -> Result<Vec<&'r Instance>, Error> {
        let (run, fetcher) = (self.run, self.run.tools.fetcher(self.run.project)?);
        let now = |&root: &RootIndex| {
            let loaded = run.roots[root].instance;
            if self.first.graph.nodes[root].ancestors.is_empty() {
                return loaded;
            }
            self.read_again[root]
                .get_or_init(|| run.project.read_again(&[loaded], &fetcher).remove(0))
        };
        Ok(members.iter().map(now).collect())
    }

    fn ask(&self, members: Vec<RootIndex>) -> Report {
        let outside = acquire(&self.ready).get(&members[0]).map(|ready| ready.outside.clone());
        let (outside, (answer, answered)) = (outside.unwrap_or_default(), mpsc::channel());
        if self.questions.send((outside.clone(), answer)).is_ok() && answered.recv() == Ok(true) {
            let approved = Known::Planned { members: members.clone(), approved: true };
            return all_known(&members, &approved);
        }
        self.outcomes.leave_unapproved(outside);
        all_ended(&members, Ending::Unapproved)
    }

    pub(super) fn first_plan(&self, root: RootIndex) -> Option<&MemberPlan> {
        self.first.plans[root].verdict.plan().map(Arc::as_ref)
    }
}

pub(super) fn all_ended(members: &[RootIndex], ending: Ending) -> Report {
    Report::Ended(members.iter().map(|&root| (root, ending)).collect())
}

pub(super) fn all_known(members: &[RootIndex], known: &Known) -> Report {
    Report::Found(members.iter().map(|&root| (root, known.clone())).collect())
}
