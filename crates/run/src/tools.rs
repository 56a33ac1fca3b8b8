//! What every step of a run works with.

use std::collections::{BTreeMap, BTreeSet};
use std::path::Path;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::time::Instant;

use terrace_backends::Backends;
use terrace_config::{Instance, InstanceId, Project, Selection};
use terrace_engine::{Engine, Engines, Interrupt};

use crate::modules::Fetcher;
use crate::scratch::Scratch;
use crate::store::Store;
use crate::{Error, Event, Observer, Review, Step};

/// Engines, backend connections and a private directory under `.terrace`, removed on drop.
pub struct Tools {
    pub(crate) engines: Engines,
    pub(crate) backends: Backends,
    pub(crate) scratch: Scratch,
    pub(crate) interrupt: Interrupt,
    pub(crate) offers: Option<crate::offers::Offers>,
    observer: Observer,
    steps: AtomicUsize,
}

impl Tools {
    /// Prepares to work in the project whose top is `top`.
    pub fn new(top: &Path, interrupt: Interrupt, observer: Observer) -> Result<Self, Error> {
        Ok(Self {
            engines: Engines::new(&interrupt),
            backends: Backends::new(),
            scratch: Scratch::create(top)?,
            interrupt,
            offers: None,
            observer,
            steps: AtomicUsize::new(0),
        })
    }

    /// Selects instances and fetches their remote modules, whose reads may select more.
    pub fn select(
        &self,
        project: &mut Project,
        selection: &Selection,
    ) -> Result<BTreeMap<InstanceId, String>, Error> {
        let fetcher = Fetcher::new(self);
        let mut seen = BTreeSet::new();
        loop {
            let selected = project.select(selection)?;
            let fresh: Vec<_> =
                selected.keys().filter(|id| seen.insert((*id).clone())).cloned().collect();
            if !self.fetch(project, &fresh, &fetcher)? {
                return Ok(selected);
            }
        }
    }

    /// Selects the instances of a saved plan that the project still has, and fetches their modules.
    pub fn select_saved(
        &self,
        project: &mut Project,
        saved: &Review,
    ) -> Result<BTreeSet<InstanceId>, Error> {
        let ids = saved.roots.iter().map(|root| root.id.clone());
        let ids: Vec<_> = ids.filter(|id| project.instances.contains_key(id)).collect();
        self.fetch(project, &ids, &Fetcher::new(self))?;
        Ok(ids.into_iter().collect())
    }

    /// Returns whether there was anything to fetch.
    fn fetch(
        &self,
        project: &mut Project,
        ids: &[InstanceId],
        fetcher: &Fetcher<'_>,
    ) -> Result<bool, Error> {
        let unfetched = |id: &&InstanceId| {
            project.instances.get(*id).is_some_and(|instance| instance.tree.has_unfetched())
        };
        let wanted: Vec<_> = ids.iter().filter(unfetched).cloned().collect();
        if !wanted.is_empty() {
            project.fetch_modules(&wanted, fetcher);
        }
        self.go_on().map(|()| !wanted.is_empty())
    }

    /// What stops the run's engines.
    pub fn interrupt(&self) -> &Interrupt {
        &self.interrupt
    }

    /// A new, empty directory that only the user can enter. It lasts no longer than these tools.
    pub fn private_dir(&self) -> Result<std::path::PathBuf, Error> {
        self.scratch.fresh_dir()
    }

    /// Has a file put back as it is now when these tools are dropped. Returns whether it exists.
    pub fn restore_later(&self, path: &Path) -> Result<bool, Error> {
        self.scratch.borrow(path)
    }

    /// The engine of an instance.
    pub(crate) fn engine_of(
        &self,
        project: &Project,
        instance: &Instance,
    ) -> Result<Engine, terrace_engine::Error> {
        self.engines.find(&instance.engine.program, &instance.dir, &project.environment(instance))
    }

    /// Releases a state's lock, or warns that it stays.
    pub(crate) fn unlock(&self, id: &InstanceId, store: &mut Store) {
        if let Err(error) = store.unlock() {
            self.scratch.leaves_a_lock();
            self.warn(format!("{id}: its lock was not released: {error}. Run `terrace recover`."));
        }
    }

    pub(crate) fn emit(&self, event: Event) {
        (self.observer)(event);
    }

    /// Tells the observer of something that stops nothing.
    pub fn warn(&self, message: impl Into<String>) {
        self.emit(Event::Warning { message: message.into() });
    }

    /// Does `work` between the two events of a step.
    pub fn step<T>(&self, step: Step, roots: &[InstanceId], work: impl FnOnce() -> T) -> T {
        let id = self.steps.fetch_add(1, Ordering::Relaxed);
        self.emit(Event::StepStarted { id, step, roots: roots.to_vec() });
        let start = Instant::now();
        let result = work();
        self.emit(Event::StepFinished { id, step, seconds: start.elapsed().as_secs_f64() });
        result
    }

    pub(crate) fn go_on(&self) -> Result<(), Error> {
        if self.interrupt.requested() { Err(Error::Interrupted) } else { Ok(()) }
    }
}
