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
    pub(crate) lineage: String,
    pub(crate) serial: u64,
    pub(crate) content: String,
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

    /// On some backends an engine stores an empty state as soon as it looks, which is no change.
    fn is(&self, mark: Option<&Mark>) -> bool {
        let blank = |state: &Arc<State>| state.is_empty() && state.serial() <= 1;
        self.mark.as_ref() == mark || mark.is_none() && self.state.as_ref().is_some_and(blank)
    }
}

pub(crate) struct Store {
    client: Box<dyn Client>,
    /// A state that is only watched for changes may be encrypted.
    watched: bool,
    pub(crate) seen: Seen,
    /// The hash of the bytes that were fetched last, and what they held.
    parsed: Option<([u8; 32], Seen)>,
    /// Writes that were sent, and may have arrived although no answer did.
    pub(crate) unanswered: Vec<Mark>,
    lock: Option<LockId>,
}

impl Store {
    pub(crate) fn new(client: Box<dyn Client>) -> Self {
        Self {
            client,
            watched: false,
            seen: Seen::default(),
            parsed: None,
            unanswered: Vec::new(),
            lock: None,
        }
    }

    pub(crate) fn watching(client: Box<dyn Client>) -> Self {
        Self { watched: true, ..Self::new(client) }
    }

    fn fetch(&mut self) -> Result<Seen, StoreError> {
        let Some(bytes) = self.client.get()? else { return Ok(Seen::default()) };
        // A state is fetched again before each wave and each write, and has seldom changed.
        let hash = Sha256::digest(&bytes).into();
        let seen = match self.parsed.take() {
            Some((known, seen)) if known == hash => seen,
            _ => self.parse(&bytes)?,
        };
        self.parsed = Some((hash, seen.clone()));
        Ok(seen)
    }

    fn parse(&self, bytes: &[u8]) -> Result<Seen, StoreError> {
        match State::parse(bytes) {
            Ok(state) => Ok(Seen::of(state)),
            Err(error) => match terrace_statefile::envelope(bytes).filter(|_| self.watched) {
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
        Ok(self.fetch()?.is(self.seen.mark.as_ref()))
    }

    pub(crate) fn client(&mut self) -> &mut dyn Client {
        self.client.as_mut()
    }

    pub(crate) fn lock(
        &mut self,
        info: &LockInfo,
        timeout: Duration,
        cancelled: &dyn Fn() -> bool,
    ) -> Result<(), StoreError> {
        let Some(locker) = self.client.locker() else { return Ok(()) };
        let locked = terrace_statemgr::lock_waiting(locker, info, timeout, cancelled);
        if locked.as_ref().is_err_and(terrace_statemgr::Error::is_transient) {
            // The request may have arrived although its answer did not.
            let _ = locker.force_unlock(&info.id);
        }
        self.lock = Some(locked?);
        Ok(())
    }

    /// Releases the lock, if this store holds it.
    pub(crate) fn unlock(&mut self) -> Result<(), StoreError> {
        if let (Some(id), Some(locker)) = (self.lock.take(), self.client.locker()) {
            match locker.unlock(&id) {
                // This form does not mind if the first request did arrive.
                Err(error) if error.is_transient() => locker.force_unlock(&id)?,
                result => result?,
            }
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
        let content = Mark::of(wanted).content;
        let done = found.mark.as_ref().is_some_and(|mark| mark.content == content);
        if !done && !self.descends(&found, self.seen.mark.as_ref(), &self.unanswered) {
            return Err(StoreError::MovedOn);
        }
        self.unanswered.retain(|sent| Some(sent) != found.mark.as_ref());
        self.seen = found;
        if done {
            return Ok(());
        }
        let next = self.successor(wanted);
        let mark = Mark { lineage: next.lineage().to_owned(), serial: next.serial(), content };
        announce(&mark);
        self.unanswered.push(mark.clone());
        self.client.put(&next.to_bytes())?;
        if self.client.rewrites() {
            let found = self.fetch()?;
            // Another writer's state, taken for ours, would be replaced by the next write.
            if found.state.as_ref().map(|state| state.objects()) != Some(next.objects()) {
                return Err(StoreError::MovedOn);
            }
            self.seen = found;
        } else {
            self.seen = Seen { state: Some(Arc::new(next)), mark: Some(mark) };
        }
        self.unanswered.pop();
        Ok(())
    }

    /// `wanted`, with the lineage and serial that make it follow what was last seen.
    pub(crate) fn successor(&self, wanted: &State) -> State {
        let mut next = wanted.clone();
        let stored = self.seen.state.as_deref();
        match stored.map(State::lineage).filter(|lineage| !lineage.is_empty()) {
            Some(lineage) => next.set_lineage(lineage),
            None => next.set_lineage(&uuid::Uuid::new_v4().to_string()),
        }
        next.set_serial(stored.map_or(0, State::serial).saturating_add(1));
        next
    }

    /// Whether `found` is the state that was `known`, or one of the writes `sent` after that.
    pub(crate) fn descends(&self, found: &Seen, known: Option<&Mark>, sent: &[Mark]) -> bool {
        // An engine that writes for us picks its own serial, and its own lineage for a first state.
        let same = |sent: &Mark, found: &Mark| {
            sent == found || self.client.rewrites() && sent.content == found.content
        };
        found.is(known)
            || found.mark.as_ref().is_some_and(|found| sent.iter().any(|sent| same(sent, found)))
    }
}
