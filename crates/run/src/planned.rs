//! A run that has been planned, and can be applied.

use terrace_plan_digest::Basis;
use terrace_plan_slice::Slice;

use crate::apply::Applier;
use crate::approval::Bound;
use crate::carried::Carried;
use crate::pool::hold;
use crate::round::Round;
use crate::{Applied, Error, Orphan, Outside, PlanStatus, Review, Run, review};

/// A run's plan, with the engine plans behind it. Dropping it releases them.
pub struct Planned<'r> {
    pub(crate) round: Round<'r>,
    pub(crate) review: Review,
}

impl Run<'_> {
    /// Plans every selected instance. A root that fails gets a status, and does not fail the run.
    pub fn plan(&self) -> Result<Planned<'_>, Error> {
        let all: Vec<_> = (0..self.selection.len()).collect();
        let mut round = Round::plan(self, &all, &Carried::default())?;
        // A preview's `create_before_destroy` spreads upstream, and would misstate the first wave.
        round.isolate(&|round, at| {
            round.plan_of(at).is_some_and(|plan| {
                plan.slice.changes().iter().any(|change| change.action.replaces())
            })
        })?;
        round.confine_previews()?;
        round.guard()?;
        let roots = round.review(&all);
        let key = self.options.key.as_ref();
        let review = Review {
            mode: self.options.mode,
            engine_args: self.options.engine_args.clone(),
            digest: review::digest(&roots, key),
            unbound_secrets: key.is_none()
                && self.selection.iter().any(|selected| hold(&selected.secrets).any),
            roots,
            orphans: Vec::new(),
        };
        Ok(Planned { round, review })
    }

    /// The `-parallelism` among the arguments for `plan`, which holds for `apply` too.
    pub(crate) fn parallelism_flag(&self) -> Option<String> {
        crate::calls::parallelism(&self.options.engine_args)
            .map(|places| format!("-parallelism={places}"))
    }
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

    /// The slice of the root at this position in the review, with its secrets in clear.
    pub fn slice(&self, at: usize) -> Option<&Slice> {
        self.review.roots.get(at).and_then(|_| self.round.plan_of(at)).map(|plan| &plan.slice)
    }

    /// Applies this plan, which the caller has had approved, wave by wave.
    ///
    /// `ask` decides about a later wave that is not within it.
    pub fn apply(self, ask: &mut dyn FnMut(&[Outside]) -> bool) -> Applied {
        let roots = self.review.roots.iter().enumerate();
        let bounds = roots.map(|(at, root)| {
            self.round.plan_of(at).map_or(Bound::Nothing, |plan| Bound::exact(plan, root))
        });
        let bounds = bounds.collect();
        Applier::new(self.round.run, &self.review, bounds).apply(self.round, Vec::new(), ask)
    }

    /// Applies what is within a plan that was approved earlier, perhaps on another machine.
    ///
    /// Every root that it showed is checked before the first change.
    pub fn apply_within(
        self,
        approved: &Review,
        ask: &mut dyn FnMut(&[Outside]) -> bool,
    ) -> Applied {
        let run = self.round.run;
        let mut bounds = vec![Bound::Nothing; self.review.roots.len()];
        let mut outside = Vec::new();
        for shown in &approved.roots {
            let Some(at) = run.position(&shown.id) else {
                if shown.status != PlanStatus::NoChanges {
                    let differences = vec!["it is no longer in the repository".to_owned()];
                    outside.push(Outside { root: shown.clone(), differences });
                }
                continue;
            };
            bounds[at] = Bound::saved(shown);
            let now = &self.review.roots[at];
            // Providers are known only from a plan that was read.
            let basis = Basis { providers: shown.basis.providers.clone(), ..now.basis.clone() };
            let differences = shown.basis.differences(&basis);
            let had_work = shown.slice.as_ref().is_some_and(Slice::has_work);
            if had_work && now.status == PlanStatus::NoChanges && !differences.is_empty() {
                run.tools.warn(format!(
                    "{} has nothing to do now, so what the saved plan showed for it is not applied \
                     by this run. Since that plan, {}",
                    shown.id,
                    differences.join(", ")
                ));
            }
            if let (Some(plan), Some(_)) = (self.round.plan_of(at), &shown.slice) {
                outside.extend(
                    crate::OfferReview::stale(shown, now)
                        .or_else(|| bounds[at].check(run, at, plan, now)),
                );
                // An empty preview is within anything, and says nothing about what was approved.
                if now.wave == 1 {
                    bounds[at] = Bound::exact(plan, now);
                }
            } else if shown.slice.is_some()
                && now.status == PlanStatus::Deferred
                && !differences.is_empty()
            {
                // It has no plan to compare yet, but an edit is known already.
                outside.push(Outside { root: now.clone(), differences });
            }
        }
        Applier::new(run, &self.review, bounds).apply(self.round, outside, ask)
    }

    /// The result of applying nothing, as when approval is refused or there is nothing to do.
    pub fn decline(self) -> Applied {
        Applier::new(self.round.run, &self.review, Vec::new()).finish(None)
    }
}
