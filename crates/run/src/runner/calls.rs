//! What every call of an engine has in common: its environment, flags, files and errors.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};

use terrace_apply_output::{Diagnostic, Exit, StateView};
use terrace_config::{Dialect, Project, syntax};
use terrace_engine::{Command, Env, Interrupt, Output};
use terrace_plan_slice::Plan;
use terrace_statefile::State;

use crate::scratch::{lock_file, write_private};
use crate::{Error, Tools};

pub(crate) const LOCK_FILE: &str = ".terraform.lock.hcl";

/// The user's environment without what terrace has taken over or must decide itself.
pub(crate) fn environment(user: &Env) -> Env {
    let taken = ["TF_WORKSPACE", "TF_DATA_DIR", "TF_STATE_PERSIST_INTERVAL"];
    let mut env = user.clone();
    env.retain(|name, _| !taken.contains(&name.as_str()) && !name.starts_with("TF_CLI_ARGS"));
    env.insert("TF_IN_AUTOMATION".to_owned(), "1".to_owned());
    env
}

/// `target` for `-target=x`; `None` for a flag's separate value.
pub(crate) fn flag_name(arg: &str) -> Option<&str> {
    arg.strip_prefix('-')?.trim_start_matches('-').split('=').next()
}

/// Whether a flag means the same for a group as for each member.
pub(crate) fn suits_a_group(name: &str) -> bool {
    const FLAGS: &str = "auto-approve compact-warnings concise input lock lock-timeout lockfile \
                         no-color parallelism plugin-dir reconfigure refresh upgrade";
    FLAGS.split_whitespace().any(|flag| flag == name)
}

/// The user's arguments without those that would change the output that terrace reads.
pub(crate) fn passed_on(args: &[String]) -> impl Iterator<Item = String> {
    let hides = |arg: &&String| {
        matches!(
            flag_name(arg),
            Some("compact-warnings" | "concise" | "json" | "detailed-exitcode")
        )
    };
    args.iter().filter(move |arg| !hides(arg)).cloned()
}

/// A directory of providers that all engines share.
pub(crate) struct Cache(PathBuf);

impl Cache {
    /// The user's cache, or else one under `.terrace`.
    pub(crate) fn new(tools: &Tools, env: &Env, root: &Path) -> Result<Self, Error> {
        match env.get("TF_PLUGIN_CACHE_DIR").filter(|dir| !dir.is_empty()) {
            Some(dir) => Ok(Self(root.join(dir))),
            None => tools.scratch.shared_dir("plugins").map(Self),
        }
    }

    /// Runs `init` under a lock, since engines cannot fill a cache at the same time.
    pub(crate) fn init(
        &self,
        interrupt: &Interrupt,
        mut command: Command,
        has_lock_file: bool,
    ) -> Result<Output, Vec<Diagnostic>> {
        // A cache that cannot be written to needs no lock.
        let _filling = lock_file(&self.0.join(".terrace.lock")).ok();
        self.point(&mut command.env, has_lock_file);
        succeed(interrupt, command)
    }

    /// Makes an environment use this cache.
    pub(crate) fn point(&self, env: &mut Env, has_lock_file: bool) {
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
    match command.stream(interrupt, hear) {
        Err(error @ (terrace_engine::Error::Lost(_) | terrace_engine::Error::TooMuchOutput)) => {
            Ok(Output { code: None, stdout: String::new(), stderr: error.to_string() })
        }
        result => result,
    }
}

/// Runs `show -json`, and refuses a plan that is not whole.
pub(crate) fn show(interrupt: &Interrupt, command: Command) -> Result<Plan, Vec<Diagnostic>> {
    let plan = Plan::parse(succeed(interrupt, command)?.stdout.as_bytes()).map_err(failed)?;
    if plan.errored() {
        return Err(failed("the engine marked its plan as failed"));
    }
    Ok(plan)
}

/// The errors of a failed call: at least one.
pub(crate) fn errors(output: &Output) -> Vec<Diagnostic> {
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
pub(crate) fn warnings(output: &Output) -> Vec<Diagnostic> {
    let mut warnings = terrace_apply_output::diagnostics(&output.stdout);
    warnings.retain(|diagnostic| !diagnostic.error);
    warnings
}

pub(crate) fn exit(output: &Output) -> Exit {
    match output.code {
        Some(0) => Exit::Success,
        Some(1) => Exit::Failure,
        // A crash saves no final state, just as a kill does.
        _ => Exit::Killed,
    }
}

/// An error of terrace's own. The first line is its summary.
pub(crate) fn problem(message: impl ToString) -> Diagnostic {
    let message = message.to_string();
    let (summary, detail) = message.split_once('\n').unwrap_or((&message, ""));
    let (summary, detail) = (summary.to_owned(), detail.to_owned());
    Diagnostic { error: true, summary, detail, address: None, file: None, line: None }
}

pub(crate) fn failed(message: impl ToString) -> Vec<Diagnostic> {
    vec![problem(message)]
}

pub(crate) fn from_config(project: &Project, found: &terrace_config::Diagnostic) -> Diagnostic {
    let name =
        |file: &PathBuf| file.strip_prefix(&project.top).unwrap_or(file).display().to_string();
    let (detail, file, line) = (found.detail.clone(), found.file.as_ref().map(name), found.line);
    Diagnostic { detail, file, line, ..problem(&found.summary) }
}

/// The provider versions that `init` selected in a directory, by source address.
pub(crate) fn selected_providers(dir: &Path) -> BTreeMap<String, String> {
    let blocks = syntax::File::read(&dir.join(LOCK_FILE))
        .and_then(|file| syntax::parse_blocks(&file, Dialect::Tofu));
    let version = |block: &syntax::Block| {
        Some((block.label(0).to_owned(), block.expr("version")?.as_str()?.to_owned()))
    };
    blocks.unwrap_or_default().iter().filter_map(version).collect()
}

/// Variable values in a private file, which lasts only as long as this does.
pub(crate) struct VarFile(Option<PathBuf>);

impl VarFile {
    pub(crate) fn write(dir: &Path, text: &str) -> Result<Self, Error> {
        if text.is_empty() {
            return Ok(Self(None));
        }
        let path = dir.join("values.tfvars");
        write_private(&path, text.as_bytes())?;
        Ok(Self(Some(path)))
    }

    pub(crate) fn flag(&self) -> Option<String> {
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
