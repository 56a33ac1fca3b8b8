//! The way in: for a whole run, or for one composition.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex, PoisonError};

use semver::Version;
use terrace_apply_output::Diagnostic;
use terrace_compose::{Arrangement, Reason};
use terrace_config::{Instance, InstanceId, Project};
use terrace_engine::{Command, Engine, Kind};
use terrace_run::workdir::neutral_environment;
use terrace_run::{Job, Options, Runner, Stateless, Tools};
use terrace_statefile::Output;

use crate::product::EstateRunner;
use crate::{Error, EstateRun, Launcher, Processes, obstacles, records, version};

type Release = Result<Option<Version>, String>;

/// Runs estates with choudoufu.
pub struct Estates {
    launcher: Arc<dyn Launcher>,
    releases: Mutex<BTreeMap<PathBuf, Release>>,
}

impl Default for Estates {
    fn default() -> Self {
        Self::new(Box::new(Processes))
    }
}

impl Estates {
    /// Starts every process through `launcher`.
    pub fn new(launcher: Box<dyn Launcher>) -> Self {
        Self { launcher: launcher.into(), releases: Mutex::default() }
    }

    /// Makes ready one plan of all these estates, or says why there cannot be one.
    pub fn compose<'r>(
        &'r self,
        tools: &'r Tools,
        project: &'r Project,
        options: &'r Options,
        ids: &BTreeSet<InstanceId>,
    ) -> Result<EstateRun<'r>, Error> {
        for id in ids {
            let refuse = |why: &dyn std::fmt::Display| Error::Refused(format!("{id}: {why}"));
            let instance =
                project.instances.get(id).ok_or_else(|| refuse(&"there is no such root"))?;
            if instance.estate.is_none() {
                return Err(Error::Alone {
                    root: id.clone(),
                    reason: "it is no estate".to_owned(),
                });
            }
            instance.problems.first().map_or(Ok(()), |problem| Err(refuse(problem)))?;
        }
        let Arrangement { order, assessments, groups, cycle } =
            terrace_run::arrange(project, ids, options, Some(self));
        cycle.map_or(Ok(()), |cycle| Err(Error::Refused(cycle)))?;
        let members: Vec<_> = order.iter().map(|id| &project.instances[id]).collect();
        let first =
            *members.first().ok_or_else(|| Error::Refused("no estate is named".to_owned()))?;

        let path = PathBuf::from(&first.engine.program);
        let release = self.release(tools, project, first, &path).map_err(Error::Refused)?;
        let whole = version::too_old(release.as_ref()).map(|reason| (&first.id, reason));
        let own = order
            .iter()
            .zip(&assessments)
            .filter_map(|(id, it)| Some((id, it, it.alone.first()?.to_string())));
        let apart = groups.get(1).map(|group| (&group.members[0], group.why.clone()));
        // An estate that is alone only because another is left out is not the cause.
        let (lonely, own): (Vec<_>, Vec<_>) = own.partition(|(_, it, _)| it.only_lacks_company);
        let [lonely, own] = [lonely, own].map(|it| it.into_iter().map(|(id, _, why)| (id, why)));
        if let Some((root, reason)) = whole.into_iter().chain(own).chain(apart).chain(lonely).next()
        {
            return Err(Error::Alone { root: root.clone(), reason });
        }
        let version = release.unwrap_or(Version::new(0, 0, 0));
        let job = Job::of(
            tools,
            project,
            options,
            first,
            Engine { path, kind: Kind::Choudoufu, version },
        );
        Ok(EstateRun::new(Job { members, alone: false, ..job }, self.launcher.clone()))
    }

    /// Asks each program only once.
    fn release(
        &self,
        tools: &Tools,
        project: &Project,
        instance: &Instance,
        program: &Path,
    ) -> Release {
        let mut releases = self.releases.lock().unwrap_or_else(PoisonError::into_inner);
        if let Some(release) = releases.get(program) {
            return release.clone();
        }
        let env = neutral_environment(&project.environment(instance));
        let command = Command::new(program, &instance.dir, &env, ["version"]);
        let release = version::release(&*self.launcher, tools.interrupt(), command);
        if !tools.interrupt().requested() {
            releases.insert(program.to_owned(), release.clone());
        }
        release
    }
}

impl Stateless for Estates {
    fn admit(&self, job: &Job<'_>) -> Result<Option<String>, String> {
        let engine = &job.engine;
        // OpenTofu has no release below 1, so such a number is choudoufu's own.
        let release = match engine.kind == Kind::Choudoufu && engine.version.major == 0 {
            true => Some(engine.version.clone()),
            false => self.release(job.tools, job.project, job.members[0], &engine.path)?,
        };
        Ok(version::too_old(release.as_ref()))
    }

    fn obstacles(
        &self,
        project: &Project,
        instance: &Instance,
        others: &[&Instance],
    ) -> Vec<Reason> {
        obstacles::find(project, instance, others)
    }

    fn runner<'r>(&'r self, job: Job<'r>) -> Box<dyn Runner + 'r> {
        Box::new(EstateRunner::new(EstateRun::new(job, self.launcher.clone())))
    }

    fn outputs(&self, job: Job<'_>) -> Result<BTreeMap<String, Output>, Vec<Diagnostic>> {
        records::read(&job, &self.launcher)
    }
}
