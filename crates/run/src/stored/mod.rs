//! Commands that work on stored states directly, with no plan.

mod access;
mod migrating;
mod moving;

pub use migrating::{Destination, Migration, Transfer};
pub use moving::{CutMove, Move, MoveReview};
use serde::Serialize;
use terrace_config::{Instance, InstanceId};
use terrace_statefile::State;
use terrace_statemgr::{Force, LockInfo, check_import};

use crate::scratch::write_private;
use crate::store::Store;
use crate::{Error, Run, pool};

/// One entry of a state. It holds no value but the id.
#[derive(Clone, Debug, Serialize, schemars::JsonSchema)]
pub struct Listed {
    /// The address in its root.
    pub address: String,
    /// The object's id, unless that is sensitive.
    pub id: Option<String>,
    /// Whether the next apply replaces it.
    pub tainted: bool,
    /// Its key, if it was replaced and still has to be destroyed.
    pub deposed: Option<String>,
}

/// What a push did.
#[derive(Clone, Debug)]
pub struct Pushed {
    /// The serial of the stored state, or `None` if the backend had this very state already.
    pub serial: Option<u64>,
    /// A copy of what a forced push replaced.
    pub kept: Option<std::path::PathBuf>,
}

impl Run<'_> {
    /// The entries of each instance's state, data sources included. No lock is taken.
    pub fn list_states(&self, ids: &[InstanceId]) -> Vec<Result<Vec<Listed>, Error>> {
        pool::map(ids, self.options.jobs.max(4), |id| {
            let state = self.pull_state(id)?.map(|bytes| State::parse(&bytes)).transpose();
            let state = state.map_err(|error| Error::root(id, error))?.unwrap_or_default();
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
        self.client_of(self.located(id)?)?.get().map_err(|error| Error::root(id, error))
    }

    /// Replaces an instance's state. As with the engine, the stored serial is one above the pushed.
    pub fn push_state(&self, id: &InstanceId, bytes: &[u8], force: Force) -> Result<Pushed, Error> {
        let fail = |error: &dyn std::fmt::Display| Error::root(id, error);
        let mut state =
            State::parse(bytes).map_err(|error| fail(&format!("cannot push that: {error}")))?;
        let instance = self.located(id)?;
        let mut held = self.hold(id, self.own_store(instance)?, "state-push")?;
        let client = held.store.client();
        let before = client.get().map_err(|error| fail(&error))?;
        let stored = before.as_deref().map(State::parse).transpose();
        if force == Force::No {
            let refuse = |why: &dyn std::fmt::Display| fail(&format!("{why}; --force replaces it"));
            let stored = stored.as_ref().map_err(|why| refuse(why))?;
            check_import(&state, stored.as_ref()).map_err(|why| refuse(&why))?;
        }
        let stored = stored.ok().flatten();
        if stored.as_ref().is_some_and(|stored| is_same_snapshot(stored, &state)) {
            return Ok(Pushed { serial: None, kept: None });
        }
        let replaced = before.filter(|_| force == Force::Yes);
        let kept = self.keep_replaced(instance, replaced.as_deref())?;
        if state.lineage().is_empty() {
            state.set_lineage(&uuid::Uuid::new_v4().to_string());
        }
        state.set_serial(state.serial().saturating_add(1));
        let stored = put_and_confirm(&mut held.store, &state).map_err(|why| fail(&why))?;
        Ok(Pushed { serial: Some(stored.serial()), kept })
    }

    /// Who holds an instance's lock, where the backend can say.
    pub fn lock_holder(&self, id: &InstanceId) -> Result<Option<LockInfo>, Error> {
        let mut store = self.own_store(self.located(id)?)?;
        let Some(locker) = store.client().locker() else { return Ok(None) };
        // Some backends name a holder only when they refuse another.
        let probe = LockInfo::new("probe", &self.options.who, "");
        let found = locker.holder().and_then(|holder| match holder {
            Some(holder) => Ok(Some(holder)),
            None => locker.lock(&probe).and_then(|id| locker.unlock(&id)).map(|()| None),
        });
        match found {
            Err(terrace_statemgr::Error::Locked(holder)) => {
                Ok(Some(holder.map(|holder| *holder).unwrap_or_default()))
            }
            other => other.map_err(|error| Error::root(id, error)),
        }
    }

    /// Releases an instance's lock if it has this id, whoever holds it.
    pub fn force_unlock(&self, id: &InstanceId, lock: &str) -> Result<(), Error> {
        let mut store = self.own_store(self.located(id)?)?;
        let Some(locker) = store.client().locker() else { return Ok(()) };
        locker.force_unlock(&lock.into()).map_err(|error| match error {
            terrace_statemgr::Error::Locked(_) => {
                Error::root(id, format!("{error}; that lock ends when its holder does"))
            }
            other => Error::root(id, other),
        })
    }

    /// Saves a state that is about to be replaced by force, unless it must stay off the disk.
    fn keep_replaced(
        &self,
        instance: &Instance,
        bytes: Option<&[u8]>,
    ) -> Result<Option<std::path::PathBuf>, Error> {
        let Some(bytes) = bytes.filter(|_| !instance.encrypted) else { return Ok(None) };
        let name = format!("replaced-{}.tfstate", uuid::Uuid::new_v4().simple());
        let path = self.tools.scratch.shared_dir("kept")?.join(name);
        write_private(&path, bytes).map(|()| Some(path))
    }
}

fn is_same_snapshot(a: &State, b: &State) -> bool {
    (a.lineage(), a.serial()) == (b.lineage(), b.serial()) && a.same_content(b)
}

/// Stores `state` under its own lineage and serial, and gives what the backend then holds.
fn put_and_confirm(store: &mut Store, state: &State) -> Result<State, String> {
    store.client().put(&state.to_bytes()).map_err(|error| error.to_string())?;
    store.refresh().map_err(|error| format!("it was written, but cannot be read back: {error}"))?;
    let stored = store.seen.state.as_deref().cloned().unwrap_or_default();
    let sorted = |state: &State| std::collections::BTreeSet::from_iter(state.objects());
    if sorted(&stored) != sorted(state) {
        return Err("the backend does not give back the state that was written".to_owned());
    }
    Ok(stored)
}
