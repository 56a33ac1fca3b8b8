//! Comparing a saved plan with the plan of now, and noting what a run has done about it.

use terrace_config::Instance;
use terrace_plan_digest::StateVersion;
use terrace_plan_slice::Slice;
use terrace_review::{
    Bound, Mode, OfferReview, PlanStatus, PlannedMove, Progress, Review, RootReview, UnapprovedRoot,
};

use crate::approved::{self, Approved, Fit, SavedRoot, StateSincePlan, TICK};
use crate::history::{Attempt, History, Writers};
use crate::schedule::{PerRoot, RootIndex};
use crate::states::is_blank;
use crate::{Error, Planned, Run, basis, plan_time};

/// What a saved plan allows each root, and the roots that go beyond that already.
pub(crate) fn compare(
    planned: &mut Planned<'_>,
    saved: &Review,
) -> Result<(PerRoot<Approved>, Vec<UnapprovedRoot>), Error> {
    let run = planned.run;
    if !saved.is_applicable() {
        return Err(Error::OnlyForReading);
    }
    let mut approved = run.roots.map(|_, _| Approved::new(Bound::Nothing));
    let (mut shown, mut outside) = (Vec::new(), Vec::new());
    for review in &saved.roots {
        if let Some(root) = run.position(&review.id) {
            approved[root] = approval_of(run, root, saved, review);
            shown.push((root, review));
        } else if review.status != PlanStatus::NoChanges && !run.covers(&review.id) {
            let differences = vec!["it is no longer in the repository".to_owned()];
            outside.push(UnapprovedRoot::differing(review, differences));
        }
    }

    let fits_of = |planned: &Planned<'_>, approved: &PerRoot<Approved>| {
        approved.map(|root, approved| planned.candidate(root).map(|now| approved.fit(run, now)))
    };
    let mut fits = fits_of(planned, &approved);
    let may_be_volatile = |root: RootIndex| {
        matches!(fits[root], Some(Fit::Outside(_)))
            && planned.candidate(root).is_some_and(|now| approved[root].may_be_volatile(run, now))
    };
    if run.roots.indices().any(may_be_volatile) {
        plan_again(planned, &mut approved)?;
        fits = fits_of(planned, &approved);
    }

    refuse_to_pass_earlier_parts(planned, &fits)?;

    for (root, shown) in shown {
        let (now, fit) = (&planned.review.roots[root.0], fits[root].take());
        let moves = unapproved_moves(run, root, &approved[root], shown, now);
        if !moves.is_empty() {
            outside.push(UnapprovedRoot::differing(now, moves));
            continue;
        }
        // A root that was deferred or had an error is asked about when it is due.
        if shown.slice.is_some() && fit.is_some() {
            let stale = OfferReview::stale(shown, now);
            match (stale, fit) {
                (Some(beyond), _) => {
                    outside.push(beyond);
                    continue;
                }
                (_, Some(Fit::Outside(beyond))) => {
                    outside.push(*beyond);
                    continue;
                }
                // An empty preview is within anything, and says nothing about what was approved.
                (_, Some(Fit::Within)) if planned.holds(root) => {
                    approved[root].bound = planned.as_planned(root);
                }
                _ => {}
            }
        }
        let differences = other_differences(planned, &approved, root, shown);
        if !differences.is_empty() {
            outside.push(UnapprovedRoot::differing(now, differences));
        }
    }
    Ok((approved, outside))
}

fn approval_of(run: &Run<'_>, root: RootIndex, saved: &Review, shown: &RootReview) -> Approved {
    let state = shown.basis.state.clone();
    let saved = SavedRoot {
        name: format!("{} {}", saved.digest, state.as_ref().map_or(0, |state| state.serial)),
        state,
        had_work: match &shown.slice {
            Some(slice) => saved.mode.has_work(slice),
            None => shown.status == PlanStatus::Deferred,
        },
        is_untested: shown.progress == Progress::Untested,
        moves: shown.moves.clone(),
        history: History::of(&run.project.top, run.roots[root].instance),
    };
    Approved { saved: Some(saved), ..Approved::new(Bound::shown(shown)) }
}

/// Fails if a root that is only checked has work left, or may have.
fn refuse_to_pass_earlier_parts(
    planned: &Planned<'_>,
    fits: &PerRoot<Option<Fit>>,
) -> Result<(), Error> {
    let (mut open, mut unknown) = (Vec::new(), Vec::new());
    for (root, fit) in fits.iter().filter(|(root, _)| planned.run.only_checks(*root)) {
        let now = &planned.review.roots[root.0];
        let has_work = now.status != PlanStatus::NoChanges && !matches!(fit, Some(Fit::Repeats));
        if now.status == PlanStatus::Error && !now.is_refused() {
            unknown.push(now.id.clone());
        } else if has_work || now.offers.has_changes() {
            open.push(now.id.clone());
        }
    }
    match (unknown.is_empty(), open.is_empty()) {
        (true, true) => Ok(()),
        (true, false) => Err(Error::EarlierPartHasWork(open)),
        (false, _) => Err(Error::EarlierPartIsUnknown(unknown)),
    }
}

/// The moves of a root that its saved plan does not cover.
fn unapproved_moves(
    run: &Run<'_>,
    root: RootIndex,
    approved: &Approved,
    shown: &RootReview,
    now: &RootReview,
) -> Vec<String> {
    let since = approved.since_saved(run, run.roots[root].instance);
    let objection = |planned: &PlannedMove| {
        let PlannedMove { what, objects, cut_short } = planned;
        let is_shown = |it: &PlannedMove| it.what == *what && it.objects == *objects;
        if !shown.moves.iter().any(is_shown) {
            Some(format!("the move of {what} was not in the approved plan"))
        } else if what.source == now.id
            && !cut_short
            && !matches!(since, StateSincePlan::Unchanged | StateSincePlan::OwnWork)
        {
            Some(format!(
                "the state was written since the plan, so {} may be a newer object",
                what.from
            ))
        } else {
            None
        }
    };
    now.moves.iter().filter_map(objection).collect()
}

/// Plans every root once more, to learn which values are new in every plan. One root's would
/// differ in the previews of its readers too.
fn plan_again(planned: &mut Planned<'_>, approved: &mut PerRoot<Approved>) -> Result<(), Error> {
    planned.held.clear();
    std::thread::sleep(TICK);
    let second = planned.run.plan()?.with_orphans(planned.review.orphans.clone());
    for root in planned.run.roots.indices() {
        if let Some((first, second)) = planned.candidate(root).zip(second.candidate(root)) {
            approved[root].note_volatile(first.plan, second.plan);
        }
    }
    *planned = second;
    Ok(())
}

/// How a root differs from what was shown, other than by a change that it plans.
fn other_differences(
    planned: &Planned<'_>,
    approved: &PerRoot<Approved>,
    root: RootIndex,
    shown: &RootReview,
) -> Vec<String> {
    let (run, review) = (planned.run, &planned.review.roots[root.0]);
    let (instance, mask) = (run.roots[root].instance, &planned.first[root].mask);
    match (shown.status, review.status) {
        (PlanStatus::Error, _) | (_, PlanStatus::Error) => return Vec::new(),
        // Another pull request may have changed a root that this one leaves alone.
        (PlanStatus::NoChanges, PlanStatus::NoChanges) => return Vec::new(),
        _ => {}
    }
    let since = approved[root].since_saved(run, instance);
    if since == StateSincePlan::Replaced {
        // A destroy takes a short-lived instance's workspace with it.
        if shown.mode() == Mode::Destroy
            && run.states.stored(&instance.id).is_none_or(|it| is_blank(&it))
        {
            return Vec::new();
        }
        return vec![approved::ANOTHER_STATE.to_owned()];
    }
    let basis = basis::comparable(run, instance, mask, &review.basis, &shown.basis);
    let review = RootReview { basis, ..review.clone() };
    let mut differences = match (&shown.slice, planned.candidate(root)) {
        // While an ancestor has work left, so may this root. One that this checkout has finished
        // may hold another value than was shown, if that is new in every plan.
        (Some(slice), Some(now))
            if !now.plan.has_work()
                && planned.holds(root)
                && run.options.whole_slices
                && since != StateSincePlan::Finished =>
        {
            let slice = slice.with_unknown(&plan_time::values(run, instance, slice));
            approved::left_undone(&slice, &shown.basis, &review, now)
        }
        _ => review.differences_from(&shown.basis),
    };
    if !has_written_its_files(planned, approved, root, &review) {
        differences.extend(shown.basis.file_differences(&review.basis));
    }
    differences
}

/// Whether an earlier run of the saved plan may have left a root's files as they are.
fn has_written_its_files(
    planned: &Planned<'_>,
    approved: &PerRoot<Approved>,
    root: RootIndex,
    now: &RootReview,
) -> bool {
    if let Some(SavedRoot { name, history, .. }) = &approved[root].saved
        && let Some((plan, files)) = &history.files
        && plan == name
    {
        return *files == now.basis.files;
    }
    let has_begun = |other: RootIndex| {
        let (run, approved) = (planned.run, &approved[other]);
        approved.saved.as_ref().is_some_and(|saved| saved.had_work)
            && apply_may_write_files(run.roots[other].instance)
            && approved.since_saved(run, run.roots[other].instance) != StateSincePlan::Unchanged
    };
    planned.graph.nodes[root].ancestors.iter().copied().chain([root]).any(has_begun)
}

fn apply_may_write_files(instance: &Instance) -> bool {
    instance.tree.modules().flat_map(|(_, module)| &module.written).any(|block| {
        let writes = ["local_", "archive_"].iter().any(|start| block.label(0).starts_with(start));
        block.runs_a_program() || block.kind == "resource" && writes
    })
}

/// How a root's state stood when its engine began to apply.
pub(crate) struct Before {
    version: StateVersion,
    writers: Writers,
}

impl Before {
    /// Also notes which saved plan is begun, for the `recover` that would follow a kill.
    pub(crate) fn note(run: &Run<'_>, root: RootIndex, approved: &Approved) -> Self {
        let instance = run.roots[root].instance;
        let writers = match approved.since_saved(run, instance) {
            StateSincePlan::Unchanged | StateSincePlan::OwnWork | StateSincePlan::Killed => {
                Writers::ThisPlan
            }
            _ => Writers::Anybody,
        };
        let _ = History::update(&run.states, instance, |history| {
            history.begun = match (&approved.saved, writers) {
                (Some(saved), Writers::ThisPlan) => Some(saved.name.clone()),
                _ => None,
            };
        });
        Self { version: basis::version(run, instance), writers }
    }
}

/// Notes the state that a root's engine has left, after it applied `plan`.
///
/// A note that cannot be written only makes the next run stricter.
pub(crate) fn note_attempt(
    run: &Run<'_>,
    root: RootIndex,
    approved: &Approved,
    (plan, before): (&Slice, &Before),
    is_finished: bool,
) {
    let instance = run.roots[root].instance;
    let state = basis::version(run, instance);
    let _ = History::update(&run.states, instance, |history| {
        if !plan.has_work() && !state.is(&before.version) {
            history.note_upkeep(before.version.clone(), state.clone());
        }
        let Some(saved) = &approved.saved else { return };
        history.begun = None;
        history.last = Some(Attempt { plan: saved.name.clone(), state, writers: before.writers });
        if is_finished && saved.had_work {
            history.note_finished(&saved.name);
        }
    });
}

/// Notes how a run leaves the files that functions read. It may have written some, which must not
/// stop the run that resumes it.
pub(crate) fn note_files(run: &Run<'_>, approved: &PerRoot<Approved>) {
    for (root, approved) in approved.iter() {
        let Some(SavedRoot { name, state: Some(state), .. }) = &approved.saved else { continue };
        let instance = run.roots[root].instance;
        let files = basis::sealed_files(run, instance, state);
        if !files.is_empty() {
            let note = |history: &mut History| history.files = Some((name.clone(), files));
            let _ = History::update(&run.states, instance, note);
        }
    }
}
