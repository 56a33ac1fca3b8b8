//! A repository's instances, and the order between them.

mod changed;
mod dialects;
mod edges;
mod files;
mod flags;
mod graph;
mod left_out;
mod moves;
mod names;
mod offers;
mod passed_over;
mod select;
mod strays;
mod terragrunt;
mod units;
mod unparsed;
mod workspaces;

use std::collections::{BTreeMap, BTreeSet};
use std::fmt;
use std::path::{Path, PathBuf};

use serde_json::Value as Json;

pub(crate) use edges::FedVariable;
pub use edges::{Certainty, Edge, EdgeKind, Reading, RecordedRead};
pub use graph::Cycle;
pub use left_out::LeftOut;
pub use moves::DeclaredMove;
pub use select::Selection;

use crate::discover::{self, Skipped};
use crate::eval::Value;
use crate::instance::Analyser;
use crate::loader::Loader;
use crate::location::{BackendSettings, Location};
use crate::options::Layers;
use crate::settings::{MoveEntry, Recipe, Settings, instances};
use crate::terragrunt::find::Context;
use crate::{
    Diagnostic, Env, Error, Instance, InstanceId, ModuleSource, Options, VarArg, parallel, paths,
};

/// The instances of a repository, and the order between them.
pub struct Project {
    /// The directory that ids and file names are relative to.
    pub top: PathBuf,
    /// Every instance, selected or not, broken or not.
    pub instances: BTreeMap<InstanceId, Instance>,
    /// The directories that are left out so that they are never applied by accident.
    pub skipped: Vec<Skipped>,
    /// What is worth telling the user, whatever is selected.
    pub warnings: Vec<Diagnostic>,
    /// What `terrace.toml` says about offers, if the project has a name.
    pub offers: Option<terrace_crossmodel::Declaration>,
    /// The names under `stages`, in order.
    pub stages: Vec<String>,
    pub(crate) options: Options,
    moves: Vec<MoveEntry>,
    /// The patterns under the `instances` of each root that has any, by its path.
    patterns: BTreeMap<String, Vec<String>>,
    /// Kept so that a second analysis sees the same files, even one that was a pipe.
    loader: Loader,
    /// The other directories of configuration files, and why each is no root.
    others: BTreeMap<String, String>,
    /// The paths of the skipped directories that somebody may be applying.
    perhaps_live: BTreeSet<String>,
    /// The directories that could not be searched, each with its warning.
    unsearched: BTreeMap<String, Diagnostic>,
    /// The paths of other checkouts of the same repository.
    copies: Vec<String>,
    /// The instances whose modules have been asked for, with or without success.
    fetched: BTreeSet<InstanceId>,
    /// The paths of the roots that `[roots.NAME]` names.
    aliases: BTreeMap<String, String>,
    /// How many of the warnings come from discovery, and not from linking.
    own_warnings: usize,
    /// Whether `terrace.toml` says `lookups = false`.
    ignores_lookups: bool,
    /// Whether Terragrunt runs anything here.
    pub(crate) uses_terragrunt: bool,
    /// Whether its units are roots though `terrace.toml` does not say so.
    tries_units: bool,
    /// The directories with a `terragrunt.hcl` that only serves other units.
    unit_templates: BTreeSet<PathBuf>,
    graph: graph::Graph,
}

impl Project {
    /// Finds and analyses every root. It only reads files, so downloaded modules are left out.
    pub fn load(options: &Options) -> Result<Self, Error> {
        let cwd = if options.cwd.as_os_str().is_empty() { Path::new(".") } else { &options.cwd };
        let opened = std::fs::read_dir(cwd).and_then(|_| cwd.canonicalize());
        let cwd = opened.map_err(|cause| Error::Directory { path: cwd.to_owned(), cause })?;
        let top = discover::top(&cwd).to_owned();
        let settings = Settings::load(&top).map_err(Error::Settings)?;
        let project = Self::with_settings(top, Options { cwd, ..options.clone() }, &settings)?;
        project.check_flags()?;
        project.check_moves().map_err(Error::Settings)?;
        Ok(project)
    }

    pub(crate) fn with_settings(
        top: PathBuf,
        options: Options,
        settings: &Settings,
    ) -> Result<Self, Error> {
        Self::with_loader(top, options, settings, Loader::default())
    }

    fn with_loader(
        top: PathBuf,
        options: Options,
        settings: &Settings,
        loader: Loader,
    ) -> Result<Self, Error> {
        let project =
            Self::assemble(top, options, settings, loader, settings.terragrunt == Some(true))?;
        let has_only_units = project.instances.is_empty() && project.uses_terragrunt;
        if settings.terragrunt.is_some() || !has_only_units || project.options.terragrunt.is_none()
        {
            return Ok(project);
        }
        let Self { top, options, loader, .. } = project;
        Ok(Self { tries_units: true, ..Self::assemble(top, options, settings, loader, true)? })
    }

    fn assemble(
        top: PathBuf,
        options: Options,
        settings: &Settings,
        loader: Loader,
        with_units: bool,
    ) -> Result<Self, Error> {
        let terragrunt = if with_units { Context::of(&top, &options, &loader) } else { None };
        let found = discover::discover(&top, &options.cwd, settings, &loader, terragrunt.as_ref());
        let found = found.map_err(Error::Settings)?;

        let mut project = Self {
            top,
            instances: BTreeMap::new(),
            skipped: found.skipped,
            own_warnings: 0,
            warnings: found.warnings,
            offers: settings.offers.clone(),
            stages: settings.stages.iter().map(|stage| stage.value.clone()).collect(),
            moves: settings.moves.clone(),
            patterns: BTreeMap::new(),
            options,
            loader,
            others: found.others,
            perhaps_live: found.perhaps_live,
            unsearched: found.unsearched,
            copies: found.copies,
            fetched: BTreeSet::new(),
            aliases: settings
                .roots
                .iter()
                .map(|(path, root)| (root.name.clone(), path.clone()))
                .collect(),
            ignores_lookups: settings.ignores_lookups,
            uses_terragrunt: found.uses_terragrunt,
            tries_units: false,
            unit_templates: found.units.others.keys().cloned().collect(),
            graph: graph::Graph::default(),
        };
        // Each pattern stands in for its instances here, so that a guard for those is not taken
        // for one that fits nothing.
        let named = [project.options.instances.clone(), settings.patterns()].concat();
        let mut recipes: Vec<_> =
            found.roots.keys().flat_map(|path| settings.recipes(path, &named)).collect();
        recipes.iter_mut().for_each(|recipe| found.units.complete(&project.top, recipe));
        project.warnings.extend(settings.keep_guards(&mut recipes));
        let skipped = project.skipped.iter().map(|skipped| &skipped.path);
        let other_dirs = project.others.keys().chain(skipped).chain(project.unsearched.keys());
        let other_dirs = Vec::from_iter(other_dirs.map(String::as_str));
        settings.note_lapses(&project.top, &other_dirs, &mut recipes);
        let is_a_pattern = |it: &mut Recipe| it.name.as_deref().is_some_and(instances::is_pattern);
        for Recipe { path, name, .. } in recipes.extract_if(.., is_a_pattern) {
            project.patterns.entry(path).or_default().extend(name);
        }
        project.own_warnings = project.warnings.len();
        let mut ids = BTreeSet::new();
        if let Some(id) = recipes.iter().map(Recipe::id).find(|id| !ids.insert(id.clone())) {
            let summary = format!("`{id}` names both a directory and an instance of another root");
            return Err(Error::Settings(Diagnostic::new(summary, "rename one of them")));
        }
        project.analyse(&recipes, None);
        let optional = |instance: &Instance| found.roots.get(&instance.path) == Some(&false);
        project.drop_called(optional);
        project.link();
        project.skip_stateless(optional, found.terragrunt_backends);
        project.skipped.sort();
        Ok(project)
    }

    /// Loads another version of this project, whose top is `top`, with the same options.
    ///
    /// They are not checked against it: a `--var` may be for a variable that only this one declares.
    pub fn in_copy(&self, top: &Path) -> Result<Self, Error> {
        let here = &self.options.cwd;
        // A file that a flag names need not be in the copy.
        let anchored = |path: &Path| Some(here.join(path)).filter(|file| file.is_file());
        let mut options = self.options.clone();
        options.cwd = top.join(self.name_of(here));
        for setting in &mut options.backend_config {
            *setting = anchored(setting.as_ref())
                .map_or(setting.clone(), |file| file.display().to_string());
        }
        for argument in &mut options.vars {
            if let VarArg::File(path) = argument {
                *path = anchored(path).unwrap_or(path.clone());
            }
        }
        let settings = Settings::load(top).map_err(Error::Settings)?;
        let mut loader = Loader::default();
        loader.dialects.clone_from(&self.loader.dialects);
        Self::with_loader(top.to_owned(), options, &settings, loader)
    }

    /// Loads this project again, with the instances that these names give its patterns.
    pub fn with_instances(&self, names: &[String]) -> Result<Self, Error> {
        let mut options = self.options.clone();
        options.instances.extend_from_slice(names);
        let settings = Settings::load(&self.top).map_err(Error::Settings)?;
        Self::with_loader(self.top.clone(), options, &settings, self.loader.renewed())
    }

    /// The entries under `instances` that have a `*`.
    pub fn instance_patterns(&self) -> BTreeSet<&str> {
        self.patterns.values().flatten().map(String::as_str).collect()
    }

    /// What it was loaded with.
    pub fn options(&self) -> &Options {
        &self.options
    }

    /// Analyses these instances again with the modules that they download, and rebuilds the graph.
    pub fn fetch_modules(&mut self, ids: &[InstanceId], source: &dyn ModuleSource) {
        self.fetched.extend(ids.iter().cloned());
        let instances = ids.iter().filter_map(|id| self.instances.get(id));
        let incomplete = instances.filter(|instance| instance.tree.has_unfetched());
        let recipes: Vec<_> = incomplete.map(|instance| instance.recipe.clone()).collect();
        if !recipes.is_empty() {
            self.analyse(&recipes, Some(source));
            self.link();
        }
    }

    /// Analyses instances again from their files as they are now, which an apply may have written.
    ///
    /// The graph stays as it is, so an instance whose state or reads have moved gets a problem.
    pub fn read_again(&self, instances: &[&Instance], modules: &dyn ModuleSource) -> Vec<Instance> {
        let (top, options, loader) = (&self.top, &self.options, &self.loader.renewed());
        let analyser = Analyser { top, options, loader, modules: Some(modules) };
        parallel::map(instances, |&earlier| {
            let mut now = analyser.instance(&earlier.recipe);
            now.fed_inputs.clone_from(&earlier.fed_inputs);
            now.last_applied.clone_from(&earlier.last_applied);
            let places = |instance: &Instance| -> Vec<_> {
                let reads = instance.reads.iter().flat_map(|read| &read.instances);
                let read = reads.map(|read| read.location.clone().ok());
                read.chain([instance.backend.location.clone()]).collect()
            };
            if places(&now) == places(earlier) {
                now.reads.clone_from(&earlier.reads);
            } else if now.problems.is_empty() {
                let summary = "its backend or a state that it reads was changed during the run";
                now.problems.push(Diagnostic::new(summary, "Run the command again."));
            }
            now
        })
    }

    /// The caller's environment, with what `terrace.toml` adds for an instance.
    pub fn environment(&self, instance: &Instance) -> Env {
        Layers { caller: &self.options.env, own: &instance.env }.merged()
    }

    /// Where an instance's state would live in a backend of this type, with these options.
    pub fn locate(&self, instance: &Instance, kind: &str, options: &Json) -> Option<Location> {
        self.locate_in(instance, &instance.workspace, kind, options)
    }

    /// The same for any workspace.
    pub fn locate_in(
        &self,
        instance: &Instance,
        workspace: &str,
        kind: &str,
        options: &Json,
    ) -> Option<Location> {
        let settings = BackendSettings {
            kind,
            config: &Value::from_json(options),
            workspace,
            env: Layers { caller: &self.options.env, own: &instance.env },
            top: &self.top,
            dir: instance.working_dir(),
        };
        settings.locate().ok()
    }

    /// An absolute path as it is named from the top.
    pub fn name_of(&self, path: &Path) -> String {
        paths::name(&self.top, path)
    }

    /// Whether a path from the top lies in a worktree or a clone of the project's own repository.
    pub fn is_in_a_copy(&self, path: &str) -> bool {
        self.copies.iter().any(|copy| paths::is_within(path, copy))
    }

    /// Whether a root that is not manual lies at or below the current directory.
    pub fn has_root_here(&self) -> bool {
        let here = self.name_of(&self.options.cwd);
        self.instances.values().any(|it| !it.manual && paths::is_within(&it.path, &here))
    }

    /// Why there is no root at or below the current directory, and what to do about it.
    pub fn why_empty(&self) -> String {
        let here = self.name_of(&self.options.cwd);
        let within = |path: &str| paths::is_within(path, &here);
        let skipped = self.skipped.iter().map(|skipped| (&skipped.path, &skipped.reason));
        let mut left_out = skipped.chain(&self.others).filter(|(path, _)| within(path));
        let why = if self
            .instances
            .values()
            .any(|instance| instance.manual && within(&instance.path))
        {
            let or_excluded =
                if self.uses_terragrunt { ", or have an `exclude` block" } else { "" };
            format!("those here are `manual` in terrace.toml{or_excluded}; name the ones to run")
        } else if let Some((path, reason)) = left_out.next() {
            let more = match left_out.count() {
                0 => String::new(),
                count => format!(", and {count} more directories are left out"),
            };
            let remedy = discover::remedy(reason);
            format!("{path} is not one, because {reason}{more}. To make it a root, {remedy}")
        } else if let Some((_, warning)) = self.unsearched.iter().find(|(path, _)| within(path)) {
            warning.to_string()
        } else {
            "there are no .tf or .tofu files. Change to the directory that holds them, or pass -C DIR".to_owned()
        };
        format!("no roots at or below {}: {why}", self.options.cwd.display())
    }

    fn analyse(&mut self, recipes: &[Recipe], modules: Option<&dyn ModuleSource>) {
        let analyser =
            Analyser { top: &self.top, options: &self.options, loader: &self.loader, modules };
        let analyse = |recipe: &Recipe| analyser.instance(recipe);
        // The first reading of a unit runs its `run_cmd`, which often asks a cloud.
        let instances = if modules.is_none() && recipes.iter().any(|recipe| recipe.unit.is_some()) {
            parallel::map_waiting(recipes, analyse)
        } else {
            parallel::map(recipes, analyse)
        };
        self.instances
            .extend(instances.into_iter().map(|instance| (instance.id.clone(), instance)));
    }
}

impl fmt::Debug for Project {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Project")
            .field("top", &self.top)
            .field("instances", &self.instances.keys())
            .finish_non_exhaustive()
    }
}
