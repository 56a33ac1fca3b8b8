//! The calls of `exec` as a person would type them.

use std::collections::{BTreeMap, BTreeSet};

use serde_json::Value as Json;
use terrace_config::{EngineFlag, Env, Input, Instance, Origin, Project};
use terrace_hcl::eval::Value;

use super::{Settings, engine, fed, is_init};
use crate::{Error, States};

/// What is printed in place of a secret.
const PLACEHOLDER: &str = "SECRET";

/// Words that mark a variable of the environment as a secret, beyond those of backends' settings.
const SECRET_WORDS: [&str; 9] =
    ["APIKEY", "AUTH", "DSN", "JWT", "KEY", "PASS", "PASSPHRASE", "PAT", "PWD"];

/// The calls that a person would make, with placeholders for the secret values.
pub struct PrintedCall {
    /// What `terrace.toml` adds to the environment.
    pub env: Env,
    /// The arguments of an `init` to run first, unless the command is `init` itself.
    pub init: Option<Vec<String>>,
    /// The workspace, for `TF_WORKSPACE` in the command but not in `init`.
    pub workspace: Option<String>,
    /// The arguments.
    pub args: Vec<String>,
}

impl PrintedCall {
    /// The calls that run `args` for an instance.
    pub fn of(states: &States<'_>, instance: &Instance, args: &[String]) -> Result<Self, Error> {
        let (engine, env) = (engine(states, instance)?, environment(states.project, instance));
        let hide = |arg: &String| match arg
            .strip_prefix("-backend-config=")
            .and_then(|pair| pair.split_once('='))
        {
            Some((name, _)) if terrace_place::is_secret_option(name) => {
                format!("-backend-config={name}={PLACEHOLDER}")
            }
            _ => arg.clone(),
        };
        let backend: Vec<_> = instance.backend.init_args.iter().map(hide).collect();
        let (options, backend, variables) =
            (states.options, &backend, &variable_flags(states, instance)?);
        let settings = Settings { engine: &engine, instance, options, backend, variables };
        if instance.unit.is_some() {
            let args = Settings { backend: &[], ..settings }.added_to(args);
            return Ok(Self { env, init: None, workspace: None, args });
        }
        let init = (!is_init(args)).then(|| settings.added_to(&["init".to_owned()]));
        let is_named = instance.workspace != "default" && init.is_some();
        let workspace = is_named.then(|| instance.workspace.clone());
        Ok(Self { env, init, workspace, args: settings.added_to(args) })
    }
}

/// The user's variable files in their order, and then each value that wins over all of them.
fn variable_flags(states: &States<'_>, instance: &Instance) -> Result<Vec<String>, Error> {
    let project = states.project;
    let (mut flags, mut named) = (Vec::new(), BTreeSet::new());
    for file in project.variable_files(instance) {
        named.insert(project.name_of(&file));
        // Terragrunt runs the engine in its cache.
        let is_near = instance.unit.is_none() && file.starts_with(&project.top);
        let path = if is_near { terrace_config::relative(&instance.dir, &file) } else { file };
        flags.push(format!("-var-file={}", path.display()));
    }

    let mut values = BTreeMap::new();
    for (name, input) in &instance.inputs {
        let is_found = match &input.origin {
            Origin::VarFile(file) => named.contains(file),
            origin => origin.is_automatic() || *origin == Origin::Terragrunt,
        };
        if !is_found {
            let text = input.value.as_str().map(str::to_owned);
            let text = text.or_else(|| serde_json::from_str(&input.hcl).ok());
            values.insert(name.clone(), (text.unwrap_or(input.hcl.clone()), is_secret(input)));
        }
    }
    for (name, output) in fed(states, instance)? {
        let text = match &output.value {
            Json::String(text) => text.clone(),
            other => Value::from_json(other).to_hcl().unwrap_or_default(),
        };
        let is_secret = output.sensitive || is_declared_secret(instance, &name);
        values.insert(name, (text, is_secret));
    }
    for (name, (text, is_secret)) in values {
        flags.push(format!("-var={name}={}", if is_secret { PLACEHOLDER } else { &text }));
    }
    Ok(flags)
}

/// What `terrace.toml` sets. Terragrunt sets a unit's own variables, which may hold anything.
fn environment(project: &Project, instance: &Instance) -> Env {
    let mut env = instance.env.clone();
    if instance.unit.is_some() {
        env = project.environment_of_terragrunt(instance);
        env.retain(|name, value| project.options().env.get(name) != Some(value));
    }
    for (name, value) in &mut env {
        if name.starts_with("TF_CLI_ARGS") {
            // These are among the printed arguments, without their secrets.
            let mut flags = EngineFlag::of_variable(name, value).unwrap_or_default();
            flags.retain(|flag| !flag.is_among("var var-file backend-config"));
            *value = EngineFlag::join(&flags);
        } else if holds_a_secret(instance, name, value) {
            PLACEHOLDER.clone_into(value);
        }
    }
    env
}

fn holds_a_secret(instance: &Instance, name: &str, value: &str) -> bool {
    let is_secret_variable = name.strip_prefix("TF_VAR_").is_some_and(|variable| {
        is_declared_secret(instance, variable)
            || instance.inputs.get(variable).is_some_and(is_secret)
    });
    let authority = value.split_once("://").and_then(|(_, rest)| rest.split('/').next());
    is_secret_variable
        || terrace_place::is_secret_option(name)
        || name.to_uppercase().split('_').any(|word| SECRET_WORDS.contains(&word))
        || authority.is_some_and(|authority| authority.contains('@'))
}

fn is_secret(input: &Input) -> bool {
    input.sensitive || input.ephemeral || input.credential
}

fn is_declared_secret(instance: &Instance, variable: &str) -> bool {
    let block = instance.tree.root().block("variable", &[variable]);
    block.is_some_and(|block| block.flag("sensitive") || block.flag("ephemeral"))
}
