//! What an approval of a unit binds, besides its files and the inputs that are known.

use std::collections::{BTreeMap, BTreeSet};
use std::path::PathBuf;

use sha2::{Digest, Sha256};

use super::Prepared;
use crate::eval::Value;
use crate::paths;
use crate::terragrunt::config::{self, Setting};
use crate::terragrunt::reading::{Reading, hash_of_file};
use crate::terragrunt::value_sources::{Destination, lasting_text};

impl Prepared {
    /// Binds the generated files, the hooks with their scripts, and what goes into the blocks and
    /// the inputs that are not known.
    pub(super) fn bind(&mut self, reading: &Reading) {
        let mut bound = BTreeMap::new();
        for (path, text) in &self.generated {
            bound.insert(format!("generated {}", paths::text(path)), vec![text.as_str().into()]);
        }
        for (name, hook) in &self.config.hooks {
            let mut values = vec![hook.value.clone()];
            values.extend(self.scripts(reading, hook).iter().map(|it| hash_of_file(it)));
            bound.insert(name.clone(), values);
        }
        let (mut inputs, mut any_input) = (BTreeMap::<_, Vec<_>>::new(), Vec::new());
        let consumed = reading.noted.borrow().consumed.clone();
        for (destination, value_sources) in &self.config.sources_by_destination {
            let values = match destination {
                Destination::Input(name) => inputs.entry(name.clone()).or_default(),
                Destination::AnyInput => &mut any_input,
                Destination::Block(name) => bound.entry(name.clone()).or_default(),
            };
            values.extend_from_slice(&value_sources.values);
            if value_sources.may_be_any {
                values.extend_from_slice(&consumed);
                values.push(Value::Object(reading.features.borrow().clone()));
            }
        }

        let credentials = self.credentials(reading);
        let hash = |values: &[Value]| {
            let mut hasher = Sha256::new();
            for value in values {
                hasher.update(Sha256::digest(lasting_text(reading, &credentials, value)));
            }
            (!values.is_empty()).then(|| hex::encode(hasher.finalize()))
        };
        let hashes = |all: BTreeMap<String, Vec<Value>>| -> BTreeMap<_, _> {
            all.into_iter().filter_map(|(name, values)| Some((name, hash(&values)?))).collect()
        };
        let (bound, of_inputs, of_any_input) = (hashes(bound), hashes(inputs), hash(&any_input));
        (self.unit.bound, self.of_inputs, self.of_any_input) = (bound, of_inputs, of_any_input);
    }

    /// A hash of what goes into each variable whose value the analysis does not have.
    pub(super) fn made_from(&self, unknown: &BTreeMap<String, Value>) -> BTreeMap<String, String> {
        let mut names = BTreeSet::from_iter(unknown.keys());
        // A generated file that is not known may declare a variable that takes any of the inputs.
        let declares_one = |(_, block): &(String, Setting)| {
            let file = self.noted.files.get(&block.file);
            !block.value.is_known() && file.is_some_and(|it| it.text().contains("variable "))
        };
        if self.config.generate.iter().any(declares_one) {
            names.extend(self.of_inputs.keys());
        }
        let hash = |name: &String| {
            let parts = self.of_inputs.get(name).into_iter().chain(&self.of_any_input);
            (name.clone(), parts.cloned().collect::<String>())
        };
        let lasting = names.into_iter().filter(|name| !self.recipe.credentials.contains(*name));
        lasting.map(hash).filter(|(_, hash)| !hash.is_empty()).collect()
    }

    /// The values that `credentials` names, in the environment or among the inputs. The longest
    /// comes first, since one may hold another.
    fn credentials<'a>(&'a self, reading: &'a Reading) -> Vec<&'a str> {
        let mut values = Vec::new();
        for name in &self.recipe.credentials {
            values.extend(reading.env.raw(name));
            values.extend(reading.env.raw(&format!("TF_VAR_{name}")));
            values.extend(self.config.inputs.get(name).and_then(|it| it.value.as_str()));
        }
        values.retain(|value| !value.is_empty());
        values.sort_by_key(|value| std::cmp::Reverse(value.len()));
        values
    }

    /// The files of the repository that a hook's command names. They are watched for `--changed`.
    fn scripts(&self, reading: &Reading, hook: &Setting) -> Vec<PathBuf> {
        let bases = match hook.get("working_dir").and_then(config::text) {
            Some(dir) => vec![reading.cwd.join(dir)],
            None => {
                [&self.unit.copy.origins[..], std::slice::from_ref(&self.unit.working_dir)].concat()
            }
        };
        let mut found = Vec::new();
        let mut add = |word: &str, counts: &dyn Fn(&PathBuf) -> bool| {
            for file in bases.iter().map(|base| paths::clean(&base.join(word))) {
                let is_own =
                    file.starts_with(reading.top) && !file.starts_with(&self.unit.download_dir);
                if is_own && file.is_file() && counts(&file) && !found.contains(&file) {
                    reading.watch(&file);
                    found.push(file);
                }
            }
        };
        let is_script = |file: &PathBuf| {
            file.extension().is_some_and(|it| it == "sh" || it == "py")
                || std::fs::read(file).is_ok_and(|bytes| bytes.starts_with(b"#!"))
        };
        for word in hook.texts("execute") {
            add(&word, &|_| true);
            // A shell's command line also names the files that it writes, so only scripts count.
            for part in word.split(|c: char| c.is_whitespace() || ";&|\"'".contains(c)) {
                add(part, &is_script);
            }
        }
        found
    }
}
