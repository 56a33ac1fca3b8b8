//! A backend's options, converted as the engines convert them. Errors name options, never values.

use std::collections::BTreeMap;
use std::path::Path;

use serde_json::{Map, Value as Json};
use terrace_place::Options;
use terrace_statemgr::Error;

use crate::Spec;

#[derive(Clone, Copy)]
pub(crate) struct Settings<'a> {
    pub(crate) spec: &'a Spec,
    /// The spec's options, or those of one block in them.
    config: &'a Map<String, Json>,
}

impl<'a> Settings<'a> {
    pub(crate) fn of(spec: &'a Spec) -> Self {
        Settings { spec, config: &spec.config }
    }

    /// Names an option that is set but is not one of `known`.
    pub(crate) fn other_than(self, known: &[&str]) -> Option<String> {
        let mut others = self.config.keys().filter(|name| !known.contains(&name.as_str()));
        others.find(|name| self.value(name).is_some()).map(|name| format!("the option `{name}`"))
    }

    /// An option's value. Null and the empty string count as unset.
    pub(crate) fn value(self, name: &str) -> Option<&'a Json> {
        self.config.get(name).filter(|value| !value.is_null() && *value != "")
    }

    pub(crate) fn map(self, name: &str) -> Result<BTreeMap<String, String>, Error> {
        let Some(value) = self.value(name) else { return Ok([].into()) };
        let entry = |(key, value): (&String, &Json)| Some((key.clone(), as_text(value)?));
        let entries = value.as_object().and_then(|map| map.iter().map(entry).collect());
        entries.ok_or_else(|| wrong(name, "a map of strings"))
    }

    /// The options in an object, or in a block, which arrives as a list of one object.
    pub(crate) fn block(self, name: &str) -> Result<Option<Settings<'a>>, Error> {
        let value = match self.value(name) {
            Some(Json::Array(blocks)) if blocks.len() <= 1 => blocks.first(),
            other => other,
        };
        let config = value.map(|value| value.as_object().ok_or_else(|| wrong(name, "an object")));
        Ok(config.transpose()?.map(|config| Settings { config, ..self }))
    }
}

impl Options for Settings<'_> {
    type Error = Error;

    fn text(&self, name: &str) -> Result<Option<String>, Error> {
        if let Some((block, inner)) = name.split_once('.') {
            return self.block(block)?.map_or(Ok(None), |block| block.text(inner));
        }
        let value = self.config.get(name).filter(|value| !value.is_null());
        value.map(|value| as_text(value).ok_or_else(|| wrong(name, "a string"))).transpose()
    }

    fn list(&self, name: &str) -> Result<Vec<String>, Error> {
        let Some(value) = self.value(name) else { return Ok(Vec::new()) };
        let items = value.as_array().and_then(|items| items.iter().map(as_text).collect());
        items.ok_or_else(|| wrong(name, "a list of strings"))
    }

    fn variable(&self, name: &str) -> Option<String> {
        self.spec.env.get(name).filter(|value| !value.is_empty()).cloned()
    }

    fn dir(&self) -> &Path {
        &self.spec.dir
    }

    fn workspace(&self) -> &str {
        &self.spec.workspace
    }

    fn invalid(&self, why: String) -> Error {
        Error::Settings(why)
    }
}

fn as_text(value: &Json) -> Option<String> {
    match value {
        Json::String(text) => Some(text.clone()),
        Json::Number(_) | Json::Bool(_) => Some(value.to_string()),
        _ => None,
    }
}

pub(crate) fn wrong(name: &str, expected: &str) -> Error {
    Error::Settings(format!("`{name}` must be {expected}"))
}

pub(crate) fn read_file(path: &Path) -> Result<Vec<u8>, Error> {
    let unreadable = |error| Error::Settings(format!("cannot read {}: {error}", path.display()));
    std::fs::read(path).map_err(unreadable)
}
