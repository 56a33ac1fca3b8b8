//! Installing packages of conda-forge.

use std::path::Path;
use std::process::Command;

use anyhow::{Context, Result};

use crate::process::{on_path, run};

const CHANNEL: &str = "conda-forge";

/// Creates an environment of these packages at `prefix`, which must not exist.
pub(crate) fn create(prefix: &Path, packages: &[&str]) -> Result<()> {
    let manager = ["micromamba", "mamba", "conda"].into_iter().find_map(on_path);
    let mut command = Command::new(manager.context("micromamba or conda must be on PATH")?);
    command.args(["create", "--quiet", "--yes", "--override-channels", "--channel", CHANNEL]);
    run(command.arg("--prefix").arg(prefix).args(packages))
}
