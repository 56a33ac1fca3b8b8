//! The configuration in one directory, with files chosen and overrides merged as the engine does.

mod files;
mod overrides;
mod requirements;
mod salvage;
#[cfg(test)]
mod tests;

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::sync::Arc;

pub use files::{configuration_files, is_configuration_file};
pub use requirements::{ProviderRequirement, provider_key};

use crate::syntax::{self, Attribute, Block, Diagnostic, Dialect, File};

/// The parser recurses, and its limit of 64 levels can overflow a small stack in a debug build.
const PARSER_STACK_BYTES: usize = 16 << 20;

/// The configuration in one directory.
#[derive(Debug)]
pub struct Module {
    /// The directory, as it was given.
    pub dir: PathBuf,
    /// The files that the engine reads, overrides last. Those that do not parse are included.
    pub files: Vec<Arc<File>>,
    /// Every top-level block as it is written, before overrides are merged.
    pub written: Vec<Block>,
    /// The top-level blocks with overrides merged. `locals` and `terraform` blocks are not among them.
    pub merged: Vec<Block>,
    /// The local values.
    pub locals: BTreeMap<String, Attribute>,
    /// The `backend` or `cloud` block in force. It may come from a file that does not parse as a whole.
    pub backend: Option<Block>,
    /// The `encryption` block in force.
    pub encryption: Option<Block>,
    /// The `required_version` attributes in force.
    pub required_versions: Vec<Attribute>,
    /// The entries of `required_providers`, by local name.
    pub required_providers: BTreeMap<String, ProviderRequirement>,
    /// Files that could not be read or parsed. What they declare is missing from the rest.
    pub diagnostics: Vec<Diagnostic>,
}

impl Module {
    /// Loads a directory. Problems go to [`Module::diagnostics`], and the other files still load.
    pub fn load(dir: &Path, dialect: Dialect) -> Self {
        std::thread::scope(|scope| {
            let parser = std::thread::Builder::new().stack_size(PARSER_STACK_BYTES);
            match parser.spawn_scoped(scope, || Self::read(dir, dialect)) {
                Ok(thread) => {
                    thread.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic))
                }
                Err(error) => Self::unreadable(dir, &error),
            }
        })
    }

    /// Loads on the caller's stack, which must be a large one.
    pub(crate) fn read(dir: &Path, dialect: Dialect) -> Self {
        let paths = match configuration_files(dir, dialect) {
            Ok(paths) => paths,
            Err(error) => return Self::unreadable(dir, &error),
        };
        let mut module = Self::empty(dir);
        let mut salvaged = Vec::new();
        for path in paths {
            let blocks = File::read(&path).and_then(|file| {
                module.files.push(file.clone());
                syntax::parse_blocks(&file, dialect)
                    .inspect_err(|_| salvaged.extend(salvage::backend(&file)))
            });
            match blocks {
                Ok(blocks) => {
                    overrides::add_file(&mut module, &blocks, files::is_override(&path));
                    module.written.extend(blocks);
                }
                Err(diagnostic) => module.diagnostics.push(diagnostic),
            }
        }
        module.backend = module.backend.or(salvaged.pop());
        module
    }

    fn empty(dir: &Path) -> Self {
        Self {
            dir: dir.to_owned(),
            files: Vec::new(),
            written: Vec::new(),
            merged: Vec::new(),
            locals: BTreeMap::new(),
            backend: None,
            encryption: None,
            required_versions: Vec::new(),
            required_providers: BTreeMap::new(),
            diagnostics: Vec::new(),
        }
    }

    fn unreadable(dir: &Path, error: &std::io::Error) -> Self {
        let diagnostics =
            vec![Diagnostic::error("cannot read the directory", error.to_string()).in_file(dir)];
        Self { diagnostics, ..Self::empty(dir) }
    }

    /// The merged blocks of one type, such as `variable`, `output`, `module`, `provider` or `data`.
    pub fn blocks<'a>(&'a self, kind: &'a str) -> impl Iterator<Item = &'a Block> {
        self.merged.iter().filter(move |block| block.kind == kind)
    }

    /// The merged block with this type and these labels.
    pub fn block(&self, kind: &str, labels: &[&str]) -> Option<&Block> {
        self.merged.iter().find(|block| block.kind == kind && block.labels == labels)
    }
}
