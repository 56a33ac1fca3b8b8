//! Finds the packages that the host runs for a unit, before Terragrunt makes its plan.
//!
//! | Terragrunt's cache | Who checks the providers | Terragrunt's `init` |
//! |---|---|---|
//! | Has no data directory | An `init` in terrace's copy, as for any root | Installs none, and in a private data directory |
//! | Has one, with packages that an engine has accepted | terrace, by their hashes | Installs none |
//! | Any other | Terragrunt's `init` | Is a stock one |
//!
//! So the cache never has a data directory that lacks a provider, and Terragrunt can go on alone.

use std::collections::{BTreeMap, BTreeSet};

use terrace_compose::Constraints;
use terrace_config::terragrunt::Unit;
use terrace_config::{EngineFlag, Instance, LOCK_FILE, Project};
use terrace_engine::Launcher;
use terrace_review::Step;

use super::launcher::{OwnInit, ThroughTerragrunt};
use crate::workdir::{Workdir, data_dir, needs_own_data_dir, runs_programs};
use crate::{Options, Tools};

/// Where `init` records the backend, in a data directory.
const BACKEND_RECORD: &str = "terraform.tfstate";

impl Workdir {
    /// Has a unit's engine use the host, unless a program of the user's may start the engine too,
    /// or change its providers.
    pub(super) fn host_unit(
        &mut self,
        tools: &Tools,
        project: &Project,
        options: &Options,
        (instance, unit): (&Instance, &Unit),
    ) {
        let init_flags = EngineFlag::of_words(&instance.engine_args.init);
        if !unit.only_previewed.is_empty()
            || runs_programs(instance)
            || EngineFlag::is_set(&init_flags, "upgrade")
            || Constraints::of_providers(instance).is_empty()
        {
            return;
        }
        self.use_host(tools, options, &[instance]);
        let leaves_cache_alone = self.host_use.is_some()
            && !data_dir(&unit.working_dir, &self.env).exists()
            && !unit.is_partial()
            && !needs_own_data_dir(instance, options)
            && !instance.has_state_in_working_dir()
            && !is_read_through_its_cache(project, instance, unit);
        if leaves_cache_alone
            && let Some(copy) = self.initialised_copy(tools, project, options, instance)
        {
            *self = copy;
        }
    }

    /// This, in terrace's copy of the unit and with a private data directory, once `init` has
    /// succeeded there. What keeps it from that is left for Terragrunt to report.
    fn initialised_copy(
        &self,
        tools: &Tools,
        project: &Project,
        options: &Options,
        instance: &Instance,
    ) -> Option<Self> {
        let fed = BTreeMap::new();
        let mut copy = Self::in_root(tools, project, options, &self.engine, instance, &fed).ok()?;
        copy.use_host(tools, options, &[instance]);
        copy.init().ok()?;
        // If the host fails later, Terragrunt's own `init` installs the providers.
        copy.host_use.as_mut()?.init_was_spared = false;
        // The backend that counts is the one that Terragrunt gives its `init`.
        let _ = std::fs::remove_file(copy.data_stash().join(BACKEND_RECORD));
        copy.env.clone_from(&self.env);
        copy.use_private_data_dir();
        copy.values.clone_from(&self.values);
        copy.apply_values.clone_from(&self.apply_values);
        Some(copy)
    }

    /// Gives the host its packages, and says what is then left to do for Terragrunt's `init`.
    pub(super) fn find_packages(
        &mut self,
        (instance, unit): (&Instance, &Unit),
        launcher: &ThroughTerragrunt,
    ) -> OwnInit {
        if self.host_use.is_none() {
            return OwnInit::Stock;
        }
        if self.own.is_some() {
            return OwnInit::Private;
        }
        // A partial unit may have constraints that terrace has not seen.
        if !unit.is_partial() {
            // Terragrunt lays the unit's lock file over the one in its cache.
            let has_own_lock = instance.dir.join(LOCK_FILE).exists();
            self.recall_packages(if has_own_lock { &instance.dir } else { &unit.working_dir });
        }
        if self.host_use.as_ref().is_some_and(|host_use| host_use.packages.is_none()) {
            let init = self.stock_command(["init", "-input=false"].map(String::from).into());
            let run = || launcher.launch(&init, &self.interrupt, &mut |_| {});
            if self.events.step(Step::Init, &self.roots, run).is_ok_and(|it| it.success()) {
                self.check_installed_packages();
            }
        }
        let installed = data_dir(&self.dir, &self.env).join("providers");
        let mut packages = self.host_use.iter().flat_map(|host_use| &host_use.packages).flatten();
        let has_all = packages
            .all(|it| installed.join(&it.provider.source).join(&it.provider.version).is_dir());
        if has_all { OwnInit::Spared } else { OwnInit::Stock }
    }
}

/// The providers of a unit's dependencies. Terragrunt's engine needs none of them to read outputs.
pub(super) fn of_dependencies(project: &Project, unit: &Unit) -> BTreeSet<String> {
    let mut sources = BTreeSet::new();
    for upstream in unit.upstream().into_iter().filter_map(|id| project.instances.get(id)) {
        sources.extend(Constraints::of_providers(upstream).into_keys());
        sources.extend(upstream.locked_providers.keys().cloned());
    }
    sources
}

/// Whether Terragrunt runs `init` in a unit's cache when it reads the outputs for another.
fn is_read_through_its_cache(project: &Project, instance: &Instance, unit: &Unit) -> bool {
    let mut units = project.instances.values().filter_map(|other| other.unit.as_ref());
    !unit.has_remote_state && units.any(|other| other.upstream().contains(&instance.id))
}
