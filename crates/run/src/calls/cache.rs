//! Where engines keep the providers that they download.

use std::path::{Path, PathBuf};

use terrace_apply_output::Diagnostic;
use terrace_engine::{Command, Env, Interrupt, Output};

use super::succeed;
use crate::scratch::lock_file;
use crate::{Error, Tools};

/// A directory of providers that all engines share.
pub struct Cache(PathBuf);

impl Cache {
    /// The user's cache, or else one under `.terrace`.
    pub(crate) fn new(tools: &Tools, env: &Env, root: &Path) -> Result<Self, Error> {
        Self::of_user(env, root).map_or_else(|| tools.scratch.shared_dir("plugins").map(Self), Ok)
    }

    /// The cache that the user's environment names, if it does.
    pub fn of_user(env: &Env, root: &Path) -> Option<Self> {
        env.get("TF_PLUGIN_CACHE_DIR").filter(|dir| !dir.is_empty()).map(|dir| Self(root.join(dir)))
    }

    /// Keeps other engines from filling it, for as long as the file is open.
    pub fn lock(&self) -> Option<std::fs::File> {
        // A cache that cannot be written to needs no lock.
        lock_file(&self.0.join(".terrace.lock")).ok()
    }

    /// Runs `init` under a lock, since engines cannot fill a cache at the same time.
    pub(crate) fn init(
        &self,
        interrupt: &Interrupt,
        mut command: Command,
        has_lock_file: bool,
    ) -> Result<Output, Vec<Diagnostic>> {
        let _filling = self.lock();
        self.point(&mut command.env, has_lock_file);
        succeed(interrupt, command)
    }

    /// Makes an environment use this cache.
    pub fn point(&self, env: &mut Env, has_lock_file: bool) {
        env.insert("TF_PLUGIN_CACHE_DIR".to_owned(), self.0.display().to_string());
        if !has_lock_file {
            // Otherwise the engine downloads again, over a provider that may be running.
            env.insert(
                "TF_PLUGIN_CACHE_MAY_BREAK_DEPENDENCY_LOCK_FILE".to_owned(),
                "true".to_owned(),
            );
        }
    }
}
