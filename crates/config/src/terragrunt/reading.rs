//! One reading of one unit: what all its files share, and what is noticed on the way.

use std::cell::RefCell;
use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};
use std::sync::Arc;

use sha2::{Digest, Sha256};

use super::config::{self, Config, Strategy};
use super::file::Frame;
use super::{Dependency, Host, Outputs, PROGRAM};
use crate::eval::Value;
use crate::loader::Loader;
use crate::options::Layers;
use crate::syntax::File;
use crate::{Diagnostic, InstanceId, paths};

/// The reason of a value that waits for the outputs of a dependency.
pub(super) const PENDING: &str = "it depends on the outputs of a dependency";

/// Ends the reason of a value that a saved plan cannot have as `terragrunt apply` would.
pub(super) const NOT_AS_APPLIED: &str = "differs between Terragrunt's `plan` and its `apply`";

/// How many files may be read within one another.
const MAX_NESTED_FILES: usize = 32;

pub(super) struct Reading<'a> {
    pub(super) top: &'a Path,
    pub(super) loader: &'a Loader,
    pub(super) host: &'a dyn Host,
    pub(super) env: Layers<'a>,
    /// Where Terragrunt is started, as for `run --all`. A few relative paths lead from there.
    pub(super) cwd: &'a Path,
    /// The directory of the file that the reading starts from.
    pub(super) dir: &'a Path,
    pub(super) outputs: Option<&'a Outputs>,
    pub(super) noted: RefCell<Noted>,
    /// The text of each feature flag that the environment or the unit sets.
    pub(super) features: RefCell<BTreeMap<String, Value>>,
    /// What `read_terragrunt_config` has given for each file. `None` while it is being read.
    read: RefCell<BTreeMap<PathBuf, Option<Result<Value, String>>>>,
}

#[derive(Default)]
pub(super) struct Noted {
    pub(super) files: BTreeMap<PathBuf, Arc<File>>,
    /// Every file that was looked at or looked for.
    pub(super) watched: BTreeSet<PathBuf>,
    /// Each with the label of its block.
    pub(super) dependencies: Vec<(String, Dependency)>,
    /// By label, the outputs that expressions name. `None` if they may use any.
    pub(super) used: BTreeMap<String, Option<BTreeSet<String>>>,
    /// Whether an expression reaches a dependency through another file's configuration.
    pub(super) has_indirect_use: bool,
    /// By label, the outputs that are mocks, and the block that gives them.
    pub(super) mocked: BTreeMap<String, (BTreeSet<String>, config::Setting)>,
    /// The same for the outputs that `plan` and `apply` see differently.
    pub(super) differing: BTreeMap<String, (BTreeSet<String>, config::Setting)>,
    /// Whether outputs were given, but not those of every dependency.
    pub(super) lacks_outputs: bool,
    /// What was taken from outside Terragrunt's files, in order. A file is there as its hash.
    pub(super) consumed: Vec<Value>,
    /// As [`Unit::answers`](super::Unit::answers).
    pub(super) answers: BTreeSet<String>,
    pub(super) unread: Vec<Diagnostic>,
}

impl Noted {
    /// Those of a dependency's outputs that an expression names, or may.
    pub(super) fn used_among(&self, label: &str, keys: &BTreeSet<String>) -> BTreeSet<String> {
        match self.used.get(label) {
            Some(Some(used)) if !self.has_indirect_use => keys & used,
            None if !self.has_indirect_use => BTreeSet::new(),
            _ => keys.clone(),
        }
    }
}

/// The hash of a regular file, and else null.
pub(super) fn hash_of_file(path: &Path) -> Value {
    let bytes = if path.is_file() { std::fs::read(path).ok() } else { None };
    bytes.map_or(Value::Null, |bytes| hex::encode(Sha256::digest(bytes)).into())
}

impl<'a> Reading<'a> {
    pub(super) fn new(
        top: &'a Path,
        loader: &'a Loader,
        host: &'a dyn Host,
        env: Layers<'a>,
        cwd: &'a Path,
        dir: &'a Path,
    ) -> Self {
        let given = env.get("TG_FEATURE").or(env.get("TERRAGRUNT_FEATURE")).unwrap_or_default();
        let pairs = given.split(',').filter_map(|pair| pair.split_once('='));
        let features = pairs.map(|(name, text)| (name.trim().to_owned(), text.trim().into()));
        let (features, noted, read) =
            (RefCell::new(features.collect()), RefCell::default(), RefCell::default());
        Self { top, loader, host, env, cwd, dir, outputs: None, noted, features, read }
    }

    /// The configuration of a unit with its includes merged, and the mistakes in it.
    pub(super) fn unit(&'a self, file: &Path) -> (Config, Vec<Diagnostic>) {
        let frame = Frame::open(self, file);
        // A run turns the flags of a unit and its includes into text, which every file then sees.
        let merged = frame.includes().iter().rev().filter(|it| it.strategy != Strategy::NoMerge);
        for declaring in [&frame].into_iter().chain(merged.map(|include| &include.frame)) {
            for (name, default) in declaring.feature_defaults() {
                let text = config::text(&default).map(Value::String);
                let text = text.unwrap_or(Value::unknown("the feature flag is not a plain value"));
                self.features.borrow_mut().entry(name).or_insert(text);
            }
        }
        (frame.merged_config(), frame.all_problems())
    }

    /// What `read_terragrunt_config` gives for a file that exists.
    pub(super) fn config_value(&'a self, file: &Path) -> Result<Value, String> {
        let name = paths::name(self.top, file);
        let open = self.read.borrow().values().filter(|it| it.is_none()).count();
        match self.read.borrow().get(file) {
            Some(Some(result)) => return result.clone(),
            Some(None) => return Err(format!("{name} ends up reading itself")),
            None if open >= MAX_NESTED_FILES => {
                return Err(format!("files may be read {MAX_NESTED_FILES} deep"));
            }
            None => {}
        }
        self.read.borrow_mut().insert(file.to_owned(), None);
        let frame = Frame::open(self, file);
        let value = match file.file_name().and_then(|name| name.to_str()) {
            Some(super::file::VALUES_FILE) => frame.attributes_value(),
            Some(super::stacks::STACK_FILE) => Value::unknown("it is read from a stack file"),
            _ => frame.exposed(&frame.merged_config()),
        };
        let result = match frame.all_problems().into_iter().next() {
            Some(problem) => Err(Diagnostic { file: Some(name.into()), ..problem }.to_string()),
            None => Ok(value),
        };
        self.read.borrow_mut().insert(file.to_owned(), Some(result.clone()));
        result
    }

    pub(super) fn watch(&self, path: &Path) {
        self.noted.borrow_mut().watched.insert(paths::clean(path));
    }

    /// Notes a value that comes from outside Terragrunt's files.
    pub(super) fn consume(&self, value: Value) {
        self.noted.borrow_mut().consumed.push(value);
    }

    /// Notes a file whose contents go into a value.
    pub(super) fn consume_file(&self, path: &Path) {
        self.watch(path);
        self.consume(hash_of_file(path));
    }

    /// Notes that only Terragrunt can plan the unit.
    pub(super) fn leave_to_terragrunt(&self, why: Diagnostic) {
        let unread = &mut self.noted.borrow_mut().unread;
        if !unread.contains(&why) {
            unread.push(why);
        }
    }

    /// The id of the unit that a `config_path` leads to from `dir`, if anything is there.
    pub(super) fn unit_at(&self, dir: &Path, path: &str) -> Option<InstanceId> {
        let mut target = paths::clean(&dir.join(path)).canonicalize().ok()?;
        if super::find::is_unit_file(&target) {
            target.pop();
        }
        Some(paths::name(self.top, &target).into())
    }

    /// Runs a program once for all readings that ask for it in one directory.
    pub(super) fn run(&self, dir: &Path, words: Vec<String>) -> Result<String, String> {
        self.remembered(dir, &words, || self.host.run(dir, &self.env.merged(), &words))
    }

    /// Runs a command of Terragrunt's for the unit or the stack in `dir`.
    pub(super) fn terragrunt(&self, dir: &Path, command: &str) -> Result<String, String> {
        let dir = paths::text(dir);
        let flags = ["--non-interactive", "--no-color", "--working-dir", &dir];
        let words = [PROGRAM].into_iter().chain(command.split(' ')).chain(flags);
        self.run(self.cwd, words.map(String::from).collect())
    }

    /// The answer to a question that is the same for all readings with one environment.
    pub(super) fn remembered(
        &self,
        dir: &Path,
        question: &[String],
        answer: impl FnOnce() -> Result<String, String>,
    ) -> Result<String, String> {
        self.loader.answer((dir.to_owned(), question.to_vec(), self.env.own.clone()), answer)
    }
}
