//! Calling Cargo from a program that Cargo started.

use std::env;
use std::path::PathBuf;
use std::process::{Command, Stdio};

use anyhow::{Context, Result, ensure};
use serde_json::Value;

/// A Cargo command at the top of the workspace.
pub(crate) fn command(subcommand: &str) -> Command {
    let mut command = Command::new(env::var_os("CARGO").unwrap_or_else(|| "cargo".into()));
    command.arg(subcommand).current_dir(terrace_testkit::workspace());
    // `cargo run` describes xtask in these. Build scripts that watch them would run again each time
    // that a build alternates between here and a shell.
    for (name, _) in env::vars_os() {
        let text = name.to_string_lossy();
        if text.starts_with("CARGO_PKG_") || text.starts_with("CARGO_MANIFEST_") {
            command.env_remove(name);
        }
    }
    command
}

/// Builds the `terrace` program in a profile, and returns its path.
pub(crate) fn build_terrace(profile: &str) -> Result<PathBuf> {
    executable(command("build").args(["--workspace", "--bin", "terrace", "--profile", profile]))
}

/// Runs a `cargo build` of one program, and returns the path that Cargo reports for it.
pub(crate) fn executable(build: &mut Command) -> Result<PathBuf> {
    build.arg("--message-format=json-render-diagnostics").stderr(Stdio::inherit());
    let output = build.output().context("cannot start cargo")?;
    ensure!(output.status.success(), "the build failed");
    serde_json::Deserializer::from_slice(&output.stdout)
        .into_iter::<Value>()
        .find_map(|message| message.ok()?["executable"].as_str().map(PathBuf::from))
        .context("cargo built no program")
}
