//! Puts an instance together from its root's files, `terrace.toml` and the caller's options.

use std::cell::RefCell;
use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex};

use super::arguments::Arguments;
use super::{Instance, backend, engine, estate, lock, variables, workspace};
use crate::loader::{Loaded, Loader};
use crate::options::Layers;
use crate::read::Resolver;
use crate::settings::{self, FileEntry, Recipe};
use crate::terragrunt::{self, Outputs, Prepared};
use crate::tree::{Builder, Evaluator, Globals, ModuleSource, Tree};
use crate::{Diagnostic, Dialect, Estate, Location, Options, paths};

pub(crate) struct Analyser<'a> {
    pub(crate) top: &'a Path,
    pub(crate) options: &'a Options,
    pub(crate) loader: &'a Loader,
    pub(crate) modules: Option<&'a dyn ModuleSource>,
}

/// The instance being analysed, and what has been noticed about it so far.
pub(super) struct Subject<'a> {
    pub(super) top: &'a Path,
    pub(super) dir: &'a Path,
    /// Where the engine runs, which for a unit is not `dir`.
    pub(super) working_dir: &'a Path,
    pub(super) unit: Option<&'a Prepared>,
    pub(super) options: &'a Options,
    pub(super) loader: &'a Loader,
    pub(super) recipe: &'a Recipe,
    pub(super) env: Layers<'a>,
    pub(super) problems: Vec<Diagnostic>,
    pub(super) warnings: Vec<Diagnostic>,
    watched: BTreeSet<String>,
}

impl Analyser<'_> {
    pub(crate) fn instance(&self, recipe: &Recipe) -> Instance {
        self.with_outputs(recipe, None)
    }

    /// The same, with the outputs that a unit's dependencies have.
    pub(crate) fn with_outputs(&self, given: &Recipe, outputs: Option<&Outputs>) -> Instance {
        let Self { top, options, loader, modules } = *self;
        let host = given.unit.as_ref().and(options.terragrunt.as_deref());
        let prepared = host.map(|host| terragrunt::prepare(self, host, given, outputs));
        let unit = prepared.as_ref();
        let recipe = unit.map_or(given, |prepared| &prepared.recipe);
        let dir = unit.map_or(paths::clean(&top.join(&recipe.path)), |it| it.dir().to_owned());
        let working_dir = unit.map_or(&dir, |prepared| &prepared.unit.working_dir);
        let env = Layers { caller: &options.env, own: &recipe.env };
        let mut subject = Subject {
            top,
            dir: &dir,
            working_dir,
            unit,
            options,
            loader,
            recipe,
            env,
            problems: recipe.problems.clone(),
            warnings: Vec::new(),
            watched: BTreeSet::new(),
        };
        let mut locked_providers = lock::read(&mut subject);
        let mut engine = match unit {
            Some(prepared) => prepared.engine.clone(),
            None => engine::choose(&mut subject, &locked_providers),
        };
        engine.dialect = loader.dialects.get(&recipe.id()).copied().unwrap_or(engine.dialect);
        if engine.dialect == Dialect::Tofu {
            lock::adopt_for_tofu(&mut locked_providers);
        }
        let root = loader.module(&dir, engine.dialect);
        let arguments = Arguments::read(&mut subject);
        let resolved = variables::resolve(&mut subject, &root.module, &arguments.variables);
        let workspace = workspace::choose(&mut subject);
        let globals = Globals {
            dir: dir.clone(),
            cwd: working_dir.clone(),
            home: env.get("HOME").map(PathBuf::from),
            workspace: workspace.name,
            variables: resolved.values,
        };
        let init_args = &arguments.rest.init;
        let builder = Builder {
            top,
            loader,
            engine: &engine,
            env,
            init_args,
            globals: &globals,
            credentials: &recipe.credentials,
            modules,
            unit,
        };
        let (tree, loaded) = builder.build(&root, &mut subject.problems);
        let mut sources = subject.sources(&tree, &loaded);

        let memo = RefCell::default();
        let evaluator = Evaluator::new(&tree, &globals, &memo);
        let mut backend = backend::resolve(
            &mut subject,
            &tree,
            evaluator,
            &globals.workspace,
            &arguments.backend,
        );
        estate::refuse_calls(&mut subject, &tree);
        let mut estate = estate::resolve(&mut subject, &tree, evaluator);
        if let Some(estate) = &mut estate {
            let published = backend.location.replace(Location::of_estate(estate, &recipe.path));
            if estate::block_names_the_state(&tree, evaluator, &backend) {
                estate.published = published.filter(|location| location.kind() != "local");
            }
            backend.kind = "estate".to_owned();
            let sidecar = dir.join(Estate::SIDECAR);
            sources.extend(
                loader.text(&sidecar).map(|file| (paths::name(top, &sidecar), file.sha256())),
            );
        }
        let resolver = Resolver { tree: &tree, evaluator, env, top, dir: working_dir };
        let mut reads = Vec::new();
        for (node, loaded) in loaded.iter().enumerate() {
            let declared = loaded.iter().flat_map(|loaded| loaded.reads());
            reads.extend(
                declared.map(|declared| resolver.read(node, declared, &mut subject.problems)),
            );
        }
        memo.borrow().files.iter().for_each(|file| subject.watch(file));

        let unit = unit.map(|prepared| {
            prepared.watched().for_each(|file| subject.watch(file));
            prepared.add_sources(top, &mut sources);
            let has_block = tree.root().backend.is_some();
            subject.problems.extend(prepared.correct(&mut backend, has_block, &globals.workspace));
            prepared.finish(top, resolved.unknown, &mut subject.problems)
        });

        // Terragrunt may declare what its copy here lacks.
        let lapses = recipe.lapses.iter();
        let lapses = lapses.filter(|lapse| subject.is_partial() || lapse.concerns(&root.module));
        let mut lapsed_settings = Vec::from_iter(lapses.map(|lapse| lapse.refusal.clone()));
        lapsed_settings.dedup_by_key(|refusal| refusal.line);

        let problems = subject.distinct_problems();
        let Subject { warnings, watched, .. } = subject;
        Instance {
            id: recipe.id(),
            path: recipe.path.clone(),
            dir,
            unit,
            name: recipe.name.clone(),
            is_short_lived: recipe.is_short_lived,
            stage: recipe.stage,
            destroy: recipe.destroy,
            workspace: globals.workspace.clone(),
            workspace_is_fixed: workspace.is_fixed,
            selected_workspace: workspace.selected,
            workspace_conflict: workspace.conflict,
            encrypted: root.module.encryption.is_some()
                || (engine.dialect == Dialect::Tofu && env.get("TF_ENCRYPTION").is_some()),
            engine,
            env: recipe.env.clone(),
            engine_args: arguments.rest,
            backend,
            estate,
            inputs: resolved.inputs,
            fed_inputs: BTreeMap::new(),
            fed_variables: resolved.fed,
            locked_providers,
            sources,
            watched,
            alone: recipe.alone,
            manual: recipe.manual,
            protect: recipe.protect.clone(),
            lapsed_settings,
            last_applied: BTreeSet::new(),
            after_plan: recipe.after_plan.clone(),
            after_apply: recipe.after_apply.clone(),
            tree,
            reads,
            own_problems: problems.len(),
            problems,
            warnings,
            missing: resolved.missing,
            recipe: given.clone(),
            globals,
            memo: Mutex::new(memo),
        }
    }
}

impl Subject<'_> {
    /// A path as it is named from the top. One in a unit's copy is named by its origin.
    pub(super) fn name(&self, path: &Path) -> String {
        let origin = self.unit.and_then(|prepared| prepared.unit.origin_of(path));
        origin.unwrap_or_else(|| paths::name(self.top, path))
    }

    /// Whether Terragrunt may give the engine files or values that the analysis does not see.
    pub(super) fn is_partial(&self) -> bool {
        self.unit.is_some_and(Prepared::is_partial)
    }

    /// Each problem once, with its file named from the top.
    fn distinct_problems(&self) -> Vec<Diagnostic> {
        let mut problems = self.problems.clone();
        for file in problems.iter_mut().filter_map(|problem| problem.file.as_mut()) {
            if file.is_absolute() {
                *file = self.name(file).into();
            }
        }
        let mut seen = BTreeSet::new();
        problems.retain(|problem| seen.insert(problem.clone()));
        problems
    }

    /// Notes a file, there or not, whose change would change the instance.
    pub(super) fn watch(&mut self, path: &Path) {
        self.watched.insert(self.name(path));
        let real = path.canonicalize().ok().map(|real| self.name(&real));
        self.watched.extend(real);
    }

    /// The path of a file that `terrace.toml` lists, if it is there.
    pub(super) fn listed_file(&mut self, file: &FileEntry) -> Option<PathBuf> {
        let path = self.top.join(&file.path.value);
        self.watch(&path);
        if path.is_file() {
            return Some(path);
        }
        if !file.optional {
            self.problems.push(settings::problem(
                file.path.line,
                format!("there is no file `{}`", file.path.value),
                "give its path from the top, or write { path = \"...\", optional = true }",
            ));
        }
        None
    }

    fn sources(&mut self, tree: &Tree, loaded: &[Option<Arc<Loaded>>]) -> BTreeMap<String, String> {
        let mut sources = BTreeMap::new();
        let mut seen = BTreeSet::new();
        for (node, loaded) in tree.nodes.iter().zip(loaded) {
            let Some(loaded) = loaded else { continue };
            if !seen.insert(&node.label) {
                continue;
            }
            sources.extend(
                loaded.hashes().map(|(file, hash)| (node.name_of_file(file), hash.clone())),
            );
            for mut problem in loaded.module.diagnostics.iter().cloned() {
                let file = problem
                    .file
                    .as_ref()
                    .and_then(|file| file.strip_prefix(&loaded.module.dir).ok());
                problem.file = file.map(|file| node.name_of_file(&paths::text(file)).into());
                self.problems.push(problem);
            }
            if !node.remote {
                self.watched
                    .extend(loaded.link_targets.iter().map(|file| paths::name(self.top, file)));
            }
        }
        if tree.root().files.is_empty() && tree.root().diagnostics.is_empty() && !self.is_partial()
        {
            let hint = match self.unit {
                Some(_) => "give it a `source`, or add it to `exclude` in terrace.toml",
                None => "Terraform does not read .tofu files; run this root with tofu",
            };
            self.problems.push(Diagnostic::new("its engine finds no configuration files", hint));
        }
        sources
    }
}
