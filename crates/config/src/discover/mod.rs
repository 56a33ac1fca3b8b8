//! Which directories are roots.

mod terragrunt;
mod walk;

use std::collections::{BTreeMap, BTreeSet, HashSet};
use std::path::{Path, PathBuf};
use std::sync::Arc;

use crate::instance::estate;
use crate::loader::{Loaded, Loader};
use crate::module::Module;
use crate::pattern::Pattern;
use crate::settings::{self, SETTINGS_FILE, Settings};
use crate::tree::local_source;
use crate::{Diagnostic, Dialect, parallel, paths};

/// Directories that by custom hold no roots.
const NOT_FOR_ROOTS: [&str; 5] = ["modules", "examples", "test", "tests", "fixtures"];

/// A directory that looks like a root, and is left out so that it is never applied by accident.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, serde::Serialize, schemars::JsonSchema)]
pub struct Skipped {
    /// Its path from the top.
    pub path: String,
    /// Why it is left out.
    pub reason: String,
}

#[derive(Default)]
pub(crate) struct Discovery {
    /// Each root's path, and whether `terrace.toml` insists on it.
    pub(crate) roots: BTreeMap<String, bool>,
    pub(crate) skipped: Vec<Skipped>,
    /// The other directories of configuration files, and why each is no root.
    pub(crate) others: BTreeMap<String, String>,
    /// Whether Terragrunt gives some directory a backend.
    pub(crate) terragrunt_backends: bool,
    pub(crate) warnings: Vec<Diagnostic>,
}

const EXCLUDED: &str = "`exclude` in terrace.toml matches it";

/// How a directory that is no root for this reason becomes one.
pub(crate) fn remedy(reason: &str) -> &'static str {
    match reason {
        EXCLUDED => "narrow that glob, or give the directory a [roots.NAME] table",
        _ => "add it to `include` under [project] in terrace.toml",
    }
}

/// The nearest directory with a `terrace.toml`, else the Git top, else `cwd`.
pub(crate) fn top(cwd: &Path) -> &Path {
    let with = |name: &str| cwd.ancestors().find(|dir| dir.join(name).symlink_metadata().is_ok());
    with(SETTINGS_FILE).or_else(|| with(".git")).unwrap_or(cwd)
}

pub(crate) fn discover(
    top: &Path,
    cwd: &Path,
    settings: &Settings,
    loader: &Loader,
) -> Result<Discovery, Diagnostic> {
    let insisted = || settings.only.iter().flatten().chain(&settings.include);
    let mut starts = vec![top.to_owned(), cwd.to_owned()];
    starts.extend(insisted().map(|pattern| paths::clean(&top.join(pattern.literal_prefix()))));
    starts.extend(settings.roots.keys().map(|path| paths::clean(&top.join(path))));
    let found = walk::walk(top, &starts);

    let dirs: Vec<&PathBuf> = found.dirs.keys().collect();
    let loaded = parallel::map(&dirs, |dir| {
        let loaded = loader.module(dir, Dialect::Tofu);
        (called_dirs(&loaded), loaded)
    });
    let uses = Uses::among(&loaded, cwd);
    let units = terragrunt::survey(top, &found.terragrunt_files, loader);

    let mut discovery = Discovery {
        terragrunt_backends: units.has_backends,
        warnings: found.warnings.clone(),
        ..Discovery::default()
    };
    for (&dir, (_, loaded)) in dirs.iter().zip(&loaded) {
        let path = paths::name(top, dir);
        let matches = |pattern: &Pattern| paths::upwards(&path).any(|path| pattern.matches(path));

        let why_not = if settings.roots.contains_key(&path) {
            None
        } else if settings.exclude.iter().flat_map(|globs| &globs.value).any(matches) {
            Some(EXCLUDED.to_owned())
        } else if insisted().any(|pattern| pattern.matches(&path)) {
            None
        } else if settings.only.is_some() {
            Some("`roots` in terrace.toml does not match it".to_owned())
        } else if !cwd.starts_with(&found.dirs[dir]) {
            Some("it lies in a hidden or ignored directory".to_owned())
        } else if let Some(part) = customary_part(dir, cwd) {
            Some(format!("it lies in a directory named `{part}`"))
        } else if let Some(reason) = uses.of(&loaded.module, top) {
            Some(reason)
        } else if let Some(file) = units.driven.get(dir) {
            let file = paths::name(top, file);
            let reason = format!("Terragrunt supplies its backend or inputs ({file})");
            discovery.skipped.push(Skipped { path, reason });
            continue;
        } else {
            discovery.roots.insert(path, false);
            continue;
        };
        match why_not {
            Some(reason) => drop(discovery.others.insert(path, reason)),
            None => drop(discovery.roots.insert(path, true)),
        }
    }
    let skipped = discovery.skipped.iter().map(|skipped| &skipped.path);
    let known = discovery.roots.keys().chain(discovery.others.keys()).chain(skipped);
    discovery.warnings.extend(settings.idle_entries(&Vec::from_iter(known.map(String::as_str))));
    match settings.roots.iter().find(|(path, _)| !discovery.roots.contains_key(*path)) {
        None => Ok(discovery),
        Some((path, root)) => {
            let near = crate::error::nearest(path, discovery.roots.keys().map(String::as_str));
            Err(settings::problem(
                root.line,
                format!("the root `{}` has no configuration files in `{path}`", root.name),
                near.map_or("correct its `path`".into(), |near| {
                    format!("the nearest root is `{near}`")
                }),
            ))
        }
    }
}

/// How the directories use one another's files.
#[derive(Default)]
struct Uses<'a> {
    /// The first caller of each module.
    callers: BTreeMap<&'a Path, &'a Path>,
    link_targets: HashSet<&'a Path>,
}

impl<'a> Uses<'a> {
    /// Each module comes with the directories that it calls.
    fn among(all: &'a [(BTreeSet<PathBuf>, Arc<Loaded>)], cwd: &Path) -> Self {
        let modules = all.iter().map(|(_, loaded)| &loaded.module);
        let has_backend: HashSet<_> =
            modules.filter(|it| it.backend.is_some()).map(|it| &it.dir).collect();
        let mut uses = Self::default();
        for (called, loaded) in all {
            let dir = &loaded.module.dir;
            // A test or an example may call, or link to, a root that is also applied for real.
            let is_aside = customary_part(dir, cwd).is_some();
            for callee in called.iter().filter(|callee| *callee != dir) {
                if !is_aside || !has_backend.contains(callee) {
                    uses.callers.entry(callee).or_insert(dir);
                }
            }
            if !is_aside {
                uses.link_targets.extend(loaded.link_targets.iter().map(PathBuf::as_path));
            }
        }
        uses
    }

    /// The use of a module that makes it no root.
    fn of(&self, module: &Module, top: &Path) -> Option<String> {
        if let Some(caller) = self.callers.get(module.dir.as_path())
            && !estate::is_declared(module)
        {
            return Some(format!("{} calls it as a module", paths::name(top, caller)));
        }
        let all_linked = module.files.iter().all(|file| self.link_targets.contains(file.path()));
        (all_linked && !module.files.is_empty()).then(|| "other roots link to all its files".into())
    }
}

/// The part of a path that marks it as no root. The current directory and those above do not count.
fn customary_part(dir: &Path, cwd: &Path) -> Option<&'static str> {
    let mut below = dir.ancestors().take_while(|above| !cwd.starts_with(above));
    below.find_map(|above| NOT_FOR_ROOTS.into_iter().find(|name| above.ends_with(name)))
}

fn called_dirs(loaded: &Loaded) -> BTreeSet<PathBuf> {
    let sources = loaded.module.blocks("module").filter_map(|call| call.expr("source")?.as_str());
    let dirs = sources.filter_map(local_source).map(|source| loaded.module.dir.join(source));
    dirs.filter_map(|dir| paths::clean(&dir).canonicalize().ok()).collect()
}
