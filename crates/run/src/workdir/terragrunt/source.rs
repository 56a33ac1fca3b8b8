//! Keeps Terragrunt's copy of a source that names no one release the same as terrace's.
//!
//! Terragrunt downloads a branch once and keeps it, while terrace analyses and hashes the newest.

use std::fs;
use std::path::PathBuf;

use terrace_config::Instance;
use terrace_config::terragrunt::{Unit, is_generated_file};
use terrace_hcl::module::configuration_files;

/// A configuration file in Terragrunt's cache that is not as it was analysed, if the source moves.
pub(super) fn differing_file(instance: &Instance, unit: &Unit) -> Option<PathBuf> {
    if !unit.has_moving_source {
        return None;
    }
    let is_generated = |file: &PathBuf| {
        let below = file.strip_prefix(&unit.working_dir).unwrap_or(file);
        unit.regenerated.contains(below)
            || unit.generated_files().contains(below)
            || is_generated_file(file)
    };
    instance.tree.modules().find_map(|(_, module)| {
        let cached = unit.download_dir.join(module.dir.strip_prefix(unit.copy_dir()).ok()?);
        let mut files = configuration_files(&cached, instance.engine.dialect).unwrap_or_default();
        files
            .extend(module.files.iter().filter_map(|it| Some(cached.join(it.path().file_name()?))));
        files.into_iter().find(|file| {
            let analysed = module.dir.join(file.file_name().unwrap_or_default());
            !is_generated(file) && fs::read(file).ok() != fs::read(analysed).ok()
        })
    })
}
