//! Holding a backend's lock with an engine that waits at a prompt.
//!
//! `plan` takes the lock and then asks for the stub's one variable. Closing its input makes it
//! unlock and leave, so the lock is released even if this process is killed.

use std::fs;
use std::io::Write;
use std::os::unix::process::CommandExt;
use std::process::{Child, Command, Stdio};
use std::time::Duration;

use tempfile::NamedTempFile;
use terrace_place::{BackendType, Lock};
use terrace_statemgr::{Error, LockInfo};

use super::stub::{Stub, VARIABLE};

/// The last two flags exclude each other, which the engine finds only after the prompt. So an
/// answer ends it before it has planned anything or shown any of the state.
const PLAN: &[&str] =
    &["plan", "-input=true", "-no-color", "-refresh-only", "-replace=terraform_data.terrace_none"];

pub(super) struct Holder {
    engine: Child,
    /// A file, since a pipe without a reader would kill the engine before it has unlocked.
    output: NamedTempFile,
}

impl Holder {
    pub(super) fn start(stub: &mut Stub) -> Result<Holder, Error> {
        let plan = stub.command(PLAN)?;
        let started = NamedTempFile::new_in(&plan.dir).and_then(|output| {
            let mut command = Command::new(&plan.program);
            command.args(&plan.args).current_dir(&plan.dir).env_clear().envs(&plan.env);
            command.stdout(output.as_file().try_clone()?).stderr(output.as_file().try_clone()?);
            // In a group of its own, Ctrl-C cannot make it unlock before the state is written.
            Ok(Holder { engine: command.stdin(Stdio::piped()).process_group(0).spawn()?, output })
        });
        let failed = |error| Error::Unavailable(format!("cannot start the engine: {error}"));
        let mut holder = started.map_err(failed)?;
        loop {
            let alive = holder.is_alive();
            let said = holder.said();
            match said.split_once("Enter a value:") {
                Some((asked, _)) if alive && asked.contains(VARIABLE) => return Ok(holder),
                Some(_) if alive => {
                    return Err(Error::Settings("a variable of `encryption` has no value".into()));
                }
                _ if alive => std::thread::sleep(Duration::from_millis(5)),
                _ => return Err(refusal(stub, &said)),
            }
        }
    }

    pub(super) fn is_alive(&mut self) -> bool {
        matches!(self.engine.try_wait(), Ok(None))
    }

    /// The engine exits with 1 either way, so only its words tell whether it has unlocked.
    pub(super) fn release(mut self, stub: &Stub) -> Result<(), Error> {
        // OpenTofu 1.11 says nothing of a failure to unlock unless the prompt was answered. If
        // the answer cannot be written, the engine is gone, and its status shows that.
        if let Some(mut input) = self.engine.stdin.take() {
            let _ = input.write_all(b"release\n");
        }
        let exited = self.engine.wait().is_ok_and(|status| status.code().is_some());
        let said = self.said();
        match said.find("Error releasing the state lock") {
            None if exited => Ok(()),
            None => {
                Err(Error::NotHeld("the engine that held it was killed, and it may be left".into()))
            }
            Some(at) => Err(Error::Refused(stub.explain(&said[at..]))),
        }
    }

    fn said(&self) -> String {
        String::from_utf8_lossy(&fs::read(&self.output).unwrap_or_default()).into_owned()
    }
}

impl Drop for Holder {
    fn drop(&mut self) {
        // Waiting closes the engine's input first.
        let _ = self.engine.wait();
    }
}

fn refusal(stub: &Stub, said: &str) -> Error {
    match LockInfo::from_refusal(said) {
        Some(holder) if BackendType::of(stub.kind()).lock != Lock::Session => {
            Error::locked_by(holder)
        }
        // A session leaves no record, so the engine has printed the contender's own.
        Some(_) if said.contains("locked") => {
            Error::locked_by(LockInfo::unrecorded("another database session"))
        }
        _ => stub.failure(said),
    }
}
