//! Whether the files behind a plan are still the same.
//!
//! choudoufu plans afresh from the files on disk when it applies, and compares only planned
//! values. An edited provisioner or provider block would pass that comparison.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};

use sha2::{Digest, Sha256};
use terrace_config::{Estate, LOCK_FILE};
use terrace_hcl::module::configuration_files;
use terrace_hcl::syntax::Dialect;
use terrace_run::Job;

use crate::engine_dir::EngineDir;

/// The hash of each file that the engine would read. Records are not among them.
pub(crate) struct Fingerprint(BTreeMap<PathBuf, String>);

impl Fingerprint {
    pub(crate) fn take(job: &Job<'_>, place: &EngineDir) -> Self {
        let nodes = job.members.iter().flat_map(|member| &member.tree.nodes);
        let modules = nodes.filter(|node| !node.remote).filter_map(|node| node.module.as_ref());
        let dirs: BTreeSet<_> =
            modules.map(|module| module.dir.as_path()).chain([place.workdir.dir()]).collect();
        let mut files = BTreeSet::from([place.workdir.file("plan")]);
        // The lock file of an estate that runs alone is put in place for each call.
        files.extend((!job.alone).then(|| place.workdir.dir().join(LOCK_FILE)));
        for dir in dirs {
            files.extend(configuration_files(dir, Dialect::Tofu).unwrap_or_default());
            files.insert(dir.join(Estate::SIDECAR));
        }
        let watched = job.members.iter().flat_map(|member| &member.watched);
        let is_borrowed = |file: &PathBuf| job.alone && file.ends_with(LOCK_FILE);
        files.extend(watched.map(|name| job.project.top.join(name)).filter(|it| !is_borrowed(it)));
        Self(files.into_iter().filter_map(|file| Some((file.clone(), hash(&file)?))).collect())
    }

    /// The hashes of the files of a generated root, by name.
    pub(crate) fn generated(&self, place: &EngineDir) -> BTreeMap<String, String> {
        let named = |(file, hash): (&PathBuf, &String)| {
            let name = file.strip_prefix(place.workdir.dir()).ok()?;
            place.workdir.is_private(file).then(|| (name.display().to_string(), hash.clone()))
        };
        self.0.iter().filter_map(named).collect()
    }

    /// The first file that is not as it was in `earlier`, named from the top.
    pub(crate) fn change_since(&self, earlier: &Self, job: &Job<'_>) -> Option<String> {
        let mut files = self.0.keys().chain(earlier.0.keys());
        let file = files.find(|file| self.0.get(*file) != earlier.0.get(*file))?;
        Some(job.project.name_of(file))
    }

    /// A configuration file or a sidecar that is not the one that the project was loaded from.
    /// The digest covers those.
    pub(crate) fn change_since_loading(&self, job: &Job<'_>) -> Option<String> {
        job.members.iter().find_map(|member| {
            let local = member.tree.nodes.iter().filter(|node| !node.remote);
            let modules = local.filter_map(|node| node.module.as_ref());
            let mut sidecars = modules.map(|module| module.dir.join(Estate::SIDECAR));
            let differs =
                |file: &PathBuf| member.sources.get(&job.project.name_of(file)) != self.0.get(file);
            let sidecar = sidecars.find(differs).map(|file| job.project.name_of(&file));
            job.project.edited_since_loading(member).or(sidecar)
        })
    }
}

fn hash(file: &Path) -> Option<String> {
    // A variable file may be a pipe, which can be read only once.
    let bytes = file.is_file().then(|| std::fs::read(file).ok())??;
    Some(hex::encode(Sha256::digest(bytes)))
}
