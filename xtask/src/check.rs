//! Tests and lints.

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
    run(shellcheck.current_dir(workspace()).args(SCRIPTS))?;
    for example in ["fixtures/demo", "fixtures/aws"] {
        let mut fmt = Command::new(terrace_testkit::Engine::Tofu.path());
        run(fmt.current_dir(workspace()).args(["fmt", "-check", "-recursive", example]))?;
    }

    let clippy = ["--locked", "--workspace", "--all-targets", "--", "-D", "warnings"];
    run(cargo::command("clippy").args(clippy))
}

const SCRIPTS: [&str; 3] = [".ci/run", "crates/engine/src/watcher.sh", "tests/src/keeper.sh"];
