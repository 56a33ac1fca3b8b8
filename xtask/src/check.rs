//! Tests and lints.

use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

use anyhow::Result;
use terrace_testkit::{tools, workspace};

use crate::cargo;
use crate::process::run;
use crate::tools::install;

/// Runs all tests and doctests. `args` are those of `cargo test`, so a word filters by name.
pub(crate) fn test(args: &[String]) -> Result<()> {
    crate::tools::install_for_tests()?;
    let mut command = cargo::command("test");
    command.arg("--no-fail-fast");
    if !args.iter().any(|arg| arg.starts_with("-p") || arg.starts_with("--package")) {
        command.arg("--workspace");
    }
    run(command.args(args))
}

/// Checks formatting, and lints the Rust code and the shell scripts.
pub(crate) fn lint() -> Result<()> {
    run(cargo::command("fmt").args(["--all", "--check"]))?;
    run(cargo::command("fmt").args(["--manifest-path", "xtask/installer/Cargo.toml", "--check"]))?;

    install(&[tools::SHELLCHECK, tools::TOFU])?;
    let mut shellcheck = Command::new(tools::SHELLCHECK.bin().join("shellcheck"));
    run(shellcheck.current_dir(workspace()).arg(".ci/run").args(scripts(workspace())?))?;
    for example in ["fixtures/demo", "fixtures/aws"] {
        let mut fmt = Command::new(terrace_testkit::Engine::Tofu.path());
        run(fmt.current_dir(workspace()).args(["fmt", "-check", "-recursive", example]))?;
    }

    let clippy = ["--locked", "--workspace", "--all-targets", "--", "-D", "warnings"];
    run(cargo::command("clippy").args(clippy))
}

/// The shell scripts in `dir` and below, but for hidden ones and what builds leave.
fn scripts(dir: &Path) -> Result<Vec<PathBuf>> {
    let mut found = Vec::new();
    for entry in fs::read_dir(dir)? {
        let entry = entry?;
        let name = entry.file_name().to_string_lossy().into_owned();
        if name.ends_with(".sh") {
            found.push(entry.path());
        } else if entry.file_type()?.is_dir() && name != "target" && !name.starts_with('.') {
            found.extend(scripts(&entry.path())?);
        }
    }
    Ok(found)
}
