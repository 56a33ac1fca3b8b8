//! The dependency lock file.

use std::collections::{BTreeMap, BTreeSet};

use super::analyse::Subject;
use crate::Diagnostic;
use crate::eval::quote;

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
        let Some(version) = block.expr("version").and_then(|it| it.as_str()) else {
            let summary = format!("the provider {} has no version", block.label(0));
            let problem = Diagnostic::new(summary, "delete its entry, and run the engine's `init`");
            subject.problems.push(problem.at(&path, block.line));
            continue;
        };
        let hashes = block.expr("hashes").and_then(|hashes| hashes.ast().as_array());
        let hashes =
            hashes.into_iter().flatten().filter_map(|hash| hash.as_str().map(String::from));
        let entry = LockedProvider { version: version.to_owned(), hashes: hashes.collect() };
        providers.insert(block.label(0).to_owned(), entry);
    }
    providers
}
