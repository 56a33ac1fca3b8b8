//! From flags and the environment to what the libraries take.

use std::collections::{BTreeMap, BTreeSet};
use std::path::PathBuf;
use std::sync::Arc;

use anyhow::{anyhow, bail};
use terrace_config::{Diagnostic, InstanceId, Project, SETTINGS_FILE, Selection};
use terrace_plan_digest::Key;
use terrace_review::{Orphan, Review};
use terrace_run::{GitChange, Interrupt, Options, TerragruntHost, Tools};

use crate::args::{Global, RootArgs};
use crate::progress::Progress;
use crate::{console, signals};

const KEY: &str = "TERRACE_DIGEST_KEY";

/// The directory that the user's paths are relative to.
pub(crate) fn cwd(global: &Global) -> anyhow::Result<PathBuf> {
    let dir = global.chdir.clone().unwrap_or_else(|| ".".into());
    dir.canonicalize().map_err(|error| anyhow!("cannot enter {}: {error}", dir.display()))
}

/// The variables whose names and values are text.
pub(crate) fn environment() -> BTreeMap<String, String> {
    let text = |(name, value): (std::ffi::OsString, std::ffi::OsString)| {
        Some((name.into_string().ok()?, value.into_string().ok()?))
    };
    std::env::vars_os().filter_map(text).collect()
}

pub(crate) fn project(global: &Global) -> anyhow::Result<Project> {
    project_with(global, global.instance.clone())
}

/// The project, in which these names give patterns their instances.
pub(crate) fn project_with(global: &Global, instances: Vec<String>) -> anyhow::Result<Project> {
    let mut env = environment();
    // Providers and provisioners have no business with it.
    env.remove(KEY);
    env.retain(|name, _| !crate::offers::PRIVATE.contains(&name.as_str()));
    let mut options = terrace_config::Options {
        cwd: cwd(global)?,
        engine: global.engine.clone(),
        instances,
        env,
        vars: global.vars.clone(),
        backend_config: global.backend_config.clone(),
        engine_command: global.engine_command.clone(),
        terragrunt: None,
    };
    options.terragrunt = Some(Arc::new(TerragruntHost::new(&options)));
    Ok(Project::load(&options)?)
}

/// What the flags select, and the Git change behind that under `--changed`.
pub(crate) fn selection(
    project: &Project,
    global: &Global,
    root_args: &RootArgs,
) -> anyhow::Result<(Selection, Option<GitChange>)> {
    let change = root_args
        .changed
        .then(|| GitChange::since(project, root_args.base.as_deref()))
        .transpose()?;
    let selection = Selection {
        names: root_args.roots.clone(),
        all: root_args.all,
        instances: global.instance.clone(),
        exclude: root_args.exclude.clone(),
        dependents: root_args.include_dependents,
        dependencies: root_args.include_dependencies,
        changed: change.as_ref().map(|change| change.files.clone()),
        earlier_settings: change.as_ref().and_then(|change| change.earlier_settings.clone()),
    };
    Ok((selection, change))
}

/// The selected instances, for a command that needs no remote module.
pub(crate) fn picked(
    project: &Project,
    global: &Global,
    root_args: &RootArgs,
) -> anyhow::Result<Vec<InstanceId>> {
    let (selection, _) = selection(project, global, root_args)?;
    project.passed_over(&selection).iter().for_each(console::warning);
    Ok(project.select(&selection)?.into_keys().collect())
}

pub(crate) fn key() -> Option<Key> {
    std::env::var_os(KEY).filter(|key| !key.is_empty()).map(|key| Key::new(key.as_encoded_bytes()))
}

pub(crate) fn options(global: &Global) -> Options {
    let defaults = Options::default();
    let user =
        std::env::var("USER").unwrap_or_else(|_| rustix::process::getuid().as_raw().to_string());
    Options {
        alone: global.alone,
        jobs: global.jobs.map(usize::from),
        memory: global.memory.map_or(defaults.memory, |mebibytes| u64::from(mebibytes) << 20),
        lock: global.lock,
        lock_timeout: global.lock_timeout,
        who: format!("{user}@{}", rustix::system::uname().nodename().to_string_lossy()),
        key: key(),
        stateless: Some(Box::new(terrace_estate::Estates::default())),
        will_apply: false,
        whole_slices: false,
        ..defaults
    }
}

/// A project with the tools to work on it, from the first signal handler to the last timing.
pub(crate) struct OpenProject {
    pub(crate) project: Project,
    pub(crate) tools: Tools,
    pub(crate) interrupt: Interrupt,
    /// What selecting under `--changed` has found.
    pub(crate) orphans: Vec<Orphan>,
    /// The instances that have a changed file of their own, under `--changed`.
    pub(crate) edited: BTreeSet<InstanceId>,
    pub(crate) progress: Arc<Progress>,
    timings: bool,
}

impl OpenProject {
    pub(crate) fn open(global: &Global) -> anyhow::Result<Self> {
        Self::open_for(global, false)
    }

    /// A change may remove the last root, so it can be right that there are none.
    pub(crate) fn open_for(global: &Global, may_be_empty: bool) -> anyhow::Result<Self> {
        Self::of(global, project(global)?, may_be_empty)
    }

    /// The project with the short-lived instance that an id such as `app@pr-12` names.
    pub(crate) fn open_for_id(global: &Global, id: Option<&str>) -> anyhow::Result<Self> {
        let mut project = project(global)?;
        if let Some(id) = id
            && let Some((_, name)) = id.rsplit_once('@')
            && !project.instances.contains_key(id)
            && !project.instance_patterns().is_empty()
        {
            project = project.with_instances(&[name.to_owned()])?;
        }
        Self::of(global, project, false)
    }

    /// The project with the instances that a saved plan has, short-lived ones too.
    pub(crate) fn open_for_saved(global: &Global, saved: &Review) -> anyhow::Result<Self> {
        let names = saved.roots.iter().filter_map(|root| root.instance.clone());
        let names: BTreeSet<_> = names.chain(global.instance.iter().cloned()).collect();
        Self::of(global, project_with(global, Vec::from_iter(names))?, true)
    }

    /// The project with the short-lived instances that a dead run was applying.
    pub(crate) fn open_to_recover(global: &Global) -> anyhow::Result<Self> {
        let mut project = project(global)?;
        let mut names = terrace_run::unfinished_instance_names(&project.top);
        if !names.is_empty() && !project.instance_patterns().is_empty() {
            names.extend(global.instance.iter().cloned());
            project = project_with(global, names)?;
        }
        Self::of(global, project, false)
    }

    fn of(global: &Global, mut project: Project, may_be_empty: bool) -> anyhow::Result<Self> {
        let progress = Arc::new(Progress::new());
        if project.instances.is_empty() && !may_be_empty {
            bail!("{}", project.why_empty());
        }
        // Each engine at work, and each root that waits for its apply, keeps some files open.
        let files = rustix::process::getrlimit(rustix::process::Resource::Nofile);
        let wanted =
            files.current.map(|now| now.max(files.maximum.unwrap_or(u64::MAX).min(10_240)));
        let _ = rustix::process::setrlimit(
            rustix::process::Resource::Nofile,
            rustix::process::Rlimit { current: wanted, ..files },
        );

        let interrupt = signals::watch()?;
        let shown = progress.clone();
        let mut tools =
            Tools::new(&project.top, interrupt.clone(), Box::new(move |event| shown.show(&event)))?;
        let shown = progress.clone();
        tools.set_log_reader(Box::new(move |lines| shown.log(lines)));
        if cfg!(target_os = "linux") && !global.no_provider_host {
            // This name still leads to the same program when an upgrade has replaced its file.
            let (path, args) = ("/proc/self/exe".into(), vec!["provider-host".to_owned()]);
            tools.set_provider_host(terrace_run::HostProgram { path, args });
        }
        tools.locate_units(&mut project)?;
        Ok(Self {
            project,
            tools,
            interrupt,
            orphans: Vec::new(),
            edited: BTreeSet::new(),
            progress,
            timings: global.timings,
        })
    }

    /// The selected instances, with their remote modules fetched.
    pub(crate) fn select(
        &mut self,
        global: &Global,
        root_args: &RootArgs,
    ) -> anyhow::Result<BTreeSet<InstanceId>> {
        // A misspelt setting shows nowhere in a plan.
        let in_settings = |found: &&Diagnostic| found.file == Some(SETTINGS_FILE.into());
        self.project.warnings.iter().filter(in_settings).for_each(console::warning);
        let (selection, change) = selection(&self.project, global, root_args)?;
        for warning in self.project.passed_over(&selection) {
            self.tools.warn(warning.to_string());
        }
        if let Some(change) = &change {
            self.orphans =
                self.tools.former_states(&self.project, change, &global.instance)?.orphans;
        }
        let ids: BTreeSet<_> =
            self.tools.select(&mut self.project, &selection)?.into_keys().collect();
        if let Some(change) = &change {
            self.edited = self.project.edited_by(&change.files);
        }
        if ids.is_empty() && selection.changed.is_none() {
            return Err(none_selected(&self.project));
        }
        Ok(ids)
    }
}

impl Drop for OpenProject {
    fn drop(&mut self) {
        if self.timings {
            console::err(&self.progress.timings());
        }
    }
}

/// The error for a selection of nothing.
pub(crate) fn none_selected(project: &Project) -> anyhow::Error {
    let why = if project.has_root_here() { String::new() } else { project.why_empty() };
    let advice = "no root is selected here; name some of those that `terrace list --all` shows";
    anyhow::anyhow!("{}", format!("{advice}\n{why}").trim_end())
}

/// The one instance that a name stands for.
pub(crate) fn one(project: &Project, global: &Global, name: &str) -> anyhow::Result<InstanceId> {
    let ids =
        picked(project, global, &RootArgs { roots: vec![name.to_owned()], ..RootArgs::default() })?;
    match &ids[..] {
        [id] => Ok(id.clone()),
        [] => bail!("{name} names no root; `terrace list --all` shows those of the repository"),
        _ => bail!("{name} stands for {}; name one of them", terrace_report::text::few(&ids)),
    }
}
