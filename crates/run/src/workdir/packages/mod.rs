//! The providers and modules that an `init` installs: where they are kept, and what pins them.
//!
//! Packages lie in the user's cache directory under their hashes. Before an `init`, its data
//! directory is filled from there, so the engine finds everything installed and only checks it.
//! `docs/caches.md` describes the result.

mod checks;
mod downloads;
mod fetcher;
mod lock;
mod manifest;
mod module_tree;
mod modules;
mod pins;
mod providers;
mod records;
mod store;

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex};

use terrace_apply_output::Diagnostic;
use terrace_config::{EngineFlag, Env, Instance, InstanceId, LockedProvider, Project};
use terrace_engine::{Command, Output};

pub(super) use self::checks::Checked;
use self::checks::Checks;
pub(crate) use self::fetcher::Fetcher;
pub use self::lock::{LockOptions, Locked};
pub(super) use self::manifest::Manifest;
use self::module_tree::ModuleTree;
use self::modules::Modules;
use self::pins::Needs;
use self::providers::{Install, Providers};
use self::records::Records;
use super::borrowed::users_entries;
use super::files::{FileError, entries};
use super::host_use::HostUse;
use super::scratch::{Scratch, file_name};
use super::{Workdir, data_dir, errors_of};
use crate::pool::acquire;

/// The cache and the checkout's records, for one run.
pub(crate) struct Packages {
    scratch: Arc<Scratch>,
    providers: Providers,
    modules: Modules,
    records: Mutex<Records>,
}

/// What the `init` of one [`Workdir`] installs.
pub(super) struct Wanted {
    packages: Arc<Packages>,
    members: Vec<Needs>,
    /// Empty for a generated root, which holds copies of its members' modules.
    modules: ModuleTree,
    purpose: Purpose,
}

/// What becomes of the lock file that an `init` leaves.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Purpose {
    /// It serves this run only.
    Run,
    /// The user keeps it.
    Lock,
}

impl Packages {
    pub(crate) fn new(scratch: Arc<Scratch>) -> Self {
        Self {
            providers: Providers::new(scratch.cache().join("providers")),
            modules: Modules::new(scratch.cache().join("modules")),
            records: Mutex::new(Records::load(scratch.clone())),
            scratch,
        }
    }

    /// Adds the pinned versions to some instances' lock entries, without hashes, so that each is
    /// grouped and previewed with the versions that its own `init` will get.
    pub(crate) fn pin(&self, project: &mut Project, ids: &[InstanceId]) {
        for id in ids {
            let env = project.instances.get(id).map(|instance| project.environment(instance));
            if let (Some(instance), Some(env)) = (project.instances.get_mut(id), env) {
                self.pin_one(instance, &env);
            }
        }
    }

    fn pin_one(&self, instance: &mut Instance, env: &Env) {
        if has_flag(&instance.engine_args.init, "upgrade") {
            return;
        }
        let needs = Needs::of(instance, env);
        let records = acquire(&self.records);
        for source in needs.sources() {
            if let Some(version) = needs.pin(source, &records) {
                let pinned = LockedProvider { version, hashes: BTreeSet::new() };
                instance.locked_providers.entry(source.clone()).or_insert(pinned);
            }
        }
    }
}

impl Wanted {
    /// The providers of some instances, which share the environment `env`.
    pub(super) fn providers_of(packages: Arc<Packages>, members: &[&Instance], env: &Env) -> Self {
        let needs = |member: &&Instance| Needs::of(member, env);
        let members = members.iter().map(needs).collect();
        Self { packages, members, modules: ModuleTree::default(), purpose: Purpose::Run }
    }

    /// Adds the modules that an instance was analysed with.
    pub(super) fn add_modules_of(&mut self, instance: &Instance) {
        self.modules = ModuleTree::of(instance, &self.packages.modules);
    }
}

impl Workdir {
    /// Has `init` write a lock file that is fit for the user to keep.
    pub(crate) fn will_keep_lock_file(&mut self) {
        self.wanted.purpose = Purpose::Lock;
    }

    /// Goes on from what an earlier `init` left in the directory. Returns false if an engine that
    /// uses the host might then miss a check.
    pub(crate) fn adopt_init(&mut self) -> bool {
        let (Some(checks), Some(host_use)) = (self.checks(), &mut self.host_use) else {
            return true;
        };
        host_use.packages = checks.recall_all(&self.dir);
        host_use.init_was_spared = true;
        host_use.packages.is_some()
    }

    /// Has the host run the providers of the lock file in `dir`, if each is known already. Somebody
    /// else runs `init`.
    pub(super) fn recall_packages(&mut self, dir: &Path) {
        if let (Some(checks), Some(host_use)) = (self.checks(), &mut self.host_use) {
            host_use.packages = checks.recall_all(dir);
        }
    }

    /// The same for those that somebody else's `init` has installed and checked.
    pub(super) fn check_installed_packages(&mut self) {
        let data = data_dir(&self.dir, &self.env);
        if let (Some(checks), Some(host_use @ HostUse { packages: None, .. })) =
            (self.checks(), &mut self.host_use)
        {
            host_use.packages = checks.after_init(&self.dir, &data, &Default::default());
        }
    }

    fn checks(&self) -> Option<Checks> {
        let (cache, members) = (self.scratch.cache(), &self.wanted.members);
        let checks = || Checks::new(cache, &self.engine, &self.env, &self.dir, members);
        self.host_use.is_some().then(checks)
    }

    /// Runs an `init` command, in a data directory that has all that the cache can give it.
    pub(super) fn install(&mut self, init: &Command) -> Result<Output, Vec<Diagnostic>> {
        let data = data_dir(&self.dir, &init.env);
        let Wanted { packages, members, modules, purpose } = &self.wanted;
        let filled = match self.own.as_ref().is_some_and(|own| own.data_dir.is_some()) {
            true => modules.install(&data),
            false => modules.refer_to(&data),
        };
        filled.map_err(FileError::at(&data)).map_err(errors_of)?;

        let (packages, members) = (packages.clone(), members.clone());
        let install = Install {
            providers: &packages.providers,
            records: &packages.records,
            members: &members,
            purpose: *purpose,
            data: &data,
            command: init,
            trusts_records: true,
            checks: self.checks(),
            installs_all: self.host_use.as_ref().is_none_or(|host_use| host_use.provisions),
        };
        let output = install.run(self)?;
        if has_flag(&init.args, "upgrade")
            && let Some(call) = self.wanted.modules.moved(&data)
        {
            return Err(errors_of(format!(
                "the module `{call}` changed at its source while terrace ran\nRun the command again."
            )));
        }
        Ok(output)
    }
}

/// The directory that holds what the user's own engine has installed for a root.
fn installed(root: &Path, env: &Env) -> PathBuf {
    users_entries(data_dir(root, env))
}

/// Whether some arguments have a flag, other than as `-flag=false`.
fn has_flag(args: &[String], name: &str) -> bool {
    EngineFlag::is_set(&EngineFlag::of_words(args), name)
}

/// The names and paths in a directory.
fn named_entries(dir: &Path) -> Vec<(String, PathBuf)> {
    entries(dir).into_iter().map(|path| (file_name(&path), path)).collect()
}
