//! The dependency lock file.

use std::collections::BTreeMap;

use super::LockedProvider;
use super::analyse::Subject;
use crate::Diagnostic;

pub(super) const LOCK_FILE: &str = ".terraform.lock.hcl";

pub(super) fn read(subject: &mut Subject) -> BTreeMap<String, LockedProvider> {
    let path = subject.dir.join(LOCK_FILE);
    let mut providers = BTreeMap::new();
    if !path.is_file() {
        return providers;
    }
    subject.watch(&path);
    let body = subject.loader.body(&path).map_err(|problem| subject.problems.push(problem));
    for block in body.iter().flat_map(|body| &body.1).filter(|block| block.kind == "provider") {
        let text = |name: &str| block.expr(name)?.as_str().map(String::from);
        let Some(version) = text("version") else {
            let summary = format!("the provider {} has no version", block.label(0));
            let problem =
                Diagnostic::error(summary, "delete its entry, and run the engine's `init`");
            subject.problems.push(problem.at(&path, block.line));
            continue;
        };
        let hashes = block.expr("hashes").and_then(|hashes| hashes.ast().as_array());
        let hashes =
            hashes.into_iter().flatten().filter_map(|hash| hash.as_str().map(String::from));
        let entry =
            LockedProvider { version, constraints: text("constraints"), hashes: hashes.collect() };
        providers.insert(block.label(0).to_owned(), entry);
    }
    providers
}
