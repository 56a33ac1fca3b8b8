//! Installing packages of conda-forge.

use std::path::Path;
use std::process::Command;

use anyhow::Result;
use terrace_testkit::workspace;

use crate::cargo;
use crate::process::{on_path, run};

const CHANNEL: &str = "conda-forge";

/// Creates an environment of these packages at `prefix`, which must not exist.
pub(crate) fn create(prefix: &Path, packages: &[&str]) -> Result<()> {
    let mut command = match ["micromamba", "mamba", "conda"].into_iter().find_map(on_path) {
        Some(manager) => {
            let mut command = Command::new(manager);
            command.args(["create", "--quiet", "--yes", "--override-channels"]);
            command.args(["--channel", CHANNEL, "--prefix"]);
            command
        }
        None => {
            let mut command = own_installer()?;
            command.arg(CHANNEL);
            command
        }
    };
    run(command.arg(prefix).args(packages))
}

fn own_installer() -> Result<Command> {
    eprintln!("Neither micromamba nor conda is on PATH, so using an installer built here");
    let mut build = cargo::command("build");
    build.args(["--locked", "--manifest-path", "xtask/installer/Cargo.toml", "--target-dir"]);
    build.arg(workspace().join("target/installer"));
    Ok(Command::new(cargo::executable(&mut build)?))
}
