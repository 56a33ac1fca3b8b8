//! Whether a root's plan may be applied under the approval of an earlier one.
//!
//! [`Bound`] compares the two plans. This adds what depends on the time between them: who has
//! written the state since, and which values are new in every plan.

use std::borrow::Cow;
use std::collections::BTreeSet;
use std::time::Duration;

use terrace_config::Instance;
use terrace_plan_digest::{Basis, StateVersion};
use terrace_plan_slice::{Slice, Volatile, repeated, restamped, retimed, undone, within};
use terrace_review::{Bound, Mode, PlannedMove, RootReview, UnapprovedRoot};

use crate::history::{History, Writers};
use crate::masks::Mask;
use crate::{Run, basis, moves, plan_time};

/// The pause between two plans that are to show which values are new each time. Some clocks count
/// only seconds.
pub(crate) const TICK: Duration = Duration::from_secs(1);

pub(crate) const ANOTHER_STATE: &str = "its state is not the one that it was planned on";

/// No old values were shown of a deferred root, so nothing tells its changes from undoing later work.
const WRITTEN_SINCE: &str =
    "its state was written since the plan, so --allow-deferred no longer holds";

/// The approval of one root.
#[derive(Clone)]
pub(crate) struct Approved {
    pub(crate) bound: Bound,
    /// The values that have been seen to differ in every plan.
    pub(crate) volatile: Volatile,
    /// The saved plan that is being applied, if there is one.
    pub(crate) saved: Option<SavedRoot>,
}

/// A root's part of a saved plan, and what this checkout has done about it before.
#[derive(Clone)]
pub(crate) struct SavedRoot {
    /// Tells it from the root's other plans, even from one with the same changes.
    pub(crate) name: String,
    /// The state that it was planned on. A plan of format 1 does not say.
    pub(crate) state: Option<StateVersion>,
    pub(crate) had_work: bool,
    /// Whether an earlier plan may have changed it without its `after_apply` having passed.
    pub(crate) is_untested: bool,
    /// The moves that were shown, which may be made by now.
    pub(crate) moves: Vec<PlannedMove>,
    pub(crate) history: History,
}

/// A root's plan of now, in clear, with its review and the mask that was used for that.
#[derive(Clone, Copy)]
pub(crate) struct Candidate<'a> {
    pub(crate) instance: &'a Instance,
    pub(crate) plan: &'a Slice,
    pub(crate) review: &'a RootReview,
    pub(crate) mask: &'a Mask,
}

pub(crate) enum Fit {
    /// It may be applied.
    Within,
    /// The approved changes are made. It would only make them once more, so it is left alone.
    Repeats,
    Outside(Box<UnapprovedRoot>),
}

/// What has become of a root's state since the approved plan was made.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum StateSincePlan {
    Unchanged,
    /// Only applies of that plan in this checkout have written it, and they have not finished.
    OwnWork,
    /// The same, except that the last was killed. Until `recover`, anybody could have written it.
    Killed,
    /// That plan was finished in this checkout, and left the state as it is.
    Finished,
    /// Anybody may have written it.
    Written,
    /// That plan was finished in this checkout, and the state was written after that.
    Overtaken,
    /// It is gone, or another state has taken its place.
    Replaced,
}

impl Approved {
    pub(crate) fn new(bound: Bound) -> Self {
        Self { bound, volatile: Volatile::default(), saved: None }
    }

    pub(crate) fn fit(&self, run: &Run<'_>, now: Candidate<'_>) -> Fit {
        let key = run.options.key.as_ref();
        let check = |review: &RootReview| {
            let outside = self.bound.check(now.plan, review, &now.mask.secrets, key);
            outside.map_or(Fit::Within, |it| {
                Fit::Outside(UnapprovedRoot { root: now.review.clone(), ..it }.into())
            })
        };
        let (Some(approved), true) = (self.bound.basis(), run.options.mode.has_work(now.plan))
        else {
            return check(now.review);
        };
        let since =
            self.since(approved.state.as_ref(), &basis::version_but_for_moves(run, now.instance));
        if since == StateSincePlan::Replaced {
            return outside(now, vec![ANOTHER_STATE.to_owned()]);
        }
        let mut review = now.review.clone();
        review.basis = basis::comparable(run, now.instance, now.mask, &review.basis, approved);
        let shown = match self.bound.shown_plan() {
            // A refresh records what is there, so it can undo nobody's work.
            Some(_) if run.options.mode == Mode::RefreshOnly => return check(&review),
            Some((shown, _)) => shown,
            None => {
                let shown_moves = self.saved.as_ref().map_or(&[][..], |saved| &saved.moves);
                let undone = moves::undone(shown_moves, &now.instance.id, now.plan);
                if !undone.is_empty() {
                    return outside(now, undone.into_iter().map(|error| error.summary).collect());
                }
                return match since {
                    StateSincePlan::Unchanged
                    | StateSincePlan::OwnWork
                    | StateSincePlan::Killed => check(&review),
                    StateSincePlan::Finished if review.differences_from(approved).is_empty() => {
                        Fit::Repeats
                    }
                    _ => outside(now, vec![WRITTEN_SINCE.to_owned()]),
                };
            }
        };

        let mut volatile = plan_time::values(run, now.instance, now.plan);
        volatile.extend(&self.volatile);
        let mut plan = Cow::Borrowed(now.plan);
        let mut bound = Cow::Borrowed(&self.bound);
        if !volatile.is_empty() {
            plan = Cow::Owned(plan.with_unknown(&volatile));
            bound = Cow::Owned(bound.with_unknown(&volatile));
        }

        if since != StateSincePlan::Unchanged {
            let find = if since == StateSincePlan::Written { restamped } else { repeated };
            let again = find(shown, &plan);
            let rest = plan.without_changes(&again);
            if !rest.has_work() {
                let shown = bound.shown_plan().map_or(shown, |(loosened, _)| loosened);
                let differences = left_undone(shown, approved, &review, now);
                return if differences.is_empty() {
                    Fit::Repeats
                } else {
                    outside(now, differences)
                };
            }
            if matches!(
                since,
                StateSincePlan::OwnWork | StateSincePlan::Killed | StateSincePlan::Written
            ) {
                plan = Cow::Owned(rest);
            }
        }

        let beyond = bound.check(&plan, &review, &now.mask.secrets, key);
        let mut differences = beyond.map(|beyond| beyond.differences).unwrap_or_default();
        if let Some(state) = &approved.state {
            differences.extend(over_later_work(
                run,
                Candidate { plan: &plan, ..now },
                (shown, state),
                since,
            ));
        }
        if differences.is_empty() { Fit::Within } else { outside(now, differences) }
    }

    /// Whether a plan that is outside would be within if the values that differ were unknown.
    /// Only another plan can tell whether they are new each time.
    pub(crate) fn may_be_volatile(&self, run: &Run<'_>, now: Candidate<'_>) -> bool {
        let later = match &self.bound {
            Bound::Redacted(..) => now.review.slice.as_ref(),
            _ => Some(now.plan),
        };
        let (Some((shown, _)), Some(later)) = (self.bound.shown_plan(), later) else {
            return false;
        };
        if within(shown, later).is_empty() {
            return false;
        }
        let mut loosened = self.clone();
        loosened.note_volatile(shown, later);
        !matches!(loosened.fit(run, now), Fit::Outside(_))
    }

    /// Takes the values in which two plans of the root differ as unknown.
    pub(crate) fn note_volatile(&mut self, first: &Slice, second: &Slice) {
        if let Some((shown, _)) = self.bound.shown_plan() {
            self.volatile.extend(&Volatile::between(first, second, shown));
        }
    }

    /// What has become of the state that was `then`, and is `now`.
    fn since(&self, then: Option<&StateVersion>, now: &StateVersion) -> StateSincePlan {
        let Some(then) = then.filter(|then| !then.is(now)) else {
            return StateSincePlan::Unchanged;
        };
        if then.lineage.is_some() && then.lineage != now.lineage {
            return StateSincePlan::Replaced;
        }
        let Some(SavedRoot { name, history, .. }) = &self.saved else {
            return StateSincePlan::Written;
        };
        if history.only_kept_up(then, now) {
            return StateSincePlan::Unchanged;
        }
        let last = history.last.as_ref().filter(|last| last.plan == *name && last.state.is(now));
        match (history.has_finished(name), last.map(|last| last.writers)) {
            (true, None) => StateSincePlan::Overtaken,
            (true, Some(_)) => StateSincePlan::Finished,
            (false, Some(Writers::ThisPlan)) => StateSincePlan::OwnWork,
            (false, Some(Writers::ThisPlanUntilKilled)) => StateSincePlan::Killed,
            _ => StateSincePlan::Written,
        }
    }

    /// The same for the state that the saved plan was made on. With no such plan it is unchanged.
    pub(crate) fn since_saved(&self, run: &Run<'_>, instance: &Instance) -> StateSincePlan {
        let then = self.saved.as_ref().and_then(|saved| saved.state.as_ref());
        self.since(then, &basis::version_but_for_moves(run, instance))
    }
}

fn outside(now: Candidate<'_>, differences: Vec<String>) -> Fit {
    Fit::Outside(UnapprovedRoot::differing(now.review, differences).into())
}

/// Why a root with nothing left to do has not done what was shown. `review` is comparable.
pub(crate) fn left_undone(
    shown: &Slice,
    approved: &Basis,
    review: &RootReview,
    now: Candidate<'_>,
) -> Vec<String> {
    let mut differences = review.differences_from(approved);
    differences.extend(undone(shown, now.plan).iter().map(ToString::to_string));
    differences
}

/// The changes that could undo what was applied after the plan `shown` was made on `state`.
fn over_later_work(
    run: &Run<'_>,
    now: Candidate<'_>,
    (shown, state): (&Slice, &StateVersion),
    since: StateSincePlan,
) -> Vec<String> {
    let mut found = Vec::new();
    if since == StateSincePlan::Overtaken {
        found.push("this plan was applied to it already, and its state was written since".into());
    }
    let is_written = matches!(
        since,
        StateSincePlan::Written | StateSincePlan::Finished | StateSincePlan::Killed
    );
    // An estate has no serial to say that nothing has happened.
    if is_written || now.instance.estate.is_some() {
        let mut changed = basis::changed_since(run, now.instance, state, now.plan);
        let retimed = retimed(shown, now.plan);
        changed.retain(|old| !retimed.contains(&(old.address.clone(), old.attribute)));
        found.extend(changed.iter().map(|old| {
            let what = format!("{}: {}", old.address, old.attribute);
            format!("{} has changed since the plan", what.trim_end_matches([':', ' ']))
        }));
    }
    if is_written {
        let mut doomed = Vec::from_iter(now.review.slice.iter().flat_map(Slice::changes));
        doomed.retain(|it| it.action.deletes() || it.action.replaces());
        if since == StateSincePlan::Killed {
            let then = shown.changes().into_iter().map(|it| (it.address, it.before.to_string()));
            let then: BTreeSet<_> = then.collect();
            doomed.retain(|it| !then.contains(&(it.address, it.before.to_string())));
        }
        found.extend(doomed.iter().map(|it| {
            format!(
                "{}: the state was written since the plan, so this may {} a newer object",
                it.display_address(),
                if it.action.replaces() { "replace" } else { "destroy" }
            )
        }));
    }
    found.iter().map(|text| now.mask.secrets.mask(text)).collect()
}
