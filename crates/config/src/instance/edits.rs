//! Whether an instance's files are still those that were analysed.

use std::path::PathBuf;
use std::sync::Arc;

use crate::module::{Module, configuration_files};
use crate::syntax::File;
use crate::{Instance, Project};

impl Project {
    /// A file of an instance that is no longer as it was analysed. The engine reads the
    /// files anew, and an approval covers the old ones.
    pub fn edited_since_loading(&self, instance: &Instance) -> Option<String> {
        edited_module(self, instance).or_else(|| edited_unit(self, instance))
    }
}

/// A file of a local module that differs, is gone or is new.
fn edited_module(project: &Project, instance: &Instance) -> Option<String> {
    let edited = |module: &Module| {
        let differs = |file: &&Arc<File>| {
            !std::fs::read(file.path()).is_ok_and(|bytes| bytes == file.bytes())
        };
        let is_new = |path: &PathBuf| module.files.iter().all(|file| file.path() != path);
        let now = configuration_files(&module.dir, instance.engine.dialect).unwrap_or_default();
        let changed = module.files.iter().find(differs).map(|file| file.path().to_owned());
        changed.or_else(|| now.into_iter().find(is_new))
    };
    let local = instance.tree.nodes.iter().filter(|node| !node.remote);
    let file = local.filter_map(|node| node.module.as_deref()).find_map(edited)?;
    Some(project.name_of(&file))
}

/// A unit was analysed in a copy, so this is a file that it or the copy was made from.
fn edited_unit(project: &Project, instance: &Instance) -> Option<String> {
    let unit = instance.unit.as_ref()?;
    let copied = instance.tree.modules().flat_map(|(_, module)| &module.files);
    let origin = |file: &Arc<File>| match unit.origin_of(file.path()) {
        Some(_) if unit.is_generated(file.path()) => None,
        Some(name) => Some(project.top.join(name)),
        None => Some(file.path().to_owned()),
    };
    unit.files.iter().chain(copied).find_map(|file| {
        let path = origin(file)?;
        // What was downloaded has no file in the repository.
        let differs = std::fs::read(&path).is_ok_and(|bytes| bytes != file.bytes());
        differs.then(|| project.name_of(&path))
    })
}
