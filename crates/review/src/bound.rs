//! What has been approved for one root, and whether a later plan stays within it.

use std::collections::BTreeSet;

use terrace_plan_digest::{Basis, Key, conceal};
use terrace_plan_slice::{Secrets, Slice, Volatile, within};

use crate::{ChangeKind, Mode, PlanStatus, RootReview};

/// A root whose plan the approval does not cover.
#[derive(Clone)]
pub struct UnapprovedRoot {
    /// Its plan now.
    pub root: RootReview,
    /// How that differs, without values.
    pub differences: Vec<String>,
    /// Whether the approved plan said that this root would need an approval of its own.
    pub expected: bool,
}

impl UnapprovedRoot {
    /// A root that differs from what was shown of it.
    pub fn differing(root: &RootReview, differences: Vec<String>) -> Self {
        Self { root: root.clone(), differences, expected: false }
    }
}

/// The most that may be applied to one root.
#[derive(Clone)]
pub enum Bound {
    /// It was shown as deferred, so only an empty plan is within.
    Deferred,
    /// It was shown as deferred, and changes of these kinds were approved unseen.
    Unseen(BTreeSet<ChangeKind>, Basis),
    /// It had no plan for another reason, so only an empty plan is within.
    Nothing,
    /// A slice of a saved plan, without its secrets.
    Redacted(Slice, Basis),
    /// A slice made by this run. It holds secret values, and binds them too.
    Exact(Slice, Basis),
}

impl Bound {
    /// What a review showed of a root.
    pub fn shown(root: &RootReview) -> Self {
        match &root.slice {
            Some(slice) => Self::Redacted(slice.clone(), root.basis.clone()),
            None if root.needs_another_approval() => Self::Deferred,
            None if root.status == PlanStatus::Deferred => {
                Self::Unseen(root.request.allow_deferred.clone(), root.basis.clone())
            }
            None => Self::Nothing,
        }
    }

    /// The changes that were approved, and what they were planned from.
    pub fn shown_plan(&self) -> Option<(&Slice, &Basis)> {
        match self {
            Self::Redacted(slice, basis) | Self::Exact(slice, basis) => Some((slice, basis)),
            Self::Deferred | Self::Unseen(..) | Self::Nothing => None,
        }
    }

    /// What the approved changes must be planned from, if any are approved.
    pub fn basis(&self) -> Option<&Basis> {
        match self {
            Self::Redacted(_, basis) | Self::Exact(_, basis) | Self::Unseen(_, basis) => {
                Some(basis)
            }
            Self::Deferred | Self::Nothing => None,
        }
    }

    /// The same bound, with these values approved whatever they are.
    pub fn with_unknown(&self, volatile: &Volatile) -> Self {
        match self {
            Self::Redacted(slice, basis) => {
                Self::Redacted(slice.with_unknown(volatile), basis.clone())
            }
            Self::Exact(slice, basis) => Self::Exact(slice.with_unknown(volatile), basis.clone()),
            Self::Deferred | Self::Unseen(..) | Self::Nothing => self.clone(),
        }
    }

    /// How a plan goes beyond this bound, if it does.
    ///
    /// `plan` is in clear, and `root` is its review, in which `mask` and `key` hid the secrets.
    pub fn check(
        &self,
        plan: &Slice,
        root: &RootReview,
        mask: &Secrets,
        key: Option<&Key>,
    ) -> Option<UnapprovedRoot> {
        if !root.mode().has_work(plan) {
            return None;
        }
        let within = |approved: &Slice, later: &Slice| match root.mode() {
            Mode::RefreshOnly => within(&approved.drift_as_changes(), &later.drift_as_changes()),
            Mode::Normal | Mode::Destroy => within(approved, later),
        };
        let (found, basis) = match self {
            Self::Exact(approved, basis) => (within(approved, plan), basis),
            Self::Unseen(allowed, basis) => {
                let mut differences = root.differences_from(basis);
                let beyond = ChangeKind::beyond(allowed, root.slice.as_ref().unwrap_or(plan));
                differences.extend(beyond.iter().map(|deed| {
                    mask.mask(&format!("{deed} was not approved with --allow-deferred"))
                }));
                return (!differences.is_empty())
                    .then(|| UnapprovedRoot::differing(root, differences));
            }
            Self::Redacted(approved, basis) => {
                // More or less may be known to be secret now than when it was approved.
                let later = plan.redacted_like(approved, mask, &|value| conceal(key, value));
                (within(approved, &later), basis)
            }
            Self::Deferred => {
                let why = "it was deferred, so the approved plan could not show its changes";
                return Some(UnapprovedRoot {
                    expected: true,
                    ..UnapprovedRoot::differing(root, vec![why.into()])
                });
            }
            Self::Nothing => {
                let why = "the approved plan did not show its changes";
                return Some(UnapprovedRoot::differing(root, vec![why.into()]));
            }
        };
        let mut differences = root.differences_from(basis);
        differences.extend(found.iter().map(|difference| mask.mask(&difference.to_string())));
        (!differences.is_empty()).then(|| UnapprovedRoot::differing(root, differences))
    }
}

impl RootReview {
    /// How what it was planned from differs from an approved basis.
    ///
    /// A provider that only one side has is passed over. It came or went with a source, which is
    /// reported, or with the last of its objects.
    pub fn differences_from(&self, approved: &Basis) -> Vec<String> {
        let (mut then, mut now) = (approved.clone(), self.basis.clone());
        then.providers.retain(|source, _| now.providers.contains_key(source));
        now.providers.retain(|source, _| then.providers.contains_key(source));
        then.differences(&now)
    }
}
