//! A client for any backend, which leaves all talking to the engine.
//!
//! The engine runs in a stub: a private directory with only the root's backend and encryption
//! settings. States travel through pipes, so the plain text of an encrypted one is never on disk.

mod hcl;
mod holder;
mod message;
mod paths;
mod stub;
mod workspaces;

use holder::Holder;
pub(crate) use stub::Stub;
use terrace_place::{BackendType, Lock};
use terrace_statefile::State;
use terrace_statemgr::{Client, Error, LockId, LockInfo, Locker, Seen};

pub(crate) struct ThroughEngine {
    /// Dropped before the stub that it runs in.
    held: Option<(LockId, Holder)>,
    stub: Stub,
    /// Over content alone, since the engine numbers each write itself.
    seen: Seen,
}

impl ThroughEngine {
    pub(crate) fn new(stub: Stub) -> Self {
        ThroughEngine { held: None, stub, seen: Seen::default() }
    }

    fn pull(&mut self) -> Result<Option<State>, Error> {
        let text = self.stub.run(&["state", "pull"], Vec::new())?;
        if text.trim().is_empty() {
            return Ok(None);
        }
        let state = State::parse((text.trim_end().to_owned() + "\n").as_bytes())?;
        // This is what remote backends print for a missing state.
        let missing = state.is_empty() && state.serial() == 0 && state.lineage().is_empty();
        Ok((!missing).then_some(state))
    }

    /// Pushes `state` as the successor of `stored`, and gives what the engine made of it.
    fn push(&mut self, state: &mut State, stored: Option<&State>) -> Result<Option<State>, Error> {
        if let Some(stored) = stored {
            state.set_serial(state.serial().max(stored.serial().saturating_add(1)));
            if state.lineage().is_empty() {
                state.set_lineage(stored.lineage());
            }
        }
        if self.writer_needs_lease() {
            self.push_under_lease(state, stored)?;
        } else {
            let mut args = vec!["state", "push", "-lock=false"];
            if stored.is_some_and(|stored| stored.lineage() != state.lineage()) {
                args.push("-force");
            }
            args.push("-");
            self.stub.run(&args, state.to_bytes())?;
        }
        self.pull()
    }

    fn writer_needs_lease(&self) -> bool {
        BackendType::of(self.stub.kind()).lock == Lock::Lease
    }

    /// Has the holder let go, while the engine that pushes takes the lock itself.
    ///
    /// Another run may write in that gap. The push is therefore never forced and has the very next
    /// serial, which the engine refuses, under its lock, if `stored` has been replaced.
    fn push_under_lease(&mut self, state: &mut State, stored: Option<&State>) -> Result<(), Error> {
        if let Some(stored) = stored {
            if stored.lineage() == state.lineage() {
                state.set_serial(stored.serial().saturating_add(1));
            } else if !stored.is_empty() {
                return Err(Error::Refused(format!(
                    "on {}, only the engine's own `state push -force` can replace a state \
                     with one of another lineage; nothing was changed",
                    self.stub.kind()
                )));
            }
        }
        let lent = match self.held.take() {
            Some((id, holder)) => holder.release(&self.stub).map(|()| Some(id))?,
            None => None,
        };
        let pushed = self.stub.run(&["state", "push", "-"], state.to_bytes());
        if let Some(id) = lent {
            // If another run has the lock by now, the outcome of the push still stands, and
            // `unlock` reports that the lock is no longer held.
            self.held = Holder::start(&mut self.stub).ok().map(|holder| (id, holder));
        }
        match pushed {
            Err(error) if message::is_refused_import(&error) => Err(self.conflict()),
            other => other.map(drop),
        }
    }

    fn conflict(&self) -> Error {
        Error::Conflict(format!("the {} backend", self.stub.kind()))
    }
}

/// Some backends store an empty state as soon as they are read or locked, so that counts as none.
fn content(state: Option<&State>) -> Vec<u8> {
    state.filter(|state| !state.is_empty()).map(State::content_bytes).unwrap_or_default()
}

impl Client for ThroughEngine {
    fn get(&mut self) -> Result<Option<Vec<u8>>, Error> {
        let state = self.pull()?;
        self.seen.record(Some(&content(state.as_ref())));
        Ok(state.as_ref().map(State::to_bytes))
    }

    fn put(&mut self, bytes: &[u8]) -> Result<(), Error> {
        let mut state = State::parse(bytes)?;
        if state.has_instance_providers() && self.stub.is_terraform() {
            let why = "Terraform would drop the resources whose provider has `for_each`";
            return Err(Error::Refused(format!("{why}; use OpenTofu for this root")));
        }
        if self.held.as_mut().is_some_and(|(_, holder)| !holder.is_alive()) {
            return Err(Error::NotHeld("the engine that held it has ended".into()));
        }
        let before = self.pull()?;
        if !self.seen.admits(Some(&content(before.as_ref()))) {
            return Err(self.conflict());
        }
        self.seen.attempt(&content(Some(&state)));
        let mut after = self.push(&mut state, before.as_ref())?;
        // The first push to a remote backend gets a new lineage, and a second one restores ours.
        let renamed =
            |after: &State| !state.lineage().is_empty() && after.lineage() != state.lineage();
        if before.is_none() && after.as_ref().is_some_and(renamed) {
            after = self.push(&mut state, after.as_ref())?;
        }
        // Once the lease has changed hands, what was read back may be another run's work.
        let ours = if self.writer_needs_lease() { Some(&state) } else { after.as_ref() };
        self.seen.record(Some(&content(ours)));
        Ok(())
    }

    /// No command removes a state, so this leaves an empty one.
    fn delete(&mut self) -> Result<(), Error> {
        if let Some(stored) = self.pull()?.filter(|stored| !stored.is_empty()) {
            self.push(&mut State::empty(), Some(&stored))?;
        }
        self.seen.record(None);
        Ok(())
    }

    fn locker(&mut self) -> Option<&mut dyn Locker> {
        Some(self)
    }

    fn force_push(&mut self) {
        self.seen = Seen::default();
    }

    fn rewrites(&self) -> bool {
        true
    }
}

/// The backend's record is the engine's own: `info` supplies only the id for [`Locker::unlock`].
impl Locker for ThroughEngine {
    fn lock(&mut self, info: &LockInfo) -> Result<LockId, Error> {
        if self.held.is_some() {
            return Err(Error::locked_by(LockInfo::unrecorded("this run")));
        }
        self.held = Some((info.id.clone(), Holder::start(&mut self.stub)?));
        Ok(info.id.clone())
    }

    fn unlock(&mut self, id: &LockId) -> Result<(), Error> {
        match self.held.take_if(|(held, _)| held == id) {
            Some((_, holder)) => holder.release(&self.stub),
            None => Err(Error::NotHeld(format!("this run has no lock {id}"))),
        }
    }

    fn holder(&mut self) -> Result<Option<LockInfo>, Error> {
        Ok(None)
    }

    fn force_unlock(&mut self, id: &LockId) -> Result<(), Error> {
        if self.held.as_ref().is_some_and(|(held, _)| held == id) {
            return self.unlock(id);
        }
        match Holder::start(&mut self.stub) {
            Ok(free) => free.release(&self.stub),
            Err(Error::Locked(Some(holder))) if holder.id == *id => {
                self.stub.run(&["force-unlock", "-force", id.as_str()], Vec::new()).map(drop)
            }
            Err(error) => Err(error),
        }
    }
}
