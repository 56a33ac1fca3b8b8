//! Finishes one journal, member by member.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};
use std::sync::Mutex;
use std::time::Duration;

use terrace_compose::same_state;
use terrace_config::InstanceId;
use terrace_statefile::State;
use terrace_statemgr::LockInfo;

use super::remains::{LAST, Leavings, Remains};
use super::{Finding, LockFate, Rescue, StateFate};
use crate::journal::{self, Entry, Header, Journal, Member, Stored, Work};
use crate::pool::{self, hold};
use crate::scratch::{make_dir, run_id};
use crate::store::{Mark, Store, StoreError};
use crate::{Error, writer};

/// One member of a journal that is not settled.
struct Case<'a> {
    member: &'a Member,
    log: &'a [Entry],
    journal: &'a Journal,
    /// What the copies that are made for the user are called.
    name: String,
}

/// What the log says about one member's backend.
struct History<'a> {
    /// The last state that it is known to have held.
    known: &'a Stored,
    /// Writes that may have arrived since.
    unanswered: Vec<Mark>,
    /// The snapshot that `known` came from.
    snapshot: u64,
    /// The same for every write that was sent.
    sent: Vec<(u64, &'a Mark)>,
}

impl<'a> Case<'a> {
    fn history(&self) -> History<'a> {
        let mut history = History {
            known: &self.member.base,
            unanswered: Vec::new(),
            snapshot: 0,
            sent: Vec::new(),
        };
        for entry in self.log {
            match entry {
                Entry::Attempt { root, snapshot, mark } if *root == self.member.id => {
                    history.unanswered.push(mark.clone());
                    history.sent.push((*snapshot, mark));
                }
                Entry::Stored { root, snapshot, stored } if *root == self.member.id => {
                    let content = stored.mark.as_ref().map(|mark| &mark.content);
                    if history.unanswered.last().map(|mark| &mark.content) == content {
                        history.unanswered.pop();
                    }
                    (history.known, history.snapshot) = (stored, *snapshot);
                }
                _ => {}
            }
        }
        history
    }
}

impl Rescue<'_> {
    pub(super) fn settle(
        &self,
        dir: &Path,
        header: &Header,
        log: &[Entry],
    ) -> Result<Vec<Finding>, Error> {
        let journal = Journal::open(self.disk.clone(), dir)?;
        let settled = journal::settled(log);
        let mut members: Vec<_> = header.members.iter().enumerate().collect();
        members.retain(|(_, member)| !settled.contains(&member.id));
        let stores = pool::map(&members, self.width, |(_, member)| {
            let mut store = (self.open)(&member.id, member.location.as_ref())?;
            store.refresh().map_err(|error| format!("its state cannot be read: {error}"))?;
            Ok::<_, String>(Mutex::new(store))
        });
        let state = |((_, member), store): (&(usize, &Member), &Result<Mutex<Store>, String>)| {
            let state = hold(store.as_ref().ok()?).seen.state.as_deref()?.clone();
            Some((member.id.clone(), state))
        };
        let stored: BTreeMap<InstanceId, State> =
            members.iter().zip(&stores).filter_map(state).collect();
        let leavings = Leavings::read(self.top, dir, header, &stored);
        let alone = matches!(header.work, Work::Alone { .. });
        let run = dir.ancestors().nth(2).map(run_id).unwrap_or_default();
        let batch = dir.parent().map(run_id).unwrap_or_default();

        let mut findings = Vec::new();
        // In the header's order, upstream first.
        for ((at, member), store) in members.into_iter().zip(&stores) {
            let case = Case { member, log, journal: &journal, name: format!("{run}-{batch}-{at}") };
            let mut finding = Finding::new(&member.id);
            let remains = leavings.remains(at);
            let state = remains.as_ref().ok().and_then(Option::as_ref);
            finding.engine_lost = !alone && state.is_none_or(|state| state.snapshot != LAST);
            let fate = match (store, &remains) {
                (Ok(store), Ok(remains)) => {
                    self.mend(&case, &mut hold(store), remains.as_ref(), &mut finding)
                }
                (Err(why), _) | (_, Err(why)) => Err(why.clone()),
            };
            let fate = fate.unwrap_or_else(|why| {
                finding.error = Some(why);
                StateFate::Unsaved
            });
            let open = matches!(fate, StateFate::Refused | StateFate::Unsaved);
            if open && alone {
                finding.kept.clone_from(&leavings.file);
            } else if open && self.acts {
                finding.kept = self.copy_out(&case, state, &leavings).ok();
            }
            let discarded = open && self.remedies.discard.contains(&member.id);
            finding.state = Some(if discarded { StateFate::Discarded } else { fate });
            if discarded && self.acts && finding.kept.is_none() && leavings.file.is_some() {
                finding.state = Some(fate);
                finding.error = Some("no copy of its state could be kept".to_owned());
            } else if discarded {
                finding.error = None;
                if let Ok(store) = store {
                    let released = self.release(&mut hold(store), &mut finding, &BTreeSet::new());
                    finding.error = released.err().map(|error| error.to_string());
                }
            }
            if self.acts && !finding.is_open() {
                let written = matches!(fate, StateFate::Written | StateFate::Overwritten);
                if let Some(file) = leavings.file.as_ref().filter(|_| alone && written) {
                    self.disk.remove(file);
                }
                journal.record(Entry::Settled(member.id.clone()));
            }
            findings.push(finding);
        }
        if self.acts && !findings.iter().any(Finding::is_open) {
            journal.close();
        }
        Ok(findings)
    }

    /// Brings one backend up to date. After an error the state stays locked, so that nobody plans
    /// from what the backend still holds.
    fn mend(
        &self,
        case: &Case<'_>,
        store: &mut Store,
        remains: Option<&Remains>,
        finding: &mut Finding,
    ) -> Result<StateFate, String> {
        let id = &case.member.id;
        let stored = store.seen.state.as_deref().cloned().unwrap_or_default();
        let mut fate = remains.map_or(StateFate::Complete, |remains| judge(case, store, remains));
        if let (StateFate::Refused, Some(remains)) = (fate, remains) {
            let own: BTreeSet<_> =
                remains.state.objects().into_iter().map(|it| (it.address, it.id)).collect();
            let theirs = stored.objects().into_iter().map(|it| (it.address, it.id));
            finding.only_stored = theirs.filter(|it| !own.contains(it)).map(|it| it.0).collect();
            if self.remedies.overwrite.contains(id) {
                fate = StateFate::Overwritten;
            }
        }
        let writes = matches!(fate, StateFate::Written | StateFate::Overwritten);
        let write = remains.filter(|_| writes && !self.remedies.discard.contains(id));
        let last = write.map_or(&stored, |remains| &remains.state);
        finding.missing = journal::missing(case.log, id, last);
        if let Some(remains) = remains.filter(|_| write.is_none() && fate != StateFate::Complete) {
            finding.missing.extend(only_in(&remains.state, &stored, &finding.missing));
        }

        self.release(store, finding, &BTreeSet::new()).map_err(|error| error.to_string())?;
        if self.acts && store.client().is_local() {
            // The lock went with its process, but not its record. A live one refuses this.
            let nobody = LockInfo::default().id;
            let _ = store.client().locker().map(|locker| locker.force_unlock(&nobody));
        }
        let Some(remains) = write else {
            return Ok(if writes { StateFate::Unsaved } else { fate });
        };
        if !self.acts {
            return Ok(fate);
        }
        if fate == StateFate::Overwritten {
            let name = format!("{}-replaced-{}", case.name, stored.serial());
            finding.kept = Some(self.keep(&name, &stored.to_bytes()).map_err(|e| e.to_string())?);
        }
        if let Some(info) = &self.lock {
            let info = LockInfo::new(&info.operation, &info.who, &info.info);
            store.lock(&info, Duration::ZERO, &|| false).map_err(|error| error.to_string())?;
        }
        // This writes only over the state that was judged above.
        let state = (remains.snapshot, &remains.state);
        match writer::save(case.journal, id, store, state, self.pauses) {
            Ok(()) => {}
            Err(StoreError::MovedOn) => fate = StateFate::Refused,
            Err(error) => {
                finding.lock.iter_mut().for_each(|lock| lock.fate = LockFate::Kept);
                return Err(error.to_string());
            }
        }
        finding.error = store.unlock().err().map(|why| format!("it is still locked: {why}"));
        Ok(fate)
    }

    /// Puts a state that stays unsaved where the user can read or push it.
    fn copy_out(
        &self,
        case: &Case<'_>,
        remains: Option<&Remains>,
        leavings: &Leavings<'_>,
    ) -> Result<PathBuf, Error> {
        let Some(remains) = remains else {
            let file = leavings.file.clone().unwrap_or_default();
            let bytes = std::fs::read(&file).map_err(Error::io(&file))?;
            return self.keep(&format!("{}-group", case.name), &bytes);
        };
        let mut state = remains.state.clone();
        // It follows the last state of this run, so the engine will not push it over a newer one.
        match &case.history().known.mark {
            Some(known) => {
                state.set_lineage(&known.lineage);
                state.set_serial(known.serial.saturating_add(1));
            }
            None => {
                state.set_lineage(&uuid::Uuid::new_v4().to_string());
                state.set_serial(1);
            }
        }
        self.keep(&case.name, &state.to_bytes())
    }

    fn keep(&self, name: &str, bytes: &[u8]) -> Result<PathBuf, Error> {
        let dir = self.top.join(".terrace/kept");
        make_dir(&dir)?;
        let path = dir.join(format!("{name}.tfstate"));
        self.disk.keep(&path, bytes).map_err(Error::io(&path))?;
        Ok(path)
    }
}

/// Whether `remains` is to be written over what `store` has just seen.
fn judge(case: &Case<'_>, store: &Store, remains: &Remains) -> StateFate {
    let (history, found) = (case.history(), &store.seen);
    let same = match &found.state {
        Some(stored) => same_state(stored, &remains.state),
        None => !remains.state.has_managed_objects() && remains.state.outputs().is_empty(),
    };
    // A full disk can keep a snapshot out of the journal, while its shares reach the backends.
    let superseded = history.snapshot > remains.snapshot
        || history.sent.iter().any(|(snapshot, sent)| {
            *snapshot > remains.snapshot
                && found.mark.as_ref().is_some_and(|found| found.content == sent.content)
        });
    let ours = store.descends(found, history.known.mark.as_ref(), &history.unanswered);
    if same || superseded {
        StateFate::Complete
    } else if ours && !remains.doubtful {
        StateFate::Written
    } else if !ours && history.known.objects == journal::objects_digest(&remains.state) {
        // The other writer started from a state that had every object.
        StateFate::Complete
    } else {
        StateFate::Refused
    }
}

/// The objects of `state` that are neither in `other` nor `listed` already.
fn only_in(state: &State, other: &State, listed: &[crate::Created]) -> Vec<crate::Created> {
    let theirs: BTreeSet<_> = other.objects().into_iter().map(|it| (it.address, it.id)).collect();
    let listed: BTreeSet<_> = listed.iter().map(|created| &created.address).collect();
    let own = state.objects().into_iter().map(|it| (it.address, it.id));
    let own = own.filter(|it| !theirs.contains(it) && !listed.contains(&it.0));
    own.map(|(address, id)| crate::Created { address, id }).collect()
}
