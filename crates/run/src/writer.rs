//! Carries the engine's snapshots to the members' own backends.

use std::collections::BTreeMap;
use std::sync::Mutex;
use std::time::Duration;

use terrace_apply_output::Exit;
use terrace_compose::{StateMap, same_state};
use terrace_config::InstanceId;
use terrace_statefile::State;

use crate::journal::{Entry, Journal, Stored};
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

type Shares<'a> = &'a (dyn Fn(&InstanceId) -> Share + Sync);

pub(crate) struct Writer<'a> {
    pub(crate) map: &'a StateMap,
    /// The states that the apply started from.
    pub(crate) before: &'a BTreeMap<InstanceId, State>,
    /// In the order of the journal's members.
    pub(crate) targets: Vec<Target<'a>>,
    pub(crate) journal: &'a Journal,
    pub(crate) pauses: &'a [Duration],
    /// How many backends are written at a time.
    pub(crate) width: usize,
    /// How many snapshots have arrived.
    pub(crate) snapshots: u64,
    /// Each member's share of the newest snapshot, or why it could not be cut.
    pub(crate) shares: Result<BTreeMap<InstanceId, State>, String>,
    /// Whether some backend lacks its share of the newest snapshot.
    pub(crate) behind: bool,
}

impl Writer<'_> {
    /// Journals, splits and writes a snapshot. Fails only if it reached neither disk nor backends.
    pub(crate) fn receive(&mut self, bytes: &[u8]) -> Result<(), String> {
        self.snapshots += 1;
        let journalled = self.journal.snapshot(self.snapshots, bytes);
        self.shares = State::parse(bytes).map_err(|error| error.to_string()).and_then(|snapshot| {
            self.map.split(&snapshot, self.before).map_err(|error| error.to_string())
        });
        // The engine waits meanwhile, and there will be more chances.
        let pauses = &self.pauses[..self.pauses.len().min(2)];
        self.behind = !self.write(pauses, &|_| Share::Resources).is_empty();
        match journalled {
            Err(error) if self.behind => Err(error.to_string()),
            _ => Ok(()),
        }
    }

    /// Takes the state that the engine wrote to a file because it could not hand it over.
    pub(crate) fn rescue(&mut self, bytes: &[u8]) {
        // A full disk cuts that file short, and then the last snapshot is all there is.
        if State::parse(bytes).is_ok() {
            let _ = self.receive(bytes);
        }
    }

    /// Tries again what has failed, since the next snapshot may be an hour away.
    pub(crate) fn catch_up(&mut self) {
        self.behind = self.behind && !self.write(&[], &|_| Share::Resources).is_empty();
    }

    /// Writes the last states. Returns a message for each member that is left to `recover`.
    pub(crate) fn finish(&self, exit: Exit, share: Shares<'_>) -> BTreeMap<InstanceId, String> {
        let failures = self.write(self.pauses, share);
        let mut unsaved = BTreeMap::new();
        for (at, target) in self.targets.iter().enumerate() {
            let trouble = match failures.get(target.id) {
                Some(why) => Some(format!(
                    "its state was not saved: {why}. {}",
                    self.keep(at, share(target.id))
                )),
                None if matches!(exit, Exit::Killed) => self.lost(target.id),
                None => None,
            };
            match trouble {
                Some(text) => {
                    unsaved.insert(target.id.clone(), text + "Run `terrace recover`.");
                }
                None => self.journal.record(Entry::Settled(target.id.clone())),
            }
        }
        if unsaved.is_empty() {
            self.journal.close();
        }
        unsaved
    }

    /// Keeps a state that could not be written, and says where.
    fn keep(&self, at: usize, share: Share) -> String {
        let store = hold(self.targets[at].store);
        let wanted = self.wanted(self.targets[at].id, &store, share);
        match wanted.map(|state| self.journal.keep_unsaved(at, &store.successor(&state))) {
            Some(Ok(path)) => format!("It is kept in {}. ", path.display()),
            Some(Err(error)) => format!("It could not be kept either: {error}. "),
            None => String::new(),
        }
    }

    /// Names what a killed engine had created since its last snapshot.
    fn lost(&self, id: &InstanceId) -> Option<String> {
        let missing = self.journal.missing(id, self.shares.as_ref().ok()?.get(id)?);
        let names: Vec<_> = missing.iter().map(ToString::to_string).collect();
        (!names.is_empty())
            .then(|| format!("the engine was killed before it saved {}. ", names.join(", ")))
    }

    /// Writes all targets, and after each of `pauses` those that failed. Returns why some are left.
    fn write(&self, pauses: &[Duration], share: Shares<'_>) -> BTreeMap<InstanceId, String> {
        if let Err(error) = &self.shares {
            let why = format!("the engine's snapshot could not be split: {error}");
            return self.targets.iter().map(|target| (target.id.clone(), why.clone())).collect();
        }
        let mut failures = BTreeMap::new();
        let mut open: Vec<_> = self.targets.iter().collect();
        open.sort_by_key(|target| target.depth);
        // A pause serves all targets, or an outage would cost one for each.
        for pause in [Duration::ZERO].iter().chain(pauses) {
            std::thread::sleep(*pause);
            let write = |target: &&Target<'_>| self.write_one(target, share(target.id));
            let levels = open.chunk_by(|a, b| a.depth == b.depth);
            let results: Vec<_> =
                levels.flat_map(|level| pool::map(level, self.width, write)).collect();
            for (target, result) in std::mem::take(&mut open).into_iter().zip(results) {
                failures.remove(target.id);
                if let Err(error) = result {
                    open.extend(matches!(error, StoreError::Backend(_)).then_some(target));
                    failures.insert(target.id.clone(), error.to_string());
                }
            }
            if open.is_empty() {
                break;
            }
        }
        failures
    }

    fn write_one(&self, target: &Target<'_>, share: Share) -> Result<(), StoreError> {
        let mut store = hold(target.store);
        let Some(wanted) = self.wanted(target.id, &store, share) else { return Ok(()) };
        let unchanged = match &store.seen.state {
            Some(stored) => same_state(stored, &wanted),
            None => share == Share::Resources && !wanted.has_managed_objects(),
        };
        // After a write with no answer, only the backend knows what it holds.
        if unchanged && store.unanswered.is_empty() {
            return Ok(());
        }
        save(self.journal, target.id, &mut store, (self.snapshots, &wanted), &[])
    }

    /// The state that a member's backend should hold now.
    fn wanted(&self, id: &InstanceId, store: &Store, share: Share) -> Option<State> {
        let latest = self.shares.as_ref().ok()?.get(id)?;
        Some(match share {
            Share::Whole => latest.clone(),
            Share::Resources => with_resources(store.seen.state.as_deref(), latest),
        })
    }
}

/// The stored state with the resources of a member's share.
pub(crate) fn with_resources(stored: Option<&State>, share: &State) -> State {
    let mut state = stored.cloned().unwrap_or_default();
    state.take_resources_from(share);
    state.set_terraform_version(share.terraform_version());
    state
}

/// Stores a state made from a numbered snapshot, and logs the write before and after.
pub(crate) fn save(
    journal: &Journal,
    root: &InstanceId,
    store: &mut Store,
    (snapshot, state): (u64, &State),
    pauses: &[Duration],
) -> Result<(), StoreError> {
    store.save(state, pauses, &|mark| {
        journal.record(Entry::Attempt { root: root.clone(), snapshot, mark: mark.clone() });
    })?;
    journal.record(Entry::Stored { root: root.clone(), snapshot, stored: Stored::of(&store.seen) });
    Ok(())
}
