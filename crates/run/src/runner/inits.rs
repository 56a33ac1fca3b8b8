//! What `init` left for a generated root, kept for the next run of the same members.
//!
//! The engine checks it against the configuration and the providers' checksums when it plans, so
//! a stale one costs a second try and nothing else.

use std::fmt::Write as _;
use std::path::{Path, PathBuf};
use std::time::{Duration, SystemTime};

use sha2::{Digest, Sha256};
use terrace_apply_output::Diagnostic;
use terrace_config::LOCK_FILE;

use super::composed::Generated;

/// A provider that no lock file pins is looked up again after this long.
const FRESH_FOR: Duration = Duration::from_secs(24 * 3600);
/// No run that took one is still going after this long.
const KEPT_FOR: Duration = Duration::from_secs(7 * 24 * 3600);

/// The place of one kept `init`.
pub(super) struct Kept(PathBuf);

impl Kept {
    /// `None` where the user asked `init` for something, such as `-upgrade`.
    pub(super) fn of(generated: &Generated<'_>) -> Option<Self> {
        let run = generated.run;
        let first = &run.selection[generated.members[0]];
        if !first.instance.engine_args.init.is_empty() {
            return None;
        }
        let period = SystemTime::UNIX_EPOCH.elapsed().ok()?.as_secs() / FRESH_FOR.as_secs();
        let settings =
            ["HOME", "TF_CLI_CONFIG_FILE", "TF_PLUGIN_CACHE_DIR"].map(|name| first.env.get(name));
        let lock = std::fs::read_to_string(generated.root().join(LOCK_FILE)).ok();
        let mut key = format!(
            "{period} {} {:?} {settings:?} {lock:?}",
            generated.engine, generated.engine.path
        );
        for (&at, member) in generated.members.iter().zip(&generated.composition.members) {
            let stored = generated.before.get(&member.id).map(|state| state.provider_sources());
            let needed: std::collections::BTreeSet<_> =
                member.provider_sources.iter().chain(stored.iter().flatten()).collect();
            let _ = write!(key, "\n{} {needed:?}", member.name);
            for node in &run.selection[at].instance.tree.nodes {
                let required =
                    node.module.iter().flat_map(|module| module.required_providers.values());
                let versions: Vec<_> = required.map(|required| &required.version).collect();
                let _ = write!(key, " {:?} {versions:?}", node.call_path);
            }
        }
        let home = run.tools.scratch.shared_dir("inits").ok()?;
        Some(Self(home.join(hex::encode(&Sha256::digest(key)[..16]))))
    }

    /// Gives a generated root the kept lock file, and returns the data directory that goes with it.
    pub(super) fn take(&self, root: &Path) -> Option<&Path> {
        std::fs::copy(self.0.join(LOCK_FILE), root.join(LOCK_FILE)).ok().map(|_| self.0.as_path())
    }

    /// Keeps a data directory that `init` has just filled. Returns where it now is.
    pub(super) fn keep(&self, data: &Path, root: &Path) -> Option<&Path> {
        let old = |entry: &std::fs::DirEntry| {
            let age = entry
                .metadata()
                .and_then(|entry| entry.modified())
                .ok()
                .and_then(|time| time.elapsed().ok());
            age.is_some_and(|age| age > KEPT_FOR)
        };
        for entry in std::fs::read_dir(self.0.parent()?).ok()?.flatten().filter(old) {
            let _ = std::fs::remove_dir_all(entry.path());
        }
        // With built-in resources alone, the engine writes no lock file.
        std::fs::write(
            data.join(LOCK_FILE),
            std::fs::read(root.join(LOCK_FILE)).unwrap_or_default(),
        )
        .ok()?;
        std::fs::rename(data, &self.0).ok().map(|()| self.0.as_path())
    }

    pub(super) fn forget(&self) {
        let _ = std::fs::remove_dir_all(&self.0);
    }
}

/// Whether the engine asks for another `init`.
pub(super) fn is_asked_for(errors: &[Diagnostic]) -> bool {
    let asks = |text: &str| text.contains(" init") || text.contains("plugins are not installed");
    errors.iter().any(|error| asks(&error.summary) || asks(&error.detail.replace('\n', " ")))
}
