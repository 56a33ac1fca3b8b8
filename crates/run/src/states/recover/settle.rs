//! Finishes one apply: brings its backend up to date, but never over another writer's state.

use std::collections::BTreeSet;
use std::path::PathBuf;
use std::time::Duration;

use terrace_compose::same_state;
use terrace_review::{Created, Finding, LockFate, StateFate};
use terrace_statefile::State;
use terrace_statemgr::{Error as BackendError, LockId, Manager};

use super::Pass;
use crate::history::History;
use crate::states::unfinished::{self, LastState, Unfinished, objects_digest};
use crate::states::{Fingerprint, StateAsRead};
use crate::workdir::FileError;
use crate::workdir::files::write_whole;

/// The pauses between the tries of one write.
const PAUSES: [Duration; 3] =
    [Duration::from_millis(250), Duration::from_secs(1), Duration::from_secs(2)];

/// A backend as `recover` finds it.
struct Backend {
    manager: Manager,
    found: StateAsRead,
    /// What a local file holds instead of a state, after a write that was cut short.
    torn: Option<Vec<u8>>,
}

impl Pass<'_> {
    pub(super) fn settle(&self, apply: &Unfinished) -> Finding {
        let top = self.scratch.top();
        let mut finding = Finding::new(&apply.id);
        finding.engine_lost = apply.shared_apply().is_some_and(|member| member.engine_lost());
        let mut backend = self.read(apply);
        let found = backend.as_ref().map(|backend| backend.found.clone()).unwrap_or_default();
        let last = apply.last_state(top, &found);
        let fate = match (&mut backend, &last) {
            (Ok(backend), Ok(last)) => self.mend(apply, backend, last.as_ref(), &mut finding),
            (Err(why), _) => Err(why.clone()),
            (_, Err(why)) => Err(why.clone()),
        };
        let fate = fate.unwrap_or_else(|why| {
            finding.error = Some(why);
            StateFate::Unsaved
        });
        finding.state = Some(fate);

        if let (Ok(backend), true) = (&backend, self.acts && !finding.is_open()) {
            History::note_settled(self.states, &apply.id, backend.manager.stored());
        }

        if finding.is_open() {
            let file = apply.file(top);
            if apply.shared_apply().is_none() {
                finding.kept.clone_from(&file);
            } else if self.acts {
                // The journal goes once it is settled, so the user gets a copy.
                let whole = || std::fs::read(file.as_ref()?).ok();
                let bytes = last.ok().flatten().map(|last| last.state.to_bytes()).or_else(whole);
                finding.kept = bytes.and_then(|bytes| self.keep(&apply.name, &bytes).ok());
            }
            if self.remedies.discard.contains(&apply.id) {
                self.discard(apply, backend.ok(), file.is_some(), &mut finding);
            }
        }
        if self.acts && !finding.is_open() {
            apply.close(top, matches!(fate, StateFate::Written | StateFate::Overwritten));
        }
        finding
    }

    fn read(&self, apply: &Unfinished) -> Result<Backend, String> {
        let mut manager = self.open(&apply.id, apply.location.as_ref())?;
        let unreadable = |error| format!("its state cannot be read: {error}");
        let torn = match manager.refresh() {
            Ok(()) => None,
            Err(BackendError::State(_))
                if manager.client().is_local() && apply.file(self.scratch.top()).is_some() =>
            {
                manager.pull().map_err(unreadable)?
            }
            Err(error) => return Err(unreadable(error)),
        };
        Ok(Backend { found: StateAsRead::of(manager.stored()), manager, torn })
    }

    fn discard(&self, apply: &Unfinished, backend: Option<Backend>, left: bool, it: &mut Finding) {
        if self.acts && left && it.kept.is_none() {
            it.error = Some("no copy of its state could be kept".to_owned());
            return;
        }
        (it.state, it.error) = (Some(StateFate::Discarded), None);
        if let Some(mut backend) = backend {
            let released = self.release(&mut backend.manager, Some(apply), it, &BTreeSet::new());
            it.error = released.err().map(|error| error.to_string());
        }
    }

    /// Decides what becomes of the last state, and writes it if this pass acts.
    fn mend(
        &self,
        apply: &Unfinished,
        backend: &mut Backend,
        last: Option<&LastState>,
        finding: &mut Finding,
    ) -> Result<StateFate, String> {
        let stored = backend.found.state.as_deref().cloned().unwrap_or_default();
        let mut fate = last.map_or(StateFate::Complete, |last| judge(apply, backend, last));
        if let (StateFate::Refused, Some(last)) = (fate, last) {
            finding.only_stored =
                only_in(&stored, &last.state).into_iter().map(|object| object.address).collect();
            if self.remedies.overwrite.contains(&apply.id) {
                fate = StateFate::Overwritten;
            }
        }
        let writes = matches!(fate, StateFate::Written | StateFate::Overwritten);
        let wanted = if writes && !self.remedies.discard.contains(&apply.id) { last } else { None };
        finding.missing =
            unfinished::missing(&apply.created, wanted.map_or(&stored, |it| &it.state));
        let known = wanted.map_or(&stored, |it| &it.state).objects();
        finding.in_flight.clone_from(&apply.creating);
        finding.in_flight.retain(|address| known.iter().all(|object| object.address != *address));
        if let (Some(last), None, true) = (last, wanted, fate != StateFate::Complete) {
            let mut unstored = only_in(&last.state, &stored);
            unstored
                .retain(|it| !finding.missing.iter().any(|listed| listed.address == it.address));
            finding.missing.extend(unstored);
        }

        let manager = &mut backend.manager;
        self.release(manager, Some(apply), finding, &BTreeSet::new()).map_err(text)?;
        if self.acts && manager.client().is_local() {
            // The lock went with its process, but not its record. A live one refuses this.
            let _ = manager.locker().map(|locker| locker.force_unlock(&LockId::default()));
        }
        match wanted {
            Some(wanted) if self.acts => self.write(apply, backend, &wanted.state, fate, finding),
            None if writes => Ok(StateFate::Unsaved),
            _ => Ok(fate),
        }
    }

    /// After an error the state stays locked, so that nobody plans from what the backend holds.
    fn write(
        &self,
        apply: &Unfinished,
        Backend { manager, found, torn }: &mut Backend,
        state: &State,
        mut fate: StateFate,
        finding: &mut Finding,
    ) -> Result<StateFate, String> {
        if let Some(replaced) = torn.as_deref() {
            finding.kept =
                Some(self.keep(&format!("{}-torn", apply.name), replaced).map_err(text)?);
        } else if let (StateFate::Overwritten, Some(replaced)) = (fate, &found.state) {
            let name = format!("{}-replaced-{}", apply.name, replaced.serial());
            finding.kept = Some(self.keep(&name, &replaced.to_bytes()).map_err(text)?);
        }
        let locking = self.states.locking_of_push(&apply.id);
        let lock = self.states.lock(&apply.id, manager, locking, "recover").map_err(text)?;
        // The manager writes only over what was read and judged.
        let written = if found.state.is_none() && manager.client().is_local() {
            manager.copy_in(state)
        } else {
            manager.write_state(state);
            manager.persist_patiently(&PAUSES)
        };
        match written {
            Ok(()) => History::note_recovered(
                self.states,
                &apply.id,
                found.state.as_deref(),
                manager.stored(),
            ),
            Err(BackendError::Conflict(_)) => fate = StateFate::Refused,
            Err(error) => {
                finding.lock.iter_mut().for_each(|lock| lock.fate = LockFate::Kept);
                return Err(error.to_string());
            }
        }
        let unlocked = self.states.unlock(manager, lock);
        finding.error = unlocked.err().map(|why| format!("it is still locked: {why}"));
        Ok(fate)
    }

    fn keep(&self, name: &str, bytes: &[u8]) -> Result<PathBuf, FileError> {
        let path = self.scratch.checkout_dir("kept")?.join(format!("{name}.tfstate"));
        write_whole(&path, bytes).map(|()| path)
    }
}

/// Whether the last state is to be written over what the backend holds.
fn judge(apply: &Unfinished, backend: &Backend, last: &LastState) -> StateFate {
    let (found, client) = (&backend.found, backend.manager.client());
    let same = match &found.state {
        Some(stored) => same_state(stored, &last.state),
        None => !last.state.has_managed_objects() && last.state.outputs().is_empty(),
    };
    // An engine that wrote for terrace picked its own serial, and its own lineage for a first state.
    let was_sent = |found: &Fingerprint| {
        let is_it = |sent: &Fingerprint| {
            sent == found || client.rewrites() && sent.content == found.content
        };
        apply.unanswered.iter().any(is_it)
    };
    // The engine empties a local file before it writes it, so a full disk leaves no state there.
    let emptied = client.is_local() && found.state.is_none();
    let ours = apply.base.is_still(found) || found.mark.as_ref().is_some_and(was_sent);
    if same && backend.torn.is_none() {
        StateFate::Complete
    } else if (ours || emptied) && !last.doubtful {
        StateFate::Written
    } else if !ours && !emptied && apply.base.objects == objects_digest(&last.state) {
        // The other writer started from a state that had every object.
        StateFate::Complete
    } else {
        StateFate::Refused
    }
}

/// The objects of `state` that `other` does not have.
fn only_in(state: &State, other: &State) -> Vec<Created> {
    let theirs: BTreeSet<_> = other.objects().into_iter().map(|it| (it.address, it.id)).collect();
    let own = state.objects().into_iter().map(|it| (it.address, it.id));
    own.filter(|it| !theirs.contains(it)).map(|(address, id)| Created { address, id }).collect()
}

fn text(error: impl ToString) -> String {
    error.to_string()
}
