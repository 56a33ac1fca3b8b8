//! Finishes what dead runs left: their unsaved states and their locks.

mod findings;
mod remains;
mod settle;
#[cfg(test)]
mod simulation;

use std::collections::BTreeSet;
use std::path::Path;
use std::sync::Arc;
use std::time::Duration;

use terrace_config::{InstanceId, Location};
use terrace_statemgr::LockInfo;

pub use findings::{Finding, LockFate, LockFinding, Recovery, Remedies, StateFate};

use crate::holder::{Holder, Life};
use crate::journal::{self, Disk, Files};
use crate::store::{Store, StoreError};
use crate::writer::BACKOFF;
use crate::{Error, Run, pool, scratch};

impl Run<'_> {
    /// Finishes the journals of the dead runs of this checkout, and releases the locks that dead
    /// runs hold on `roots`. Nothing is changed unless `approve` accepts what would be done.
    pub fn recover(
        &self,
        roots: &BTreeSet<InstanceId>,
        remedies: &Remedies,
        approve: &mut dyn FnMut(&Recovery) -> bool,
    ) -> Result<Recovery, Error> {
        let (top, scratch) = (&self.project.top, &self.tools.scratch);
        let _only_one = self.exclude_other_recoveries()?;
        self.wait_for_engines()?;
        drop(scratch::sweep(top)?);
        scratch::sweep_memory(&|holder| scratch::life(top, holder) == Life::Dead);

        let instances = &self.project.instances;
        let open = |id: &InstanceId, location: Option<&Location>| {
            // A root may have been renamed since, or be given other backend settings now.
            let mut candidates = instances.get(id).into_iter().chain(instances.values());
            let instance = match location {
                Some(location) => {
                    candidates.find(|it| it.backend.location.as_ref() == Some(location))
                }
                None => instances.get(id),
            };
            let instance = instance.ok_or_else(|| {
                let place = location.map_or("its state".to_owned(), ToString::to_string);
                format!("no root here leads to {place}; use the commit and flags of the dead run")
            })?;
            self.client_of(instance).map(Store::new).map_err(|error| error.to_string())
        };
        let roots =
            roots.iter().filter_map(|id| instances.get(id)).filter(|it| it.estate.is_none());
        let holder = Holder::this_process(scratch.id()).to_string();
        let mut rescue = Rescue {
            top,
            open: &open,
            roots: roots.map(|root| (root.id.clone(), root.backend.location.clone())).collect(),
            remedies,
            lock: self.options.lock.then(|| LockInfo::new("recover", &self.options.who, &holder)),
            disk: Arc::new(Files),
            pauses: &BACKOFF[..3],
            width: self.options.jobs.max(4),
            acts: false,
        };
        let mut recovery = rescue.pass();
        recovery.moves = self.cut_moves()?;
        recovery.has_work |= !recovery.moves.is_empty();
        if recovery.has_work && approve(&recovery) {
            self.tools.go_on()?;
            rescue.acts = true;
            recovery = rescue.pass();
            // These need the locks that the pass has just released.
            for cut in self.cut_moves()? {
                match self.settle_move(cut.what) {
                    Ok(settled) => recovery.moves.push(settled),
                    Err(error) => recovery.problems.push(error.to_string()),
                }
            }
            if !recovery.is_ok() {
                scratch.leaves_a_lock();
            }
            drop(scratch::sweep(top)?);
        }
        for root in &mut recovery.roots {
            root.path = instances.get(&root.id).map(|instance| instance.path.clone());
        }
        Ok(recovery)
    }

    fn exclude_other_recoveries(&self) -> Result<std::fs::File, Error> {
        let path = self.tools.scratch.shared_dir("")?.join("recover.lock");
        let file = std::fs::File::create(&path).map_err(Error::io(&path))?;
        let busy = |_| std::io::Error::other("another `terrace recover` is running here");
        file.try_lock().map_err(busy).map_err(Error::io(&path))?;
        Ok(file)
    }

    /// An engine whose terrace was killed stops in order, and leaves its state only then.
    fn wait_for_engines(&self) -> Result<(), Error> {
        let mut runs = scratch::dead_runs(&self.project.top);
        runs.retain(|run| !scratch::runs_elsewhere(run));
        for engine in runs.iter().flat_map(|run| journal::running_engines(run)) {
            let pid = engine.pid;
            self.tools
                .warn(format!("waiting for the engine of a dead run to stop (process {pid})"));
            while engine.may_run_here() {
                self.tools.go_on()?;
                std::thread::sleep(Duration::from_millis(50));
            }
        }
        Ok(())
    }
}

type Open<'a> = &'a (dyn Fn(&InstanceId, Option<&Location>) -> Result<Store, String> + Sync);

/// One look at the journals and locks, apart from any project.
struct Rescue<'a> {
    top: &'a Path,
    open: Open<'a>,
    /// Whose locks are looked at, besides those of the journals' members.
    roots: Vec<(InstanceId, Option<Location>)>,
    remedies: &'a Remedies,
    /// What a state is locked with while it is written.
    lock: Option<LockInfo>,
    disk: Arc<dyn Disk>,
    pauses: &'a [Duration],
    width: usize,
    /// If not, it only finds out what it would do.
    acts: bool,
}

impl Rescue<'_> {
    fn pass(&self) -> Recovery {
        let mut recovery = Recovery { carried_out: self.acts, ..Recovery::default() };
        let mut others = self.roots.clone();
        // These runs' locks guard states that this pass cannot finish.
        let mut spared = BTreeSet::new();
        let mut guarded = BTreeSet::new();
        for run in scratch::dead_runs(self.top) {
            let busy = scratch::runs_elsewhere(&run) || !journal::running_engines(&run).is_empty();
            for dir in journal::find(&run) {
                let read = match busy {
                    true => Err(format!("the run of {} has not stopped yet", dir.display())),
                    false => journal::read(&dir).map_err(|error| error.to_string()),
                };
                let found = read.and_then(|(header, log)| {
                    let settled = journal::settled(&log);
                    for member in &header.members {
                        if settled.contains(&member.id) {
                            others.push((member.id.clone(), member.location.clone()));
                        } else {
                            guarded.extend(member.location.clone());
                        }
                    }
                    self.settle(&dir, &header, &log).map_err(|error| error.to_string())
                });
                recovery.has_work |= found.is_ok();
                match found {
                    Ok(findings) => recovery.roots.extend(findings),
                    Err(problem) => {
                        spared.insert(scratch::run_id(&run));
                        recovery.problems.push(problem);
                    }
                }
            }
        }
        let mut seen: BTreeSet<_> = recovery.roots.iter().map(|root| root.id.clone()).collect();
        for id in self.remedies.overwrite.union(&self.remedies.discard) {
            if !seen.contains(id) {
                recovery.problems.push(format!("{id} has no unsaved state in this checkout"));
            }
        }
        others.retain(|(id, location)| {
            seen.insert(id.clone()) && location.clone().is_none_or(|place| guarded.insert(place))
        });
        let look = |(id, location): &(InstanceId, Option<Location>)| {
            let mut finding = Finding::new(id);
            let looked = (self.open)(id, location.as_ref()).and_then(|mut store| {
                self.release(&mut store, &mut finding, &spared).map_err(|error| error.to_string())
            });
            finding.error = looked.err().map(|why| format!("its lock could not be checked: {why}"));
            Some(finding).filter(|finding| finding.lock.is_some() || finding.error.is_some())
        };
        recovery.roots.extend(pool::map(&others, self.width, look).into_iter().flatten());
        let mut locks = recovery.roots.iter().filter_map(|root| root.lock.as_ref());
        recovery.has_work |= locks.any(|lock| lock.fate == LockFate::Released);
        recovery.roots.sort_by(|a, b| a.id.cmp(&b.id));
        recovery
    }

    /// Releases a state's lock if its run is dead, and notes any lock in `finding`.
    fn release(
        &self,
        store: &mut Store,
        finding: &mut Finding,
        spared: &BTreeSet<String>,
    ) -> Result<(), StoreError> {
        let Some(locker) = store.client().locker() else { return Ok(()) };
        let Some(info) = locker.holder()? else { return Ok(()) };
        let holder = info.info.parse::<Holder>().ok();
        let fate = match holder.as_ref().map(|it| (&it.run, scratch::life(self.top, it))) {
            None => LockFate::Foreign,
            Some((_, Life::Alive)) => LockFate::Alive,
            Some((run, Life::Unknown)) if !self.remedies.dead_runs.contains(run) => {
                LockFate::Unknown
            }
            Some((run, _)) if spared.contains(run) => LockFate::Kept,
            Some(_) => LockFate::Released,
        };
        let run = holder.map(|holder| holder.run);
        let lock = finding.lock.insert(LockFinding { fate, run, holder: info.to_string() });
        if self.acts && fate == LockFate::Released {
            locker.force_unlock(&info.id).inspect_err(|_| lock.fate = LockFate::Kept)?;
        }
        Ok(())
    }
}
