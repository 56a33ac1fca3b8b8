//! A backend's options, converted as the engines convert them. Errors name options, never values.

use serde_json::{Map, Value as Json};
use terrace_statemgr::Error;

use crate::Spec;

#[derive(Clone, Copy)]
pub(crate) struct Settings<'a> {
    config: &'a Map<String, Json>,
}

impl<'a> Settings<'a> {
    pub(crate) fn of(spec: &'a Spec) -> Self {
        Settings { config: &spec.config }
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

    pub(crate) fn text(self, name: &str) -> Result<Option<String>, Error> {
        self.value(name)
            .map(|value| as_text(value).ok_or_else(|| wrong(name, "a string")))
            .transpose()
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
