//! The settings of a backend or a read, as `terrace-place` takes them to locate a state.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use serde_json::Value as Json;
use terrace_place::{BackendType, Checkout, Options, Place};

use super::{Location, Resolved};
use crate::eval::Value;
use crate::options::Layers;
use crate::paths;
use crate::syntax::{Attribute, Block, Expr, File};

/// Settings by name.
pub(crate) type Fields = BTreeMap<String, Value>;

/// The settings in a body, with each nested block as an object.
pub(crate) fn fields(
    attributes: &[Attribute],
    blocks: &[Block],
    value_of: &dyn Fn(&Expr) -> Value,
) -> Fields {
    let nested = |block: &Block| Value::Object(fields(&block.attributes, &block.blocks, value_of));
    let attributes =
        attributes.iter().map(|attribute| (attribute.name.clone(), value_of(&attribute.expr)));
    attributes.chain(blocks.iter().map(|block| (block.kind.clone(), nested(block)))).collect()
}

/// The settings of a backend or a read, and what their defaults come from.
pub(crate) struct BackendSettings<'a> {
    pub(crate) kind: &'a str,
    pub(crate) config: &'a Value,
    pub(crate) workspace: &'a str,
    pub(crate) env: Layers<'a>,
    pub(crate) top: &'a Path,
    /// The root's directory.
    pub(crate) dir: &'a Path,
}

impl BackendSettings<'_> {
    /// The location, or why it is not known.
    pub(crate) fn locate(&self) -> Result<Location, String> {
        let Place { name, spelt_server, stored_name, server } =
            BackendType::locate(self.kind, self)?;
        let stored_name = stored_name.unwrap_or_else(|| name.clone());
        Ok(Location {
            kind: BackendType::family(self.kind).to_owned(),
            name,
            server: spelt_server,
            resolved: server.map(|server| Resolved { name: stored_name, server }),
        })
    }
}

impl Checkout for BackendSettings<'_> {
    fn json(&self, key: &str) -> Result<Json, String> {
        let mut value = self.config.clone();
        for step in key.split('.') {
            if let Value::Unknown(why) = &value {
                return Err(format!("`{key}` is not known: {why}"));
            }
            // A read may give a nested block as a list of one.
            let first = value.elements().and_then(|items| items.first().cloned());
            match first.as_ref().unwrap_or(&value).get(step) {
                Some(inner) => value = inner.clone(),
                None => return Ok(Json::Null),
            }
        }
        let why = value.unknown_reason().unwrap_or_default();
        value.to_json().ok_or_else(|| format!("`{key}` is not known: {why}"))
    }

    fn top(&self) -> &Path {
        self.top
    }

    fn real_path(&self, path: &Path) -> PathBuf {
        paths::real(path)
    }

    fn name_of(&self, path: &Path) -> String {
        paths::name(self.top, path)
    }

    fn read(&self, path: &Path) -> Option<String> {
        Some(File::read(path).ok()?.text().to_owned())
    }
}

impl Options for BackendSettings<'_> {
    type Error = String;

    fn text(&self, key: &str) -> Result<Option<String>, String> {
        match self.json(key)? {
            Json::Null => Ok(None),
            Json::String(text) => Ok(Some(text)),
            Json::Array(_) | Json::Object(_) => Err(format!("`{key}` is not text")),
            scalar => Ok(Some(scalar.to_string())),
        }
    }

    fn list(&self, key: &str) -> Result<Vec<String>, String> {
        let list = self.json(key)?;
        let items = list.as_array().into_iter().flatten();
        Ok(items.filter_map(Json::as_str).map(String::from).collect())
    }

    fn variable(&self, name: &str) -> Option<String> {
        self.env.get(name).map(String::from)
    }

    fn dir(&self) -> &Path {
        self.dir
    }

    fn workspace(&self) -> &str {
        self.workspace
    }

    fn invalid(&self, why: String) -> String {
        why
    }
}
