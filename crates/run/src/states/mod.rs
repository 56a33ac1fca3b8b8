//! All of terrace's own reading, locking and writing of states, through the state manager.
//!
//! A run only reads: each root's engine saves its own state. The `state` commands and `recover`
//! write, under the state's lock.

mod clients;
mod commands;
mod declared_moves;
mod error;
mod journal;
mod locked;
mod migrating;
mod moving;
pub(crate) mod record;
mod recover;
mod unfinished;

use std::collections::{BTreeMap, BTreeSet};
use std::fmt;
use std::sync::{Arc, Mutex};

use serde::{Deserialize, Serialize};
use serde_json::Value;
use sha2::{Digest, Sha256};
use terrace_config::{Instance, InstanceId, Location, Project, ReadInstance, Target};
use terrace_statefile::{Output, State};
use terrace_statemgr::{Error as BackendError, LockId, Manager};

pub(crate) use self::clients::{require_location, spec_of};
pub use self::commands::Pushed;
pub(crate) use self::declared_moves::{MoveProgress, move_in_memory};
pub use self::error::{StateError, StateProblem};
pub use self::migrating::Destination;
pub(crate) use self::unfinished::sweep;
pub use self::unfinished::unfinished_instance_names;
use crate::pool::acquire;
use crate::workdir::Locking;
use crate::workdir::logs::Relay;
use crate::{Error, Options, Tools};

/// The states of a project. It opens each one's client at first use, and remembers what it read.
pub struct States<'a> {
    pub(crate) tools: &'a Tools,
    pub(crate) project: &'a Project,
    pub(crate) options: &'a Options,
    managers: Mutex<BTreeMap<StateKey, Arc<Mutex<Manager>>>>,
    seen: Mutex<BTreeMap<StateKey, StateAsRead>>,
    /// The states that the run's moves will leave, until those are made.
    after_moves: Mutex<BTreeMap<InstanceId, Arc<State>>>,
    /// Every value that a sensitive output has been seen to have.
    secrets: Mutex<BTreeMap<StateKey, Vec<Value>>>,
    /// The logs of the engines that serve as clients. They outlast the managers.
    logs: Mutex<Vec<Relay>>,
}

/// Names one state of a run.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum StateKey {
    /// That of an instance, reached with the instance's own settings.
    Own(InstanceId),
    /// One that is read but not selected, reached with the settings of a reader.
    Watched(Location),
}

/// What a backend held at one moment. An encrypted state that is only watched has just a mark.
#[derive(Clone, Default)]
pub(crate) struct StateAsRead {
    pub(crate) state: Option<Arc<State>>,
    pub(crate) mark: Option<Fingerprint>,
}

/// Identifies a stored state without holding any of it.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) struct Fingerprint {
    lineage: String,
    serial: u64,
    content: String,
}

impl Fingerprint {
    fn of(state: &State) -> Self {
        let content = digest(&state.content_bytes());
        Self { lineage: state.lineage().to_owned(), serial: state.serial(), content }
    }
}

fn digest(bytes: &[u8]) -> String {
    hex::encode(Sha256::digest(bytes))
}

impl StateAsRead {
    fn of(state: Option<&State>) -> Self {
        Self { mark: state.map(Fingerprint::of), state: state.cloned().map(Arc::new) }
    }

    /// Whether this is the state that had `mark`.
    pub(crate) fn is(&self, mark: Option<&Fingerprint>) -> bool {
        self.mark.as_ref() == mark || mark.is_none() && self.is_blank()
    }

    /// Whether this is the empty state that an engine stores on some backends as soon as it looks,
    /// and for a new workspace.
    pub(crate) fn is_blank(&self) -> bool {
        self.state.as_deref().is_some_and(is_blank)
    }

    /// Whether a reader gets the same from this as from an `earlier` one.
    pub(crate) fn reads_as(&self, earlier: &Self) -> bool {
        match (&self.state, &earlier.state) {
            (Some(now), Some(then)) => now.outputs() == then.outputs(),
            _ => self.is(earlier.mark.as_ref()),
        }
    }
}

impl<'a> States<'a> {
    /// Opens nothing yet.
    pub fn new(tools: &'a Tools, project: &'a Project, options: &'a Options) -> Self {
        let (managers, seen, after_moves, secrets, logs) = Default::default();
        Self { tools, project, options, managers, seen, after_moves, secrets, logs }
    }

    /// Reads an instance's state as it is now. No lock is taken.
    pub(crate) fn read(&self, instance: &Instance) -> Result<Option<Arc<State>>, StateError> {
        let manager = self.manager_of(instance)?;
        let mut manager = acquire(&manager);
        manager.refresh().map_err(|cause| StateError::unusable(instance, cause))?;
        Ok(self.note(StateKey::Own(instance.id.clone()), StateAsRead::of(manager.stored())).state)
    }

    /// Reads it as a stock plan does: not while somebody holds its lock.
    pub(crate) fn read_for_plan(
        &self,
        instance: &Instance,
    ) -> Result<Option<Arc<State>>, StateError> {
        let manager = self.manager_of(instance)?;
        let mut manager = acquire(&manager);
        let unusable = |cause| StateError::unusable(instance, cause);
        let locking = Locking::of_plan(self.options, &self.project.environment(instance));
        let lock = self.lock(&instance.id, &mut manager, locking, "OperationTypePlan");
        let lock = lock.map_err(unusable)?;
        let read = if manager.client().rewrites() {
            // An engine that reads for us may take the lock itself.
            self.unlock(&mut manager, lock).and_then(|()| manager.refresh())
        } else {
            let read = manager.refresh();
            read.and(self.unlock(&mut manager, lock))
        };
        read.map_err(unusable)?;
        Ok(self.note(StateKey::Own(instance.id.clone()), StateAsRead::of(manager.stored())).state)
    }

    /// Reads a state of the run again. An estate has none, and stays as it was noted.
    pub(crate) fn refresh(&self, key: &StateKey) -> Result<StateAsRead, StateError> {
        match key {
            StateKey::Own(id) => {
                let instance = self.project.instances.get(id);
                if let Some(instance) = instance.filter(|it| it.estate.is_none()) {
                    self.read(instance)?;
                }
            }
            StateKey::Watched(location) => {
                let manager = acquire(&self.managers).get(key).cloned();
                if let Some(seen) = manager.map(|manager| peek(&mut acquire(&manager))) {
                    let name = location.to_string().into();
                    self.note(key.clone(), seen.map_err(StateError::of(&name))?);
                }
            }
        }
        Ok(self.seen(key))
    }

    /// What a state held when it was last read.
    pub(crate) fn seen(&self, key: &StateKey) -> StateAsRead {
        acquire(&self.seen).get(key).cloned().unwrap_or_default()
    }

    /// The state that an instance's next plan starts from: the last seen, as moves will leave it.
    pub(crate) fn stored(&self, id: &InstanceId) -> Option<Arc<State>> {
        let moved = acquire(&self.after_moves).get(id).cloned();
        moved.or_else(|| self.stored_before_moves(id))
    }

    /// Has [`States::stored`] give the state that moves will leave, or with `None` the real one.
    pub(crate) fn foresee(&self, id: &InstanceId, state: Option<State>) {
        let mut after_moves = acquire(&self.after_moves);
        after_moves.remove(id);
        after_moves.extend(state.map(|state| (id.clone(), Arc::new(state))));
    }

    /// The last seen state of an instance, or the last noted outputs of an estate.
    pub(crate) fn stored_before_moves(&self, id: &InstanceId) -> Option<Arc<State>> {
        let (seen, instance) = (acquire(&self.seen), self.project.instances.get(id));
        let own = seen.get(&StateKey::Own(id.clone()));
        let watched = || seen.get(&StateKey::Watched(instance?.backend.location.clone()?));
        // What is watched of an estate is only what it has published, which may be behind.
        let is_estate = instance.is_some_and(|instance| instance.estate.is_some());
        if is_estate { own.or_else(watched) } else { watched().or(own) }?.state.clone()
    }

    /// What an estate's backend held when it was last read for one of its readers.
    pub(crate) fn published(&self, estate: &Instance) -> Option<Arc<State>> {
        self.seen(&StateKey::Watched(estate.backend.location.clone()?)).state
    }

    /// Reads an estate's backend as this read does. The engine reports what it cannot read.
    pub(crate) fn read_published(&self, estate: &Instance, reader: &Instance, read: &ReadInstance) {
        let seen = self.open_read(reader, read).and_then(|mut manager| peek(&mut manager).ok());
        if let (Some(place), Some(seen)) = (&estate.backend.location, seen) {
            self.note(StateKey::Watched(place.clone()), seen);
        }
    }

    /// Every value that a sensitive output of a state has been seen to have.
    pub(crate) fn secret_outputs(&self, key: &StateKey) -> Vec<Value> {
        acquire(&self.secrets).get(key).cloned().unwrap_or_default()
    }

    /// Has [`States::stored`] give the outputs that an estate has recorded.
    pub(crate) fn note_estate_outputs(&self, id: &InstanceId, outputs: BTreeMap<String, Output>) {
        let mut state = State::empty();
        state.set_outputs(outputs);
        self.note(
            StateKey::Own(id.clone()),
            StateAsRead { state: Some(Arc::new(state)), mark: None },
        );
    }

    fn note(&self, key: StateKey, seen: StateAsRead) -> StateAsRead {
        let outputs = seen.state.iter().flat_map(|state| state.outputs().into_values());
        for output in outputs.filter(|output| output.sensitive) {
            let mut secrets = acquire(&self.secrets);
            let known = secrets.entry(key.clone()).or_default();
            if !known.contains(&output.value) {
                known.push(output.value);
            }
        }
        acquire(&self.seen).insert(key, seen.clone());
        seen
    }

    /// The states that an instance reads. Opens those that are not `selected`, to be watched.
    pub(crate) fn watch(
        &self,
        reader: &Instance,
        selected: &BTreeSet<InstanceId>,
    ) -> BTreeSet<StateKey> {
        let upstream = reader.unit.iter().flat_map(|unit| unit.upstream());
        let fed = reader.fed_inputs.values().map(|(id, _)| id).chain(upstream);
        let fed = fed.map(|id| (Some(id), None, None));
        let reads = reader.reads.iter().flat_map(|read| &read.instances);
        let reads = reads.map(|read| match &read.target {
            Target::Instance(id) | Target::LastApplied(id) => (Some(id), None, Some(read)),
            Target::Outside(location) => (None, Some(location), Some(read)),
            Target::Unknown(_) => (None, None, None),
        });
        let mut keys = BTreeSet::new();
        for (id, outside, read) in fed.chain(reads) {
            if let Some(id) = id.filter(|id| selected.contains(*id)) {
                keys.insert(StateKey::Own(id.clone()));
                continue;
            }
            let target = id.and_then(|id| self.project.instances.get(id));
            let place = outside.or(target.and_then(|target| target.backend.location.as_ref()));
            let Some(key) = place.cloned().map(StateKey::Watched) else { continue };
            if !acquire(&self.managers).contains_key(&key) {
                // A reader may have no access but its own. The engine reports what it cannot read.
                let manager = match read {
                    Some(read) => self.open_read(reader, read),
                    None => target.and_then(|target| self.open_to_read(target).ok()),
                };
                let Some(manager) = manager else { continue };
                acquire(&self.managers).insert(key.clone(), Arc::new(Mutex::new(manager)));
            }
            keys.insert(key);
        }
        keys
    }

    /// The id of the lock on an instance's state, where the backend says.
    pub(crate) fn lock_id(&self, instance: &Instance) -> Result<Option<LockId>, StateError> {
        let manager = self.manager_of(instance)?;
        let holder = acquire(&manager).locker().map_or(Ok(None), |locker| locker.holder());
        Ok(holder.map_err(StateError::of(&instance.id))?.map(|holder| holder.id))
    }

    /// Fails if a dead run or a cut move has left work for `recover` in one of these states.
    pub(crate) fn refuse_unsettled(&self, instances: &[&Instance]) -> Result<(), Error> {
        self.refuse_cut_moves(instances)?;
        self.refuse_unfinished(instances)
    }

    fn refuse_unfinished(&self, instances: &[&Instance]) -> Result<(), Error> {
        let unfinished = unfinished::of_dead_runs(&self.project.top)?;
        let blocked = instances.iter().filter(|it| unfinished.iter().any(|left| left.is_of(it)));
        let blocked: Vec<_> = blocked.map(|instance| instance.id.clone()).collect();
        if blocked.is_empty() { Ok(()) } else { Err(Error::Unsettled(blocked)) }
    }

    fn manager_of(&self, instance: &Instance) -> Result<Arc<Mutex<Manager>>, StateError> {
        let key = StateKey::Own(instance.id.clone());
        if let Some(manager) = acquire(&self.managers).get(&key) {
            return Ok(manager.clone());
        }
        let opened = Arc::new(Mutex::new(self.open_to_read(instance)?));
        Ok(acquire(&self.managers).entry(key).or_insert(opened).clone())
    }
}

/// Reads a state that may be encrypted with a key that this run does not have.
fn peek(manager: &mut Manager) -> Result<StateAsRead, BackendError> {
    match manager.refresh() {
        Ok(()) => Ok(StateAsRead::of(manager.stored())),
        Err(error @ BackendError::State(_)) => {
            let envelope = manager.pull()?.as_deref().and_then(terrace_statefile::envelope);
            let (lineage, serial) = envelope.ok_or(error)?;
            Ok(StateAsRead {
                state: None,
                mark: Some(Fingerprint { lineage, serial, content: String::new() }),
            })
        }
        Err(error) => Err(error),
    }
}

impl fmt::Display for StateKey {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Own(id) => id.fmt(f),
            Self::Watched(location) => location.fmt(f),
        }
    }
}

/// Whether nothing was ever applied to a state.
pub(crate) fn is_blank(state: &State) -> bool {
    state.is_empty() && state.serial() <= 1
}
