//! What Git's own files say about a checkout and the checkouts inside it.

use std::path::{Path, PathBuf};

use super::index::{self, Entry};
use crate::paths;

/// A working tree of a Git repository.
#[derive(Clone)]
pub(crate) struct Checkout {
    pub(crate) dir: PathBuf,
    /// Where its index is.
    git_dir: PathBuf,
    /// What all the worktrees of its repository share.
    common_dir: PathBuf,
}

impl Checkout {
    /// The nearest one at or above a directory.
    pub(crate) fn around(dir: &Path) -> Option<Self> {
        dir.ancestors().find_map(Self::at)
    }

    pub(crate) fn at(dir: &Path) -> Option<Self> {
        let mut git_dir = dir.join(".git");
        if git_dir.is_file() {
            let text = std::fs::read_to_string(&git_dir).ok()?;
            git_dir = dir.join(text.strip_prefix("gitdir:")?.trim());
        } else if !git_dir.is_dir() {
            return None;
        }
        let git_dir = paths::real(&git_dir);
        let worktrees = git_dir.parent().filter(|above| above.ends_with("worktrees"));
        let common_dir = worktrees.and_then(Path::parent).unwrap_or(&git_dir).to_owned();
        Some(Self { dir: dir.to_owned(), git_dir, common_dir })
    }

    /// Whether it is a worktree or a clone of the repository of `outer`, and so repeats its roots.
    pub(crate) fn repeats(&self, outer: &Self) -> bool {
        if self.common_dir == outer.common_dir {
            return true;
        }
        if let Ok(worktree) = self.git_dir.strip_prefix(&self.common_dir)
            && worktree.starts_with("worktrees")
        {
            // One that was moved or mounted together with its repository points at nothing.
            return !self.git_dir.exists() && outer.common_dir.join(worktree).exists();
        }
        let is_clone = self.git_dir == paths::real(&self.dir).join(".git");
        let remotes = outer.settings("url");
        let is_outer = |url: &String| {
            let path = paths::real(&self.dir.join(url.trim_start_matches("file://")));
            remotes.contains(url) || path == outer.dir || path == outer.common_dir
        };
        is_clone && self.settings("url").iter().any(is_outer)
    }

    /// Visits the paths that it tracks.
    pub(super) fn tracked(&self, visit: &mut dyn FnMut(Entry)) {
        let is_sha256 = self.settings("objectformat").iter().any(|format| format == "sha256");
        if let Ok(bytes) = std::fs::read(self.git_dir.join("index")) {
            index::read(&bytes, if is_sha256 { 32 } else { 20 }, visit);
        }
    }

    /// The values of a key in any section of the repository's settings but those of submodules.
    fn settings(&self, key: &str) -> Vec<String> {
        let text = std::fs::read_to_string(self.common_dir.join("config")).unwrap_or_default();
        let (mut values, mut in_submodule) = (Vec::new(), false);
        for line in text.lines().map(str::trim) {
            if line.starts_with('[') {
                in_submodule = line.starts_with("[submodule");
            } else if let Some((name, value)) = line.split_once('=')
                && name.trim().eq_ignore_ascii_case(key)
                && !in_submodule
            {
                values.push(value.trim().trim_end_matches(".git").trim_end_matches('/').to_owned());
            }
        }
        values
    }
}
