//! The directory in which the engine sees only a root's backend and encryption.

use std::fs::{self, Permissions};
use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};

use tempfile::TempDir;
use terrace_engine::{Command, Engine, Env, Interrupt, Kind, Output};
use terrace_place::{BackendType, Options, Origin, Profiles};
use terrace_statemgr::Error;

use super::hcl::backend_block;
use super::message::{classify, explain, secrets};
use super::paths;
use crate::Spec;
use crate::settings::Settings;

/// The variable that the holder of the lock is asked for.
pub(super) const VARIABLE: &str = "terrace_hold";
const LOG_FILE: &str = "TF_LOG_PATH";

/// The variable with the text of the AWS profile's `credential_process`, if it has one.
const PROCESS: &str = "TERRACE_CREDENTIAL_PROCESS";

/// That program may depend on its directory, as a version manager's shim does. The engine gives it
/// to the first `sh` on `PATH`, and this one takes it to the root, where a stock run has it.
const SHELL: &str = r#"#!/bin/sh
[ "$*" != "-c $TERRACE_CREDENTIAL_PROCESS" ] || cd "$TERRACE_CREDENTIAL_DIR" || exit
exec /bin/sh "$@"
"#;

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
        let settings = Settings::of(spec);
        let mut options = spec.config.clone();
        paths::anchor_options(&mut options, &spec.dir);
        let mut workspace = settings.named_workspace();
        if let Some((option, separator)) = BackendType::of(&spec.kind).workspace_suffix
            && let Some(name) = workspace.take()
        {
            options
                .insert(option.into(), (settings.required(option, &[])? + separator + name).into());
        } else if spec.kind == "local" {
            let file = spec.dir.join(terrace_place::local_file(&settings)?);
            options.insert("path".into(), file.to_string_lossy().into());
            workspace = None;
        }
        let backend = backend_block(&spec.kind, &options)?;
        // The log needs a file, since the engine's other output is read. It may spell out a state.
        let logs = encryption.is_none() && spec.env.get(LOG_FILE).is_some_and(|it| !it.is_empty());
        let encryption = match encryption.unwrap_or_default().trim() {
            block if block.starts_with("encryption") => format!("terraform {{\n{block}\n}}"),
            file => file.to_owned(),
        };
        let mut env = spec.env.clone();
        env.retain(|name, _| is_passed_on(name) && (logs || !name.starts_with("TF_LOG")));
        terrace_engine::anchor_paths(&mut env, &spec.dir);
        if let Some(file) = env.get_mut(LOG_FILE) {
            *file = spec.dir.join(&file).display().to_string();
        }
        if spec.kind == "s3"
            && let Ok(sign_in) = Profiles::load(&settings)?.sign_in(&settings)
            && let Origin::Process(command) = sign_in.origin
        {
            env.insert(PROCESS.into(), command.into());
            env.insert("TERRACE_CREDENTIAL_DIR".into(), spec.dir.display().to_string());
        }
        env.insert("TF_WORKSPACE".into(), workspace.unwrap_or("default").into());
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

    /// Runs a command to its end, and gives its standard output.
    pub(super) fn run(&mut self, args: &[&str], input: Vec<u8>) -> Result<String, Error> {
        let mut command = Command { input, ..self.command(args)? };
        let first_flag = if matches!(args[0], "state" | "workspace") { 2 } else { 1 };
        command.args.insert(first_flag, "-no-color".into());
        let output = finish(&command)?;
        if output.success() { Ok(output.stdout) } else { Err(self.failure(&output.stderr)) }
    }

    pub(super) fn explain(&self, said: &str) -> String {
        explain(said, &self.secrets)
    }

    pub(super) fn failure(&self, said: &str) -> Error {
        classify(self.explain(said))
    }

    fn initialize(&mut self) -> Result<TempDir, Error> {
        let dir = self.write().map_err(|error| {
            Error::Unavailable(format!("cannot write in {}: {error}", self.scratch.display()))
        })?;
        // With nowhere to find the state's providers `init` fails, but it records the backend first.
        let args = ["init", "-input=false", "-no-color", "-plugin-dir=no-providers"];
        let mut output = finish(&self.engine.command(dir.path(), &self.env, args))?;
        let recorded = || dir.path().join(".terraform/terraform.tfstate").exists();
        if !recorded() && output.stderr.contains("Currently selected workspace") {
            // The workspace is new, so the engine wants another one picked from a list. It then
            // heeds `TF_WORKSPACE` all the same, and so opens no state but this one.
            let args = ["init", "-input=true", "-no-color", "-plugin-dir=no-providers"];
            let init = self.engine.command(dir.path(), &self.env, args);
            output = finish(&Command { input: b"1\n".to_vec(), ..init })?;
        }
        if recorded() { Ok(dir) } else { Err(self.failure(&output.stderr)) }
    }

    fn write(&mut self) -> std::io::Result<TempDir> {
        fs::create_dir_all(&self.scratch)?;
        let mut builder = tempfile::Builder::new();
        builder.prefix("backend-").permissions(Permissions::from_mode(0o700));
        let dir = builder.tempdir_in(&self.scratch)?;
        fs::create_dir(dir.path().join("no-providers"))?;
        fs::write(dir.path().join("main.tf"), &self.configuration)?;
        if self.env.contains_key(PROCESS) {
            fs::write(dir.path().join("sh"), SHELL)?;
            fs::set_permissions(dir.path().join("sh"), Permissions::from_mode(0o700))?;
            let path = self.env.entry("PATH".into()).or_default();
            *path = format!("{}:{path}", std::path::absolute(&dir)?.display());
        }
        Ok(dir)
    }
}

/// The user's Ctrl-C does not reach these calls: they are what saves the state after it.
fn finish(command: &Command) -> Result<Output, Error> {
    command.run(&Interrupt::default()).map_err(|error| Error::Unavailable(error.to_string()))
}

/// These would change the commands, answer the prompt, or share the root's data.
fn is_passed_on(variable: &str) -> bool {
    let dropped = ["TF_CLI_ARGS", "TF_INPUT", "TF_VAR_terrace_", "TF_DATA_DIR"];
    !dropped.iter().any(|prefix| variable.starts_with(prefix))
}
