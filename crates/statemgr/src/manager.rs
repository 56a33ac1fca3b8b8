use std::collections::{BTreeMap, BTreeSet};
use std::fmt;
use std::time::Duration;

use terrace_statefile::{Output, State};

use crate::{Client, Error, LockId, LockInfo, Locker, check_import, lock_waiting};

/// A working copy of one state, and the rules by which it is numbered and stored.
pub struct Manager {
    client: Box<dyn Client>,
    working: Option<State>,
    meta: SnapshotMeta,
    /// What storage last held, with its lineage and serial.
    stored: Option<State>,
    /// The attempts to write the first snapshot.
    first_attempts: Vec<SnapshotMeta>,
    locks_disabled: bool,
}

/// The identity of a snapshot.
#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub struct SnapshotMeta {
    /// Shared by all snapshots of one state; empty before the first.
    pub lineage: String,
    /// Rises with every change.
    pub serial: u64,
}

/// Whether an import is checked against the existing state.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Force {
    /// It must pass [`check_import`].
    No,
    /// It replaces anything, and the serial may go down.
    Yes,
}

impl SnapshotMeta {
    fn of(state: &State) -> Self {
        SnapshotMeta { lineage: state.lineage().to_owned(), serial: state.serial() }
    }
}

impl Manager {
    /// A manager that has not read anything yet.
    pub fn new(client: Box<dyn Client>) -> Manager {
        Manager {
            client,
            working: None,
            meta: SnapshotMeta::default(),
            stored: None,
            first_attempts: Vec::new(),
            locks_disabled: false,
        }
    }

    /// A copy of the working state, with the current lineage and serial.
    pub fn state(&self) -> Option<State> {
        self.working.is_some().then(|| self.export())
    }

    /// What storage held when it was last read or written.
    pub fn stored(&self) -> Option<&State> {
        self.stored.as_ref()
    }

    /// The client, for what it says about itself.
    pub fn client(&self) -> &dyn Client {
        self.client.as_ref()
    }

    /// Replaces the working state. Its own lineage and serial are ignored, and nothing is stored.
    pub fn write_state(&mut self, state: &State) {
        self.working = Some(state.clone());
    }

    /// Reads the stored snapshot, which replaces any unpersisted change. If there is none, the
    /// working state stays, without lineage and serial. A failure changes nothing.
    pub fn refresh(&mut self) -> Result<(), Error> {
        let stored = self.fetch()?;
        self.adopt(stored);
        Ok(())
    }

    /// Stores the working state under the next serial, unless storage already has it.
    ///
    /// The first snapshot gets a new lineage and serial 1. If it turns out not to be the first,
    /// that is a conflict. A failed write uses up its serial, since it may have taken effect.
    ///
    /// A local file is written even when nothing changed, but then keeps its serial; and its first
    /// snapshot keeps an imported lineage.
    pub fn persist(&mut self) -> Result<(), Error> {
        let local = self.client.is_local();
        let working = self.export();
        match &self.stored {
            None => self.number_first(local)?,
            Some(stored) => {
                let same = stored.same_content(&working);
                let numbered = !stored.lineage().is_empty() && stored.serial() != 0;
                if !local && same && numbered && SnapshotMeta::of(stored) == self.meta {
                    return Ok(());
                }
                if !(local && same) {
                    self.raise_serial()?;
                }
            }
        }
        let snapshot = self.export();
        self.client.put(&snapshot.to_bytes())?;
        if self.client.rewrites() {
            return self.read_back(&snapshot);
        }
        self.working = Some(snapshot.clone());
        self.stored = Some(snapshot);
        Ok(())
    }

    /// As [`persist`](Self::persist), and tries again after each of `pauses` while the backend
    /// fails. A conflict is final.
    pub fn persist_patiently(&mut self, pauses: &[Duration]) -> Result<(), Error> {
        let mut pauses = pauses.iter();
        loop {
            match (self.persist(), pauses.next()) {
                (Err(Error::Unavailable(_) | Error::Denied(_)), Some(pause)) => {
                    std::thread::sleep(*pause);
                }
                (result, _) => return result,
            }
        }
    }

    /// Stores `state` under its own lineage and serial, in the place of what was last read, and
    /// reads it back. The caller has decided that it may, as by [`check_import`].
    pub fn copy_in(&mut self, state: &State) -> Result<(), Error> {
        self.client.put(&state.to_bytes())?;
        self.read_back(state)
    }

    /// As [`copy_in`](Self::copy_in), but numbered as by the engines' `state push`: one above the
    /// state's own serial, and with a new lineage if it has none.
    pub fn push(&mut self, state: &State) -> Result<(), Error> {
        let mut next = state.clone();
        next.set_serial(next_serial(state.serial())?);
        if next.lineage().is_empty() {
            next.set_lineage(&uuid::Uuid::new_v4().to_string());
        }
        self.copy_in(&next)
    }

    /// The stored bytes as they are, which need not be a state that can be used.
    pub fn pull(&mut self) -> Result<Option<Vec<u8>>, Error> {
        self.client.get()
    }

    /// Another writer's state, taken for ours, would be replaced by the next write.
    fn read_back(&mut self, written: &State) -> Result<(), Error> {
        let objects = |state: &State| BTreeSet::from_iter(state.objects());
        match self.fetch()? {
            Some(found) if objects(&found) != objects(written) => {
                Err(Error::Conflict(format!("serial {}", found.serial())))
            }
            None if !written.is_empty() => Err(Error::Refused(
                "the backend does not give back the state that was written".into(),
            )),
            found => {
                self.adopt(found);
                Ok(())
            }
        }
    }

    fn adopt(&mut self, stored: Option<State>) {
        self.meta = stored.as_ref().map(SnapshotMeta::of).unwrap_or_default();
        if stored.is_some() {
            self.working.clone_from(&stored);
        }
        self.stored = stored;
    }

    fn number_first(&mut self, local: bool) -> Result<(), Error> {
        match self.fetch()? {
            // An earlier attempt took effect, though it seemed to fail.
            Some(found) if self.first_attempts.contains(&SnapshotMeta::of(&found)) => {}
            Some(found) => return Err(Error::Conflict(format!("serial {}", found.serial()))),
            None if local && !self.meta.lineage.is_empty() => {}
            None => {
                self.meta = SnapshotMeta { lineage: uuid::Uuid::new_v4().to_string(), serial: 0 };
            }
        }
        self.raise_serial()?;
        self.first_attempts.push(self.meta.clone());
        Ok(())
    }

    fn raise_serial(&mut self) -> Result<(), Error> {
        self.meta.serial = next_serial(self.meta.serial)?;
        Ok(())
    }

    fn fetch(&mut self) -> Result<Option<State>, Error> {
        Ok(self.client.get()?.map(|bytes| State::parse(&bytes)).transpose()?)
    }

    /// Makes `state` the working state, with its own lineage and serial. Nothing is stored, and a
    /// refusal changes nothing.
    pub fn import(&mut self, state: &State, force: Force) -> Result<(), Error> {
        match force {
            Force::No => check_import(state, self.state().as_ref())?,
            Force::Yes => self.client.force_push(),
        }
        self.meta = SnapshotMeta::of(state);
        self.write_state(state);
        Ok(())
    }

    /// As [`state`](Self::state), but an absent state comes out as an empty one.
    pub fn export(&self) -> State {
        let mut state = self.working.clone().unwrap_or_default();
        state.set_lineage(&self.meta.lineage);
        state.set_serial(self.meta.serial);
        state
    }

    /// The current lineage and serial, which show an import before it is persisted.
    pub fn snapshot_meta(&self) -> SnapshotMeta {
        self.meta.clone()
    }

    /// Refreshes, and gives the outputs of the root module.
    pub fn root_outputs(&mut self) -> Result<BTreeMap<String, Output>, Error> {
        self.refresh()?;
        Ok(self.working.as_ref().map(State::outputs).unwrap_or_default())
    }

    /// Makes [`lock`](Self::lock) and [`unlock`](Self::unlock) do nothing.
    pub fn disable_locks(&mut self) {
        self.locks_disabled = true;
    }

    /// The client's lock, unless it has none or locks are disabled.
    pub fn locker(&mut self) -> Option<&mut dyn Locker> {
        if self.locks_disabled { None } else { self.client.locker() }
    }

    /// Tries once to take the lock. Where there is none to take, the id is empty.
    pub fn lock(&mut self, info: &LockInfo) -> Result<LockId, Error> {
        self.locker().map_or_else(|| Ok(LockId::default()), |locker| locker.lock(info))
    }

    /// Takes the lock, and waits for its holder as [`lock_waiting`] does.
    pub fn lock_within(
        &mut self,
        info: &LockInfo,
        timeout: Duration,
        cancelled: &dyn Fn() -> bool,
    ) -> Result<LockId, Error> {
        let Some(locker) = self.locker() else { return Ok(LockId::default()) };
        let locked = lock_waiting(locker, info, timeout, cancelled);
        if locked.as_ref().is_err_and(Error::is_transient) {
            // The request may have arrived although its answer did not.
            let _ = locker.force_unlock(&info.id);
        }
        locked
    }

    /// Releases the lock, if there is one.
    pub fn unlock(&mut self, id: &LockId) -> Result<(), Error> {
        let Some(locker) = self.locker() else { return Ok(()) };
        match locker.unlock(id) {
            // This form does not mind if the first request did arrive.
            Err(error) if error.is_transient() => locker.force_unlock(id),
            result => result,
        }
    }
}

fn next_serial(serial: u64) -> Result<u64, Error> {
    let exhausted = || Error::Refused("the state's serial cannot rise any further".into());
    serial.checked_add(1).ok_or_else(exhausted)
}

impl fmt::Debug for Manager {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Manager").field("meta", &self.meta).finish_non_exhaustive()
    }
}
