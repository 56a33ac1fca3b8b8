//! Providers around one `init`: links to the stored ones before it, and new downloads stored after.
//!
//! The engine leaves a package in its data directory alone if the lock file has its hash. So it
//! needs no shared directory to write to, and any number of engines can start at once.

use std::collections::{BTreeMap, BTreeSet};
use std::fs::{self, File};
use std::io;
use std::os::unix::fs::symlink;
use std::path::{Path, PathBuf};
use std::sync::Mutex;

use terrace_apply_output::{Diagnostic, says_providers_are_overridden};
use terrace_config::LockedProvider;
use terrace_engine::{Command, Interrupt, Output};

use super::checks::{Checked, Checks};
use super::downloads::Downloads;
use super::pins::Needs;
use super::records::Records;
use super::store::{self, Hash, Kind, Store, digest};
use super::{Purpose, has_flag, named_entries};
use crate::pool::acquire;
use crate::workdir::files::{HeldLock, make_dir, write_whole};
use crate::workdir::{Workdir, as_lines};

const USER_CACHE: &str = "TF_PLUGIN_CACHE_DIR";

/// An engine writes a lock file, with its comment and constraints, only if an entry changes. So a
/// file that terrace has filled in for the user gets an entry that no root needs, for it to remove.
const UNNEEDED: &str = "terrace.invalid/terrace/unneeded";

/// The entries of a lock file, by source address.
type Lock = BTreeMap<String, LockedProvider>;

/// The providers in the cache, with one [`Store`] for each platform.
pub(super) struct Providers {
    dir: PathBuf,
    /// The requests that an engine of this run has answered without a download of its own, from an
    /// unpacked mirror or the user's cache. Each has the hashes that it then locked.
    linked: Mutex<BTreeMap<String, BTreeSet<String>>>,
    downloads: Mutex<Downloads>,
}

/// One `init`, and the providers that it is about.
pub(super) struct Install<'a> {
    pub(super) providers: &'a Providers,
    pub(super) records: &'a Mutex<Records>,
    pub(super) members: &'a [Needs],
    pub(super) purpose: Purpose,
    /// The engine's data directory.
    pub(super) data: &'a Path,
    pub(super) command: &'a Command,
    /// Whether the recorded hashes are added to a pin.
    pub(super) trusts_records: bool,
    /// `None` if the host is not going to run these providers.
    pub(super) checks: Option<Checks>,
    /// Whether the engine must install even those that it has accepted before.
    pub(super) installs_all: bool,
}

/// How one provider is going to be installed.
struct Request {
    /// What the lock file or a pin asks for. With `None`, the engine chooses.
    asked: Option<LockedProvider>,
    /// Hashes that are known to belong to that entry, though it lacks them.
    more_hashes: BTreeSet<String>,
    /// The stored packages, by platform.
    stored: BTreeMap<String, PathBuf>,
    /// The package that the host will run, if the engine need not install or check any.
    spared: Option<Checked>,
    /// Whether the engine may have to download it.
    cold: bool,
}

impl Providers {
    pub(super) fn new(dir: PathBuf) -> Self {
        Self { dir, linked: Mutex::default(), downloads: Mutex::default() }
    }

    /// Whether a path lies in the cache.
    pub(super) fn holds(&self, path: &Path) -> bool {
        path.starts_with(&self.dir)
    }

    fn store(&self, platform: &str) -> Store {
        Store { dir: self.dir.join(platform), kind: Kind::Provider }
    }

    /// The file that names the package which the engine has accepted for some hashes. A lock file
    /// made on another platform has only the hash of this platform's archive.
    fn alias(&self, platform: &str, source: &str, locked: &LockedProvider) -> PathBuf {
        self.dir.join(platform).join(format!("{}.alias", digest(&locked.to_hcl(source))))
    }

    fn aliased(&self, source: &str, locked: &LockedProvider) -> Vec<String> {
        let read = |(platform, _): (String, _)| {
            fs::read_to_string(self.alias(&platform, source, locked)).ok()
        };
        named_entries(&self.dir).into_iter().filter_map(read).collect()
    }
}

impl Install<'_> {
    pub(super) fn run(mut self, workdir: &mut Workdir) -> Result<Output, Vec<Diagnostic>> {
        // The engine explains what is wrong with a lock file.
        let Ok(written) = LockedProvider::read_all(&self.command.dir) else {
            return workdir.succeed(self.command);
        };
        match self.attempt(&written, workdir) {
            // The user pinned no build, so a mirror may have another under the recorded version.
            Err(errors) if as_lines(&errors).contains("checksum") => {
                self.trusts_records = false;
                self.attempt(&written, workdir)
            }
            result => result,
        }
    }

    fn attempt(&self, written: &Lock, workdir: &mut Workdir) -> Result<Output, Vec<Diagnostic>> {
        let mut held = self.wait_for_downloads(&self.requests(written), &workdir.interrupt);
        // The engines that were waited for have usually fetched what was missing.
        let requests = self.requests(written);
        let needed = self.download_lock_files(&requests);
        held.retain(|path, _| needed.contains(path));

        let lock = complete_lock_file(written, &requests, self, workdir);
        self.link_stored(&requests);
        let mut command = self.command.clone();
        let has_own_builds = self.members.iter().any(|member| member.origin.is_some());
        let has_hashes = lock.values().any(|locked| !locked.hashes.is_empty());
        if self.purpose == Purpose::Run && !has_hashes && !has_own_builds {
            // Otherwise Terraform downloads again into the user's cache, over a running provider.
            let name = "TF_PLUGIN_CACHE_MAY_BREAK_DEPENDENCY_LOCK_FILE";
            command.env.insert(name.to_owned(), "true".to_owned());
        }
        let spared =
            requests.iter().filter_map(|(it, request)| Some((it.clone(), request.spared.clone()?)));
        let spared: BTreeMap<_, _> = spared.collect();
        if !spared.is_empty() {
            let elsewhere = terrace_host::variable_for_init(spared.keys().map(String::as_str));
            command.env.insert(terrace_host::REATTACH.to_owned(), elsewhere);
        }
        let output = workdir.succeed(&command).map_err(|it| explain_pins(it, &lock))?;
        self.keep(&requests);
        if let (Some(checks), Some(host_use)) = (&self.checks, &mut workdir.host_use) {
            host_use.init_was_spared = !spared.is_empty();
            host_use.packages = match says_providers_are_overridden(&output.stdout) {
                true => None,
                false => checks.after_init(&self.command.dir, self.data, &spared),
            };
        }
        Ok(output)
    }

    fn user_cache(&self) -> Option<PathBuf> {
        let dir = self.command.env.get(USER_CACHE).filter(|dir| !dir.is_empty());
        dir.map(|dir| self.command.dir.join(dir))
    }

    fn upgrades(&self) -> bool {
        has_flag(&self.command.args, "upgrade")
    }

    /// Whether the user has told the engine to do with the lock file as it is.
    fn lock_file_is_final(&self) -> bool {
        has_flag(&self.command.args, "lockfile")
    }

    fn requests(&self, written: &Lock) -> BTreeMap<String, Request> {
        let sources: BTreeSet<_> = self.members.iter().flat_map(Needs::sources).collect();
        let request = |source: &String| (source.clone(), self.request(source, written.get(source)));
        sources.into_iter().map(request).collect()
    }

    fn request(&self, source: &str, written: Option<&LockedProvider>) -> Request {
        let may_add = !self.lock_file_is_final();
        // `lock` leaves it to the engine to find hashes, since only a download gives all of them.
        let may_add_hashes = may_add && self.purpose == Purpose::Run;
        let records = acquire(self.records);
        let mut asked = written.cloned();
        if asked.is_none() && may_add {
            let version = self.members.iter().find_map(|member| member.pin(source, &records));
            asked = version.map(|version| LockedProvider { version, hashes: BTreeSet::new() });
        }
        if may_add && self.purpose == Purpose::Lock {
            asked = self.downloaded(source, asked.as_ref()).or(asked);
        }
        let linked =
            acquire(&self.providers.linked).get(&self.key(source, asked.as_ref())).cloned();
        let mut more_hashes = BTreeSet::new();
        if let (Some(asked), true) = (&asked, may_add_hashes) {
            if asked.hashes.is_empty() && self.trusts_records {
                let mut members = self.members.iter();
                let recorded = members.find_map(|it| it.hashes(source, &asked.version, &records));
                more_hashes.extend(recorded.into_iter().flatten());
            }
            more_hashes.extend(linked.iter().flatten().cloned());
            more_hashes.extend(self.providers.aliased(source, asked));
        }
        drop(records);

        let mut stored = BTreeMap::new();
        if let (Some(asked), None) = (&asked, self.user_cache()) {
            let hashes: Vec<_> =
                asked.hashes.union(&more_hashes).filter_map(|hash| Hash::from_h1(hash)).collect();
            for (platform, _) in named_entries(&self.providers.dir) {
                let store = self.providers.store(&platform);
                stored.extend(
                    hashes.iter().find_map(|hash| store.get(hash)).map(|it| (platform, it)),
                );
            }
        }
        let known = asked.as_ref().and_then(|asked| self.recall(source, asked, &more_hashes));
        // The engine adds a hash to the user's cache only by downloading into it again.
        let needs_no_download = linked.is_some() && (may_add_hashes || self.user_cache().is_none());
        let is_at_hand = known.is_some() || !stored.is_empty() || needs_no_download;
        let knows_upgrade =
            |member| acquire(&self.providers.downloads).knows_upgrade(member, source);
        let may_find_a_newer = self.upgrades() && !self.members.iter().all(knows_upgrade);
        let cold = may_find_a_newer || !is_at_hand;
        Request { asked, more_hashes, stored, spared: known, cold }
    }

    /// The entry that another root's download has given, where this root would download the same.
    /// Under `-upgrade` the engine still chooses, and passes over an entry that is not the newest.
    fn downloaded(&self, source: &str, asked: Option<&LockedProvider>) -> Option<LockedProvider> {
        let (member, downloads) = (self.members.first()?, acquire(&self.providers.downloads));
        if self.upgrades() {
            let written = asked.filter(|asked| !asked.hashes.is_empty());
            return downloads.newer(member, source, written.map(|it| it.version.as_str()));
        }
        let pin = asked.filter(|asked| asked.hashes.is_empty())?;
        downloads.entry(member, source, &pin.version)
    }

    /// Tells the other roots of this run what the engine has found out for a lock file.
    fn share(&self, source: &str, asked: Option<&LockedProvider>, locked: &LockedProvider) {
        let (Some(member), Purpose::Lock) = (self.members.first(), self.purpose) else { return };
        let mut downloads = acquire(&self.providers.downloads);
        if asked.is_none_or(|asked| asked.hashes.is_empty()) {
            downloads.add(member, source, locked);
        }
        if self.upgrades() {
            downloads.note_upgrade(member, source);
        }
    }

    /// The package that the engine has accepted before, if it need not install that again.
    fn recall(
        &self,
        source: &str,
        asked: &LockedProvider,
        more_hashes: &BTreeSet<String>,
    ) -> Option<Checked> {
        if self.installs_all || self.upgrades() {
            return None;
        }
        let locked = LockedProvider { hashes: &asked.hashes | more_hashes, ..asked.clone() };
        self.checks.as_ref()?.recall(source, &locked)
    }

    /// What decides the package that the engine finds for a request.
    fn key(&self, source: &str, asked: Option<&LockedProvider>) -> String {
        let origin = self.members.first().map(|member| &member.origin);
        format!("{origin:?} {source} {asked:?}")
    }

    /// The files to lock, so that one engine at a time downloads each missing provider.
    fn download_lock_files(&self, requests: &BTreeMap<String, Request>) -> BTreeSet<PathBuf> {
        let file = |source: &String| match self.user_cache() {
            Some(cache) => cache.join(".terrace.lock"),
            None => self.providers.dir.with_file_name("locks").join(digest(source)),
        };
        requests.iter().filter(|(_, it)| it.cold).map(|(source, _)| file(source)).collect()
    }

    /// Takes the locks in the order of their names, so that no two engines wait for each other.
    fn wait_for_downloads(
        &self,
        requests: &BTreeMap<String, Request>,
        interrupt: &Interrupt,
    ) -> BTreeMap<PathBuf, HeldLock> {
        let paths = self.download_lock_files(requests);
        if !paths.is_empty() && self.user_cache().is_none() {
            let _ = make_dir(&self.providers.dir.with_file_name("locks"));
        }
        let goes_on = || match interrupt.requested() {
            true => Err(io::ErrorKind::Interrupted.into()),
            false => Ok(()),
        };
        // A cache that cannot be written to needs no lock.
        let take = |path: PathBuf| {
            let file = File::options().append(true).create(true).open(&path).ok()?;
            Some((path, HeldLock::wait_for(file, goes_on).ok()?))
        };
        paths.into_iter().filter_map(take).collect()
    }

    fn link_stored(&self, requests: &BTreeMap<String, Request>) {
        for (source, request) in requests {
            let dir = self.data.join("providers").join(source);
            // The engine would unpack a download through the link of an earlier attempt.
            let _ = fs::remove_dir_all(&dir);
            let Some(asked) = &request.asked else { continue };
            let dir = dir.join(&asked.version);
            for (platform, package) in &request.stored {
                // Without the link, the engine installs the provider itself.
                let _ =
                    fs::create_dir_all(&dir).and_then(|()| symlink(package, dir.join(platform)));
            }
        }
    }

    /// Stores what the engine has downloaded, and records what it has selected.
    fn keep(&self, requests: &BTreeMap<String, Request>) {
        let lock = LockedProvider::read_all(&self.command.dir).unwrap_or_default();
        for (source, request) in requests {
            let asked = request.asked.as_ref();
            let Some(locked) = lock.get(source) else {
                // The user overrides this provider, so nothing is installed.
                acquire(&self.providers.linked).insert(self.key(source, asked), BTreeSet::new());
                continue;
            };
            let asked = asked.filter(|asked| asked.version == locked.version);
            self.share(source, asked, locked);
            let dir = self.data.join("providers").join(source).join(&locked.version);
            for (platform, package) in named_entries(&dir).into_iter().filter(|(_, it)| it.is_dir())
            {
                if asked.is_some() && request.stored.contains_key(&platform) {
                    continue;
                }
                if package.is_symlink() {
                    let pin = LockedProvider { hashes: BTreeSet::new(), ..locked.clone() };
                    for entry in [asked.unwrap_or(&pin), locked] {
                        let key = self.key(source, Some(entry));
                        acquire(&self.providers.linked).insert(key, locked.hashes.clone());
                    }
                } else if let Some(hash) = self.store(&platform, &package, locked)
                    && let Some(asked) = asked
                    && !asked.hashes.is_empty()
                    && !asked.hashes.contains(&hash.to_h1())
                {
                    let alias = self.providers.alias(&platform, source, asked);
                    let _ = write_whole(&alias, hash.to_h1().as_bytes());
                }
            }
            let mut records = acquire(self.records);
            self.members.iter().for_each(|member| member.record(source, locked, &mut records));
        }
        acquire(self.records).save();
    }

    /// Puts a package that the engine has accepted into the store. If that fails, it stays in the
    /// data directory, and serves this engine alone.
    fn store(&self, platform: &str, package: &Path, locked: &LockedProvider) -> Option<Hash> {
        let hash = store::hash(package, Kind::Provider).ok()?;
        if !locked.hashes.contains(&hash.to_h1()) {
            return None;
        }
        let stored = self.providers.store(platform).move_in(package, &hash).ok()?;
        symlink(stored, package).ok()?;
        Some(hash)
    }
}

/// Adds the pins and known hashes to the lock file, and returns the entries that it then has.
fn complete_lock_file(
    written: &Lock,
    requests: &BTreeMap<String, Request>,
    install: &Install<'_>,
    workdir: &mut Workdir,
) -> Lock {
    let mut lock = written.clone();
    for (source, request) in requests {
        if let Some(mut locked) = request.asked.clone() {
            locked.hashes.extend(request.more_hashes.iter().cloned());
            lock.insert(source.clone(), locked);
        }
    }
    if LockedProvider::read_all(workdir.dir()).is_ok_and(|now| now == lock) {
        return lock;
    }
    let mut text = String::new();
    for (source, locked) in &lock {
        let mut entry = locked.to_hcl(source);
        // Terraform 1.15 leaves the entry of an installed provider as it finds it.
        if let (Purpose::Lock, [member]) = (install.purpose, install.members)
            && let Some(constraints) = member.spelt_constraints.get(source)
        {
            entry = entry.replacen('\n', &format!("\n  constraints = \"{constraints}\"\n"), 1);
        }
        text += &(entry + "\n");
    }
    if install.purpose == Purpose::Lock {
        text += &format!("provider \"{UNNEEDED}\" {{\n  version = \"1.0.0\"\n}}\n");
    }
    // The engine reports a lock file that cannot be written, if it needs to write it too.
    if workdir.place_lock_file(text.as_bytes()).is_ok() { lock } else { written.clone() }
}

/// The engine blames a lock file for a pinned version that it cannot find, and the user has none.
fn explain_pins(mut errors: Vec<Diagnostic>, lock: &Lock) -> Vec<Diagnostic> {
    for error in &mut errors {
        let text = error.detail.replace('\n', " ");
        let is_meant = |(source, locked): (&String, &LockedProvider)| {
            let name = source.split_once('/').map_or(source.as_str(), |(_, name)| name);
            text.contains(name) && text.contains(&locked.version)
        };
        if lock.iter().any(is_meant) {
            error.detail.push_str("\nTo select a version anew, run `terrace lock --upgrade`.");
        }
    }
    errors
}
