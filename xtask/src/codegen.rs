//! The generated files in `docs`, which `terrace reference` makes from its own definitions.

use std::collections::{BTreeMap, BTreeSet};
use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

use anyhow::{Result, ensure};
use tempfile::TempDir;
use terrace_testkit::workspace;

use crate::cargo;
use crate::process::run;

/// Brings the files up to date, or with `check` fails if they are not.
pub(crate) fn codegen(check: bool) -> Result<()> {
    // With examples, Cargo picks the features that tests have, so the two share their dependencies.
    let mut build = cargo::command("build");
    let terrace = cargo::executable(build.args(["--workspace", "--bin", "terrace", "--examples"]))?;
    let fresh = TempDir::new()?;
    generate(&terrace, fresh.path())?;

    let docs = workspace().join("docs");
    let faults = compare(fresh.path(), &docs)?;
    let lines: String = faults
        .iter()
        .map(|(file, fault)| format!("docs/{} is {fault}\n", file.display()))
        .collect();
    ensure!(
        !check || faults.is_empty(),
        "{lines}Run `cargo xtask codegen`, and commit the result."
    );
    repair(&faults, fresh.path(), &docs)?;
    eprintln!("The generated files are up to date; {} changed", faults.len());
    Ok(())
}

/// Has `terrace` write its reference, man pages, completions and schemas to `dir`.
pub(crate) fn generate(terrace: &Path, dir: &Path) -> Result<()> {
    run(Command::new(terrace).env_clear().arg("reference").arg(dir))
}

/// What is wrong with each file in `kept`. A directory that is generated holds nothing else.
fn compare(fresh: &Path, kept: &Path) -> Result<BTreeMap<PathBuf, &'static str>> {
    let mut files = BTreeSet::new();
    for entry in fs::read_dir(fresh)? {
        let name = PathBuf::from(entry?.file_name());
        files.extend(files_at(fresh, &name)?.into_iter().chain(files_at(kept, &name)?));
    }
    let fault = |file: PathBuf| match [fresh, kept].map(|dir| fs::read(dir.join(&file)).ok()) {
        [Some(_), None] => Some((file, "missing")),
        [None, _] => Some((file, "no longer generated")),
        [wanted, found] => (wanted != found).then_some((file, "stale")),
    };
    Ok(files.into_iter().filter_map(fault).collect())
}

/// The files at or below `name`, from `top`.
fn files_at(top: &Path, name: &Path) -> Result<Vec<PathBuf>> {
    if !top.join(name).is_dir() {
        return Ok(Vec::from_iter(top.join(name).exists().then(|| name.to_owned())));
    }
    let mut files = Vec::new();
    for entry in fs::read_dir(top.join(name))? {
        files.extend(files_at(top, &name.join(entry?.file_name()))?);
    }
    Ok(files)
}

fn repair(faults: &BTreeMap<PathBuf, &str>, fresh: &Path, kept: &Path) -> Result<()> {
    for file in faults.keys() {
        let (from, to) = (fresh.join(file), kept.join(file));
        if from.exists() {
            to.parent().map(fs::create_dir_all).transpose()?;
            fs::copy(from, to)?;
        } else {
            fs::remove_file(to)?;
        }
    }
    Ok(())
}

#[cfg(test)]
mod tests {
    use terrace_testkit::Repo;

    use super::*;

    #[test]
    fn stale_missing_and_surplus_files_are_found_and_repaired() {
        let fresh = Repo::with(&[("cli.md", "new"), ("man/a.1", "a"), ("schemas/b.json", "b")]);
        let kept = Repo::with(&[
            ("cli.md", "old"),
            ("man/a.1", "a"),
            ("man/gone.1", ""),
            ("written.md", "by hand"),
        ]);
        let faults = compare(fresh.path(), kept.path()).unwrap();
        let expected = [
            ("cli.md", "stale"),
            ("man/gone.1", "no longer generated"),
            ("schemas/b.json", "missing"),
        ];
        assert_eq!(faults, expected.map(|(file, fault)| (file.into(), fault)).into());

        repair(&faults, fresh.path(), kept.path()).unwrap();
        assert!(compare(fresh.path(), kept.path()).unwrap().is_empty());
        assert_eq!(kept.read("written.md"), "by hand");
    }
}
