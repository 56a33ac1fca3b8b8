//! Taking and releasing the lock of a state.

use std::time::Duration;

use terrace_config::InstanceId;
use terrace_statefile::State;
use terrace_statemgr::{Error as BackendError, LockId, LockInfo, Manager};

use super::{StateError, States};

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
    pub(super) fn locked(
        &self,
        id: &InstanceId,
        mut manager: Manager,
        operation: &str,
    ) -> Result<Locked<'_>, StateError> {
        let lock = self.lock(id, &mut manager, operation).map_err(StateError::of(id))?;
        Ok(Locked { manager, lock, id: id.clone(), states: self })
    }

    /// Waits for the lock as long as the options allow, and says that it does.
    pub(super) fn lock(
        &self,
        id: &InstanceId,
        manager: &mut Manager,
        operation: &str,
    ) -> Result<Option<LockId>, BackendError> {
        if !self.options.lock {
            return Ok(None);
        }
        let scratch = self.tools.scratch(self.project);
        let scratch = scratch.map_err(|error| BackendError::Refused(error.to_string()))?;
        let mut within = |timeout| {
            let info = LockInfo::new(operation, &self.options.who, &scratch.holder().to_string());
            manager.lock_within(&info, timeout, &|| self.tools.interrupt().requested()).map(Some)
        };
        let timeout = self.options.lock_timeout;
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
