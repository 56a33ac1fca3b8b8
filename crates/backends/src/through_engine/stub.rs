//! The directory in which the engine sees only a root's backend and encryption.

use std::fs::{self, Permissions};
use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};

use serde_json::{Map, Value as Json};
use tempfile::TempDir;
use terrace_engine::{Command, Engine, Env, Interrupt, Kind, Output};
use terrace_statemgr::Error;

use super::message::{classify, explain};
use crate::Spec;

/// The variable that the holder of the lock is asked for.
pub(super) const VARIABLE: &str = "terrace_hold";

/// The options that are blocks, by backend. Any other object is an attribute.
const BLOCKS: &[(&str, &str)] =
    &[("kubernetes", "exec"), ("oss", "assume_role"), ("cos", "assume_role")];

/// How the names of options and variables end that may hold the path of a file.
#[rustfmt::skip]
const PATH_ENDINGS: &[&str] = &[
    "file", "files", "_path", "_paths", "credentials", "_bundle", "cert", "client_key",
    "kubeconfig", "command",
];

pub(crate) struct Stub {
    engine: Engine,
    kind: String,
    env: Env,
    configuration: String,
    secrets: Vec<String>,
    scratch: PathBuf,
    /// Made and initialized at first use. It holds the backend's secrets, so it is private.
    dir: Option<TempDir>,
}

impl Stub {
    pub(crate) fn new(
        spec: &Spec,
        engine: &Engine,
        scratch: &Path,
        encryption: Option<&str>,
    ) -> Result<Stub, Error> {
        let mut options = spec.config.clone();
        anchor_options(&mut options, &spec.dir);
        if spec.kind == "local" {
            for (name, default) in
                [("path", "terraform.tfstate"), ("workspace_dir", "terraform.tfstate.d")]
            {
                let path = options.get(name).and_then(Json::as_str).unwrap_or(default);
                options.insert(name.into(), spec.dir.join(path).to_string_lossy().into());
            }
        }
        let backend =
            format!("backend {} {{\n{}}}", quote(&spec.kind), body(&spec.kind, &options)?);
        let encryption = match encryption.unwrap_or_default().trim() {
            block if block.starts_with("encryption") => format!("terraform {{\n{block}\n}}"),
            file => file.to_owned(),
        };
        let mut env: Env =
            spec.env.clone().into_iter().filter(|(name, _)| is_passed_on(name)).collect();
        env.iter_mut().for_each(|(name, value)| anchor(name, value, &spec.dir));
        env.insert("TF_WORKSPACE".into(), spec.named_workspace()?.unwrap_or("default").into());
        Ok(Stub {
            engine: engine.clone(),
            kind: spec.kind.clone(),
            env,
            configuration: format!(
                "terraform {{\n{backend}\n}}\nvariable \"{VARIABLE}\" {{}}\n{encryption}\n"
            ),
            secrets: secrets(spec),
            scratch: scratch.to_owned(),
            dir: None,
        })
    }

    pub(super) fn kind(&self) -> &str {
        &self.kind
    }

    pub(super) fn is_terraform(&self) -> bool {
        self.engine.kind == Kind::Terraform
    }

    pub(super) fn command(&mut self, args: &[&str]) -> Result<Command, Error> {
        let dir = self.dir.take().map_or_else(|| self.initialize(), Ok)?;
        Ok(self.engine.command(self.dir.insert(dir).path(), &self.env, args.iter().copied()))
    }

    /// Runs a command, or a subcommand of `state`, to its end, and gives its standard output.
    pub(super) fn run(&mut self, args: &[&str], input: Vec<u8>) -> Result<String, Error> {
        let mut command = Command { input, ..self.command(args)? };
        command.args.insert(if args[0] == "state" { 2 } else { 1 }, "-no-color".into());
        let output = finish(&command)?;
        if output.success() { Ok(output.stdout) } else { Err(self.failure(&output.stderr)) }
    }

    pub(super) fn explain(&self, said: &str) -> String {
        explain(said, &self.secrets)
    }

    pub(super) fn failure(&self, said: &str) -> Error {
        classify(self.explain(said))
    }

    fn initialize(&self) -> Result<TempDir, Error> {
        let dir = self.write().map_err(|error| {
            Error::Unavailable(format!("cannot write in {}: {error}", self.scratch.display()))
        })?;
        // With nowhere to find the state's providers `init` fails, but it records the backend first.
        let args = ["init", "-input=false", "-no-color", "-plugin-dir=no-providers"];
        let mut init = self.engine.command(dir.path(), &self.env, args);
        let mut output = finish(&init)?;
        let recorded = || dir.path().join(".terraform/terraform.tfstate").exists();
        if !recorded() && output.stderr.contains("Currently selected workspace") {
            init.env.remove("TF_WORKSPACE");
            output = finish(&init)?;
        }
        if recorded() { Ok(dir) } else { Err(self.failure(&output.stderr)) }
    }

    fn write(&self) -> std::io::Result<TempDir> {
        fs::create_dir_all(&self.scratch)?;
        let mut builder = tempfile::Builder::new();
        builder.prefix("backend-").permissions(Permissions::from_mode(0o700));
        let dir = builder.tempdir_in(&self.scratch)?;
        fs::create_dir(dir.path().join("no-providers"))?;
        fs::write(dir.path().join("main.tf"), &self.configuration)?;
        Ok(dir)
    }
}

/// The user's Ctrl-C does not reach these calls: they are what saves the state after it.
fn finish(command: &Command) -> Result<Output, Error> {
    command.run(&Interrupt::default()).map_err(|error| Error::Unavailable(error.to_string()))
}

/// These would change the commands, answer the prompt, share the root's data, or log states.
fn is_passed_on(variable: &str) -> bool {
    let dropped = ["TF_CLI_ARGS", "TF_INPUT", "TF_VAR_terrace_", "TF_DATA_DIR", "TF_LOG"];
    !dropped.iter().any(|prefix| variable.starts_with(prefix))
}

/// Makes the path of a file absolute, since the engine does not run in the root's directory.
fn anchor(name: &str, value: &mut String, root: &Path) {
    let name = name.to_lowercase();
    if PATH_ENDINGS.iter().any(|end| name.ends_with(end)) && root.join(&value).is_file() {
        *value = root.join(&value).to_string_lossy().into_owned();
    }
}

fn anchor_options(options: &mut Map<String, Json>, root: &Path) {
    fn walk(name: &str, value: &mut Json, root: &Path) {
        match value {
            Json::String(text) => anchor(name, text, root),
            Json::Array(items) => items.iter_mut().for_each(|item| walk(name, item, root)),
            Json::Object(inner) => anchor_options(inner, root),
            _ => {}
        }
    }
    options.iter_mut().for_each(|(name, value)| walk(name, value, root));
}

/// The values that the engine's messages must not repeat.
fn secrets(spec: &Spec) -> Vec<String> {
    let words =
        ["password", "secret", "token", "conn_str", "encryption", "customer_key", "private"];
    let options = spec.config.iter().filter_map(|(name, value)| Some((name, value.as_str()?)));
    let all = options.chain(spec.env.iter().map(|(name, value)| (name, value.as_str())));
    all.filter(|(name, value)| {
        value.len() > 5 && words.iter().any(|w| name.to_lowercase().contains(w))
    })
    .map(|(_, value)| value.to_owned())
    .collect()
}

fn body(kind: &str, options: &Map<String, Json>) -> Result<String, Error> {
    let mut text = String::new();
    for (name, value) in options.iter().filter(|(_, value)| !value.is_null()) {
        if !name.bytes().all(|byte| byte.is_ascii_alphanumeric() || byte == b'_') {
            return Err(Error::Settings(format!("{name:?} is not the name of an option")));
        }
        let items = value.as_array().map_or(std::slice::from_ref(value), Vec::as_slice);
        let objects: Vec<_> = items.iter().filter_map(Json::as_object).collect();
        if BLOCKS.contains(&(kind, name)) || value.is_array() && !objects.is_empty() {
            for block in objects {
                text += &format!("{name} {{\n{}}}\n", body(kind, block)?);
            }
        } else {
            text += &format!("{name} = {}\n", literal(value));
        }
    }
    Ok(text)
}

fn literal(value: &Json) -> String {
    let joined = |items: Vec<String>| items.join(", ");
    match value {
        Json::String(text) => quote(text),
        Json::Array(items) => format!("[{}]", joined(items.iter().map(literal).collect())),
        Json::Object(map) => {
            let entries =
                map.iter().map(|(key, value)| format!("{} = {}", quote(key), literal(value)));
            format!("{{ {} }}", joined(entries.collect()))
        }
        other => other.to_string(),
    }
}

/// An HCL string in which nothing is a template.
fn quote(text: &str) -> String {
    let escaped = text.chars().map(|c| match c {
        '"' | '\\' | '$' | '%' | '\0'..' ' => format!("\\u{:04x}", u32::from(c)),
        _ => c.to_string(),
    });
    format!("\"{}\"", escaped.collect::<String>())
}
