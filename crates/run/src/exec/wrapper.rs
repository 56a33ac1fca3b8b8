//! Gives the engine of a Terragrunt unit one interrupt, and the time to save its state.
//!
//! terrace interrupts Terragrunt and its engine together. Terragrunt then sends the engine a second
//! interrupt, which would abort it, and later stops waiting for it.

use std::fs::Permissions;
use std::os::unix::fs::PermissionsExt;
use std::path::PathBuf;

use shell_words::quote;
use tempfile::TempDir;
use terrace_engine::Command;

use crate::workdir::FileError;
use crate::workdir::files::{private_dir, replace};
use crate::workdir::scratch::Scratch;

/// A script that Terragrunt runs as its engine, for as long as this lasts.
pub(super) struct EngineWrapper {
    pub(super) engine: PathBuf,
    /// Where the script keeps the engine's errors, and marks that the engine runs.
    files: TempDir,
    _script_dir: TempDir,
}

impl EngineWrapper {
    /// `call` is the engine's call that Terragrunt is going to make.
    pub(super) fn new(scratch: &Scratch, call: &Command) -> Result<Self, FileError> {
        let script_dir = private_dir(&scratch.cache_dir("scripts")?, "engine-")?;
        let files = scratch.brief_dir()?;
        let script = format!(
            "#!/bin/sh\nengine={} files={} command={}\n{}",
            quote(&call.program.to_string_lossy()),
            quote(&files.path().to_string_lossy()),
            quote(call.args.first().map_or("", String::as_str)),
            include_str!("engine.sh"),
        );
        // Terragrunt names the engine by its file in messages.
        let engine = script_dir.path().join(call.program.file_name().unwrap_or_default());
        replace(&engine, script.as_bytes(), Permissions::from_mode(0o700))
            .map_err(FileError::at(&engine))?;
        Ok(Self { engine, files, _script_dir: script_dir })
    }

    /// Has a call of Terragrunt last until its engine has ended.
    pub(super) fn surround(&self, terragrunt: &mut Command) {
        let program = std::mem::replace(&mut terragrunt.program, "/bin/sh".into());
        let (files, program) = (self.files.path().to_string_lossy(), program.to_string_lossy());
        let around = ["-c", include_str!("around.sh"), "terrace", &files, &program];
        terragrunt.args.splice(..0, around.map(String::from));
    }
}
