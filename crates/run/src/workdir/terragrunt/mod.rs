//! A [`Workdir`] for a Terragrunt unit: the directory in Terragrunt's cache.
//!
//! Terragrunt fills that directory and runs `init` there, as in any run of its own.

mod launcher;
mod mocks;
mod providers;
mod source;

use std::collections::BTreeMap;
use std::fs;
use std::path::Path;
use std::sync::Arc;

use terrace_apply_output::Diagnostic;
use terrace_config::terragrunt::{Unit, is_generated_file};
use terrace_config::{Instance, InstanceId, Project};
use terrace_engine::{Command, Engine};
use terrace_host::{REATTACH, variable_for_init};
use terrace_review::Mode;

pub(crate) use self::launcher::errors_as_printed;
use self::launcher::{OwnInit, ThroughTerragrunt, UnitCall};
use self::mocks::Traces;
use super::files::{FileError, entries, make_dir, private_dir};
use super::flags::takes_variables_with_a_plan_file;
use super::{Workdir, data_dir, errors_of, values};
use crate::{Options, Tools};

/// The directory of the results that Terragrunt's engine leaves, among the private files.
const RESULTS: &str = "terragrunt";
/// Terragrunt copies the source again if this file is missing.
const SOURCE_VERSION: &str = ".terragrunt-source-version";

impl Workdir {
    /// The directory in which Terragrunt runs a unit. `fed` is as for [`Workdir::in_root`].
    pub(crate) fn of_unit(
        tools: &Tools,
        project: &Project,
        options: &Options,
        engine: &Engine,
        instance: &Instance,
        fed: &BTreeMap<String, serde_json::Value>,
    ) -> Result<Self, FileError> {
        let mut workdir = Self::in_root(tools, project, options, engine, instance, fed)?;
        workdir.move_to_cache(project, instance, instance.working_dir());
        workdir.values = values::beyond_terragrunts(instance, fed);
        workdir.apply_values.clear();
        if takes_variables_with_a_plan_file(engine) {
            workdir.apply_values.clone_from(&workdir.values);
        }
        Ok(workdir)
    }

    /// Leaves terrace's copy of a unit for a directory of Terragrunt's, where nothing is borrowed
    /// and the engine has the user's data directory.
    fn move_to_cache(&mut self, project: &Project, instance: &Instance, dir: &Path) {
        (self.turn, self.own) = (None, None);
        (self.dir, self.env) = (dir.to_owned(), project.environment(instance));
    }

    /// Has Terragrunt make the plan in the private file `plan`, and apply it. It needs no `init`.
    pub(crate) fn use_terragrunt(
        &mut self,
        tools: &Tools,
        project: &Project,
        options: &Options,
        (instance, unit): (&Instance, &Unit),
        plan: &str,
    ) -> Result<(), FileError> {
        forget_generated_files(unit)?;
        if source::differing_file(instance, unit).is_some() {
            let _ = fs::remove_file(unit.download_dir.join(SOURCE_VERSION));
        }
        let has_hooks = !unit.only_previewed.is_empty();
        let stock_env = self.env.clone();
        let mut unneeded_providers = None;
        if tools.hosting().is_on() && stock_env.get(REATTACH).is_none_or(String::is_empty) {
            let sources = providers::of_dependencies(project, unit);
            unneeded_providers = Some(variable_for_init(sources.iter().map(String::as_str)));
        }
        self.host_unit(tools, project, options, (instance, unit));
        make_dir(&self.file(RESULTS))?;
        let mut launcher = ThroughTerragrunt {
            call: unit_call(project, instance),
            stock_env,
            working_dir: unit.working_dir.clone(),
            own_init: OwnInit::Stock,
            unneeded_providers,
            matches_errors: unit.matches_errors(),
            script_dir: private_dir(&self.scratch.cache_dir("scripts")?, "engine-")?,
            files: self.file(RESULTS),
            plan: self.file(plan),
            verb: if options.mode_of(instance) == Mode::Destroy { "destroy" } else { "apply" },
            repeats_variables: takes_variables_with_a_plan_file(&self.engine),
            lasting: variables_in_the_plan_file(instance),
            read_files: has_hooks.then(|| read_files(instance, unit)),
        };
        launcher.own_init = self.find_packages((instance, unit), &launcher);
        self.launcher = Arc::new(launcher);
        Ok(())
    }

    /// Checks that Terragrunt made its plan where terrace looks for the state, from the code that it
    /// analysed, and from real outputs. `has_outputs` tells whether a root's state has any.
    pub(crate) fn confirm_unit(
        &mut self,
        project: &Project,
        instance: &Instance,
        will_apply: bool,
        has_outputs: &dyn Fn(&InstanceId) -> bool,
    ) -> Result<(), Vec<Diagnostic>> {
        let result =
            |name: &str| fs::read_to_string(self.file(RESULTS).join(name)).unwrap_or_default();
        let used = Path::new(result("dir").trim_end_matches('\n')).to_owned();
        let traces = Traces { log: result("log"), without_outputs: result("without-outputs") };
        let is_expected = instance.working_dir().canonicalize().is_ok_and(|it| it == used);
        if !is_expected && instance.has_state_in_working_dir() {
            return Err(errors_of(format!(
                "its state lies in {}, where terrace did not expect Terragrunt's cache\n\
                 Give it a `remote_state` outside the cache, which would also outlast that.",
                used.display()
            )));
        }
        if !is_expected {
            self.host_use = None;
        }
        // Only an engine that used the host was given the providers of the lock file in the copy.
        if self.host_use.is_none() || self.own.is_none() {
            self.move_to_cache(project, instance, &used);
        }
        let selected = fs::read_to_string(data_dir(&self.dir, &self.env).join("environment"));
        if let (Ok(selected), false) = (selected, self.env.contains_key("TF_WORKSPACE"))
            && selected.trim() != instance.workspace
        {
            return Err(errors_of(format!(
                "a hook selected the workspace {}, and terrace read the state of {}\n\
                 Set TF_WORKSPACE in the `env_vars` of its `extra_arguments`, for `output` too.",
                selected.trim(),
                instance.workspace
            )));
        }
        if let Some(unit) = &instance.unit {
            traces.refuse_mocks(project, unit, has_outputs)?;
            // A hook may edit the code in the cache, which was renewed just before if need be.
            if is_expected
                && !unit.has_hooks
                && let Some(file) = source::differing_file(instance, unit)
            {
                return Err(errors_of(format!(
                    "Terragrunt planned other code than terrace read: {}\n\
                     Run the command again, since its source may have just moved. If that file \
                     stays behind, remove it.",
                    project.name_of(&file)
                )));
            }
        }
        if will_apply {
            self.check_installed_packages();
        }
        Ok(())
    }

    /// Turns a call of a unit's engine into the call of Terragrunt that makes it.
    pub(crate) fn through_terragrunt(
        project: &Project,
        instance: &Instance,
        call: &Command,
    ) -> Command {
        unit_call(project, instance).command(&call.program, &call.env, &call.args)
    }
}

/// The names in the environment of the variables that a plan file holds, where a shell can name them.
fn variables_in_the_plan_file(instance: &Instance) -> Vec<String> {
    let declared = instance.tree.root().blocks("variable").filter(|it| !it.flag("ephemeral"));
    let names = declared.map(|block| format!("TF_VAR_{}", block.label(0)));
    names.filter(|name| name.chars().all(|c| c.is_ascii_alphanumeric() || c == '_')).collect()
}

fn unit_call(project: &Project, instance: &Instance) -> UnitCall {
    let before = project.environment_of_terragrunt(instance);
    let added_env = instance.env.keys().map(|name| (name.clone(), before.get(name).cloned()));
    let (dir, cwd) = (instance.own_dir().to_owned(), project.options().cwd.clone());
    UnitCall { dir, cwd, added_env: added_env.collect() }
}

/// The paths that a unit's functions read, as they are in Terragrunt's cache.
fn read_files(instance: &Instance, unit: &Unit) -> Vec<String> {
    let in_cache = |path: &Path| match path.strip_prefix(unit.copy_dir()) {
        Ok(below) => unit.download_dir.join(below).display().to_string(),
        Err(_) => path.display().to_string(),
    };
    instance.paths_that_functions_read().iter().map(|path| in_cache(path)).collect()
}

/// Terragrunt's cache keeps the file of a `generate` block that is gone, and the old text of one
/// that does not overwrite. A fresh checkout would plan without them.
fn forget_generated_files(unit: &Unit) -> Result<(), FileError> {
    for file in entries(&unit.working_dir) {
        let name = Path::new(file.file_name().unwrap_or_default());
        if !unit.regenerated.contains(name) && file.is_file() && is_generated_file(&file) {
            // It may have taken the place of a file of the source.
            let _ = fs::remove_file(unit.download_dir.join(SOURCE_VERSION));
            fs::remove_file(&file).map_err(FileError::at(&file))?;
        }
    }
    Ok(())
}
