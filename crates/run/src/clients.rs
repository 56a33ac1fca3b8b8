//! Which client reaches each state of a run.

use std::collections::BTreeSet;
use std::sync::{Arc, Mutex};

use terrace_backends::{Spec, Support};
use terrace_config::{Instance, InstanceId, Project, ReadInstance, Target};
use terrace_engine::Engine;
use terrace_statefile::State;
use terrace_statemgr::Client;

use crate::pool::REQUESTS;
use crate::run::Use;
use crate::runner::Puller;
use crate::store::Store;
use crate::{Error, Run};

impl Run<'_> {
    /// A client for an instance's own state. It only reads where the stock engine must write.
    pub(crate) fn client(
        &self,
        instance: &Instance,
        engine: &Engine,
    ) -> Result<Box<dyn Client>, Error> {
        if instance.estate.is_some() {
            // It stays empty: an estate has no state to read, lock or write.
            return Ok(Box::new(terrace_statemgr::MemoryClient::default()));
        }
        let spec = spec_of(self.project, instance);
        let client =
            if instance.encrypted { None } else { self.open(&instance.id, &spec, engine)? };
        match client {
            Some(client) => Ok(client),
            None => Ok(Box::new(Puller::new(self, instance, engine)?)),
        }
    }

    fn open(
        &self,
        root: &InstanceId,
        spec: &Spec,
        engine: &Engine,
    ) -> Result<Option<Box<dyn Client>>, Error> {
        let backends = &self.tools.backends;
        let client = match spec.support() {
            Support::Native => backends.open(spec),
            Support::ThroughEngine => {
                backends.open_through_engine(spec, engine, &self.tools.scratch.fresh_dir()?, None)
            }
            Support::Alone(_) => return Ok(None),
        };
        client.map(Some).map_err(|error| Error::root(root, error))
    }

    /// A client for an instance that is not selected.
    pub(crate) fn client_of(&self, instance: &Instance) -> Result<Box<dyn Client>, Error> {
        if instance.estate.is_some() {
            return Err(Error::root(&instance.id, "it is an estate, which has no state"));
        }
        let engine = self.tools.engine_of(self.project, instance);
        self.client(instance, &engine.map_err(|error| Error::root(&instance.id, error))?)
    }

    /// The state of any instance of the project, as it is now. No lock is taken.
    pub(crate) fn read_now(&self, instance: &Instance) -> Result<Option<Arc<State>>, Error> {
        let mut store = Store::new(self.client_of(instance)?);
        store.refresh().map_err(|error| Error::root(&instance.id, error))?;
        Ok(store.seen.state)
    }

    /// Notes the states that an instance reads, so that a change to one of them is noticed.
    pub(crate) fn watch(&mut self, at: usize) {
        let instance = self.selection[at].instance;
        let fed = instance.fed_inputs.values().map(|(id, _)| (Some(id), None, None));
        let reads =
            instance.reads.iter().flat_map(|read| &read.instances).map(|read| match &read.target {
                Target::Instance(id) | Target::LastApplied(id) => (Some(id), None, Some(read)),
                Target::Outside(location) => (None, Some(location), Some(read)),
                Target::Unknown(_) => (None, None, None),
            });
        for (id, outside, read) in fed.chain(reads) {
            if let Some(other) = id.and_then(|id| self.position(id)) {
                self.selection[at].uses.insert(Use::Selected(other));
                continue;
            }
            let target = id.and_then(|id| self.project.instances.get(id));
            let Some(location) =
                outside.or(target.and_then(|target| target.backend.location.as_ref()))
            else {
                continue;
            };
            if !self.watched.contains_key(location) {
                // A reader may have no access but its own. The engine reports what it cannot read.
                let client = match read {
                    Some(read) => self.reader(at, read),
                    None => target.and_then(|target| self.client_of(target).ok()),
                };
                let Some(client) = client else { continue };
                self.watched.insert(location.clone(), Mutex::new(Store::watching(client)));
            }
            self.selection[at].uses.insert(Use::Watched(location.clone()));
        }
    }

    fn reader(&self, at: usize, read: &ReadInstance) -> Option<Box<dyn Client>> {
        let instance = self.selection[at].instance;
        let mut config = read.config.to_json()?.as_object().cloned().unwrap_or_default();
        config.retain(|_, value| !value.is_null());
        let spec = Spec {
            kind: read.kind.clone()?,
            config,
            workspace: read.workspace.clone()?,
            dir: instance.dir.clone(),
            env: self.project.environment(instance),
        };
        self.open(&instance.id, &spec, self.engine(at).ok()?).ok()?
    }
}

/// An instance's own backend.
pub(crate) fn spec_of(project: &Project, instance: &Instance) -> Spec {
    Spec {
        kind: instance.backend.kind.clone(),
        config: instance.backend.config.clone(),
        workspace: instance.workspace.clone(),
        dir: instance.dir.clone(),
        env: project.environment(instance),
    }
}

pub(crate) fn require_location(instance: &Instance) -> Result<(), Error> {
    let unknown = "where its state lives is not known; `terrace list` says why";
    instance.backend.location.as_ref().map(drop).ok_or_else(|| Error::root(&instance.id, unknown))
}

/// How many of these instances' states are worked on at a time. Each client that is an engine
/// counts as a job.
pub(crate) fn requests(project: &Project, ids: &BTreeSet<InstanceId>, jobs: usize) -> usize {
    let native = |instance: &Instance| {
        !instance.encrypted && matches!(spec_of(project, instance).support(), Support::Native)
    };
    if ids.iter().filter_map(|id| project.instances.get(id)).all(native) { REQUESTS } else { jobs }
}
