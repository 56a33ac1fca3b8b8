//! Commands that work on stored states directly, with no plan.

use terrace_config::{Instance, InstanceId};
use terrace_review::Listed;
use terrace_statefile::State;
use terrace_statemgr::{Error as BackendError, Force, LockInfo, check_import};

use super::{StateError, StateProblem, States};
use crate::workdir::FileError;
use crate::workdir::files::write_private;
use crate::{Error, pool};

/// What a push did.
#[derive(Clone, Debug)]
pub struct Pushed {
    /// The serial of the stored state, or `None` if the backend had this very state already.
    pub serial: Option<u64>,
    /// A copy of what a forced push replaced.
    pub kept: Option<std::path::PathBuf>,
}

impl States<'_> {
    /// The entries of each instance's state, data sources included. No lock is taken.
    pub fn list_states(&self, ids: &[InstanceId]) -> Vec<Result<Vec<Listed>, Error>> {
        pool::map(ids, self.options.busy_jobs().max(4), |id| {
            let state = self.read(self.located(id)?)?.unwrap_or_default();
            let listed = state.instances().map(|(address, instance)| Listed {
                address: address.to_string(),
                id: instance.id(),
                tainted: instance.is_tainted(),
                deposed: instance.deposed().map(str::to_owned),
            });
            Ok(listed.collect())
        })
    }

    /// An instance's state **with its secrets**, decrypted if need be. No lock is taken.
    pub fn pull_state(&self, id: &InstanceId) -> Result<Option<Vec<u8>>, Error> {
        Ok(self.open_to_read(self.located(id)?)?.pull().map_err(StateError::of(id))?)
    }

    /// Replaces an instance's state. As with the engine, the stored serial is one above the pushed.
    pub fn push_state(&self, id: &InstanceId, bytes: &[u8], force: Force) -> Result<Pushed, Error> {
        let fail = |problem| Error::from(StateError::new(id, problem));
        let state = State::parse(bytes).map_err(|why| fail(StateProblem::NotAState(why)))?;
        let instance = self.located(id)?;
        let mut locked =
            self.locked(instance, self.open_to_write(instance)?, "state push", "state-push")?;
        let before = locked.manager.pull().map_err(StateError::of(id))?;
        let stored = match (before.as_deref().map(State::parse).transpose(), force) {
            (Err(why), Force::No) => return Err(fail(StateProblem::Unreadable(why))),
            (stored, _) => stored.ok().flatten(),
        };
        if stored.as_ref().is_some_and(|stored| is_same_snapshot(stored, &state)) {
            return Ok(Pushed { serial: None, kept: None });
        }
        let kept = match force {
            Force::Yes => self.keep_replaced(instance, before.as_deref())?,
            Force::No => check_import(&state, stored.as_ref())
                .map(|()| None)
                .map_err(|why| fail(StateProblem::NotASuccessor(why)))?,
        };
        locked.manager.push(&state).map_err(StateError::of(id))?;
        self.note_place(instance, Some(&state));
        Ok(Pushed { serial: Some(locked.manager.snapshot_meta().serial), kept })
    }

    /// Who holds an instance's lock, where the backend can say.
    pub fn lock_holder(&self, id: &InstanceId) -> Result<Option<LockInfo>, Error> {
        let mut manager = self.open_to_write(self.located(id)?)?;
        let Some(locker) = manager.locker() else { return Ok(None) };
        // Some backends name a holder only when they refuse another.
        let probe = LockInfo::new("probe", &self.options.who, "");
        let found = locker.holder().and_then(|holder| match holder {
            Some(holder) => Ok(Some(holder)),
            None => locker.lock(&probe).and_then(|id| locker.unlock(&id)).map(|()| None),
        });
        match found {
            Err(BackendError::Locked(holder)) => {
                Ok(Some(holder.map(|holder| *holder).unwrap_or_default()))
            }
            other => Ok(other.map_err(StateError::of(id))?),
        }
    }

    /// Releases an instance's lock if it has this id, whoever holds it.
    pub fn force_unlock(&self, id: &InstanceId, lock: &str) -> Result<(), Error> {
        let mut manager = self.open_to_write(self.located(id)?)?;
        let Some(locker) = manager.locker() else { return Ok(()) };
        let problem = match locker.force_unlock(&lock.into()) {
            Ok(()) => return Ok(()),
            Err(held @ BackendError::Locked(_)) => StateProblem::LockOfAProcess(held),
            Err(other) => other.into(),
        };
        Err(StateError::new(id, problem).into())
    }

    /// Saves a state that is about to be replaced by force, unless it must stay off the disk.
    pub(super) fn keep_replaced(
        &self,
        instance: &Instance,
        bytes: Option<&[u8]>,
    ) -> Result<Option<std::path::PathBuf>, FileError> {
        let (Some(bytes), false) = (bytes, instance.encrypted) else { return Ok(None) };
        let name = format!("replaced-{}.tfstate", uuid::Uuid::new_v4().simple());
        let path = self.tools.scratch(self.project)?.checkout_dir("kept")?.join(name);
        write_private(&path, bytes).map(|()| Some(path))
    }
}

fn is_same_snapshot(a: &State, b: &State) -> bool {
    (a.lineage(), a.serial()) == (b.lineage(), b.serial()) && a.same_content(b)
}
