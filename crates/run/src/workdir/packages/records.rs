//! `.terrace/resolved.json`: what was first resolved for providers and modules that nothing pins.

use std::collections::{BTreeMap, BTreeSet};
use std::path::Path;
use std::sync::Arc;

use serde::{Deserialize, Serialize};

use super::store::Hash;
use crate::workdir::files::{FileError, lock_file, write_whole};
use crate::workdir::scratch::{self, Scratch};

const FILE: &str = "resolved.json";
const FORMAT: u32 = 1;

/// The records of all roots, as this run sees them.
pub(super) struct Records {
    scratch: Arc<Scratch>,
    roots: BTreeMap<String, RootRecord>,
    unsaved: BTreeSet<String>,
}

#[derive(Serialize, Deserialize)]
struct Document {
    format: u32,
    roots: BTreeMap<String, RootRecord>,
}

/// The record of one root. Its instances may have different constraints, and so several entries
/// for one provider or call. The first that fits is used.
#[derive(Clone, Default, PartialEq, Eq, Serialize, Deserialize)]
pub(super) struct RootRecord {
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub(super) providers: Vec<ProviderRecord>,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub(super) modules: Vec<ModuleRecord>,
}

#[derive(Clone, PartialEq, Eq, Serialize, Deserialize)]
pub(super) struct ProviderRecord {
    pub(super) source: String,
    pub(super) version: String,
    /// The `h1:` hashes that the engine locked, by which the package is found in a cache.
    pub(super) hashes: BTreeSet<String>,
    /// What the constraints asked for, if this version was the answer. A root that asks for the
    /// same gets it too.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub(super) choice: Option<String>,
    /// A digest of the root's own settings for where providers come from, if it has any.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub(super) origin: Option<String>,
}

#[derive(Clone, PartialEq, Eq, Serialize, Deserialize)]
pub(super) struct ModuleRecord {
    /// The names of the calls that lead to the module, joined by dots.
    pub(super) call: String,
    /// A digest of the call's `source`, which may hold a password.
    pub(super) source: String,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub(super) version: Option<String>,
    pub(super) hash: Hash,
}

impl Records {
    pub(super) fn load(scratch: Arc<Scratch>) -> Self {
        let roots = read(&scratch::records(scratch.top())).unwrap_or_default();
        Self { scratch, roots, unsaved: BTreeSet::new() }
    }

    pub(super) fn of(&self, root: &str) -> Option<&RootRecord> {
        self.roots.get(root)
    }

    pub(super) fn all(&self) -> impl Iterator<Item = &RootRecord> {
        self.roots.values()
    }

    pub(super) fn edit(&mut self, root: &str, change: impl FnOnce(&mut RootRecord)) {
        let record = self.roots.entry(root.to_owned()).or_default();
        let before = record.clone();
        change(record);
        if *record != before {
            self.unsaved.insert(root.to_owned());
        }
    }

    /// Writes the records that have changed, if the checkout can be written to. They hold for the
    /// rest of this run in any case.
    pub(super) fn save(&mut self) {
        if !self.unsaved.is_empty() && self.write().is_ok() {
            self.unsaved.clear();
        }
    }

    fn write(&self) -> Result<(), FileError> {
        let dir = self.scratch.checkout_dir("")?;
        let path = dir.join(FILE);
        // Another run may have recorded other roots since this one started.
        let _writing = lock_file(&dir.join("resolved.lock"))?;
        let Some(mut roots) = read(&dir) else { return Ok(()) };
        let changed = self.roots.iter().filter(|(root, _)| self.unsaved.contains(*root));
        roots.extend(changed.map(|(root, record)| (root.clone(), record.clone())));
        roots.retain(|_, record| *record != RootRecord::default());
        let text = serde_json::to_vec_pretty(&Document { format: FORMAT, roots });
        write_whole(&path, &text.map_err(Into::into).map_err(FileError::at(&path))?)
    }
}

/// `None` for the file of a later release, which is neither used nor overwritten. A missing or
/// damaged file has no records.
fn read(dir: &Path) -> Option<BTreeMap<String, RootRecord>> {
    let bytes = std::fs::read(dir.join(FILE)).unwrap_or_default();
    let json: serde_json::Value = serde_json::from_slice(&bytes).unwrap_or_default();
    if json["format"].as_u64().is_some_and(|format| format > FORMAT.into()) {
        return None;
    }
    Some(serde_json::from_value(json).map(|document: Document| document.roots).unwrap_or_default())
}

#[cfg(test)]
mod tests {
    use super::*;

    fn load(top: &Path) -> Records {
        Records::load(Arc::new(Scratch::create(top, &Default::default()).unwrap()))
    }

    fn record(records: &mut Records, root: &str) {
        let (source, version) = ("example.org/a/b".to_owned(), "1.0.0".to_owned());
        let hashes = BTreeSet::new();
        let entry = ProviderRecord { source, version, hashes, choice: None, origin: None };
        records.edit(root, |record| record.providers.push(entry));
        records.save();
    }

    #[test]
    fn two_runs_keep_each_others_records_and_an_idle_one_writes_nothing() {
        let top = tempfile::tempdir().unwrap();
        let [mut first, mut second] = [(); 2].map(|()| load(top.path()));
        first.edit("a", |record| record.providers.clear());
        first.save();
        assert!(!top.path().join(".terrace").exists());
        record(&mut first, "a");
        record(&mut second, "b");
        assert_eq!(load(top.path()).all().count(), 2);
    }

    #[test]
    fn a_damaged_file_is_replaced_and_a_later_format_is_left_alone() {
        for (text, stays) in [("{", false), (r#"{"format": 2, "roots": 7}"#, true)] {
            let top = tempfile::tempdir().unwrap();
            let path = top.path().join(".terrace").join(FILE);
            std::fs::create_dir(top.path().join(".terrace")).unwrap();
            std::fs::write(&path, text).unwrap();
            record(&mut load(top.path()), "a");
            assert_eq!(std::fs::read_to_string(&path).unwrap() == text, stays);
            assert_eq!(load(top.path()).of("a").is_none(), stays);
        }
    }

    #[test]
    fn records_that_cannot_be_written_hold_for_the_run() {
        let top = tempfile::tempdir().unwrap();
        std::fs::write(top.path().join(".terrace"), "not a directory").unwrap();
        let mut records = load(top.path());
        record(&mut records, "a");
        assert_eq!(records.of("a").unwrap().providers.len(), 1);
    }
}
