//! The checks of a provider that an engine leaves out when the host runs it.
//!
//! An engine without the host judges each provider once: for one set of constraints, one version
//! and one way of installing. A note then says where the package that it accepted lies. Any root
//! which asks for the same gets that package, if its own lock entry has the package's hash.

use std::collections::BTreeMap;
use std::fs;
use std::os::unix::ffi::{OsStrExt, OsStringExt};
use std::path::{Path, PathBuf};

use terrace_config::{Env, LockedProvider};
use terrace_engine::Engine;
use terrace_host::Provider;

use super::named_entries;
use super::pins::Needs;
use super::store::{self, Hash, Kind, digest};
use crate::workdir::files::{make_dir, write_whole};

/// Starts the name of each note, so that a release which writes others finds none of these.
const FORMAT: u32 = 1;

/// The notes for one engine and its members. A damaged or missing one only costs the check again.
pub(super) struct Checks {
    dir: PathBuf,
    /// All but the root that decides what the engine installs.
    installer: String,
    members: Vec<Needs>,
}

/// A package that has the hash of a lock entry.
#[derive(Clone)]
pub(in crate::workdir) struct Checked {
    pub(in crate::workdir) provider: Provider,
    package: PathBuf,
    stamp: String,
}

impl Checks {
    pub(super) fn new(
        cache: &Path,
        engine: &Engine,
        env: &Env,
        dir: &Path,
        members: &[Needs],
    ) -> Self {
        let files = terrace_engine::cli_configuration_files(env, dir).into_iter();
        // A pipe can be read only once, and is left to the engine.
        let mut texts: Vec<_> =
            files.filter(|it| it.is_file()).filter_map(|it| fs::read_to_string(it).ok()).collect();
        texts.sort();
        let installer =
            digest(&format!("{engine:?} {texts:?} {:?}", env.get("TF_PLUGIN_CACHE_DIR")));
        Self { dir: cache.join("checked"), installer, members: members.to_vec() }
    }

    /// The package for a lock entry, if the engine has accepted it for each member that needs it.
    pub(super) fn recall(&self, source: &str, locked: &LockedProvider) -> Option<Checked> {
        let notes = self.notes(source, &locked.version);
        let package = fs::read(notes.first()?).ok()?;
        if !notes.iter().all(|note| fs::read(note).is_ok_and(|other| other == package)) {
            return None;
        }
        self.check(source, locked, std::ffi::OsString::from_vec(package).into())
    }

    /// The packages for the lock file in `dir`, as an `init` has left it in this or an earlier run.
    /// Those that it was not `spared` are in its data directory, where it has checked them.
    pub(super) fn after_init(
        &self,
        dir: &Path,
        data: &Path,
        spared: &BTreeMap<String, Checked>,
    ) -> Option<Vec<Checked>> {
        let lock = LockedProvider::read_all(dir).ok()?;
        // An engine might drop the entry of a provider that it did not install.
        if !spared.keys().all(|source| lock.contains_key(source)) {
            return None;
        }
        let package = |(source, locked): (&String, &LockedProvider)| match spared.get(source) {
            Some(checked) => (checked.provider.version == locked.version).then(|| checked.clone()),
            None => self.note_installed(source, locked, data),
        };
        lock.iter().map(package).collect()
    }

    /// The same where no `init` has just run, so that each package must be known already.
    pub(super) fn recall_all(&self, dir: &Path) -> Option<Vec<Checked>> {
        let lock = LockedProvider::read_all(dir).ok()?;
        if !self.members.iter().flat_map(Needs::sources).all(|source| lock.contains_key(source)) {
            return None;
        }
        lock.iter().map(|(source, locked)| self.recall(source, locked)).collect()
    }

    fn note_installed(
        &self,
        source: &str,
        locked: &LockedProvider,
        data: &Path,
    ) -> Option<Checked> {
        let installed = data.join("providers").join(source).join(&locked.version).join(platform());
        let checked = self.check(source, locked, installed.canonicalize().ok()?)?;
        for note in self.notes(source, &locked.version) {
            self.write(&note, checked.package.as_os_str().as_bytes());
        }
        Some(checked)
    }

    /// One note for each distinct demand of the members. A provider that only a state needs has
    /// no constraints.
    fn notes(&self, source: &str, version: &str) -> Vec<PathBuf> {
        let mut demands: Vec<_> = self.members.iter().filter_map(|it| it.demand(source)).collect();
        if demands.is_empty() {
            demands.extend(self.members.first().map(|member| format!("{:?}", member.origin)));
        }
        demands.sort();
        demands.dedup();
        let note = |demand| {
            let key = digest(&format!("{} {source} {version} {demand}", self.installer));
            self.dir.join(format!("{FORMAT}-{key}.package"))
        };
        demands.into_iter().map(note).collect()
    }

    /// A package is read again only if some file's inode, size or change time is not what it was.
    fn check(&self, source: &str, locked: &LockedProvider, package: PathBuf) -> Option<Checked> {
        let stamp = store::stamp(&package, Kind::Provider).ok()?;
        let note = self.dir.join(format!("{FORMAT}-{stamp}.hash"));
        let is_locked = |hash: &Hash| locked.hashes.contains(&hash.to_h1());
        let noted = fs::read_to_string(&note).ok().and_then(|text| Hash::try_from(text).ok());
        let hash = match noted.filter(is_locked) {
            Some(hash) => hash,
            None => {
                let hash = store::hash(&package, Kind::Provider).ok().filter(is_locked)?;
                self.write(&note, hash.as_str().as_bytes());
                hash
            }
        };
        let provider = Provider {
            source: source.to_owned(),
            version: locked.version.clone(),
            program: program(&package, source)?,
            hash: hash.as_str().to_owned(),
        };
        Some(Checked { provider, package, stamp })
    }

    fn write(&self, note: &Path, bytes: &[u8]) {
        if !fs::read(note).is_ok_and(|old| old == bytes) {
            let _ = make_dir(&self.dir).and_then(|()| write_whole(note, bytes));
        }
    }
}

impl Checked {
    /// Whether no file of the package has changed since it was hashed.
    pub(in crate::workdir) fn is_unchanged(&self) -> bool {
        store::stamp(&self.package, Kind::Provider).is_ok_and(|stamp| stamp == self.stamp)
    }
}

/// The file that an engine would run: the first that is named after the provider's type.
fn program(package: &Path, source: &str) -> Option<PathBuf> {
    let start = format!("terraform-provider-{}", source.rsplit('/').next()?);
    let is_program = |(name, path): &(String, PathBuf)| {
        let rest = name.strip_prefix(&start);
        rest.is_some_and(|rest| rest.is_empty() || rest.starts_with(['_', '.'])) && !path.is_dir()
    };
    named_entries(package).into_iter().find(is_program).map(|(_, path)| path)
}

/// This machine, as the engines name it.
fn platform() -> String {
    let processor = match std::env::consts::ARCH {
        "x86_64" => "amd64",
        "aarch64" => "arm64",
        other => other,
    };
    format!("{}_{processor}", std::env::consts::OS)
}
