//! The record of one composed apply, from which its states can be finished after a crash.
//!
//! A journal is the directory `journal` beside a generated root. It holds `header.json`, the
//! append-only `log`, and the newest snapshot. It is removed once every state is in its backend.

use std::fs::{File, OpenOptions};
use std::io::Write;
use std::os::unix::fs::OpenOptionsExt;
use std::path::{Path, PathBuf};
use std::sync::Mutex;

use serde::{Deserialize, Serialize};
use terrace_compose::StateMap;
use terrace_config::{InstanceId, Location};

use crate::Error;
use crate::pool::hold;
use crate::scratch::{dead_runs, make_dir};
use crate::store::Mark;

const FORMAT_VERSION: u32 = 1;
const HEADER: &str = "header.json";

#[derive(Serialize, Deserialize)]
pub(crate) struct Header {
    format_version: u32,
    pub(crate) map: StateMap,
    /// The members with work, upstream first.
    pub(crate) members: Vec<Member>,
}

#[derive(Serialize, Deserialize)]
pub(crate) struct Member {
    pub(crate) id: InstanceId,
    pub(crate) location: Option<Location>,
    /// The state that the apply started from.
    pub(crate) base: Option<Mark>,
}

/// One line of the log.
#[derive(Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub(crate) enum Entry {
    /// The engine started with this process id.
    Engine(u32),
    /// The engine finished an operation.
    Completed { root: InstanceId, address: String, action: String, id: Option<String> },
    /// A write made from this snapshot is about to be sent.
    Attempt { root: InstanceId, snapshot: u64, mark: Mark },
    /// The root's last state is in its backend.
    Settled(InstanceId),
}

pub(crate) struct Journal {
    dir: PathBuf,
    log: Mutex<File>,
}

impl Journal {
    /// Starts a journal in the directory that also holds the generated root.
    pub(crate) fn create(
        parent: &Path,
        map: StateMap,
        members: Vec<Member>,
    ) -> Result<Self, Error> {
        let dir = parent.join("journal");
        make_dir(&dir)?;
        let log = OpenOptions::new().append(true).create(true).mode(0o600).open(dir.join("log"));
        let journal = Self { log: Mutex::new(log.map_err(Error::io(&dir))?), dir };
        let header = Header { format_version: FORMAT_VERSION, map, members };
        let header = serde_json::to_vec(&header).map_err(std::io::Error::from);
        journal.keep(HEADER, &header.map_err(Error::io(&journal.dir))?)?;
        Ok(journal)
    }

    pub(crate) fn record(&self, entry: &Entry) -> Result<(), Error> {
        let append = || {
            // The leading newline ends a line that a full disk cut short.
            let line = format!("\n{}", serde_json::to_string(entry)?);
            let mut log = hold(&self.log);
            log.write_all(line.as_bytes())?;
            if matches!(entry, Entry::Attempt { .. }) { log.sync_data() } else { Ok(()) }
        };
        append().map_err(Error::io(&self.dir))
    }

    /// Keeps a snapshot, and only then drops the one before it.
    pub(crate) fn snapshot(&self, number: u64, bytes: &[u8]) -> Result<(), Error> {
        self.keep(&format!("snapshot-{number}.json"), bytes)?;
        let _ = std::fs::remove_file(self.dir.join(format!("snapshot-{}.json", number - 1)));
        Ok(())
    }

    /// Writes a whole file or none of it, and returns its path.
    pub(crate) fn keep(&self, name: &str, bytes: &[u8]) -> Result<PathBuf, Error> {
        let path = self.dir.join(name);
        let write = || {
            let mut file = tempfile::NamedTempFile::new_in(&self.dir)?;
            file.write_all(bytes)?;
            file.as_file().sync_all()?;
            file.persist(&path)?;
            File::open(&self.dir)?.sync_all()
        };
        write().map_err(Error::io(&path))?;
        Ok(path)
    }

    /// Ends a journal whose states are all saved.
    pub(crate) fn close(&self) {
        let _ = std::fs::remove_file(self.dir.join(HEADER));
        let _ = std::fs::remove_dir_all(&self.dir);
    }
}

/// The journals in one run's directory.
pub(crate) fn find(run: &Path) -> Vec<PathBuf> {
    let entries = std::fs::read_dir(run).into_iter().flatten().flatten();
    let journals = entries.map(|entry| entry.path().join("journal"));
    journals.filter(|dir| dir.join(HEADER).exists()).collect()
}

/// Reads a journal's header and the complete lines of its log.
pub(crate) fn read(dir: &Path) -> Result<(Header, Vec<Entry>), Error> {
    let path = dir.join(HEADER);
    let header = || {
        let json: serde_json::Value = serde_json::from_slice(&std::fs::read(&path)?)?;
        if json["format_version"] != FORMAT_VERSION {
            return Err(std::io::Error::other("another release of terrace wrote this journal"));
        }
        Ok(serde_json::from_value(json)?)
    };
    let header = header().map_err(Error::io(&path))?;
    let log = std::fs::read(dir.join("log")).map_err(Error::io(dir))?;
    let lines = log.split(|byte| *byte == b'\n');
    Ok((header, lines.filter_map(|line| serde_json::from_slice(line).ok()).collect()))
}

/// The members of dead runs whose last state may not be in its backend.
pub(crate) fn unsettled(top: &Path) -> Result<Vec<Member>, Error> {
    let mut members = Vec::new();
    for dir in dead_runs(top).iter().flat_map(|run| find(run)) {
        let (header, log) = read(&dir)?;
        let settled = |id: &InstanceId| {
            log.iter().any(|entry| matches!(entry, Entry::Settled(root) if root == id))
        };
        members.extend(header.members.into_iter().filter(|member| !settled(&member.id)));
    }
    Ok(members)
}
