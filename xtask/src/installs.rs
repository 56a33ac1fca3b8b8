//! Installing terrace with the README's own commands, and running the demo with each result.

use std::fs;
use std::path::Path;
use std::process::Command;

use anyhow::{Context, Result};
use terrace_testkit::workspace;

use crate::process::run;
use crate::{cargo, demo};

/// Installs `archive`, and then the working tree from a Git repository made in `out`.
pub(crate) fn try_out(archive: &Path, out: &Path, target: &Path, profile: &str) -> Result<()> {
    let readme = fs::read_to_string(workspace().join("README.md"))?;
    let shown = |start: &str| {
        let line = readme.lines().find(|line| line.starts_with(start));
        let command = line.and_then(|line| line.split('#').next());
        command.with_context(|| format!("the README shows no `{start}`"))
    };
    let home = tempfile::tempdir()?;

    let unpack = shown("mkdir -p ~/.local && tar ")?.replace("ARCHIVE", "\"$0\"");
    run(Command::new("sh").args(["-ec", &unpack]).arg(archive).env("HOME", home.path()))?;
    demo::tour(&home.path().join(".local/bin/terrace"), false)?;

    let url = format!("file://{}", commit(&out.join("repository.git"))?.display());
    let words = shown("cargo install ")?.split_whitespace().skip(2);
    let mut install = cargo::command("install");
    install.args(words.map(|word| if word == "URL" { &url } else { word }));
    install.args(["--profile", profile]).arg("--target-dir").arg(target);
    run(install.arg("--root").arg(home.path()))?;
    demo::tour(&home.path().join("bin/terrace"), false)
}

/// Commits the working tree to a new repository. The same files make the same commit, so Cargo
/// keeps one checkout of them.
fn commit(repository: &Path) -> Result<&Path> {
    let git = |args: &[&str]| {
        let mut git = Command::new("git");
        git.args(args).current_dir(workspace());
        git.env("GIT_DIR", repository).env("GIT_WORK_TREE", workspace());
        // The user's settings could sign the commit, or run hooks.
        git.env("GIT_CONFIG_GLOBAL", "/dev/null");
        for role in ["AUTHOR", "COMMITTER"] {
            git.env(format!("GIT_{role}_NAME"), "xtask");
            git.env(format!("GIT_{role}_EMAIL"), "xtask@example.invalid");
            git.env(format!("GIT_{role}_DATE"), "2000-01-01T00:00:00Z");
        }
        run(&mut git)
    };
    git(&["init", "--quiet", "--initial-branch=main"])?;
    git(&["add", "--all"])?;
    git(&["commit", "--quiet", "--message=The working tree"])?;
    Ok(repository)
}
