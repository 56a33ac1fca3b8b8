//! The dependency lock file.

use std::collections::{BTreeMap, BTreeSet};
use std::path::Path;

use super::analyse::Subject;
use crate::eval::quote;
use crate::syntax::{self, Block, File};
use crate::{Diagnostic, Dialect};

/// The name of the file in a root that locks its providers' versions.
pub const LOCK_FILE: &str = ".terraform.lock.hcl";

/// One `provider` block of a lock file.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct LockedProvider {
    /// The selected version.
    pub version: String,

    /// The accepted checksums.
    pub hashes: BTreeSet<String>,
}

impl LockedProvider {
    /// The entries that the lock file of a directory has now, by source address. There are none if
    /// the file is missing.
    pub fn read_all(dir: &Path) -> Result<BTreeMap<String, Self>, Diagnostic> {
        let path = dir.join(LOCK_FILE);
        if !path.is_file() {
            return Ok(BTreeMap::new());
        }
        let blocks = syntax::parse_blocks(&File::read(&path)?, Dialect::Tofu)?;
        let providers = blocks.iter().filter(|block| block.kind == "provider");
        providers.map(|block| entry(&path, block)).collect()
    }

    /// The entry that accepts only what both of two entries for one version do. `None` if they have
    /// no checksum in common. An entry without checksums accepts any package.
    pub fn narrowed(&self, other: &Self) -> Option<Self> {
        if self.hashes.is_empty() || other.hashes.is_empty() {
            return Some(Self { hashes: &self.hashes | &other.hashes, ..self.clone() });
        }
        let hashes = &self.hashes & &other.hashes;
        (!hashes.is_empty()).then(|| Self { hashes, ..self.clone() })
    }

    /// Its block in a lock file, without the constraints, which `init` works out again.
    pub fn to_hcl(&self, source: &str) -> String {
        let hashes: Vec<_> = self.hashes.iter().map(|hash| quote(hash)).collect();
        let hashes = match hashes.is_empty() {
            true => String::new(),
            false => format!("  hashes = [{}]\n", hashes.join(", ")),
        };
        format!("provider {} {{\n  version = {}\n{hashes}}}", quote(source), quote(&self.version))
    }
}

pub(super) fn read(subject: &mut Subject) -> BTreeMap<String, LockedProvider> {
    let path = subject.dir.join(LOCK_FILE);
    let mut providers = BTreeMap::new();
    if !path.is_file() {
        return providers;
    }
    subject.watch(&path);
    let body = subject.loader.body(&path).map_err(|problem| subject.problems.push(problem));
    for block in body.iter().flat_map(|body| &body.blocks).filter(|block| block.kind == "provider")
    {
        match entry(&path, block) {
            Ok((source, locked)) => drop(providers.insert(source, locked)),
            Err(problem) => subject.problems.push(problem),
        }
    }
    providers
}

/// Adds what OpenTofu's `init` takes over from a lock file that Terraform wrote: the versions of
/// HashiCorp's providers. Its builds of them have other checksums.
pub(super) fn adopt_for_tofu(providers: &mut BTreeMap<String, LockedProvider>) {
    for (source, locked) in providers.clone() {
        if let Some(name) = source.strip_prefix("registry.terraform.io/hashicorp/") {
            let adopted = LockedProvider { version: locked.version, hashes: BTreeSet::new() };
            providers.entry(format!("registry.opentofu.org/hashicorp/{name}")).or_insert(adopted);
        }
    }
}

fn entry(path: &Path, block: &Block) -> Result<(String, LockedProvider), Diagnostic> {
    let Some(version) = block.expr("version").and_then(|it| it.as_str()) else {
        let summary = format!("the provider {} has no version", block.label(0));
        let problem = Diagnostic::new(summary, "delete its entry, and run the engine's `init`");
        return Err(problem.at(path, block.line));
    };
    let hashes = block.expr("hashes").and_then(|hashes| hashes.ast().as_tuple());
    let hashes = hashes.into_iter().flatten().filter_map(|hash| hash.as_str().map(String::from));
    let locked = LockedProvider { version: version.to_owned(), hashes: hashes.collect() };
    Ok((block.label(0).to_owned(), locked))
}
