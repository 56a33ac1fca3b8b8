//! A tour of terrace on the example in `fixtures/demo`.

use std::ffi::OsString;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::{env, fs};

use anyhow::{Context, Result, ensure};
use tempfile::TempDir;
use terrace_testkit::{copy_tree, tools, workspace};

use crate::cargo;
use crate::process::{on_path, run};
use crate::tools::install;

pub(crate) fn demo(keep: bool) -> Result<()> {
    tour(&cargo::build_terrace("dev")?, keep)
}

/// Has `terrace` plan, apply and change a scratch copy of the example.
pub(crate) fn tour(terrace: &Path, keep: bool) -> Result<()> {
    let engine = engine()?;
    let mut scratch = TempDir::with_prefix("terrace-demo-")?;
    scratch.disable_cleanup(keep);
    let dir = scratch.path();
    copy_tree(&workspace().join("fixtures/demo"), dir)?;
    let tour = Tour { dir, path: path_with(&engine)? };

    heading("Four ordinary roots, joined by terraform_remote_state. None has a state yet.");
    tour.show(terrace, &["list"])?;
    heading("One plan covers them all, with real values crossing from root to root.");
    tour.show(terrace, &["plan", "--out", "first.json"])?;
    heading("Naming the saved plan approves it. Each state goes to its root's own backend.");
    tour.show(terrace, &["apply", "first.json"])?;

    heading("Rename the domain in network/terraform.tfvars, and see what that does downstream.");
    let variables = dir.join("network/terraform.tfvars");
    fs::write(&variables, fs::read_to_string(&variables)?.replace("example.com", "example.org"))?;
    tour.show(terrace, &["apply", "--auto-approve"])?;
    tour.show(terrace, &["output", "app"])?;

    heading("The stock engine agrees: in each root there is nothing left to do.");
    for root in ["network", "database", "cache", "app"] {
        tour.stock(&engine, root, &["init", "-input=false"])?;
        let said = tour.stock(&engine, root, &["plan", "-detailed-exitcode", "-input=false"])?;
        let verdict = said.lines().find(|line| line.starts_with("No changes"));
        println!("{root:<8}  {}", verdict.context("the stock plan gave no verdict")?);
    }

    if keep {
        println!("\nTo go on: cd {}; {} plan", dir.display(), terrace.display());
        println!("The engine is {}; it must be on PATH.", engine.display());
    } else {
        println!("\nThe copy is removed. `cargo xtask demo --keep` leaves it for you to explore.");
    }
    Ok(())
}

/// The user's own engine, else the pinned OpenTofu.
fn engine() -> Result<PathBuf> {
    if let Some(found) = ["tofu", "terraform"].into_iter().find_map(on_path) {
        return Ok(found);
    }
    install(&[tools::TOFU])?;
    Ok(terrace_testkit::Engine::Tofu.path())
}

fn path_with(engine: &Path) -> Result<OsString> {
    let inherited = env::var_os("PATH").unwrap_or_default();
    Ok(env::join_paths(env::split_paths(&inherited).chain(engine.parent().map(Path::to_owned)))?)
}

fn heading(text: &str) {
    println!("\n# {text}");
}

struct Tour<'a> {
    dir: &'a Path,
    path: OsString,
}

impl Tour<'_> {
    fn show(&self, terrace: &Path, args: &[&str]) -> Result<()> {
        println!("\n$ terrace {}", args.join(" "));
        run(self.command(terrace).args(args))
    }

    fn stock(&self, engine: &Path, root: &str, args: &[&str]) -> Result<String> {
        let mut command = self.command(engine);
        let output =
            command.current_dir(self.dir.join(root)).args(args).arg("-no-color").output()?;
        let said = String::from_utf8_lossy(&[output.stdout, output.stderr].concat()).into_owned();
        ensure!(output.status.success(), "the stock `{}` in {root} said:\n{said}", args[0]);
        Ok(said)
    }

    fn command(&self, program: &Path) -> Command {
        let mut command = Command::new(program);
        command.current_dir(self.dir).env("PATH", &self.path).env("CHECKPOINT_DISABLE", "1");
        // The user's settings for real work, such as TF_WORKSPACE or TF_DATA_DIR, do not fit here.
        for (name, _) in env::vars_os() {
            if ["TF_", "TERRACE_"].iter().any(|prefix| name.to_string_lossy().starts_with(prefix)) {
                command.env_remove(name);
            }
        }
        command
    }
}
