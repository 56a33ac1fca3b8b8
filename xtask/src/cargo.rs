//! Calling Cargo from a program that Cargo started.

use std::collections::BTreeMap;
use std::env;
use std::path::PathBuf;
use std::process::Command;

use anyhow::{Context, Result};
use serde::Deserialize;
use serde_json::Value;

use crate::process::output;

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
    let messages = output(build.arg("--message-format=json-render-diagnostics"))?;
    (messages.lines().filter_map(|line| line.parse::<Value>().ok()))
        .filter(|message| message["target"]["kind"][0] == "bin")
        .find_map(|message| message["executable"].as_str().map(PathBuf::from))
        .context("cargo built no program")
}

/// The workspace's own packages, as Cargo reads them.
pub(crate) fn metadata() -> Result<Metadata> {
    let text = output(command("metadata").args(["--no-deps", "--format-version=1"]))?;
    Ok(serde_json::from_str(&text)?)
}

#[derive(Deserialize)]
pub(crate) struct Metadata {
    pub(crate) packages: Vec<Package>,
    pub(crate) target_directory: PathBuf,
}

#[derive(Deserialize)]
pub(crate) struct Package {
    pub(crate) name: String,
    pub(crate) version: String,
    /// The registries that it is limited to.
    pub(crate) publish: Option<Vec<String>>,
    pub(crate) dependencies: Vec<Dependency>,
    #[serde(default)]
    pub(crate) features: BTreeMap<String, Vec<String>>,
}

#[derive(Deserialize)]
pub(crate) struct Dependency {
    pub(crate) name: String,
    /// `dev`, `build` or none.
    pub(crate) kind: Option<String>,
    /// Set for a package of the workspace.
    pub(crate) path: Option<PathBuf>,
}

impl Package {
    pub(crate) fn is_published(&self) -> bool {
        self.publish.as_ref().is_none_or(|registries| !registries.is_empty())
    }
}
