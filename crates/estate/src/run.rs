//! One plan of some estates, from planning to release.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use terrace_apply_output::{Diagnostic, Outcome, Status};
use terrace_config::InstanceId;
use terrace_plan_digest::{Digest, conceal, member_digest, run_digest};
use terrace_plan_slice::{Counts, PlannedOutput, Secrets, Slice};
use terrace_run::workdir::error_of;
use terrace_run::{Job, Listener, MemberOutcome, MemberPlan, PlanFailure, Runner};

use crate::fingerprint::Fingerprint;
use crate::workplace::Workplace;
use crate::{Error, Launcher, Resource, applying, planning};

/// Plans some estates as one, and applies that plan at most once. Dropping it releases the plan.
pub struct EstateRun<'r> {
    job: Job<'r>,
    launcher: Arc<dyn Launcher>,
    held: Option<(Workplace, Fingerprint)>,
    /// What [`EstateRun::plan`] gave out for approval.
    shown: Option<(Digest, Vec<Slice>)>,
    outdated: Option<String>,
}

/// The plan of some estates.
#[derive(Clone)]
#[non_exhaustive]
pub struct EstatePlan {
    /// The hash that an approval names.
    pub digest: Digest,
    /// The estates, upstream first.
    pub members: Vec<PlannedEstate>,
}

/// One estate's share of a plan. It holds secrets in clear.
#[derive(Clone)]
#[non_exhaustive]
pub struct PlannedEstate {
    /// The instance.
    pub id: InstanceId,
    /// Its slice, text and warnings.
    pub plan: MemberPlan,
    /// How many objects it adds, changes and so on.
    pub counts: Counts,
    /// The outputs that it reads and that only the apply will tell, as (estate, output).
    pub unknown_inputs: BTreeSet<(String, String)>,
}

/// What an apply did.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct EstateApply {
    /// The estates, upstream first.
    pub members: Vec<AppliedEstate>,
    /// Why the plan no longer held, if so. Nothing was changed, and a new plan needs approval.
    pub outdated: Option<String>,
}

/// What an apply did to one estate. It holds secrets in clear.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct AppliedEstate {
    /// The instance.
    pub id: InstanceId,
    /// Its status, and what was done.
    pub outcome: Outcome,
    /// The errors and warnings about it.
    pub diagnostics: Vec<Diagnostic>,
    /// Its objects, if it is `applied` or `no-changes`.
    pub resources: Vec<Resource>,
    /// Its outputs, likewise.
    pub outputs: BTreeMap<String, PlannedOutput>,
}

impl AppliedEstate {
    /// Whether all its work is done, without an error.
    pub fn is_ok(&self) -> bool {
        matches!(self.outcome.status, Status::Applied | Status::NoChanges)
            && !self.diagnostics.iter().any(|diagnostic| diagnostic.error)
    }
}

impl<'r> EstateRun<'r> {
    pub(crate) fn new(job: Job<'r>, launcher: Arc<dyn Launcher>) -> Self {
        Self { job, launcher, held: None, shown: None, outdated: None }
    }

    /// Plans every estate, in place of any earlier plan. Nothing is changed.
    pub fn plan(&mut self) -> Result<EstatePlan, Error> {
        let plans = Runner::plan(self).map_err(|failure| {
            if self.job.tools.interrupt().requested() {
                return Error::Interrupted;
            }
            let named = |(at, errors): (usize, _)| (self.job.members[at].id.clone(), errors);
            Error::Plan {
                blamed: failure.blamed.into_iter().map(named).collect(),
                general: failure.general,
            }
        })?;
        let (job, key) = (&self.job, self.job.options.key.as_ref());
        let digest = |(member, plan): (&&_, &MemberPlan)| {
            let basis = terrace_run::basis(member, job.options, Some(&job.engine), Some(plan));
            let slice = plan.slice.redacted(&Secrets::default(), &|value| conceal(key, value));
            member_digest(&basis, Some(&slice), key)
        };
        let digest =
            run_digest(&job.members.iter().zip(&plans).map(digest).collect::<Vec<_>>(), key);
        let members = plans.iter().enumerate().map(|(at, plan)| PlannedEstate {
            id: job.members[at].id.clone(),
            plan: plan.clone(),
            counts: plan.slice.counts(),
            unknown_inputs: planning::unknown_inputs(job, &plans, at),
        });
        let members = members.collect();
        self.shown = Some((digest.clone(), plans.into_iter().map(|plan| plan.slice).collect()));
        Ok(EstatePlan { digest, members })
    }

    /// Applies the plan, if `approved` is its digest, and releases it.
    ///
    /// Apply even a plan with no changes: that is what records an estate's outputs.
    pub fn apply(&mut self, approved: &Digest) -> Result<EstateApply, Error> {
        if self.shown.is_none() {
            return Err(Error::NoPlan);
        }
        let (_, slices) =
            self.shown.take_if(|(digest, _)| digest == approved).ok_or(Error::WrongDigest)?;
        Ok(self.apply_slices(&slices.iter().collect::<Vec<_>>(), None))
    }

    /// Removes the generated root and the plan files. It is safe to repeat.
    pub fn release(&mut self) {
        (self.held, self.shown) = (None, None);
    }

    fn apply_slices(&mut self, slices: &[&Slice], listener: Option<&dyn Listener>) -> EstateApply {
        let applied = match self.held.take() {
            Some((mut place, files)) => {
                applying::apply(&self.job, &mut place, &files, slices, listener)
            }
            None => applying::not_started(&self.job, slices, error_of(Error::NoPlan), None),
        };
        self.outdated.clone_from(&applied.outdated);
        applied
    }
}

impl Runner for EstateRun<'_> {
    fn plan(&mut self) -> Result<Vec<MemberPlan>, PlanFailure> {
        self.release();
        let mut place = Workplace::new(&self.job, &self.launcher)?;
        let planned = planning::plan(&self.job, &mut place);
        place.workdir.leave();
        let (plans, files) = planned.map_err(|errors| place.attribute(&self.job, errors))?;
        self.held = Some((place, files));
        Ok(plans)
    }

    fn apply(&mut self, plans: &[&MemberPlan], listener: &dyn Listener) -> Vec<MemberOutcome> {
        let slices: Vec<_> = plans.iter().map(|plan| &plan.slice).collect();
        let outcome =
            |AppliedEstate { outcome, diagnostics, .. }| MemberOutcome::saved(outcome, diagnostics);
        self.apply_slices(&slices, Some(listener)).members.into_iter().map(outcome).collect()
    }

    fn outdated(&self) -> Option<String> {
        self.outdated.clone()
    }
}
