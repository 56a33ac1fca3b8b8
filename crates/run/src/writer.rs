//! Carries the engine's snapshots to the members' own backends.

use std::collections::BTreeMap;
use std::sync::Mutex;
use std::time::Duration;

use terrace_compose::{StateMap, same_state};
use terrace_config::InstanceId;
use terrace_statefile::State;

use crate::journal::{Entry, Journal};
use crate::pool::{self, hold};
use crate::store::{Store, StoreError};

/// The pauses between the tries of one write.
pub(crate) const BACKOFF: [Duration; 4] = [
    Duration::from_millis(250),
    Duration::from_secs(1),
    Duration::from_secs(2),
    Duration::from_secs(5),
];

/// A member with work. Its lock is held while the writer lives.
pub(crate) struct Target<'a> {
    pub(crate) id: &'a InstanceId,
    pub(crate) store: &'a Mutex<Store>,
    /// Greater than that of each of its ancestors, which are written first.
    pub(crate) depth: usize,
}

/// How much of a member's share of a snapshot can be trusted.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Share {
    /// Its resources. Outputs and checks are stale or missing until the engine is done with it.
    Resources,
    /// All of it.
    Whole,
}

pub(crate) struct Writer<'a> {
    pub(crate) map: &'a StateMap,
    /// The states that the apply started from.
    pub(crate) before: &'a BTreeMap<InstanceId, State>,
    pub(crate) targets: Vec<Target<'a>>,
    pub(crate) journal: &'a Journal,
    pub(crate) pauses: &'a [Duration],
    /// How many snapshots have arrived.
    pub(crate) snapshots: u64,
    /// Each member's share of the newest snapshot, or why it could not be cut.
    pub(crate) shares: Result<BTreeMap<InstanceId, State>, String>,
}

impl Writer<'_> {
    /// Journals, splits and writes a snapshot. Fails only if it reached neither disk nor backends.
    pub(crate) fn receive(&mut self, bytes: &[u8]) -> Result<(), String> {
        self.snapshots += 1;
        let journalled = self.journal.snapshot(self.snapshots, bytes);
        self.shares = State::parse(bytes).map_err(|error| error.to_string()).and_then(|snapshot| {
            self.map.split(&snapshot, self.before).map_err(|error| error.to_string())
        });
        // The engine waits meanwhile, and the next snapshot is another chance.
        let pauses = &self.pauses[..self.pauses.len().min(2)];
        let unsaved = self.write(pauses, &|_| Share::Resources);
        match journalled {
            Err(error) if !unsaved.is_empty() => Err(error.to_string()),
            _ => Ok(()),
        }
    }

    /// Writes the last states. Returns a message for each one that did not reach its backend.
    pub(crate) fn finish(
        &self,
        share: &(dyn Fn(&InstanceId) -> Share + Sync),
    ) -> BTreeMap<InstanceId, String> {
        let mut unsaved = self.write(self.pauses, share);
        for (at, target) in self.targets.iter().enumerate() {
            let Some(message) = unsaved.get_mut(target.id) else {
                let _ = self.journal.record(&Entry::Settled(target.id.clone()));
                continue;
            };
            let state = self.wanted(target.id, &hold(target.store), share(target.id));
            let kept = state.map(|state| {
                self.journal.keep(&format!("unsaved-{at}.tfstate"), &state.to_bytes())
            });
            let place = match kept {
                Some(Ok(path)) => format!("It is kept in {}. ", path.display()),
                Some(Err(error)) => format!("It could not be kept either: {error}. "),
                None => String::new(),
            };
            *message = format!("its state was not saved: {message}. {place}Run `terrace recover`.");
        }
        if unsaved.is_empty() {
            self.journal.close();
        }
        unsaved
    }

    fn write(
        &self,
        pauses: &[Duration],
        share: &(dyn Fn(&InstanceId) -> Share + Sync),
    ) -> BTreeMap<InstanceId, String> {
        if let Err(error) = &self.shares {
            let why = format!("the engine's snapshot could not be split: {error}");
            return self.targets.iter().map(|target| (target.id.clone(), why.clone())).collect();
        }
        let mut levels: BTreeMap<usize, Vec<&Target<'_>>> = BTreeMap::new();
        for target in &self.targets {
            levels.entry(target.depth).or_default().push(target);
        }
        let failure = |target: &&Target<'_>| {
            let error = self.write_one(target, pauses, share(target.id)).err()?;
            Some((target.id.clone(), error.to_string()))
        };
        levels
            .values()
            .flat_map(|level| pool::map(level, pool::REQUESTS, failure))
            .flatten()
            .collect()
    }

    fn write_one(
        &self,
        target: &Target<'_>,
        pauses: &[Duration],
        share: Share,
    ) -> Result<(), StoreError> {
        let mut store = hold(target.store);
        let Some(wanted) = self.wanted(target.id, &store, share) else { return Ok(()) };
        // After a write with no answer, only the backend knows what it holds.
        let in_doubt =
            store.attempted.last().is_some_and(|mark| Some(mark) != store.seen.mark.as_ref());
        let unchanged = match &store.seen.state {
            Some(stored) => same_state(stored, &wanted),
            None => share == Share::Resources && !wanted.has_managed_objects(),
        };
        if unchanged && !in_doubt {
            return Ok(());
        }
        store.save(&wanted, pauses, &|mark| {
            // With a full disk, the backend is the only place left for the state.
            let (root, mark) = (target.id.clone(), mark.clone());
            let _ = self.journal.record(&Entry::Attempt { root, snapshot: self.snapshots, mark });
        })
    }

    /// The state that a member's backend should hold now.
    fn wanted(&self, id: &InstanceId, store: &Store, share: Share) -> Option<State> {
        let latest = self.shares.as_ref().ok()?.get(id)?;
        if share == Share::Whole {
            return Some(latest.clone());
        }
        let mut state = store.seen.state.as_deref().cloned().unwrap_or_else(State::empty);
        state.take_resources_from(latest);
        state.set_terraform_version(latest.terraform_version());
        Some(state)
    }
}
