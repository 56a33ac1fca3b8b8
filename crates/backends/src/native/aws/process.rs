//! A profile's `credential_process`, run as the SDK runs it.

use std::collections::BTreeMap;
use std::path::PathBuf;
use std::process::{Command, Stdio};
use std::sync::{LazyLock, Once, mpsc};
use std::time::Duration;

use reqsign_aws_core::{Credential, ProcessCredentialProvider};
use reqsign_core::{CommandExecute, CommandOutput, Context};
use serde_json::{Map, Value as Json};
use terrace_statemgr::Error;

use super::fetch::provide;
use crate::Spec;
use crate::native::shared::Cache;

const TIME_LIMIT: Duration = Duration::from_secs(60);

const FIELDS: [&str; 5] =
    ["Version", "AccessKeyId", "SecretAccessKey", "SessionToken", "Expiration"];

/// A command's first run may ask the user to sign in, so its runs for other roots wait for that.
static FIRST_RUNS: LazyLock<Cache<String, Once>> = LazyLock::new(Cache::default);

#[derive(Clone, PartialEq, Eq, Hash)]
pub(super) struct Process {
    command: String,
    dir: PathBuf,
    env: BTreeMap<String, String>,
}

impl Process {
    pub(super) fn new(command: &str, spec: &Spec) -> Process {
        Process { command: command.into(), dir: spec.dir.clone(), env: spec.env.clone() }
    }

    pub(super) fn fetch(&self) -> Result<Credential, Error> {
        let failed = |why| Error::Denied(format!("the `credential_process` failed: {why}"));
        let mut first = None;
        let once = FIRST_RUNS.get_or_make(&self.command, || Ok(Once::new()))?;
        once.call_once(|| first = Some(self.run()));
        let output = first.unwrap_or_else(|| self.run()).map_err(|why| failed(why.to_string()))?;
        // reqsign wants each name in one case, where the SDK takes any.
        let given: Map<String, Json> = serde_json::from_str(&output).unwrap_or_default();
        let renamed = given.into_iter().filter_map(|(key, value)| {
            Some((FIELDS.into_iter().find(|field| field.eq_ignore_ascii_case(&key))?, value))
        });
        let context = Context::new().with_command_execute(ProgramOutput(renamed.collect()));
        let provider = ProcessCredentialProvider::new().with_command("credential_process");
        provide(&provider, context).map_err(|why| failed(why.to_string()))
    }

    /// The program has this process's input and error stream, for prompts and login links.
    fn run(&self) -> std::io::Result<String> {
        let mut shell = Command::new("/bin/sh");
        shell.args(["-c", &self.command]).current_dir(&self.dir).env_clear().envs(&self.env);
        let mut child = shell.stdout(Stdio::piped()).spawn()?;
        let (stdout, (sender, receiver)) = (child.stdout.take(), mpsc::channel());
        std::thread::spawn(move || stdout.map(|it| sender.send(std::io::read_to_string(it))));
        let Ok(output) = receiver.recv_timeout(TIME_LIMIT) else {
            child.kill().and_then(|()| child.wait())?;
            return Err(std::io::Error::other("it took more than a minute"));
        };
        let status = child.wait()?;
        if status.success() { output } else { Err(std::io::Error::other(status.to_string())) }
    }
}

/// Gives reqsign what the program printed. It would split the command itself, without a shell.
#[derive(Debug)]
struct ProgramOutput(Json);

impl CommandExecute for ProgramOutput {
    async fn command_execute(&self, _: &str, _: &[&str]) -> reqsign_core::Result<CommandOutput> {
        Ok(CommandOutput { status: 0, stdout: self.0.to_string().into(), stderr: Vec::new() })
    }
}
