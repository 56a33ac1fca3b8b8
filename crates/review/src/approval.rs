//! Who may apply a plan.

use terrace_config::InstanceId;
use terrace_crossmodel::Impact;
use terrace_plan_digest::Digest;

use crate::{PlanStatus, Review, RootReview};

/// What the person who runs an apply has given or allowed.
#[derive(Clone, Debug, Default)]
pub struct Approval {
    /// Whether a saved plan is applied, which then bounds every root.
    pub saved_plan: bool,
    /// The digest that was approved.
    pub digest: Option<Digest>,
    /// Whether any plan is approved unseen.
    pub automatic: bool,
    /// Whether somebody can be asked.
    pub can_ask: bool,
    /// Whether the other roots may be applied if some have errors.
    pub continue_on_error: bool,
    /// Whether the consumers of an offer may be broken.
    pub allow_breaking: bool,
}

/// What is to be done with a run's first plan.
#[derive(Clone, Debug)]
pub enum Decision {
    /// Apply it.
    Apply,
    /// Apply it if the person says so.
    Ask,
    /// It has no changes, and nobody asked for an apply anyway.
    NothingToDo,
    /// Nobody may apply it.
    Forbidden(Obstacle),
    /// Another plan was approved.
    WrongDigest,
    /// It has no approval, and there is nobody to give one.
    NobodyToAsk,
}

/// What is to be done with a root's later plan that the first approval does not cover.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum SecondApproval {
    /// Apply it.
    Given,
    /// Apply it if the person says so.
    Ask,
    /// Leave it, and the roots after it.
    Refused,
}

/// What forbids applying a plan, whoever approves it.
#[derive(Clone, Debug, thiserror::Error)]
#[non_exhaustive]
pub enum Obstacle {
    /// These roots could not be planned.
    #[error(
        "{} could not be planned, so nothing is applied; fix that, or apply the rest with --continue-on-error",
        .0.join(", ")
    )]
    Unplanned(Vec<InstanceId>),
    /// The guards refused the plans of these roots.
    #[error(
        "a guard refused the plan of {}, so nothing is applied; fix that, or apply the rest with --continue-on-error",
        .0.join(", ")
    )]
    Refused(Vec<InstanceId>),
    /// A root's plan breaks the consumers of an offer.
    #[error("{root}: {cause}")]
    Breaks {
        /// The root.
        root: InstanceId,
        /// Whom it breaks, and how.
        cause: terrace_crossmodel::Error,
    },
}

impl Approval {
    /// Decides about the first plan of a run.
    pub fn decide(&self, review: &Review) -> Decision {
        if !self.continue_on_error
            && let Some(obstacle) = review.failure()
        {
            return Decision::Forbidden(obstacle);
        }
        if !self.allow_breaking
            && let Some(obstacle) = review.roots.iter().find_map(breaks)
        {
            return Decision::Forbidden(obstacle);
        }
        if self.saved_plan || self.automatic {
            return Decision::Apply;
        }
        match &self.digest {
            Some(digest) if *digest == review.digest => Decision::Apply,
            Some(_) => Decision::WrongDigest,
            None if review.has_changes() && self.can_ask => Decision::Ask,
            None if review.has_changes() => Decision::NobodyToAsk,
            // There is nothing to approve, but the registry is told which values are in use.
            None if review.roots.iter().any(|root| !root.offers.pins.is_empty()) => Decision::Apply,
            None => Decision::NothingToDo,
        }
    }

    /// Decides about a root's plan that goes beyond the first.
    pub fn second(&self) -> SecondApproval {
        // A saved plan is a limit that someone else set, which no flag lifts.
        if self.automatic && !self.saved_plan {
            SecondApproval::Given
        } else if self.can_ask {
            SecondApproval::Ask
        } else {
            SecondApproval::Refused
        }
    }
}

impl Review {
    /// Why it cannot be applied as a whole, if some of its roots have errors.
    pub fn failure(&self) -> Option<Obstacle> {
        let failed = self.roots.iter().filter(|root| root.status == PlanStatus::Error);
        let (refused, unplanned): (Vec<_>, Vec<_>) = failed.partition(|root| root.is_refused());
        let ids = |roots: Vec<&RootReview>| roots.iter().map(|root| root.id.clone()).collect();
        if !unplanned.is_empty() {
            Some(Obstacle::Unplanned(ids(unplanned)))
        } else if !refused.is_empty() {
            Some(Obstacle::Refused(ids(refused)))
        } else {
            None
        }
    }
}

fn breaks(root: &RootReview) -> Option<Obstacle> {
    let cause = Impact::refuse_breaks(&root.offers.impacts).err()?;
    Some(Obstacle::Breaks { root: root.id.clone(), cause })
}
