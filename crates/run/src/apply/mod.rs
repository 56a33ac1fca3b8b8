//! One apply, from the approval to the last root.
//!
//! [`Applying`] says what comes next, and [`Applier::work`] does it on a thread of its own. For a
//! root that is: wait for its ancestors; make its own plan, unless the first one still holds;
//! compare that with the approval (`applier.rs`); have its engine apply it (`finishing.rs`).

mod applier;
mod finishing;

use std::collections::BTreeMap;
use std::sync::{Mutex, OnceLock, mpsc};

use terrace_apply_output::Status;
use terrace_review::{Applied, Mode, PlanStatus, Step, Stop, UnapprovedRoot};

use self::applier::{Applier, FirstPlans, Ready};
use crate::approved::{Approved, Fit};
use crate::outcomes::Outcomes;
use crate::schedule::applying::{Ending, Known, Start};
use crate::schedule::stages::{Conflict, Stages};
use crate::schedule::{Applying, PerRoot, RootIndex, Verdict};
use crate::states::StateKey;
use crate::units::Retries;
use crate::{Error, OnFailure, Planned, Run, after_apply, basis, guards, pool, saved, workspaces};

/// Decides about plans that the approval does not cover.
pub type Ask<'a> = &'a mut dyn FnMut(&[UnapprovedRoot]) -> bool;

/// Plans to be asked about, and where the answer goes.
type Question = (Vec<UnapprovedRoot>, mpsc::Sender<bool>);

/// `approved` is the most that each root may do. `outside` is what a saved plan showed otherwise.
pub(crate) fn apply(
    mut planned: Planned<'_>,
    mut approved: PerRoot<Approved>,
    outside: Vec<UnapprovedRoot>,
    ask: Ask<'_>,
) -> Applied {
    let run = planned.run;
    let stages = match refuse_to_start(&planned).and_then(|()| stages(&planned)) {
        Ok(stages) => stages,
        Err(error) => return nothing_applied(&planned, Some(Stop::Error(error.into()))),
    };
    if !outside.is_empty() && !ask(&outside) {
        return nothing_applied(&planned, Some(Stop::Unapproved(outside)));
    }
    for root in outside.iter().filter_map(|outside| run.position(&outside.root.id)) {
        approved[root].bound = planned.as_planned(root);
    }
    if let Err(error) = confirm_review(&planned) {
        return nothing_applied(&planned, Some(Stop::Error(error.into())));
    }

    let (starts, ready) = starting_points(&mut planned, &approved, &stages);
    let mut schedule = Applying::new(&planned.graph, &starts, run.limits(), run.options.on_failure);
    let (outcomes, read_again) =
        (Outcomes::new(&planned.review), run.roots.map(|_, _| OnceLock::new()));
    let (questions, asked) = mpsc::channel::<Question>();
    let applier = Applier {
        run,
        first: FirstPlans {
            graph: &planned.graph,
            reviews: &planned.review.roots,
            plans: &planned.first,
        },
        approved: &approved,
        stages: &stages,
        owes_after_apply: after_apply::due(&planned, &approved, &stages),
        doubted: Mutex::default(),
        retries: Retries::default(),
        ready: Mutex::new(ready),
        read_again: &read_again,
        outcomes: &outcomes,
        questions,
    };
    std::thread::scope(|scope| {
        let (schedule, interrupt) = (&mut schedule, run.tools.interrupt());
        scope
            .spawn(move || pool::drive(schedule, interrupt, |task, tell| applier.work(task, tell)));
        // This ends when the applier is dropped.
        for (outside, answer) in asked {
            let _ = answer.send(ask(&outside));
        }
    });
    saved::note_files(run, &approved);
    let is_done = |root: &RootIndex| matches!(schedule.ending(*root), Ending::Done { .. });
    remove_workspaces(run, &Vec::from_iter(run.roots.indices().filter(is_done)), &outcomes);
    for root in run.roots.indices() {
        outcomes.amend(root, |outcome| {
            outcome.moved = run.moves.objects_moved(&outcome.id);
            if outcome.moved > 0 && outcome.status == Status::NoChanges {
                outcome.status = Status::Applied;
            }
        });
    }
    if let Err(interrupted) = run.tools.go_on() {
        outcomes.stop(interrupted);
    }
    outcomes.finish(&planned.graph, &|root| schedule.ending(root))
}

pub(crate) fn nothing_applied(planned: &Planned<'_>, stop: Option<Stop>) -> Applied {
    let ended = Outcomes::new(&planned.review).finish(&planned.graph, &|_| Ending::NotStarted);
    Applied { stop, ..ended }
}

fn refuse_to_start(planned @ Planned { run, review, .. }: &Planned<'_>) -> Result<(), Error> {
    if !run.options.will_apply {
        return Err(Error::OnlyForReading);
    }
    let mut instances = run.roots.values().iter().map(|root| root.instance);
    if let (Mode::RefreshOnly, Some(estate)) =
        (run.options.mode, instances.find(|it| it.estate.is_some()))
    {
        return Err(Error::NothingToRefresh(estate.id.clone()));
    }
    guards::before_applying(planned)?;
    match review.failure() {
        Some(obstacle) if run.options.on_failure != OnFailure::Continue => Err(obstacle.into()),
        _ => Ok(()),
    }
}

fn stages(planned: &Planned<'_>) -> Result<Stages, Error> {
    let has_work = planned.run.roots.map(|root, _| after_apply::has_work(planned, root));
    Stages::of(&planned.graph, &has_work).map_err(|it| stages_conflict(planned.run, it))
}

pub(crate) fn stages_conflict(run: &Run<'_>, Conflict { earlier, later }: Conflict) -> Error {
    Error::StagesConflict { earlier: run.id(earlier).clone(), later: run.id(later).clone() }
}

/// Removes the workspaces that go with these roots. It comes last, since a root that is still to be
/// destroyed may read one as it was last applied.
fn remove_workspaces(run: &Run<'_>, done: &[RootIndex], outcomes: &Outcomes) {
    pool::map(done, run.options.busy_jobs(), |&root| {
        let instance = run.roots[root].instance;
        if workspaces::goes_with(run, instance) && !run.only_checks(root) {
            let problem = workspaces::remove(run, instance);
            outcomes.amend(root, |outcome| outcome.diagnostics.extend(problem));
        }
    });
}

/// Before the first change, every state and every file that a function reads must still be the one
/// that was reviewed, and no consumer that has joined an offer since may be broken. A question may
/// have been open for hours.
fn confirm_review(
    Planned { run, review, first, reviewed_states, .. }: &Planned<'_>,
) -> Result<(), Error> {
    for (root, first) in first.iter() {
        if let (Some(offers), Some(plan)) =
            (run.tools.offers_of(run.id(root)), first.verdict.plan())
        {
            offers.refuse_breaks(&run.states, plan)?;
        }
        basis::confirm_files(run, root, &review.roots[root.0])?;
    }
    let has_error = |key: &StateKey| match key {
        StateKey::Own(id) => {
            run.position(id).is_some_and(|it| review.roots[it.0].status == PlanStatus::Error)
        }
        StateKey::Watched(_) => false,
    };
    let states: Vec<_> = reviewed_states.iter().filter(|(key, _)| !has_error(key)).collect();
    let stale = run.tools.events().step(Step::Lock, &[], || {
        pool::map(&states, run.reads_at_a_time(), |(key, mark)| match run.states.refresh(key) {
            Ok(now) => Ok((!now.is(mark.as_ref())).then(|| key.to_string())),
            // It could not be read for the plan either, so the engine alone has access.
            Err(_) if matches!(key, StateKey::Watched(_)) && mark.is_none() => Ok(None),
            Err(error) => Err(error),
        })
    });
    let stale: Vec<_> =
        stale.into_iter().filter_map(Result::transpose).collect::<Result<_, _>>()?;
    if stale.is_empty() { run.tools.go_on() } else { Err(Error::Stale(stale)) }
}

/// Where each root stands, and the first plans that can be applied as they are.
fn starting_points<'r>(
    planned: &mut Planned<'r>,
    approved: &PerRoot<Approved>,
    stages: &Stages,
) -> (PerRoot<Start>, BTreeMap<RootIndex, Ready<'r>>) {
    let (mut held, mut ready) = (std::mem::take(&mut planned.held), BTreeMap::new());
    let review = |root: RootIndex| &planned.review.roots[root.0];
    let starts = planned.first.map(|root, first| {
        let holds = |root: &RootIndex| planned.holds(*root);
        let known = match &first.verdict {
            _ if review(root).status == PlanStatus::Error => None,
            _ if planned.graph.nodes[root].awaits_move => Some(Known::NeedsOwnPlan),
            // It has been found to have no work, and even its upkeep is its own part's.
            _ if planned.run.only_checks(root) && holds(&root) => Some(Known::Idle),
            Verdict::Planned { plan, .. } if plan.is_idle() && holds(&root) => Some(Known::Idle),
            Verdict::Planned { applied_with: members, .. }
                if !members.is_empty() && members.iter().all(holds) =>
            {
                let fit =
                    |&it: &RootIndex| Some(approved[it].fit(planned.run, planned.candidate(it)?));
                let (known, outside) = judged(members, members.iter().filter_map(fit).collect());
                if let Some(plan) = held.remove(&root) {
                    let reviews = members.iter().map(|&it| review(it).clone()).collect();
                    let masks = members.iter().map(|&it| planned.first[it].mask.clone()).collect();
                    ready.insert(root, Ready { plan, reviews, masks, outside });
                }
                Some(known)
            }
            Verdict::Planned { plan, .. } if !plan.slice.has_work() && !holds(&root) => {
                Some(Known::WasIdle)
            }
            _ => Some(Known::NeedsOwnPlan),
        };
        let waits_for = stages.waits_for[root].clone();
        Start { known, method: first.method, wave: review(root).wave, waits_for }
    });
    (starts, ready)
}

/// What the fits of an engine plan's members make of that plan, and how it goes beyond the approval.
fn judged(members: &[RootIndex], fits: Vec<Fit>) -> (Known, Vec<UnapprovedRoot>) {
    if let [Fit::Repeats] = fits[..] {
        return (Known::Idle, Vec::new());
    }
    let outside = Vec::from_iter(fits.into_iter().filter_map(|fit| match fit {
        Fit::Outside(outside) => Some(*outside),
        Fit::Within | Fit::Repeats => None,
    }));
    (Known::Planned { members: members.to_vec(), approved: outside.is_empty() }, outside)
}
