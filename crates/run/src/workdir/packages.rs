//! Where engines keep the providers that they download.

use std::fs::File;
use std::path::{Path, PathBuf};

use terrace_engine::Env;

use super::files::{FileError, lock_file};
use super::scratch::Scratch;

/// A directory of providers that all engines share.
pub(super) struct ProviderCache(PathBuf);

impl ProviderCache {
    /// The cache that the user's environment names, or else terrace's own.
    pub(super) fn new(scratch: &Scratch, env: &Env, root: &Path) -> Result<Self, FileError> {
        match env.get("TF_PLUGIN_CACHE_DIR").filter(|dir| !dir.is_empty()) {
            Some(dir) => Ok(Self(root.join(dir))),
            None => scratch.cache_dir("plugins").map(Self),
        }
    }

    /// Has an `init` use this cache, and keeps others from filling it while the file is open.
    pub(super) fn lend(&self, env: &mut Env, has_lock_file: bool) -> Option<File> {
        env.insert("TF_PLUGIN_CACHE_DIR".to_owned(), self.0.display().to_string());
        if !has_lock_file {
            // Otherwise the engine downloads again, over a provider that may be running.
            let name = "TF_PLUGIN_CACHE_MAY_BREAK_DEPENDENCY_LOCK_FILE";
            env.insert(name.to_owned(), "true".to_owned());
        }
        // A cache that cannot be written to needs no lock.
        lock_file(&self.0.join(".terrace.lock")).ok()
    }
}
