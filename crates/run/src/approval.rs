//! What has been approved for each root, and whether a later plan stays within it.

use terrace_plan_digest::Basis;
use terrace_plan_slice::{Slice, within};

use crate::pool::hold;
use crate::runner::MemberPlan;
use crate::{RootReview, Run};

/// A root whose plan is not within what was approved.
#[derive(Clone)]
pub struct Outside {
    /// Its plan now.
    pub root: RootReview,
    /// How that differs, without values.
    pub differences: Vec<String>,
}

/// The most that may be applied to one root.
#[derive(Clone)]
pub(crate) enum Bound {
    /// Nothing was shown, so only an empty plan is within.
    Nothing,
    /// A slice of a saved plan, without its secrets.
    Redacted(Slice, Basis),
    /// A slice made by this run, which binds secret values too.
    Exact(Slice, Basis),
}

impl Bound {
    pub(crate) fn saved(root: &RootReview) -> Self {
        root.slice.clone().map_or(Self::Nothing, |slice| Self::Redacted(slice, root.basis.clone()))
    }

    pub(crate) fn exact(plan: &MemberPlan, root: &RootReview) -> Self {
        Self::Exact(plan.slice.clone(), root.basis.clone())
    }

    /// How an instance's plan goes beyond this bound, if it does.
    pub(crate) fn check(
        &self,
        run: &Run<'_>,
        at: usize,
        plan: &MemberPlan,
        root: &RootReview,
    ) -> Option<Outside> {
        if !plan.slice.has_work() {
            return None;
        }
        let mask = hold(&run.selection[at].secrets).mask.clone();
        let (found, basis) = match (self, &root.slice) {
            (Self::Exact(approved, basis), _) => (within(approved, &plan.slice), basis),
            (Self::Redacted(approved, basis), Some(later)) => {
                // More may be known to be secret now than when it was approved.
                let hide =
                    |value: &_| terrace_plan_digest::conceal(run.options.key.as_ref(), value);
                (within(&approved.redacted_further(&mask, &hide), later), basis)
            }
            _ => {
                let differences = vec!["the approved plan did not show its changes".to_owned()];
                return Some(Outside { root: root.clone(), differences });
            }
        };
        let mut differences = basis.differences(&root.basis);
        differences.extend(found.iter().map(|difference| mask.mask(&difference.to_string())));
        (!differences.is_empty()).then(|| Outside { root: root.clone(), differences })
    }
}
