//! Any command of the stock engine, with one instance's settings.

use std::collections::BTreeMap;

use serde_json::Value as Json;
use terrace_config::Instance;
use terrace_config::eval::Value;
use terrace_engine::{Command, Engine};
use terrace_statefile::Output;

use crate::workdir::{VarFile, Workdir, errors_of, evaluates_early};
use crate::{Error, States, estates};

/// The commands of both engines that take variables. OpenTofu has more, for its early evaluation.
const TAKE_VARIABLES: &str = "apply console destroy import plan refresh test";
const TAKE_VARIABLES_IN_TOFU: &str =
    "force-unlock graph init output providers show state taint untaint validate workspace";

/// A call of the stock engine, for the caller to make on its own terminal while this lasts.
/// The root is initialised for it, and its directory is left as it was.
pub struct StockCall {
    /// The program, its directory, its whole environment and its arguments.
    pub command: Command,
    workdir: Workdir,
    writes_lock_file: bool,
    _values: VarFile,
}

/// The calls that a person would make, with placeholders for the secret values.
pub struct PrintedCall {
    /// The arguments of an `init` to run first, unless the command is `init` itself.
    pub init: Option<Vec<String>>,
    /// The workspace, for `TF_WORKSPACE` in the command but not in `init`.
    pub workspace: Option<String>,
    /// The arguments.
    pub args: Vec<String>,
}

impl StockCall {
    /// Makes ready the call that runs `args` for an instance.
    pub fn prepare(
        states: &States<'_>,
        instance: &Instance,
        args: &[String],
    ) -> Result<Self, Error> {
        let States { tools, project, options, .. } = states;
        let engine = engine(states, instance)?;
        let fed = fed(states, instance)?.into_iter().map(|(name, it)| (name, it.value)).collect();
        let mut workdir = Workdir::in_root(tools, project, options, &engine, instance, &fed)?;
        workdir.lose_patience();
        // A workspace that was selected in the root's own `.terraform` would steer later runs.
        if args.first().is_some_and(|command| command == "workspace" || command == "env") {
            workdir.use_private_data_dir();
        }
        // The user asks for a new lock file by running these two themselves.
        let writes_lock_file =
            matches!(args.first().map(String::as_str), Some("init" | "providers"));
        if writes_lock_file {
            workdir.will_keep_lock_file();
        }
        if is_init(args) {
            workdir.take_turn()?;
        } else {
            workdir.init().map_err(|errors| Error::Engine { root: instance.id.clone(), errors })?;
        }
        let (mut command, _values) = workdir.hand_over(|values| {
            with_settings(&engine, args, &instance.backend.init_args, &Vec::from_iter(values))
        })?;
        if is_init(args) {
            // `init` refuses a workspace that does not exist yet.
            command.env.remove("TF_WORKSPACE");
        }
        if writes_lock_file {
            workdir.take_turn()?;
        }
        Ok(Self { command, workdir, writes_lock_file, _values })
    }

    /// Puts back what was borrowed, once the call has ended.
    pub fn finish(mut self) -> Result<(), Error> {
        if self.writes_lock_file {
            self.workdir.keep_lock_file()?;
        }
        Ok(())
    }
}

impl PrintedCall {
    /// The calls that run `args` for an instance.
    pub fn of(states: &States<'_>, instance: &Instance, args: &[String]) -> Result<Self, Error> {
        let engine = engine(states, instance)?;
        let mut values = BTreeMap::new();
        for (name, input) in instance.inputs.iter().filter(|(_, it)| !it.origin.is_automatic()) {
            let text = input.value.as_str().map(str::to_owned);
            let text = text.or_else(|| serde_json::from_str(&input.hcl).ok());
            let text = text.unwrap_or_else(|| input.hcl.clone());
            values.insert(name.clone(), (text, input.sensitive || input.ephemeral));
        }
        for (name, output) in fed(states, instance)? {
            let text = match &output.value {
                Json::String(text) => text.clone(),
                other => Value::from_json(other).to_hcl().unwrap_or_default(),
            };
            values.insert(name, (text, output.sensitive));
        }
        let variable = |(name, (text, secret)): (String, (String, bool))| {
            format!("-var={name}={}", if secret { "SECRET" } else { &text })
        };
        let variables: Vec<_> = values.into_iter().map(variable).collect();

        let hide = |arg: &String| match arg
            .strip_prefix("-backend-config=")
            .and_then(|pair| pair.split_once('='))
        {
            Some((name, _)) if terrace_backends::is_secret_option(name) => {
                format!("-backend-config={name}=SECRET")
            }
            _ => arg.clone(),
        };
        let backend: Vec<_> = instance.backend.init_args.iter().map(hide).collect();
        let full = |args: &[String]| with_settings(&engine, args, &backend, &variables);
        let init = (!is_init(args)).then(|| full(&["init".to_owned()]));
        let is_named = instance.workspace != "default" && init.is_some();
        Ok(Self { init, workspace: is_named.then(|| instance.workspace.clone()), args: full(args) })
    }
}

fn engine(states: &States<'_>, instance: &Instance) -> Result<Engine, Error> {
    let States { tools, project, options, .. } = states;
    let found = tools.engine_of(project, instance).map_err(errors_of).and_then(|engine| {
        if instance.estate.is_some() {
            estates::admit(tools, project, options, instance).map_err(errors_of)?;
        }
        Ok(engine)
    });
    found.map_err(|errors| Error::Engine { root: instance.id.clone(), errors })
}

/// The stored outputs that feed an instance's variables, by variable.
fn fed(states: &States<'_>, instance: &Instance) -> Result<BTreeMap<String, Output>, Error> {
    let mut fed = BTreeMap::new();
    for (variable, (source, name)) in &instance.fed_inputs {
        let Some(upstream) = states.project.instances.get(source) else { continue };
        for outputs in crate::outputs(states, &[upstream]) {
            fed.extend(outputs?.remove(name).map(|output| (variable.clone(), output)));
        }
    }
    Ok(fed)
}

fn is_init(args: &[String]) -> bool {
    args.first().is_some_and(|command| command == "init")
}

/// The user's arguments, with those for the backend and the variables that their command takes.
fn with_settings(
    engine: &Engine,
    args: &[String],
    backend: &[String],
    variables: &[String],
) -> Vec<String> {
    let command = args.first().map_or("", String::as_str);
    // Flags go after the command and its subcommand, and before any other argument.
    let nested = matches!(command, "state" | "workspace" | "providers")
        && args.get(1).is_some_and(|arg| !arg.starts_with('-'));
    let (head, tail) = args.split_at(args.len().min(1 + usize::from(nested)));
    let mut full = head.to_vec();
    if is_init(args) {
        full.extend(["-input=false", "-reconfigure"].map(String::from));
        full.extend_from_slice(backend);
    }
    let among = |commands: &str| commands.split(' ').any(|name| name == command);
    if among(TAKE_VARIABLES) || evaluates_early(engine) && among(TAKE_VARIABLES_IN_TOFU) {
        full.extend_from_slice(variables);
    }
    full.extend_from_slice(tail);
    full
}
