//! The record of one engine's apply, from which its states can be finished after a crash.
//!
//! A journal is a directory that holds `header.json`, the append-only `log`, and the newest
//! snapshot. It is removed once every state is in its backend. `docs/safety.md` has the format.

use std::collections::BTreeSet;
use std::fs::{File, OpenOptions};
use std::io::{self, Write};
use std::os::unix::fs::OpenOptionsExt;
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex};

use serde::{Deserialize, Serialize};
use sha2::{Digest, Sha256};
use terrace_compose::StateMap;
use terrace_config::{InstanceId, Location};
use terrace_statefile::State;

use crate::Error;
use crate::holder::Process;
use crate::pool::hold;
use crate::scratch::{dead_runs, make_dir, write_whole};
use crate::store::{Mark, Seen};

const FORMAT_VERSION: u32 = 1;
const HEADER: &str = "header.json";
const LOG: &str = "log";
/// What the engine writes into its working directory when it cannot save its last state.
pub(crate) const ERRORED: &str = "errored.tfstate";

#[derive(Serialize, Deserialize)]
pub(crate) struct Header {
    format_version: u32,
    pub(crate) work: Work,
    /// The members with work, upstream first.
    pub(crate) members: Vec<Member>,
}

/// What the engine ran.
#[derive(Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub(crate) enum Work {
    /// The generated root beside the journal.
    Composed(StateMap),
    /// One root in its own directory, whose state the engine writes itself.
    Alone {
        /// From the top.
        path: String,
        /// The digest of an [`ERRORED`] file that was there already.
        errored_before: Option<String>,
        /// Whether other instances run in that directory too.
        shared: bool,
    },
}

#[derive(Serialize, Deserialize)]
pub(crate) struct Member {
    pub(crate) id: InstanceId,
    pub(crate) location: Option<Location>,
    /// The state that the apply started from.
    pub(crate) base: Stored,
}

/// A state that a backend is known to have held.
#[derive(Clone, Serialize, Deserialize)]
pub(crate) struct Stored {
    pub(crate) mark: Option<Mark>,
    /// See [`objects_digest`].
    pub(crate) objects: String,
}

impl Stored {
    pub(crate) fn of(seen: &Seen) -> Self {
        let objects = objects_digest(seen.state.as_deref().unwrap_or(&State::empty()));
        Self { mark: seen.mark.clone(), objects }
    }
}

/// Equal for two states that record the same about their real objects.
pub(crate) fn objects_digest(state: &State) -> String {
    let mut objects = State::empty();
    objects.take_resources_from(state);
    objects.retain_resources(&mut |address| address.mode == terrace_address::Mode::Managed);
    objects.retain_dependencies(&mut |address| address.mode == terrace_address::Mode::Managed);
    digest(&objects.content_bytes())
}

pub(crate) fn digest(bytes: &[u8]) -> String {
    hex::encode(Sha256::digest(bytes))
}

/// An object that the engine said it had created.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, schemars::JsonSchema)]
pub struct Created {
    /// Its address in its root.
    pub address: String,
    /// Its id, unless it has none or that is a secret.
    pub id: Option<String>,
}

impl std::fmt::Display for Created {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.write_str(&self.address)?;
        self.id.iter().try_for_each(|id| write!(f, " (id {id})"))
    }
}

/// One line of the log.
#[derive(Clone, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub(crate) enum Entry {
    /// The engine started.
    Engine(Process),
    /// The engine finished an operation.
    Completed { root: InstanceId, address: String, action: String, id: Option<String> },
    /// A write made from this snapshot is about to be sent.
    Attempt { root: InstanceId, snapshot: u64, mark: Mark },
    /// The backend holds the root's share of this snapshot.
    Stored { root: InstanceId, snapshot: u64, stored: Stored },
    /// The root needs nothing more.
    Settled(InstanceId),
}

/// The objects of `root` that `log` calls created and that `state` does not have.
pub(crate) fn missing(log: &[Entry], root: &InstanceId, state: &State) -> Vec<Created> {
    let objects = state.objects();
    let known: BTreeSet<_> =
        objects.iter().map(|object| (object.address.as_str(), object.id.as_deref())).collect();
    let addresses: BTreeSet<_> = known.iter().map(|(address, _)| *address).collect();
    let has = |address: &str, id: Option<&str>| match id {
        Some(_) => known.contains(&(address, id)) || known.contains(&(address, None)),
        None => addresses.contains(address),
    };
    // No apply destroys what it has created, so later entries take nothing back.
    let create = terrace_apply_output::Operation::Create.to_string();
    let lost = |entry: &Entry| match entry {
        Entry::Completed { root: owner, address, action, id }
            if owner == root && *action == create && !has(address, id.as_deref()) =>
        {
            Some(Created { address: address.clone(), id: id.clone() })
        }
        _ => None,
    };
    log.iter().filter_map(lost).collect()
}

/// The changes that a journal makes to its directory.
pub(crate) trait Disk: Send + Sync {
    fn append(&self, log: &File, line: &[u8], durable: bool) -> io::Result<()>;
    /// Writes a whole file or none of it.
    fn keep(&self, path: &Path, bytes: &[u8]) -> io::Result<()>;
    /// Removes a file or a directory, if it can.
    fn remove(&self, path: &Path);
}

pub(crate) struct Files;

impl Disk for Files {
    fn append(&self, mut log: &File, line: &[u8], durable: bool) -> io::Result<()> {
        log.write_all(line)?;
        if durable { log.sync_data() } else { Ok(()) }
    }

    fn keep(&self, path: &Path, bytes: &[u8]) -> io::Result<()> {
        write_whole(path, bytes, true)
    }

    fn remove(&self, path: &Path) {
        let _ = std::fs::remove_file(path).or_else(|_| std::fs::remove_dir_all(path));
    }
}

pub(crate) struct Journal {
    dir: PathBuf,
    disk: Arc<dyn Disk>,
    /// The file, and every entry that was meant for it.
    log: Mutex<(File, Vec<Entry>)>,
}

impl Journal {
    /// Starts a journal in a directory of the run.
    pub(crate) fn create(
        disk: Arc<dyn Disk>,
        parent: &Path,
        work: Work,
        members: Vec<Member>,
    ) -> Result<Self, Error> {
        let dir = parent.join("journal");
        make_dir(&dir)?;
        let journal = Self::open(disk, &dir)?;
        // With room set aside, a disk that fills up later still takes the log.
        #[cfg(target_os = "linux")]
        let _ = rustix::fs::fallocate(
            &hold(&journal.log).0,
            rustix::fs::FallocateFlags::KEEP_SIZE,
            0,
            (16 << 10) * (members.len() as u64 + 1),
        );
        let header = Header { format_version: FORMAT_VERSION, work, members };
        let header = serde_json::to_vec(&header).map_err(io::Error::from);
        journal.keep(HEADER, &header.map_err(Error::io(&dir))?)?;
        Ok(journal)
    }

    pub(crate) fn open(disk: Arc<dyn Disk>, dir: &Path) -> Result<Self, Error> {
        let log = OpenOptions::new().append(true).create(true).mode(0o600).open(dir.join(LOG));
        let log = Mutex::new((log.map_err(Error::io(dir))?, Vec::new()));
        Ok(Self { dir: dir.to_owned(), disk, log })
    }

    /// Adds an entry if it can. With a full disk, the backends are the only place left for the
    /// states, so nothing waits for the log.
    pub(crate) fn record(&self, entry: Entry) {
        let mut log = hold(&self.log);
        if let Ok(json) = serde_json::to_string(&entry) {
            // The leading newline ends a line that a full disk cut short.
            let durable = matches!(entry, Entry::Attempt { .. });
            let _ = self.disk.append(&log.0, format!("\n{json}").as_bytes(), durable);
        }
        log.1.push(entry);
    }

    /// The objects of `root` whose creation this process recorded and that `state` does not have.
    pub(crate) fn missing(&self, root: &InstanceId, state: &State) -> Vec<Created> {
        missing(&hold(&self.log).1, root, state)
    }

    /// Keeps a snapshot, and only then drops those before it.
    pub(crate) fn snapshot(&self, number: u64, bytes: &[u8]) -> Result<(), Error> {
        self.keep(&format!("snapshot-{number}.json"), bytes)?;
        let older = snapshots(&self.dir).into_iter().filter(|(other, _)| *other < number);
        older.for_each(|(_, path)| self.disk.remove(&path));
        Ok(())
    }

    /// Keeps the last state of the member at this position, and returns its path.
    pub(crate) fn keep_unsaved(&self, member: usize, state: &State) -> Result<PathBuf, Error> {
        self.keep(&unsaved_name(member), &state.to_bytes())
    }

    fn keep(&self, name: &str, bytes: &[u8]) -> Result<PathBuf, Error> {
        let path = self.dir.join(name);
        self.disk.keep(&path, bytes).map_err(Error::io(&path))?;
        Ok(path)
    }

    /// Ends a journal whose states are all saved.
    pub(crate) fn close(&self) {
        self.disk.remove(&self.dir.join(HEADER));
        self.disk.remove(&self.dir);
    }
}

pub(crate) fn unsaved_name(member: usize) -> String {
    format!("unsaved-{member}.tfstate")
}

/// The snapshots in a journal with their numbers, oldest first.
pub(crate) fn snapshots(dir: &Path) -> Vec<(u64, PathBuf)> {
    let numbered = |entry: std::fs::DirEntry| {
        let name = entry.file_name().into_string().ok()?;
        Some((name.strip_prefix("snapshot-")?.strip_suffix(".json")?.parse().ok()?, entry.path()))
    };
    let entries = std::fs::read_dir(dir).into_iter().flatten().flatten();
    let mut found: Vec<_> = entries.filter_map(numbered).collect();
    found.sort();
    found
}

/// The journals in one run's directory.
pub(crate) fn find(run: &Path) -> Vec<PathBuf> {
    let entries = std::fs::read_dir(run).into_iter().flatten().flatten();
    let mut journals: Vec<_> = entries.map(|entry| entry.path().join("journal")).collect();
    journals.retain(|dir| dir.join(HEADER).exists());
    journals.sort();
    journals
}

/// Reads a journal's header and the complete lines of its log.
pub(crate) fn read(dir: &Path) -> Result<(Header, Vec<Entry>), Error> {
    let path = dir.join(HEADER);
    let header = || {
        let json: serde_json::Value = serde_json::from_slice(&std::fs::read(&path)?)?;
        if json["format_version"] != FORMAT_VERSION {
            return Err(io::Error::other("another release of terrace wrote this journal"));
        }
        Ok(serde_json::from_value(json)?)
    };
    Ok((header().map_err(Error::io(&path))?, read_log(dir).map_err(Error::io(dir))?))
}

fn read_log(dir: &Path) -> io::Result<Vec<Entry>> {
    let log = std::fs::read(dir.join(LOG))?;
    let lines = log.split(|byte| *byte == b'\n');
    Ok(lines.filter_map(|line| serde_json::from_slice(line).ok()).collect())
}

/// The engines of a run that are still applying, or stopping.
pub(crate) fn running_engines(run: &Path) -> Vec<Process> {
    let entries = find(run).into_iter().flat_map(|dir| read_log(&dir).unwrap_or_default());
    let running = |entry| match entry {
        Entry::Engine(engine) if engine.may_run_here() => Some(engine),
        _ => None,
    };
    entries.filter_map(running).collect()
}

/// The roots that a log calls settled.
pub(crate) fn settled(log: &[Entry]) -> BTreeSet<&InstanceId> {
    let roots = log.iter().filter_map(|entry| match entry {
        Entry::Settled(root) => Some(root),
        _ => None,
    });
    roots.collect()
}

/// The members of dead runs whose last state may not be in its backend.
pub(crate) fn unsettled(top: &Path) -> Result<Vec<Member>, Error> {
    let mut members = Vec::new();
    for dir in dead_runs(top).iter().flat_map(|run| find(run)) {
        let (header, log) = read(&dir)?;
        let settled = settled(&log);
        members.extend(header.members.into_iter().filter(|member| !settled.contains(&member.id)));
    }
    Ok(members)
}
