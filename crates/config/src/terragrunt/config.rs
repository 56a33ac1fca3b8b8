//! What a file of Terragrunt's says, and how an included one is merged with the unit's.

use std::collections::BTreeMap;
use std::path::PathBuf;

use super::inputs::Inputs;
use super::uses::Use;
use super::value_sources::SourcesByDestination;
use crate::Diagnostic;
use crate::eval::Value;

/// The attributes of the `terraform` block are settings with these names.
pub(super) const SOURCE: &str = "terraform.source";
pub(super) const COPY_LISTS: [&str; 2] =
    ["terraform.include_in_copy", "terraform.exclude_from_copy"];

/// An attribute's value, or a block's attributes as an object, and where it is written.
#[derive(Clone)]
pub(super) struct Setting {
    pub(super) value: Value,
    pub(super) file: PathBuf,
    pub(super) line: usize,
}

impl Setting {
    /// An attribute of a block, unless it is null. Each attribute of an unknown block is unknown.
    pub(super) fn get(&self, name: &str) -> Option<&Value> {
        match &self.value {
            unknown @ Value::Unknown(_) => Some(unknown),
            block => block.get(name).filter(|value| !value.is_null()),
        }
    }

    pub(super) fn text(&self, name: &str) -> Option<String> {
        text(self.get(name)?)
    }

    pub(super) fn flag(&self, name: &str) -> Option<bool> {
        flag(self.get(name)?)
    }

    pub(super) fn texts(&self, name: &str) -> Vec<String> {
        self.get(name).map(texts).unwrap_or_default()
    }

    pub(super) fn with(&self, value: Value) -> Self {
        Self { value, file: self.file.clone(), line: self.line }
    }

    pub(super) fn says(&self, summary: impl Into<String>, detail: impl Into<String>) -> Diagnostic {
        Diagnostic::new(summary, detail).at(&self.file, self.line)
    }
}

/// A value where Terragrunt needs a string.
pub(super) fn text(value: &Value) -> Option<String> {
    match value {
        Value::String(text) => Some(text.clone()),
        Value::Bool(_) | Value::Number(_) => value.to_hcl(),
        _ => None,
    }
}

/// A value where Terragrunt needs a bool.
pub(super) fn flag(value: &Value) -> Option<bool> {
    match text(value)?.as_str() {
        "1" | "t" | "T" | "true" | "True" | "TRUE" => Some(true),
        "0" | "f" | "F" | "false" | "False" | "FALSE" => Some(false),
        _ => None,
    }
}

pub(super) fn texts(value: &Value) -> Vec<String> {
    value.elements().into_iter().flatten().filter_map(text).collect()
}

/// Labelled blocks, in the order that counts.
pub(super) type Blocks = Vec<(String, Setting)>;

#[derive(Clone, Default)]
pub(super) struct Config {
    /// The attributes, and the blocks of which there is one.
    pub(super) settings: BTreeMap<String, Setting>,
    pub(super) has_terraform_block: bool,
    pub(super) inputs: Inputs,
    pub(super) generate: Blocks,
    pub(super) extra_arguments: Blocks,
    /// Each is named by its kind and its label.
    pub(super) hooks: Blocks,
    pub(super) retries: Blocks,
    pub(super) ignores: Blocks,
    /// The paths of `dependencies`.
    pub(super) after: Vec<Setting>,
    pub(super) uses: Vec<Use>,
    pub(super) sources_by_destination: SourcesByDestination,
}

/// The `merge_strategy` of an `include`.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Strategy {
    NoMerge,
    Shallow,
    Deep,
}

impl Config {
    /// An included file's configuration with `child` laid over it.
    pub(super) fn merged(
        mut self,
        mut child: Self,
        strategy: Strategy,
        problems: &mut Vec<Diagnostic>,
    ) -> Self {
        if strategy == Strategy::NoMerge {
            return child;
        }
        let is_deep = strategy == Strategy::Deep;
        for name in COPY_LISTS {
            let parents = self.settings.get(name);
            if !is_deep && self.has_terraform_block {
                // Terragrunt loses the child's list here.
                child.settings.remove(name);
            } else if let Some((parents, own)) = parents.zip(child.settings.get_mut(name)) {
                own.value = deep_merge(&parents.value, &own.value, Lists::Append);
            }
        }
        if let Some((parents, own)) =
            self.settings.get("exclude").zip(child.settings.get_mut("exclude"))
            && is_deep
            && own.texts("actions").is_empty()
            && let (Some(actions), Value::Object(block)) = (parents.get("actions"), &mut own.value)
        {
            block.insert("actions".to_owned(), actions.clone());
        }
        if !is_deep && child.settings.contains_key("errors") {
            self.retries.clear();
            self.ignores.clear();
        }
        for (name, block) in &child.generate {
            if !is_deep && self.generate.iter().any(|(other, _)| other == name) {
                problems.push(block.says(
                    format!("an included file has a `generate` block named `{name}` too"),
                    "rename one, or include that file with merge_strategy = \"deep\"",
                ));
            }
        }
        self.settings.extend(child.settings);
        self.has_terraform_block |= child.has_terraform_block;
        self.inputs = self.inputs.merged(child.inputs, is_deep);
        replace_by_name(&mut self.generate, child.generate);
        replace_by_name(&mut self.extra_arguments, child.extra_arguments);
        replace_by_name(&mut self.hooks, child.hooks);
        replace_by_name(&mut self.retries, child.retries);
        replace_by_name(&mut self.ignores, child.ignores);
        self.after.extend(child.after);
        self.uses.extend(child.uses);
        self.sources_by_destination.extend(child.sources_by_destination);
        self
    }
}

/// A child's block takes the place of the parent's block of that name, and else comes last.
pub(super) fn replace_by_name(parents: &mut Blocks, childs: Blocks) {
    for (name, block) in childs {
        match parents.iter_mut().find(|(other, _)| *other == name) {
            Some((_, replaced)) => *replaced = block,
            None => parents.push((name, block)),
        }
    }
}

/// What a deep merge does with two lists.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Lists {
    Append,
    Replace,
}

/// `over` laid over `under`, with maps joined at every depth.
pub(super) fn deep_merge(under: &Value, over: &Value, lists: Lists) -> Value {
    let is_joined = over.entries().is_some() || lists == Lists::Append && over.elements().is_some();
    if matches!(under, Value::Unknown(_)) && is_joined {
        return under.clone();
    }
    if let Some((under, over)) = under.entries().zip(over.entries()) {
        let mut joined = under.clone();
        for (key, value) in over {
            let value = under.get(key).map_or(value.clone(), |old| deep_merge(old, value, lists));
            joined.insert(key.clone(), value);
        }
        return Value::Object(joined);
    }
    match under.elements().zip(over.elements()) {
        Some((under, over)) if is_joined => Value::Tuple([under, over].concat()),
        _ => over.clone(),
    }
}

/// A value after it has been through JSON, which has only tuples and objects.
pub(super) fn through_json(value: &Value) -> Value {
    if let Some(entries) = value.entries() {
        Value::Object(entries.iter().map(|(key, it)| (key.clone(), through_json(it))).collect())
    } else if let Some(items) = value.elements() {
        Value::Tuple(items.iter().map(through_json).collect())
    } else {
        value.clone()
    }
}

pub(super) fn object<'a>(entries: impl IntoIterator<Item = (&'a str, Value)>) -> Value {
    Value::Object(entries.into_iter().map(|(key, value)| (key.to_owned(), value)).collect())
}

/// The reason of the first unknown part of a value that has these words in its reason.
pub(super) fn unknown_because<'v>(value: &'v Value, words: &str) -> Option<&'v str> {
    if let Value::Unknown(why) = value {
        return why.contains(words).then_some(&**why);
    }
    let entries = value.entries().into_iter().flat_map(BTreeMap::values);
    let mut parts = value.elements().into_iter().flatten().chain(entries);
    parts.find_map(|part| unknown_because(part, words))
}
