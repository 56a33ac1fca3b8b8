//! Tests and lints.

use std::path::{Path, PathBuf};
use std::process::Command;
use std::{env, fs};

use anyhow::{Context, Result};
use terrace_testkit::{tools, workspace};

use crate::process::run;
use crate::tools::install;
use crate::{cargo, layers};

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

/// Checks formatting and the edges between crates, and lints scripts, code and documentation.
pub(crate) fn lint() -> Result<()> {
    run(cargo::command("fmt").args(["--all", "--check"]))?;
    run(cargo::command("fmt").args(["--manifest-path", "xtask/installer/Cargo.toml", "--check"]))?;
    layers::check()?;

    install(&[tools::SHELLCHECK, tools::TOFU])?;
    let mut shellcheck = Command::new(tools::SHELLCHECK.bin().join("shellcheck"));
    run(shellcheck.current_dir(workspace()).arg(".ci/run").args(scripts(workspace(), ".sh")?))?;
    // The generator splits the words of `compgen` on purpose.
    let mut shellcheck = Command::new(tools::SHELLCHECK.bin().join("shellcheck"));
    shellcheck.args(["--shell=bash", "--exclude=SC2207", "docs/completions/terrace.bash"]);
    run(shellcheck.current_dir(workspace()))?;
    check_workflow()?;
    check_scripts()?;
    for example in ["fixtures/demo", "fixtures/aws"] {
        let mut fmt = Command::new(terrace_testkit::Engine::Tofu.path());
        run(fmt.current_dir(workspace()).args(["fmt", "-check", "-recursive", example]))?;
    }

    let clippy = ["--locked", "--workspace", "--all-targets", "--", "-D", "warnings"];
    run(cargo::command("clippy").args(clippy))?;
    // Each client of `backends` is also built by itself, and so is the crate with none.
    let packages = cargo::metadata()?.packages;
    let backends = packages.iter().find(|package| package.name == "terrace-backends");
    let clients = backends.and_then(|package| package.features.get("default"));
    let clients = clients.context("terrace-backends has no default features")?;
    for features in clients.iter().map(String::as_str).chain([""]) {
        let mut clippy = cargo::command("clippy");
        clippy.args(["--locked", "--package=terrace-backends", "--no-default-features"]);
        run(clippy.args(["--features", features, "--", "-D", "warnings"]))?;
    }
    // With examples, Cargo picks the features that clippy had, and checks no dependency again.
    let mut doc = cargo::command("doc");
    doc.args(["--locked", "--workspace", "--no-deps", "--lib", "--examples"]);
    run(doc.env("RUSTDOCFLAGS", "-D warnings"))
}

/// Checks the workflow that the manual offers for GitHub, and the scripts in it.
fn check_workflow() -> Result<()> {
    install(&[tools::ACTIONLINT])?;
    let mut actionlint = Command::new(tools::ACTIONLINT.bin().join("actionlint"));
    actionlint.arg("-shellcheck").arg(tools::SHELLCHECK.bin().join("shellcheck"));
    // actionlint 1.7.12 is older than GitHub's `queue: max`.
    actionlint.args(["-ignore", r#"unexpected key "queue" for "concurrency""#]);
    run(actionlint.current_dir(workspace()).arg("docs/workflows/github-actions.yml"))
}

/// Lints and type-checks the Python and the JavaScript.
fn check_scripts() -> Result<()> {
    install(&[tools::SCRIPT_CHECKERS])?;
    let bin = tools::SCRIPT_CHECKERS.bin();
    // `tsc` finds Node.js by the path, and itself by the prefix.
    let inherited = env::var_os("PATH").unwrap_or_default();
    let path = env::join_paths([bin.clone()].into_iter().chain(env::split_paths(&inherited)))?;
    let checks = [
        (".py", "ruff", "check --no-cache"),
        (".py", "mypy", "--strict --cache-dir target/mypy"),
        (".js", "biome", "lint --error-on-warnings"),
        (".js", "tsc", "--allowJs --checkJs --noEmit --target es2022"),
    ];
    checks.into_iter().try_for_each(|(ending, program, args)| {
        let mut check = Command::new(bin.join(program));
        check.env("CONDA_PREFIX", tools::SCRIPT_CHECKERS.dir());
        check.current_dir(workspace()).env("PATH", &path).args(args.split(' '));
        run(check.args(scripts(workspace(), ending)?))
    })
}

/// The files with this ending in `dir` and below, but for hidden ones and what builds leave.
fn scripts(dir: &Path, ending: &str) -> Result<Vec<PathBuf>> {
    let mut found = Vec::new();
    for entry in fs::read_dir(dir)? {
        let entry = entry?;
        let name = entry.file_name().to_string_lossy().into_owned();
        if name.ends_with(ending) {
            found.push(entry.path());
        } else if entry.file_type()?.is_dir() && name != "target" && !name.starts_with('.') {
            found.extend(scripts(&entry.path(), ending)?);
        }
    }
    Ok(found)
}
