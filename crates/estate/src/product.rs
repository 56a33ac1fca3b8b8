//! An [`EstateRun`] as the runner of a whole run, which calls it as any other user does.

use terrace_plan_digest::Digest;
use terrace_run::workdir::{error_of, errors_of};
use terrace_run::{Listener, MemberOutcome, MemberPlan, PlanFailure, Runner};

use crate::{AppliedEstate, Error, EstateRun};

pub(crate) struct EstateRunner<'r> {
    run: EstateRun<'r>,
    digest: Option<Digest>,
    outdated: Option<String>,
}

impl<'r> EstateRunner<'r> {
    pub(crate) fn new(run: EstateRun<'r>) -> Self {
        Self { run, digest: None, outdated: None }
    }
}

impl Runner for EstateRunner<'_> {
    fn plan(&mut self) -> Result<Vec<MemberPlan>, PlanFailure> {
        match self.run.plan() {
            Ok(plan) => {
                self.digest = Some(plan.digest);
                Ok(plan.members.into_iter().map(|member| member.plan).collect())
            }
            Err(Error::Plan { mut blamed, general }) => {
                let members = self.run.job.members.iter().enumerate();
                let blamed = members.filter_map(|(at, it)| Some((at, blamed.remove(&it.id)?)));
                Err(PlanFailure { blamed: blamed.collect(), general })
            }
            Err(error) => Err(errors_of(error).into()),
        }
    }

    /// The run has compared these very plans with its own approval.
    fn apply(&mut self, plans: &[&MemberPlan], listener: &dyn Listener) -> Vec<MemberOutcome> {
        let digest = self.digest.take().ok_or(Error::NoPlan);
        let applied = digest.and_then(|digest| self.run.apply_with(&digest, Some(listener)));
        self.run.release();
        match applied {
            Ok(applied) => {
                self.outdated = applied.outdated;
                let outcome = |it: AppliedEstate| MemberOutcome::saved(it.outcome, it.diagnostics);
                applied.members.into_iter().map(outcome).collect()
            }
            Err(error) => {
                let outcome =
                    |plan: &&MemberPlan| MemberOutcome::not_launched(&plan.slice, error_of(&error));
                plans.iter().map(outcome).collect()
            }
        }
    }

    fn outdated(&self) -> Option<String> {
        self.outdated.clone()
    }
}
