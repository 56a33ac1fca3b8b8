//! Finds the directories that Terragrunt runs, without evaluating its files.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use crate::loader::Loader;
use crate::syntax::Body;
use crate::{parallel, paths};

#[derive(Default)]
pub(crate) struct Units {
    /// Each directory whose backend or inputs Terragrunt supplies, and the file that says so.
    pub(crate) driven: BTreeMap<PathBuf, PathBuf>,
    pub(super) has_backends: bool,
}

pub(crate) fn survey(top: &Path, files: &[PathBuf], loader: &Loader) -> Units {
    let mut units = Units::default();
    for (file, (dirs, has_backend)) in
        files.iter().zip(parallel::map(files, |file| unit(top, file, loader)))
    {
        units.has_backends |= has_backend;
        for dir in dirs {
            units.driven.entry(dir).or_insert_with(|| file.clone());
        }
    }
    units
}

/// The directories that one file drives, and whether it may give them a backend.
fn unit(top: &Path, file: &Path, loader: &Loader) -> (Vec<PathBuf>, bool) {
    let dir = file.parent().unwrap_or(top);
    let Ok(body) = loader.body(file) else { return (vec![dir.to_owned()], true) };
    let Body { attributes, blocks } = &*body;
    let has = |name: &str| {
        attributes.iter().any(|it| it.name == name) || blocks.iter().any(|it| it.kind == name)
    };
    let has_backend = ["remote_state", "include", "generate"].into_iter().any(has);
    let settings = || blocks.iter().filter(|block| block.kind == "terraform");
    let mut dirs: Vec<_> = settings()
        .filter_map(|block| block.expr("source"))
        .flat_map(|source| source_dirs(top, dir, source.text()))
        .collect();
    let has_arguments = settings().any(|block| block.nested("extra_arguments").next().is_some());
    if has_backend || has_arguments || has("inputs") || !dirs.is_empty() {
        dirs.push(dir.to_owned());
    }
    (dirs, has_backend)
}

/// The directories that the literal parts of a `source` name. What a function puts in front of
/// such a part is the file's directory or one above it.
fn source_dirs(top: &Path, dir: &Path, source: &str) -> Vec<PathBuf> {
    let parts = source.split(['"', '}']).filter(|part| part.contains('/') && !part.contains(':'));
    let resolve = |part: &str| {
        let bases = dir.ancestors().take_while(|base| base.starts_with(top));
        let part = part.split('?').next().unwrap_or(part).trim_start_matches('/');
        let mut dirs = bases.map(|base| paths::clean(&base.join(part)));
        dirs.find(|dir| !part.is_empty() && dir.is_dir())
    };
    parts.filter_map(resolve).collect()
}
