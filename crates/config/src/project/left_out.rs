//! The directories that are no roots, but that somebody may have applied.
//!
//! terrace never runs them. It looks for them only to protect the states that they read.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use super::Project;
use super::edges::{Certainty, Reading};
use super::units::Unit;
use crate::discover::{Checkout, GENERATED, has_state, terragrunt};
use crate::instance::{Analyser, may_hide_a_backend};
use crate::module::is_configuration_file;
use crate::settings::Settings;
use crate::{Diagnostic, Dialect, Instance, parallel, paths};

/// A directory that discovery left out.
pub struct LeftOut {
    /// What it would be as a root. Its variables are unknown, since terrace does not supply them.
    pub instance: Instance,
    /// Why it is no root.
    pub reason: String,
    /// Whether Terragrunt may keep its state elsewhere than its own files say.
    pub state_may_be_elsewhere: bool,
    /// Its `terragrunt.hcl`.
    unit: Option<Unit>,
}

impl LeftOut {
    /// What only Terragrunt's way of running it says about its reading the state of `upstream`.
    pub fn terragrunt_reading(&self, upstream: &Instance) -> Option<Reading> {
        let stated = self.unit.as_ref().and_then(|unit| unit.reads(upstream));
        stated.or_else(|| self.read_from_a_copy(upstream)).map(Reading::of_any_output)
    }

    /// Terragrunt runs a copy of a `source`, from which a relative path leads elsewhere.
    fn read_from_a_copy(&self, upstream: &Instance) -> Option<Certainty> {
        if !self.state_may_be_elsewhere {
            return None;
        }
        let ending = |path: &str| Vec::from_iter(path.rsplit('/').take(2).map(str::to_owned));
        let wanted = ending(upstream.backend.location.as_ref()?.local_path()?);
        let reads = self.instance.reads.iter().flat_map(|read| &read.instances);
        let mut paths = reads.filter_map(|read| read.location.as_ref().ok()?.local_path());
        let path = paths.find(|path| ending(path) == wanted)?;
        Some(Certainty::Unresolved(format!("it reads {path}, from wherever Terragrunt runs it")))
    }
}

impl Project {
    /// A warning for each directory that could not be searched, and that `exclude` does not match.
    pub fn unsearched(&self) -> impl Iterator<Item = &Diagnostic> {
        self.unsearched.values()
    }

    /// Searches the whole tree for the directories that are left out, hidden and ignored directories included.
    pub fn left_out(&self) -> Vec<LeftOut> {
        let Files { mut modules, units, shared } = Files::below(&self.top);
        // Some of these lie behind links.
        modules.extend(self.perhaps_live.iter().map(|path| self.top.join(path)));
        let driven = terragrunt::survey(&self.top, &units, &self.loader).driven;
        let roots: BTreeSet<_> = self.instances.values().map(|instance| &instance.dir).collect();
        modules.extend(units.iter().filter_map(|file| Some(file.parent()?.to_owned())));
        let dirs: BTreeSet<_> = modules.iter().chain(driven.keys()).collect();
        let mut dirs: Vec<_> = dirs.difference(&roots).copied().collect();
        dirs.retain(|dir| !self.belongs_to_units(dir));
        // The project was loaded from this file. Without it, a backend is only more often unknown.
        let settings = Settings::load(&self.top).unwrap_or_default();
        let (top, loader) = (&self.top, &self.loader);
        let analyser = Analyser { top, options: &self.options, loader, modules: None };

        let found = parallel::map(&dirs, |&dir| {
            let module = &loader.module(dir, Dialect::Tofu).module;
            let file = units.iter().find(|file| file.parent() == Some(dir));
            let is_terragrunts = file.is_some() || driven.contains_key(dir);
            let may_be_applied = is_terragrunts
                || module.backend.is_some()
                || may_hide_a_backend(module)
                || has_state(dir);
            if !may_be_applied {
                return Vec::new();
            }
            let path = paths::name(top, dir);
            let reason = match self.why_no_root(&path) {
                Some(reason) => reason.as_str(),
                None if is_terragrunts => "Terragrunt runs it",
                None => "it lies in a hidden or ignored directory",
            };
            let unit = file.map(|file| Unit::read(top, file, &shared, loader));
            let left_out =
                settings.recipes(&path, &self.options.instances).into_iter().map(|mut recipe| {
                    recipe.is_run_by_others = true;
                    LeftOut {
                        instance: analyser.instance(&recipe),
                        reason: reason.to_owned(),
                        state_may_be_elsewhere: is_terragrunts
                            && unit.as_ref().is_none_or(|unit| unit.moves_the_state),
                        unit: unit.clone(),
                    }
                });
            left_out.collect()
        });
        // A copy of a root is that root, unless only this run's settings give them one state.
        let owned: BTreeSet<_> =
            self.instances.values().filter_map(|it| it.backend.location.as_ref()).collect();
        let is_a_copy = |it: &LeftOut| {
            let backend = &it.instance.backend;
            backend.init_args.is_empty() && backend.location.iter().any(|at| owned.contains(at))
        };
        found.into_iter().flatten().filter(|it| !is_a_copy(it)).collect()
    }
}

#[derive(Default)]
struct Files {
    /// The directories of configuration files.
    modules: BTreeSet<PathBuf>,
    /// Every `terragrunt.hcl`.
    units: Vec<PathBuf>,
    /// The other `.hcl` files, which a unit may include.
    shared: Vec<PathBuf>,
}

impl Files {
    fn below(top: &Path) -> Self {
        let (mut files, mut pending) = (Self::default(), vec![top.to_owned()]);
        let outer = Checkout::around(top);
        let is_a_copy = |dir: &Path| {
            Checkout::at(dir).zip(outer.as_ref()).is_some_and(|(it, outer)| it.repeats(outer))
        };
        while let Some(dir) = pending.pop() {
            for entry in std::fs::read_dir(&dir).into_iter().flatten().flatten() {
                let name = entry.file_name();
                let name = name.to_string_lossy();
                if entry.file_type().is_ok_and(|kind| kind.is_dir()) {
                    if !GENERATED.contains(&&*name)
                        && name != "node_modules"
                        && !is_a_copy(&entry.path())
                    {
                        pending.push(entry.path());
                    }
                } else if name == "terragrunt.hcl" || name == "terragrunt.hcl.json" {
                    files.units.push(entry.path());
                } else if is_configuration_file(&name) {
                    files.modules.insert(dir.clone());
                } else if name.ends_with(".hcl") && !name.starts_with('.') {
                    files.shared.push(entry.path());
                }
            }
        }
        files.units.sort();
        files.shared.sort();
        files
    }
}
