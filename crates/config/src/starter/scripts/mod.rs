//! How a root is run, by the flags in Makefiles, Atlantis files and CI workflows.
//!
//! No script is run. A value that only a running one knows is never made up.

mod choices;
mod makefile;
mod pipelines;
mod shell;
mod template;

use std::collections::{BTreeMap, BTreeSet};
use std::path::Path;

use self::choices::Chosen;
use self::shell::Call;
use self::template::has_hole;
use super::layout::{Layout, Run};
use super::{candidates, environments};
use crate::eval::Type;
use crate::syntax::File;
use crate::{Instance, Project, paths};

/// Parts of a name that keep its value out of `terrace.toml`.
const SECRET_WORDS: &str = "access_key auth conn_str credential encryption_key customer_key \
    headers passphrase password private_key secret token passwd psw pwd";

/// The engine's calls in all of a project's scripts.
pub(super) struct Calls {
    all: Vec<Call>,
    /// A remark on each script that does not parse.
    pub(super) unread: Vec<String>,
}

pub(super) fn read(project: &Project) -> Calls {
    let (top, mut calls) = (&project.top, Vec::new());
    let dirs: BTreeSet<_> =
        project.instances.values().flat_map(|it| paths::upwards(&it.path)).collect();
    for dir in dirs {
        let mut names =
            ["GNUmakefile", "makefile", "Makefile"].into_iter().map(|it| paths::join(dir, it));
        if let Some(file) = names.find(|file| top.join(file).is_file()) {
            calls.extend(makefile::calls(top, dir, &file));
        }
    }
    let mut unread = Vec::new();
    let mut add =
        |file: &str, read: fn(&Path, &str) -> Vec<Call>| match pipelines::syntax_error(top, file) {
            Some(error) => {
                unread.push(format!("{file} was not read, since it does not parse: {error}"))
            }
            None => calls.extend(read(top, file)),
        };
    add("atlantis.yaml", pipelines::atlantis);
    add("atlantis.yml", pipelines::atlantis);
    add(".gitlab-ci.yml", pipelines::gitlab);
    let workflows =
        std::fs::read_dir(top.join(".github/workflows")).into_iter().flatten().flatten();
    let workflows: BTreeSet<_> = workflows.map(|entry| project.name_of(&entry.path())).collect();
    for file in workflows.iter().filter(|file| file.ends_with(".yml") || file.ends_with(".yaml")) {
        add(file, pipelines::github);
    }
    Calls { all: calls, unread }
}

fn text_of(top: &Path, file: &str) -> Option<String> {
    let path = Some(top.join(file)).filter(|path| path.is_file())?;
    Some(File::read(&path).ok()?.text().trim_start_matches('\u{feff}').replace("\r\n", "\n"))
}

/// What the scripts say of a root, if they say anything. `nearby` is what its surroundings show.
pub(super) fn layout(
    project: &Project,
    root: &Instance,
    calls: &Calls,
    nearby: &Layout,
) -> Option<Layout> {
    let mut known: Vec<_> = nearby.runs.iter().map(|run| run.name.clone()).collect();
    known.retain(|name| !name.is_empty());
    let chosen = choices::in_root(&project.top, &root.path, &calls.all, &known);
    let mut told: Vec<_> =
        chosen.iter().map(|chosen| CallSettings::of(project, root, chosen)).collect();
    told.retain(|it| it.run != Run::default() || it.doubt.is_some() || !it.left_out.is_empty());
    if let Some(home) = environments::of_path(&root.path) {
        let is_at_home =
            |it: &CallSettings| it.environment().is_some_and(|it| it.rank == home.rank);
        if told.iter().any(is_at_home) {
            told.retain(|it| is_at_home(it) || it.environment().is_none());
        }
    }
    // A call that cannot be worked out, as for a pull request's own workspace, says nothing against
    // those that can.
    let places = |it: &CallSettings| it.run.has_backend() || it.run.workspace.is_some();
    let is_same_kind = |a: &CallSettings, b: &CallSettings| {
        (b.call.workspace.is_none() || a.call.workspace.is_some())
            && (b.call.backend.is_empty() || !a.call.backend.is_empty())
    };
    let is_replaced = |it: &CallSettings| {
        told.iter().any(|other| other.doubt.is_none() && places(other) && is_same_kind(other, it))
    };
    let told: Vec<_> = told.iter().filter(|it| it.doubt.is_none() || !is_replaced(it)).collect();
    let sources: BTreeSet<_> = told.iter().map(|it| it.call.source.as_str()).collect();
    let sources = Vec::from_iter(sources).join(" and ");
    if told.is_empty() {
        return None;
    }

    let (mut runs, mut is_clear) = merge(&told, CallSettings::name_by_environment);
    if let (false, (finer, true)) = (is_clear, merge(&told, CallSettings::name_in_full)) {
        (runs, is_clear) = (finer, true);
    }
    let unclear = format!("the calls in {sources} do not agree on its settings");
    let doubt = told.iter().find_map(|it| it.doubt.clone()).or((!is_clear).then_some(unclear));
    let left_out: BTreeSet<_> = told.iter().flat_map(|it| it.left_out.iter().cloned()).collect();
    let mut notes = Vec::new();
    if !left_out.is_empty() {
        let flags = Vec::from_iter(left_out).join(", ");
        notes.push(format!(
            "terrace.toml lacks what {sources} may pass as {flags}; give terrace the same"
        ));
    }
    Some(Layout { runs, doubt, notes, environments: nearby.environments.clone() })
}

/// One call, as settings.
struct CallSettings<'a> {
    call: &'a Call,
    choice: Option<&'a String>,
    run: Run,
    /// Why the state's place cannot be known from it.
    doubt: Option<String>,
    /// The flags whose values are secret or not known, without those values.
    left_out: Vec<String>,
}

impl<'a> CallSettings<'a> {
    fn of(project: &Project, root: &Instance, Chosen { choice, call }: &'a Chosen) -> Self {
        let (mut run, mut left_out, mut unknown) = (Run::default(), Vec::new(), None);
        let exists = |file: &String| project.top.join(file).is_file();
        match &call.workspace {
            Some(name) if has_hole(name) => unknown = Some("selects a workspace".to_owned()),
            name => run.workspace.clone_from(name),
        }
        let block = root.tree.root().backend.as_ref().filter(|block| block.kind == "backend");
        for (argument, block) in call.backend.iter().zip(block.into_iter().cycle()) {
            match argument.split_once('=') {
                None if exists(argument) => run.backend_files.push(argument.clone()),
                None => unknown = Some("names a backend file".to_owned()),
                Some((key, _)) if has_hole(key) => {
                    unknown = Some("sets a backend option".to_owned())
                }
                Some((key, value)) if !has_hole(value) && !is_secret(key, value) => {
                    run.backend_settings.insert(key.to_owned(), value.to_owned());
                }
                Some((key, value)) => {
                    left_out.push(format!("-backend-config={key}"));
                    // Without this flag the backend would fall back on another place, and not fail.
                    let has_fallback = block.expr(key).is_some()
                        || ["path", "prefix", "workspace_key_prefix"].contains(&key)
                        || !run.backend_files.is_empty();
                    if has_fallback && !is_secret(key, value) {
                        unknown = Some(format!("sets the backend's `{key}`"));
                    }
                }
            }
        }
        for file in &call.var_files {
            if exists(file) {
                run.var_files.push(file.clone());
            } else {
                let name = file.rsplit('/').next().filter(|name| !has_hole(name));
                left_out.push(name.map_or("-var-file".to_owned(), |it| format!("-var-file={it}")));
            }
        }
        let assignments =
            call.vars.iter().map(|it| (it, false)).chain(call.env.iter().map(|it| (it, true)));
        for (assignment, is_in_env) in assignments {
            let Some((name, value)) = assignment.split_once('=') else { continue };
            let variable = if is_in_env { name.strip_prefix("TF_VAR_") } else { Some(name) };
            let declared = variable.and_then(|it| root.tree.root().block("variable", &[it]));
            if variable.is_some() && declared.is_none() {
                continue;
            }
            // Under `vars`, text is a string. To the engine it is an expression of any other type.
            let is_text = |ty| Type::parse(ty).is_ok_and(|ty| ty.is_primitive());
            let fits = declared.is_none_or(|it| {
                !it.flag("sensitive")
                    && !it.flag("ephemeral")
                    && (is_in_env || it.expr("type").is_none_or(is_text))
            });
            if has_hole(value) || is_secret(name, value) || !fits {
                left_out.push(if is_in_env { name.to_owned() } else { format!("-var={name}") });
            } else {
                let table = if is_in_env { &mut run.env } else { &mut run.vars };
                table.insert(name.to_owned(), value.to_owned());
            }
        }
        let doubt =
            unknown.map(|what| format!("{} {what} that terrace cannot work out", call.source));
        Self { call, choice: choice.as_ref(), run, doubt, left_out }
    }

    /// The environment that it is about, by its own settings or else by the name of its job.
    fn environment(&self) -> Option<environments::Environment> {
        let Run { workspace, backend_files, backend_settings, var_files, vars, .. } = &self.run;
        if let Some(choice) = self.choice {
            return environments::mentioned_in(choice);
        }
        let files = var_files.iter().rev().chain(backend_files);
        let texts = workspace.iter().chain(files).chain(backend_settings.get("key"));
        let mut texts = texts.chain(&self.call.context).chain(vars.values());
        texts.find_map(|text| environments::mentioned_in(text))
    }

    /// What tells its environment from the others, and the name for that. `None` stands for all.
    fn name_by_environment(&self) -> Option<(String, String)> {
        let Some(environment) = self.environment() else {
            let name = self.choice.or(self.run.workspace.as_ref())?;
            return Some((name.clone(), name.clone()));
        };
        Some((format!("@{}", environment.rank), self.choice.cloned().unwrap_or(environment.word)))
    }

    /// The same where a word is not enough, as for `prod-eu` and `prod-us`.
    fn name_in_full(&self) -> Option<(String, String)> {
        let label = |path: &String| {
            let mut parts = path.rsplit('/').take(2).map(candidates::label);
            parts.find(|label| !environments::is_shared(label)).map(str::to_owned)
        };
        let workspace = self.run.workspace.clone().filter(|name| name != "default");
        let mut files = self.run.var_files.iter().rev().chain(&self.run.backend_files);
        let name = self.choice.cloned().or(workspace).or_else(|| files.find_map(label))?;
        Some((name.clone(), name))
    }
}

/// A run for each environment, and whether the calls agree on all of them.
fn merge<'a>(
    told: &[&CallSettings<'a>],
    name: fn(&CallSettings<'a>) -> Option<(String, String)>,
) -> (Vec<Run>, bool) {
    let (mut shared, mut named, mut agree) = (Run::default(), BTreeMap::new(), true);
    for told in told {
        let run = match name(told) {
            Some((key, name)) => {
                named.entry(key).or_insert_with(|| Run::named(&name.replace(['@', ':'], "-")))
            }
            None => &mut shared,
        };
        agree &= absorb(run, &told.run);
    }
    let mut runs: Vec<_> = named.into_values().collect();
    if runs.is_empty() {
        runs.push(Run::default());
    }
    // An environment's own settings win over those of a call that names none.
    for run in &mut runs {
        absorb(run, &shared);
    }
    // One without a workspace among others that have one is more likely a call that was missed.
    let shapes: BTreeSet<_> =
        runs.iter().map(|run| (run.workspace.is_some(), run.has_backend())).collect();
    (runs, agree && shapes.len() == 1)
}

/// Gives a run the settings that it lacks. Returns false if it has others for a state's place or
/// for the variable files.
fn absorb(run: &mut Run, other: &Run) -> bool {
    fn take<T: Clone + Default + PartialEq>(own: &mut T, other: &T) -> bool {
        if *own == T::default() {
            own.clone_from(other);
        }
        own == other || *other == T::default()
    }
    take(&mut run.vars, &other.vars);
    take(&mut run.env, &other.env);
    take(&mut run.workspace, &other.workspace)
        & take(&mut run.backend_files, &other.backend_files)
        & take(&mut run.backend_settings, &other.backend_settings)
        & take(&mut run.var_files, &other.var_files)
}

fn is_secret(name: &str, value: &str) -> bool {
    let (name, authority) = (name.to_lowercase(), value.split_once("://").map(|(_, rest)| rest));
    SECRET_WORDS.split_whitespace().any(|word| name.contains(word) && name != "use_azuread_auth")
        || name.ends_with("_key")
        || authority.is_some_and(|authority| authority.contains('@'))
}
