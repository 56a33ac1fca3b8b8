//! One state in its backend: what it held when last seen, its lock, and a write that never
//! replaces a state that this run has not seen.

use std::sync::Arc;
use std::time::Duration;

use serde::{Deserialize, Serialize};
use sha2::{Digest, Sha256};
use terrace_statefile::State;
use terrace_statemgr::{Client, LockId, LockInfo};

#[derive(Debug, thiserror::Error)]
pub(crate) enum StoreError {
    #[error(transparent)]
    Backend(#[from] terrace_statemgr::Error),
    #[error(transparent)]
    Format(#[from] terrace_statefile::Error),
    #[error("another writer changed the state meanwhile")]
    MovedOn,
}

/// Identifies a stored state without holding any of it.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) struct Mark {
    lineage: String,
    serial: u64,
    content: String,
}

impl Mark {
    fn of(state: &State) -> Self {
        let content = hex::encode(Sha256::digest(state.content_bytes()));
        Self { lineage: state.lineage().to_owned(), serial: state.serial(), content }
    }
}

/// What a backend held at one moment. Both parts are `None` where there was no state.
#[derive(Clone, Default)]
pub(crate) struct Seen {
    pub(crate) state: Option<Arc<State>>,
    pub(crate) mark: Option<Mark>,
}

impl Seen {
    fn of(state: State) -> Self {
        Self { mark: Some(Mark::of(&state)), state: Some(Arc::new(state)) }
    }
}

pub(crate) struct Store {
    client: Box<dyn Client>,
    /// A state that is only watched for changes may be encrypted.
    watched: bool,
    pub(crate) seen: Seen,
    /// Writes that were sent, and may have arrived although no answer did.
    pub(crate) attempted: Vec<Mark>,
    lock: Option<LockId>,
}

impl Store {
    pub(crate) fn new(client: Box<dyn Client>) -> Self {
        Self { client, watched: false, seen: Seen::default(), attempted: Vec::new(), lock: None }
    }

    pub(crate) fn watching(client: Box<dyn Client>) -> Self {
        Self { watched: true, ..Self::new(client) }
    }

    fn fetch(&mut self) -> Result<Seen, StoreError> {
        let Some(bytes) = self.client.get()? else { return Ok(Seen::default()) };
        match State::parse(&bytes) {
            Ok(state) => Ok(Seen::of(state)),
            Err(error) => match terrace_statefile::envelope(&bytes).filter(|_| self.watched) {
                Some((lineage, serial)) => Ok(Seen {
                    state: None,
                    mark: Some(Mark { lineage, serial, content: String::new() }),
                }),
                None => Err(error.into()),
            },
        }
    }

    pub(crate) fn refresh(&mut self) -> Result<(), StoreError> {
        self.seen = self.fetch()?;
        Ok(())
    }

    /// Whether the backend still holds what was last seen.
    pub(crate) fn is_current(&mut self) -> Result<bool, StoreError> {
        Ok(self.fetch()?.mark == self.seen.mark)
    }

    pub(crate) fn lock(
        &mut self,
        info: &LockInfo,
        timeout: Duration,
        cancelled: &dyn Fn() -> bool,
    ) -> Result<(), StoreError> {
        if let Some(locker) = self.client.locker() {
            self.lock = Some(terrace_statemgr::lock_waiting(locker, info, timeout, cancelled)?);
        }
        Ok(())
    }

    /// Releases the lock, if this store holds it.
    pub(crate) fn unlock(&mut self) -> Result<(), StoreError> {
        if let (Some(id), Some(locker)) = (self.lock.take(), self.client.locker()) {
            locker.unlock(&id)?;
        }
        Ok(())
    }

    /// Stores `wanted` as the successor of what was last seen, trying again after each of `pauses`.
    /// `announce` hears of each write before it is sent.
    pub(crate) fn save(
        &mut self,
        wanted: &State,
        pauses: &[Duration],
        announce: &dyn Fn(&Mark),
    ) -> Result<(), StoreError> {
        let mut pauses = pauses.iter();
        loop {
            match (self.save_once(wanted, announce), pauses.next()) {
                (Err(StoreError::Backend(_)), Some(pause)) => std::thread::sleep(*pause),
                (result, _) => return result,
            }
        }
    }

    fn save_once(&mut self, wanted: &State, announce: &dyn Fn(&Mark)) -> Result<(), StoreError> {
        let found = self.fetch()?;
        let done = found.state.as_ref().is_some_and(|state| state.same_content(wanted));
        if !done && !self.is_ours(found.mark.as_ref()) {
            return Err(StoreError::MovedOn);
        }
        self.seen = found;
        if done {
            return Ok(());
        }
        let mut next = wanted.clone();
        let stored = self.seen.state.as_deref();
        match stored.map(State::lineage).filter(|lineage| !lineage.is_empty()) {
            Some(lineage) => next.set_lineage(lineage),
            None => next.set_lineage(&uuid::Uuid::new_v4().to_string()),
        }
        next.set_serial(stored.map_or(0, State::serial).saturating_add(1));
        let mark = Mark::of(&next);
        announce(&mark);
        self.attempted.push(mark.clone());
        self.client.put(&next.to_bytes())?;
        self.seen = if self.client.rewrites() {
            self.fetch()?
        } else {
            Seen { state: Some(Arc::new(next)), mark: Some(mark) }
        };
        Ok(())
    }

    fn is_ours(&self, found: Option<&Mark>) -> bool {
        // An engine that writes for us picks its own serial, and its own lineage for a first state.
        let sent = |found: &Mark| {
            let same = |mark: &Mark| {
                mark == found || self.client.rewrites() && mark.content == found.content
            };
            self.attempted.iter().any(same)
        };
        found == self.seen.mark.as_ref() || found.is_some_and(sent)
    }
}
