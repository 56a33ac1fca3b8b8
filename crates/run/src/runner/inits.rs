//! What `init` left for a generated root, kept in the user's cache for the same members' next plan.
//!
//! It is checked against the configuration and the providers' checksums, by the engine or for the
//! host, so a stale one costs a second try and nothing else.

use std::collections::{BTreeMap, BTreeSet};
use std::fmt::Write as _;
use std::io;
use std::path::{Path, PathBuf};
use std::time::{Duration, SystemTime};

use sha2::{Digest, Sha256};
use terrace_compose::Constraints;
use terrace_config::{LOCK_FILE, LockedProvider};

use super::Job;
use crate::workdir::files::{copy_tree, entries, private_dir};

/// A provider that only a state needs has no pin, and is looked up again after this long.
const FRESH_FOR: Duration = Duration::from_secs(24 * 3600);
const DATA: &str = ".terraform";
/// The variables that say where providers come from.
const SETTINGS: [&str; 6] = [
    "HOME",
    "TERRAFORM_CONFIG",
    "TF_CLI_CONFIG_FILE",
    "TF_PLUGIN_CACHE_DIR",
    "XDG_CONFIG_HOME",
    "XDG_DATA_HOME",
];

pub(super) struct KeptInit {
    home: PathBuf,
    /// All that decides the result of `init`, but for the providers' versions.
    key: String,
    /// The providers that the members' configurations need.
    configured: BTreeSet<String>,
    /// The versions that were locked or pinned before any `init`.
    versions: BTreeMap<String, String>,
    /// The generated root, and the lock file that it had before any `init`.
    root: PathBuf,
    lock_file: Option<Vec<u8>>,
}

impl KeptInit {
    /// `providers` are those that each member needs. `None` where the user asked `init` for
    /// something, such as `-upgrade`.
    pub(super) fn of(job: &Job<'_>, root: &Path, providers: &[BTreeSet<String>]) -> Option<Self> {
        let first = job.members[0];
        if !first.engine_args.init.is_empty() {
            return None;
        }
        let period = SystemTime::UNIX_EPOCH.elapsed().ok()?.as_secs() / FRESH_FOR.as_secs();
        let mut env = job.project.environment(first);
        terrace_engine::anchor_paths(&mut env, &first.dir);
        let settings = SETTINGS.map(|name| env.get(name));
        let (top, lock_file) = (&job.project.top, std::fs::read(root.join(LOCK_FILE)).ok());
        let mut locked = LockedProvider::read_all(root).ok()?;
        let versions =
            locked.iter().map(|(it, entry)| (it.clone(), entry.version.clone())).collect();
        locked.retain(|_, entry| !entry.hashes.is_empty());
        let mut key = format!(
            "{period} {top:?} {} {:?} {settings:?} {locked:?}",
            job.engine, job.engine.path
        );
        for (member, needed) in job.members.iter().zip(providers) {
            let _ = write!(key, "\n{} {needed:?}", member.id);
            for node in &member.tree.nodes {
                let required =
                    node.module.iter().flat_map(|module| module.required_providers.values());
                let versions: Vec<_> = required.map(|required| &required.version).collect();
                let _ = write!(key, " {:?} {versions:?}", node.call_path);
            }
        }
        let home = job.tools.scratch(job.project).ok()?.cache_dir("inits").ok()?;
        let configured =
            job.members.iter().flat_map(|it| Constraints::of_providers(it).into_keys()).collect();
        Some(Self { home, key, configured, versions, root: root.to_owned(), lock_file })
    }

    fn place(&self, versions: &BTreeMap<String, String>) -> PathBuf {
        self.home.join(hex::encode(&Sha256::digest(format!("{} {versions:?}", self.key))[..16]))
    }

    /// Gives the generated root what was kept. Returns whether there was anything.
    pub(super) fn restore(&self) -> bool {
        let place = self.place(&self.versions);
        place.exists() && copy_tree(&place, &self.root).is_ok()
    }

    /// Keeps what `init` has just left, and drops what is too old to be asked for.
    pub(super) fn keep(&self) {
        // What this `init` has selected is pinned in the next run.
        let mut versions = self.versions.clone();
        for (source, entry) in LockedProvider::read_all(&self.root).unwrap_or_default() {
            if self.configured.contains(&source) {
                versions.insert(source, entry.version);
            }
        }
        let home = &self.home;
        let is_old = |entry: &PathBuf| {
            let made = entry.metadata().and_then(|entry| entry.modified()).ok();
            made.and_then(|time| time.elapsed().ok()).is_some_and(|age| age > 2 * FRESH_FOR)
        };
        entries(home).into_iter().filter(is_old).for_each(|old| drop(std::fs::remove_dir_all(old)));
        let Ok(new) = private_dir(home, "new-") else { return };
        // With built-in resources alone, the engine writes no lock file.
        let mut made = [DATA, LOCK_FILE].into_iter().filter(|name| self.root.join(name).exists());
        if made.all(|name| copy_tree(&self.root.join(name), &new.path().join(name)).is_ok()) {
            let _ = std::fs::rename(new.path(), self.place(&versions));
        }
    }

    /// Drops what was kept, and takes it out of the generated root again.
    pub(super) fn forget(&self) -> io::Result<()> {
        for dir in [&self.place(&self.versions), &self.root.join(DATA)] {
            let _ = std::fs::remove_dir_all(dir);
        }
        let lock_file = self.root.join(LOCK_FILE);
        match &self.lock_file {
            Some(bytes) => std::fs::write(lock_file, bytes),
            None if lock_file.exists() => std::fs::remove_file(lock_file),
            None => Ok(()),
        }
    }
}
