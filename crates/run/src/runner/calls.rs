//! What every call of an engine has in common: its environment, flags, files and errors.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Component, Path, PathBuf};

use terrace_apply_output::{Diagnostic, Exit, StateView};
use terrace_config::{Dialect, Instance, Project, syntax};
use terrace_engine::{Command, Engine, Env, Interrupt, Kind, Output};
use terrace_plan_slice::{Plan, Slice};
use terrace_statefile::State;

use crate::scratch::{lock_file, write_private};
use crate::{Error, Tools};

/// The name of a root's lock file.
pub const LOCK_FILE: &str = ".terraform.lock.hcl";

/// The user's environment without what terrace has taken over or must decide itself.
pub fn environment(user: &Env) -> Env {
    let taken = ["TF_WORKSPACE", "TF_DATA_DIR", "TF_STATE_PERSIST_INTERVAL"];
    let mut env = user.clone();
    env.retain(|name, _| !taken.contains(&name.as_str()) && !name.starts_with("TF_CLI_ARGS"));
    env.insert("TF_IN_AUTOMATION".to_owned(), "1".to_owned());
    env
}

/// `target` for `-target=x`; `None` for a flag's separate value.
pub fn flag_name(arg: &str) -> Option<&str> {
    arg.strip_prefix('-')?.trim_start_matches('-').split('=').next()
}

/// Whether an engine evaluates variables in backends, module sources and encryption, and so takes
/// them in every command.
pub(crate) fn evaluates_early(engine: &Engine) -> bool {
    let version = (engine.version.major, engine.version.minor);
    engine.kind == Kind::Choudoufu || engine.kind == Kind::Tofu && version >= (1, 8)
}

/// Whether a flag means the same for a group as for each member.
pub fn suits_a_group(name: &str) -> bool {
    const FLAGS: &str = "auto-approve compact-warnings concise input lock lock-timeout lockfile \
                         no-color parallelism plugin-dir reconfigure refresh upgrade";
    FLAGS.split_whitespace().any(|flag| flag == name)
}

/// The user's arguments without those that would change the output that terrace reads.
pub fn passed_on(args: &[String]) -> impl Iterator<Item = String> {
    let hides = |arg: &&String| {
        matches!(
            flag_name(arg),
            Some("compact-warnings" | "concise" | "json" | "detailed-exitcode")
        )
    };
    args.iter().filter(move |arg| !hides(arg)).cloned()
}

/// A directory of providers that all engines share.
pub struct Cache(PathBuf);

impl Cache {
    /// The user's cache, or else one under `.terrace`.
    pub(crate) fn new(tools: &Tools, env: &Env, root: &Path) -> Result<Self, Error> {
        Self::of_user(env, root).map_or_else(|| tools.scratch.shared_dir("plugins").map(Self), Ok)
    }

    /// The cache that the user's environment names, if it does.
    pub fn of_user(env: &Env, root: &Path) -> Option<Self> {
        env.get("TF_PLUGIN_CACHE_DIR").filter(|dir| !dir.is_empty()).map(|dir| Self(root.join(dir)))
    }

    /// Keeps other engines from filling it, for as long as the file is open.
    pub fn lock(&self) -> Option<std::fs::File> {
        // A cache that cannot be written to needs no lock.
        lock_file(&self.0.join(".terrace.lock")).ok()
    }

    /// Runs `init` under a lock, since engines cannot fill a cache at the same time.
    pub(crate) fn init(
        &self,
        interrupt: &Interrupt,
        mut command: Command,
        has_lock_file: bool,
    ) -> Result<Output, Vec<Diagnostic>> {
        let _filling = self.lock();
        self.point(&mut command.env, has_lock_file);
        succeed(interrupt, command)
    }

    /// Makes an environment use this cache.
    pub fn point(&self, env: &mut Env, has_lock_file: bool) {
        env.insert("TF_PLUGIN_CACHE_DIR".to_owned(), self.0.display().to_string());
        if !has_lock_file {
            // Otherwise the engine downloads again, over a provider that may be running.
            env.insert(
                "TF_PLUGIN_CACHE_MAY_BREAK_DEPENDENCY_LOCK_FILE".to_owned(),
                "true".to_owned(),
            );
        }
    }
}

/// Runs a command, and gives its errors if it fails.
pub(crate) fn succeed(interrupt: &Interrupt, command: Command) -> Result<Output, Vec<Diagnostic>> {
    let output = command.run(interrupt).map_err(failed)?;
    if output.success() { Ok(output) } else { Err(errors(&output)) }
}

/// Runs an apply. An error means that the engine never started, and so changed nothing.
pub(crate) fn apply(
    interrupt: &Interrupt,
    command: &Command,
    hear: &mut dyn FnMut(terrace_engine::Event<'_>),
) -> Result<Output, terrace_engine::Error> {
    ended(command.stream(interrupt, hear))
}

/// The result of an apply, in which an engine that was lost sight of counts as killed.
pub fn ended(
    result: Result<Output, terrace_engine::Error>,
) -> Result<Output, terrace_engine::Error> {
    match result {
        Err(error @ (terrace_engine::Error::Lost(_) | terrace_engine::Error::TooMuchOutput)) => {
            Ok(Output { code: None, stdout: String::new(), stderr: error.to_string() })
        }
        result => result,
    }
}

/// Runs `show -json`, and refuses a plan that is not whole.
pub(crate) fn show(interrupt: &Interrupt, command: Command) -> Result<Plan, Vec<Diagnostic>> {
    shown(&succeed(interrupt, command)?)
}

/// The plan that `show -json` printed, unless it is marked as failed.
pub fn shown(output: &Output) -> Result<Plan, Vec<Diagnostic>> {
    let plan = Plan::parse(output.stdout.as_bytes()).map_err(failed)?;
    if plan.errored() {
        return Err(failed("the engine marked its plan as failed"));
    }
    Ok(plan)
}

/// The errors of a failed call: at least one.
pub fn errors(output: &Output) -> Vec<Diagnostic> {
    let mut errors = terrace_apply_output::diagnostics(&output.stderr);
    errors.retain(|diagnostic| diagnostic.error);
    if errors.is_empty() {
        let ending =
            output.code.map_or("was killed".to_owned(), |code| format!("exited with {code}"));
        errors.push(problem(format!("the engine {ending}\n{}", output.stderr.trim())));
    }
    errors
}

/// The warnings in a plan's text. They follow the changes, whose values are all indented.
pub fn warnings(output: &Output) -> Vec<Diagnostic> {
    let mut warnings = terrace_apply_output::diagnostics(&output.stdout);
    warnings.retain(|diagnostic| !diagnostic.error);
    warnings
}

/// How an apply ended.
pub fn exit(output: &Output) -> Exit {
    match output.code {
        Some(0) => Exit::Success,
        Some(1) => Exit::Failure,
        // A crash saves no final state, just as a kill does.
        _ => Exit::Killed,
    }
}

/// An error of terrace's own. The first line is its summary.
pub fn problem(message: impl ToString) -> Diagnostic {
    let message = message.to_string();
    let (summary, detail) = message.split_once('\n').unwrap_or((&message, ""));
    let (summary, detail) = (summary.to_owned(), detail.to_owned());
    Diagnostic { error: true, summary, detail, address: None, file: None, line: None }
}

/// The errors of a call that failed for a reason of terrace's own.
pub fn failed(message: impl ToString) -> Vec<Diagnostic> {
    vec![problem(message)]
}

/// A problem that loading the project found, as the engine's errors are given.
pub fn from_config(project: &Project, found: &terrace_config::Diagnostic) -> Diagnostic {
    let name =
        |file: &PathBuf| file.strip_prefix(&project.top).unwrap_or(file).display().to_string();
    let (detail, file, line) = (found.detail.clone(), found.file.as_ref().map(name), found.line);
    Diagnostic { detail, file, line, ..problem(&found.summary) }
}

/// The provider versions that `init` selected in a directory, by source address.
pub fn selected_providers(dir: &Path) -> BTreeMap<String, String> {
    let blocks = syntax::File::read(&dir.join(LOCK_FILE))
        .and_then(|file| syntax::parse_blocks(&file, Dialect::Tofu));
    let version = |block: &syntax::Block| {
        Some((block.label(0).to_owned(), block.expr("version")?.as_str()?.to_owned()))
    };
    blocks.unwrap_or_default().iter().filter_map(version).collect()
}

/// Whether an engine in the root's directory must use the `.terraform` there: a downloaded module's
/// `path.module` spells the data directory, and may be stored.
pub fn needs_own_data_dir(instance: &Instance) -> bool {
    let downloaded = instance.tree.nodes.iter().filter(|node| node.remote);
    let mut files =
        downloaded.filter_map(|node| node.module.as_ref()).flat_map(|module| &module.files);
    files.any(|file| file.text().contains("path.module"))
}

/// The values that an engine in the root's directory would not find by itself, as a variable file.
pub fn given_values(instance: &Instance) -> String {
    let given = instance.inputs.iter().filter(|(_, input)| !input.origin.is_automatic());
    given.map(|(name, input)| format!("{name} = {}\n", input.hcl)).collect()
}

/// A lone plan without the variables listed as `credentials`: it must not depend on who made it.
pub fn without_credentials(instance: &Instance, slice: Slice) -> Slice {
    let inputs = &instance.inputs;
    if !inputs.values().any(|input| input.credential) {
        return slice;
    }
    let mut json = slice.json().clone();
    if let Some(variables) = json.get_mut("variables").and_then(|all| all.as_object_mut()) {
        variables.retain(|name, _| !inputs.get(name).is_some_and(|input| input.credential));
    }
    serde_json::from_value(json).unwrap_or(slice)
}

/// A file that an engine in `dir` has named, as a path with no `.` or needless `..`.
pub fn file_from(dir: &Path, file: &str) -> PathBuf {
    let mut path = PathBuf::new();
    for part in dir.join(file).components() {
        match part {
            Component::CurDir => {}
            Component::ParentDir if path.file_name().is_some() => drop(path.pop()),
            part => path.push(part),
        }
    }
    path
}

/// Variable values in a private file, which lasts only as long as this does.
pub struct VarFile(Option<PathBuf>);

impl VarFile {
    /// Writes the file into `dir`, unless there are no values.
    pub fn write(dir: &Path, text: &str) -> Result<Self, Error> {
        if text.is_empty() {
            return Ok(Self(None));
        }
        let path = dir.join("values.tfvars");
        write_private(&path, text.as_bytes())?;
        Ok(Self(Some(path)))
    }

    /// The argument that names it.
    pub fn flag(&self) -> Option<String> {
        self.0.as_ref().map(|path| format!("-var-file={}", path.display()))
    }
}

impl Drop for VarFile {
    fn drop(&mut self) {
        if let Some(path) = &self.0 {
            let _ = std::fs::remove_file(path);
        }
    }
}

/// A resulting state, as evidence of the changes that have no event.
pub(crate) struct Evidence {
    objects: BTreeSet<String>,
    deposed: BTreeSet<String>,
    outputs: BTreeMap<String, terrace_statefile::Output>,
}

impl Evidence {
    pub(crate) fn of(state: &State) -> Self {
        let objects = state.objects();
        let deposed = objects.iter().filter(|object| object.deposed.is_some());
        Self {
            deposed: deposed.map(|object| object.address.clone()).collect(),
            objects: objects.into_iter().map(|object| object.address).collect(),
            outputs: state.outputs(),
        }
    }
}

impl StateView for Evidence {
    fn has_object(&self, address: &str) -> bool {
        self.objects.contains(address)
    }

    fn has_deposed(&self, address: &str) -> bool {
        self.deposed.contains(address)
    }

    fn output(&self, name: &str) -> Option<serde_json::Value> {
        self.outputs.get(name).map(|output| output.value.clone())
    }
}

/// The last `-parallelism` among some arguments.
pub(crate) fn parallelism(args: &[String]) -> Option<usize> {
    let at = args.iter().rposition(|arg| flag_name(arg) == Some("parallelism"))?;
    args[at]
        .split_once('=')
        .map(|(_, value)| value)
        .or(args.get(at + 1).map(String::as_str))?
        .parse()
        .ok()
}
