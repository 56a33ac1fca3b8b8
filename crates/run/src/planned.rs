//! A run that has been planned, and what each kind of approval allows of it.

use std::collections::BTreeMap;

use terrace_plan_slice::Slice;
use terrace_review::{Applied, Bound, OfferReview, Orphan, Outside, PlanStatus, Review};

use crate::Run;
use crate::apply::{self, Ask};
use crate::masks::Mask;
use crate::plan::HeldPlans;
use crate::schedule::{Graph, Method, PerRoot, RootIndex, Verdict};
use crate::states::{Mark, StateKey};

/// A run's plan, with the engine plans behind it. Dropping it releases them.
pub struct Planned<'r> {
    pub(crate) run: &'r Run<'r>,
    pub(crate) graph: Graph,
    pub(crate) review: Review,
    pub(crate) first: PerRoot<FirstPlan>,
    pub(crate) held: HeldPlans<'r>,
    /// Every state that the run has or reads, as it was reviewed.
    pub(crate) reviewed_states: BTreeMap<StateKey, Option<Mark>>,
}

/// What lies behind one root's review, with its secrets in clear.
pub(crate) struct FirstPlan {
    pub(crate) verdict: Verdict,
    pub(crate) method: Method,
    pub(crate) mask: Mask,
}

impl Planned<'_> {
    /// What the plan shows.
    pub fn review(&self) -> &Review {
        &self.review
    }

    /// Has the review show states that the change leaves without a root.
    pub fn with_orphans(mut self, orphans: Vec<Orphan>) -> Self {
        self.review.orphans = orphans;
        self
    }

    /// Applies this plan, which the caller has had approved.
    ///
    /// `ask` decides about a root whose later plan is not within it. It is called on this thread,
    /// for one question at a time, while the roots that do not come after that one go on.
    pub fn apply(self, ask: Ask<'_>) -> Applied {
        let bounds = self.first.map(|root, _| self.as_planned(root));
        apply::apply(self, bounds, Vec::new(), ask)
    }

    /// Applies what is within a plan that was approved earlier, perhaps on another machine.
    ///
    /// Every root that it showed is checked before the first change.
    pub fn apply_within(self, approved: &Review, ask: Ask<'_>) -> Applied {
        let mut bounds = self.first.map(|_, _| Bound::Nothing);
        let mut outside = Vec::new();
        for shown in &approved.roots {
            let Some(root) = self.run.position(&shown.id) else {
                if shown.status != PlanStatus::NoChanges {
                    let differences = vec!["it is no longer in the repository".to_owned()];
                    outside.push(Outside::differing(shown, differences));
                }
                continue;
            };
            bounds[root] = Bound::shown(shown);
            let (now, Some(slice)) = (&self.review.roots[root.0], &shown.slice) else { continue };
            let differences = now.differences_from(&shown.basis);
            if Slice::has_work(slice)
                && now.status == PlanStatus::NoChanges
                && !differences.is_empty()
            {
                self.run.tools.warn(format!(
                    "{} has nothing to do now, so what the saved plan showed for it is not applied \
                     by this run. Since that plan, {}",
                    shown.id,
                    differences.join(", ")
                ));
            }
            if self.first[root].verdict.plan().is_some() {
                outside.extend(
                    OfferReview::stale(shown, now).or_else(|| self.check(root, &bounds[root])),
                );
                // An empty preview is within anything, and says nothing about what was approved.
                if now.wave == 1 {
                    bounds[root] = self.as_planned(root);
                }
            } else if now.status == PlanStatus::Deferred && !differences.is_empty() {
                // It has no plan to compare yet, but an edit is known already.
                outside.push(Outside::differing(now, differences));
            }
        }
        apply::apply(self, bounds, outside, ask)
    }

    /// The result of applying nothing, as when approval is refused or there is nothing to do.
    pub fn decline(self) -> Applied {
        apply::nothing_applied(&self, None)
    }

    /// The bound that approving a root's first plan sets.
    pub(crate) fn as_planned(&self, root: RootIndex) -> Bound {
        let review = &self.review.roots[root.0];
        match self.first[root].verdict.plan() {
            Some(plan) => Bound::Exact(plan.slice.clone(), review.basis.clone()),
            None => Bound::shown(review),
        }
    }

    /// How a root's first plan goes beyond a bound, if it does.
    pub(crate) fn check(&self, root: RootIndex, bound: &Bound) -> Option<Outside> {
        let FirstPlan { verdict, mask, .. } = &self.first[root];
        let (review, key) = (&self.review.roots[root.0], self.run.options.key.as_ref());
        bound.check(&verdict.plan()?.slice, review, &mask.secrets, key)
    }
}
