//! Taking and releasing the lock of a state.

use std::time::Duration;

use terrace_config::{Instance, InstanceId};
use terrace_statefile::State;
use terrace_statemgr::{Error as BackendError, LockId, LockInfo, Manager};

use super::{StateError, States};
use crate::workdir::Locking;

/// A state that a command has locked in order to change it. Dropping it releases the lock.
pub(super) struct Locked<'a> {
    pub(super) manager: Manager,
    lock: Option<LockId>,
    id: InstanceId,
    states: &'a States<'a>,
}

impl Locked<'_> {
    /// What was last read, or an empty state.
    pub(super) fn state(&self) -> State {
        self.manager.stored().cloned().unwrap_or_default()
    }
}

impl Drop for Locked<'_> {
    fn drop(&mut self) {
        if let Err(error) = self.states.unlock(&mut self.manager, self.lock.take()) {
            let id = &self.id;
            let warning =
                format!("{id}: its lock was not released: {error}. Run `terrace recover`.");
            self.states.tools.warn(warning);
        }
    }
}

impl States<'_> {
    /// Locks a state as the engine's `command` would, and names `operation` in the lock.
    pub(super) fn locked(
        &self,
        instance: &Instance,
        mut manager: Manager,
        command: &str,
        operation: &str,
    ) -> Result<Locked<'_>, StateError> {
        let (id, env) = (&instance.id, self.project.environment(instance));
        let locking = Locking::of_command(self.options, &env, command);
        let lock = self.lock(id, &mut manager, locking, operation).map_err(StateError::of(id))?;
        Ok(Locked { manager, lock, id: id.clone(), states: self })
    }

    /// How `recover` locks, which stores a state as `state push` does. Its root may be gone.
    pub(super) fn locking_of_push(&self, id: &InstanceId) -> Locking {
        let own = self.project.instances.get(id).map(|it| self.project.environment(it));
        let env = own.as_ref().unwrap_or(&self.project.options().env);
        Locking::of_command(self.options, env, "state push")
    }

    /// Waits for the lock as long as `locking` allows, and says that it does.
    pub(super) fn lock(
        &self,
        id: &InstanceId,
        manager: &mut Manager,
        locking: Locking,
        operation: &str,
    ) -> Result<Option<LockId>, BackendError> {
        if !locking.takes_lock() {
            return Ok(None);
        }
        let scratch = self.tools.scratch(self.project);
        let scratch = scratch.map_err(|error| BackendError::Refused(error.to_string()))?;
        let mut within = |timeout| {
            let info = LockInfo::new(operation, &self.options.who, &scratch.holder().to_string());
            manager.lock_within(&info, timeout, &|| self.tools.interrupt().requested()).map(Some)
        };
        let timeout = locking.timeout.unwrap_or_default();
        match within(Duration::ZERO) {
            // A refusal that names no lock is final.
            Err(BackendError::Locked(Some(holder)))
                if !timeout.is_zero() && !holder.id.as_str().is_empty() =>
            {
                self.tools.warn(format!("waiting for the state of {id}, which is locked {holder}"));
                within(timeout)
            }
            tried => tried,
        }
    }

    pub(super) fn unlock(
        &self,
        manager: &mut Manager,
        lock: Option<LockId>,
    ) -> Result<(), BackendError> {
        let unlocked = lock.map_or(Ok(()), |lock| manager.unlock(&lock));
        if let (Err(_), Ok(scratch)) = (&unlocked, self.tools.scratch(self.project)) {
            scratch.leaves_a_lock();
        }
        unlocked
    }
}
