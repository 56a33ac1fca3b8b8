//! Opens a journal of format 1, which release 0.1 kept while one engine applied several roots.
//!
//! A journal is the directory `.terrace/runs/RUN/N/journal`. `header.json` names its members, `log`
//! has one [`Entry`] on each line, and `snapshot-N.json` is the newest state of the whole group.
//! `unsaved-N.tfstate` is the last state of the member at position N, and `../root/errored.tfstate`
//! that of the group, which the engine left if terrace was gone.

use std::collections::BTreeMap;
use std::io::{self, Write};
use std::path::{Path, PathBuf};
use std::sync::{Arc, OnceLock};

use serde::{Deserialize, Serialize};
use terrace_compose::StateMap;
use terrace_config::{InstanceId, Location};
use terrace_review::Created;
use terrace_statefile::State;

use super::unfinished::{
    ERRORED, FilesInRoot, LastState, LeftBehind, StateBefore, Unfinished, load,
};
use super::{Fingerprint, StateAsRead};
use crate::workdir::FileError;
use crate::workdir::files::entries;
use crate::workdir::holder::Process;
use crate::workdir::scratch::file_name;

const HEADER: &str = "header.json";
const LOG: &str = "log";
/// The number that stands for a state which the engine left last, after any snapshot.
const LAST: u64 = u64::MAX;

#[derive(Deserialize)]
struct Header {
    work: Work,
    /// Upstream first.
    members: Vec<Listed>,
}

#[derive(Deserialize)]
#[serde(rename_all = "kebab-case")]
enum Work {
    Composed(StateMap),
    Alone(FilesInRoot),
}

#[derive(Deserialize)]
struct Listed {
    id: InstanceId,
    location: Option<Location>,
    base: StateBefore,
}

#[derive(Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
enum Entry {
    /// The engine started.
    Engine(Process),
    /// The engine finished an operation.
    Completed { root: InstanceId, address: String, action: String, id: Option<String> },
    /// A write made from this snapshot was about to be sent.
    Attempt { root: InstanceId, snapshot: u64, mark: Fingerprint },
    /// The backend holds the root's share of this snapshot.
    Stored { root: InstanceId, snapshot: u64, stored: StateBefore },
    /// The root needs nothing more.
    Settled(InstanceId),
}

struct Journal {
    dir: PathBuf,
    work: Work,
    /// The newest state of the group, once it is needed.
    newest: OnceLock<Option<Snapshot>>,
}

struct Snapshot {
    number: u64,
    file: PathBuf,
    state: Result<Option<State>, String>,
}

/// One root of a journal.
pub(super) struct Member {
    journal: Arc<Journal>,
    id: InstanceId,
    position: usize,
    /// The newest snapshot whose share is known to be in the backend.
    stored: u64,
    /// Every write that was sent, with the snapshot that it came from.
    sent: Vec<(u64, Fingerprint)>,
}

/// The members that are not settled, of all the journals in one run's directory.
pub(super) fn read_all(run: &Path) -> Result<Vec<Unfinished>, FileError> {
    let mut all = Vec::new();
    for dir in entries(run).into_iter().map(|batch| batch.join("journal")) {
        if dir.join(HEADER).exists() {
            all.extend(read(run, &dir).map_err(FileError::at(&dir.join(HEADER)))?);
        }
    }
    Ok(all)
}

fn read(run: &Path, dir: &Path) -> io::Result<Vec<Unfinished>> {
    let header: serde_json::Value = serde_json::from_slice(&std::fs::read(dir.join(HEADER))?)?;
    if header["format_version"] != 1 {
        return Err(io::Error::other("another release of terrace wrote this journal"));
    }
    let Header { work, members } = serde_json::from_value(header)?;
    let log = std::fs::read(dir.join(LOG))?;
    // A full disk may have cut a line short.
    let lines = log.split(|byte| *byte == b'\n');
    let log: Vec<Entry> = lines.filter_map(|line| serde_json::from_slice(line).ok()).collect();
    let journal = Arc::new(Journal { dir: dir.to_owned(), work, newest: OnceLock::new() });
    let replay = |(position, listed)| replay(run, &journal, position, listed, &log);
    Ok(members.into_iter().enumerate().filter_map(replay).collect())
}

/// What the log says of one member, unless it is settled.
fn replay(
    run: &Path,
    journal: &Arc<Journal>,
    position: usize,
    Listed { id, location, mut base }: Listed,
    log: &[Entry],
) -> Option<Unfinished> {
    let mut member =
        Member { journal: journal.clone(), id: id.clone(), position, stored: 0, sent: Vec::new() };
    let (mut unanswered, mut engines, mut created) =
        (Vec::<Fingerprint>::new(), Vec::new(), Vec::new());
    for entry in log {
        match entry {
            Entry::Settled(root) if *root == id => return None,
            Entry::Engine(process) => engines.push(process.clone()),
            Entry::Completed { root, address, action, id: object }
                if *root == id && action == "create" =>
            {
                created.push(Created { address: address.clone(), id: object.clone() });
            }
            Entry::Attempt { root, snapshot, mark } if *root == id => {
                unanswered.push(mark.clone());
                member.sent.push((*snapshot, mark.clone()));
            }
            Entry::Stored { root, snapshot, stored } if *root == id => {
                let content = stored.mark.as_ref().map(|mark| &mark.content);
                unanswered.pop_if(|last| Some(&last.content) == content);
                (base, member.stored) = (stored.clone(), *snapshot);
            }
            _ => {}
        }
    }
    let batch = journal.dir.parent().map(file_name).unwrap_or_default();
    let name = format!("{}-{batch}-{position}", file_name(run));
    let mut found = Unfinished::new(run, name, id, location, base, LeftBehind::Journal(member));
    (found.unanswered, found.engines, found.created) = (unanswered, engines, created);
    Some(found)
}

impl Journal {
    fn newest(&self) -> Option<&Snapshot> {
        let find = || {
            let file = self.dir.with_file_name("root").join(ERRORED);
            // The engine does not write that file atomically, so it may be cut short.
            if let Ok(Some(state)) = load(&file) {
                return Some(Snapshot { number: LAST, file, state: Ok(Some(state)) });
            }
            let numbered = |file: PathBuf| {
                let name = file_name(&file);
                Some((name.strip_prefix("snapshot-")?.strip_suffix(".json")?.parse().ok()?, file))
            };
            let (number, file) = entries(&self.dir).into_iter().filter_map(numbered).max()?;
            Some(Snapshot { number, state: load(&file), file })
        };
        self.newest.get_or_init(find).as_ref()
    }
}

impl Member {
    /// Where the engine may have left its state, if the root ran by itself.
    pub(super) fn in_root(&self) -> Option<&FilesInRoot> {
        match &self.journal.work {
            Work::Alone(files) => Some(files),
            Work::Composed(_) => None,
        }
    }

    /// The file with the newest state of its group.
    pub(super) fn file(&self) -> Option<PathBuf> {
        self.journal.newest().map(|snapshot| snapshot.file.clone())
    }

    fn unsaved(&self) -> Option<State> {
        load(&self.journal.dir.join(format!("unsaved-{}.tfstate", self.position))).ok()?
    }

    /// Whether its engine left no last state, so that what it was working on is unknown.
    pub(super) fn engine_lost(&self) -> bool {
        self.unsaved().is_none() && self.journal.newest().is_none_or(|it| it.number != LAST)
    }

    /// Its share of the group's newest state, unless the backend has had a later one.
    pub(super) fn last_state(
        &self,
        base: &StateBefore,
        found: &StateAsRead,
    ) -> Result<Option<LastState>, String> {
        // Only a run that saw its engine end knows whether the outputs are final.
        if let Some(state) = self.unsaved() {
            return Ok(Some(LastState { state, doubtful: false }));
        }
        let (Work::Composed(map), Some(newest)) = (&self.journal.work, self.journal.newest())
        else {
            return Ok(None);
        };
        // A full disk could keep a snapshot out of the journal, while its shares were stored.
        let is_later = |(snapshot, sent): &(u64, Fingerprint)| {
            *snapshot > newest.number
                && found.mark.as_ref().is_some_and(|found| found.content == sent.content)
        };
        if self.stored > newest.number || self.sent.iter().any(is_later) {
            return Ok(None);
        }
        let Some(group) = newest.state.as_ref()? else { return Ok(None) };
        let mut state = found.state.as_deref().cloned().unwrap_or_default();
        let before = BTreeMap::from([(self.id.clone(), state.clone())]);
        let mut shares = map.split(group, &before).map_err(|error| error.to_string())?;
        let Some(share) = shares.remove(&self.id) else { return Ok(None) };
        state.take_resources_from(&share);
        state.set_terraform_version(share.terraform_version());
        // A copy of it follows the run's last state, so no engine pushes it over a newer one.
        let (lineage, serial) = base.mark.as_ref().map_or(("", 0), |it| (&it.lineage, it.serial));
        state.set_lineage(if lineage.is_empty() { group.lineage() } else { lineage });
        state.set_serial(serial.saturating_add(1));
        Ok(Some(LastState { state, doubtful: false }))
    }

    /// A journal whose members are all settled goes with its run's directory.
    pub(super) fn settle(&self) {
        let append = || {
            let line = serde_json::to_string(&Entry::Settled(self.id.clone()))?;
            let log = std::fs::OpenOptions::new().append(true).open(self.journal.dir.join(LOG));
            log?.write_all(format!("\n{line}").as_bytes())
        };
        // If this fails, the next `recover` finds the member complete.
        let _ = append();
    }
}
