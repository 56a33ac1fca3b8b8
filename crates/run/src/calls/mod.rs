//! What every call of an engine has in common: its environment, flags, files and errors.

mod cache;
mod diagnostics;
mod flags;
mod values;

use std::collections::BTreeMap;
use std::path::Path;

use terrace_apply_output::{Diagnostic, Exit};
use terrace_config::{Dialect, Instance, LOCK_FILE, syntax};
use terrace_engine::{Command, Engine, Env, Interrupt, Kind, Output};
use terrace_plan_slice::Plan;

pub use cache::Cache;
pub(crate) use diagnostics::{caution, lines};
pub use diagnostics::{errors, failed, file_from, from_config, problem, warnings};
pub(crate) use flags::{check_flags, parallelism, suits_a_group};
pub use flags::{flag_name, passed_on};
pub use values::{VarFile, given_values, without_credentials};

/// The user's environment without what terrace has taken over or must decide itself.
pub fn environment(user: &Env) -> Env {
    let taken = ["TF_WORKSPACE", "TF_DATA_DIR", "TF_STATE_PERSIST_INTERVAL"];
    let mut env = user.clone();
    env.retain(|name, _| !taken.contains(&name.as_str()) && !name.starts_with("TF_CLI_ARGS"));
    env.insert("TF_IN_AUTOMATION".to_owned(), "1".to_owned());
    env
}

/// Whether an engine evaluates variables in backends, module sources and encryption, and so takes
/// them in every command.
pub(crate) fn evaluates_early(engine: &Engine) -> bool {
    let version = (engine.version.major, engine.version.minor);
    engine.kind == Kind::Choudoufu || engine.kind == Kind::Tofu && version >= (1, 8)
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

/// How an apply ended.
pub fn exit(output: &Output) -> Exit {
    match output.code {
        Some(0) => Exit::Success,
        Some(1) => Exit::Failure,
        // A crash saves no final state, just as a kill does.
        _ => Exit::Killed,
    }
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
