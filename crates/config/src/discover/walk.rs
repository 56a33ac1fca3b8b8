//! Lists the directories that hold configuration files.

use std::collections::{BTreeMap, HashSet};
use std::path::{Path, PathBuf};

use ignore::WalkBuilder;

use crate::module::is_configuration_file;
use crate::{Diagnostic, paths};

/// Directories of generated copies, which nothing makes a root.
const NEVER: [&str; 4] = [".terrace", ".terraform", ".terragrunt-cache", ".git"];

#[derive(Default)]
pub(super) struct Found {
    /// Each directory of configuration files, and where the walk that found it began.
    pub(super) dirs: BTreeMap<PathBuf, PathBuf>,
    pub(super) terragrunt_files: Vec<PathBuf>,
    pub(super) warnings: Vec<Diagnostic>,
    visited: HashSet<PathBuf>,
}

/// Walks the top, and then whatever hidden or ignored directories lie on the way to `starts`.
pub(super) fn walk(top: &Path, starts: &[PathBuf]) -> Found {
    let mut found = Found::default();
    for start in starts {
        let Ok(below) = start.strip_prefix(top) else { continue };
        if below.iter().any(|part| NEVER.iter().any(|name| part == *name)) {
            continue;
        }
        let way: Vec<_> = start.ancestors().take_while(|dir| dir.starts_with(top)).collect();
        for dir in way.into_iter().rev() {
            if !found.visited.contains(dir) && dir.is_dir() {
                found.add(top, dir);
            }
        }
    }
    found.terragrunt_files.sort();
    found.warnings.sort();
    found
}

impl Found {
    fn add(&mut self, top: &Path, start: &Path) {
        // The rules above an ignored directory are those that hide it, so they do not count.
        let repository = start.ancestors().find(|dir| dir.join(".git").exists());
        let inherits = start == top && repository.is_some_and(|git| !is_ignored(git, top));
        let entries = walker(start)
            .parents(inherits)
            .require_git(inherits)
            .filter_entry(|entry| !entry.file_name().as_encoded_bytes().starts_with(b"."))
            .build();
        for entry in entries {
            let entry = match entry {
                Ok(entry) => entry,
                Err(error) => {
                    let summary = "a directory was not searched for roots";
                    self.warnings.push(Diagnostic::new(summary, error.to_string()));
                    continue;
                }
            };
            if entry.depth() == 0 || entry.file_type().is_some_and(|kind| kind.is_dir()) {
                self.visit(top, start, entry.into_path());
            }
        }
    }

    /// Ignore rules apply to directories only: the engine reads a generated file like any other.
    fn visit(&mut self, top: &Path, start: &Path, dir: PathBuf) {
        let mut is_module = false;
        for entry in std::fs::read_dir(&dir).into_iter().flatten().flatten() {
            match entry.file_name().to_str() {
                Some("terragrunt.hcl" | "terragrunt.hcl.json") => {
                    self.terragrunt_files.push(entry.path())
                }
                Some(name) if !is_module && is_configuration_file(name) => {
                    is_module = entry.file_type().is_ok_and(|kind| !kind.is_dir());
                }
                _ => {}
            }
        }
        if is_module && dir.strip_prefix(top).is_ok_and(|below| below.to_str().is_none()) {
            let warning =
                Diagnostic::new("the directory's name is not UTF-8", "rename it to make it a root");
            self.warnings.push(warning.in_file(paths::name(top, &dir)));
        } else if is_module {
            self.dirs.entry(dir.clone()).or_insert_with(|| start.to_owned());
        }
        self.visited.insert(dir);
    }
}

/// A walk that is the same on every machine: only the repository's own rules count.
fn walker(start: &Path) -> WalkBuilder {
    let mut walker = WalkBuilder::new(start);
    walker.ignore(false).git_global(false).hidden(false);
    walker
}

fn is_ignored(repository: &Path, dir: &Path) -> bool {
    let goal = dir.to_owned();
    let way = walker(repository).filter_entry(move |entry| goal.starts_with(entry.path())).build();
    way.flatten().all(|entry| entry.path() != dir)
}
