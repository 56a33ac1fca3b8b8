//! What a stock `init` recorded about the backend, in `.terraform/terraform.tfstate`.

use std::collections::BTreeMap;
use std::path::Path;

use serde_json::{Map, Value as Json};

use crate::eval::Value;
use crate::syntax::File;

pub(super) struct Record {
    pub(super) kind: String,
    /// Every setting that the backend has, null where none was given.
    config: Map<String, Json>,
    /// The engine's checksum of the block as it was written, without `-backend-config`.
    hash: Option<u64>,
}

impl Record {
    pub(super) fn read(path: &Path) -> Option<Self> {
        let document: Json = serde_json::from_slice(File::read(path).ok()?.bytes()).ok()?;
        let backend = document.get("backend")?;
        Some(Self {
            kind: backend.get("type")?.as_str()?.to_owned(),
            config: backend.get("config")?.as_object()?.clone(),
            hash: backend.get("hash").and_then(Json::as_u64),
        })
    }

    /// The settings that were given.
    pub(super) fn settings(&self) -> impl Iterator<Item = (&String, Json)> {
        self.config.iter().filter_map(|(key, value)| Some((key, given(value)?)))
    }

    /// Whether the record was made from a block with these settings. In doubt, it was not.
    pub(super) fn is_of(&self, written: &BTreeMap<String, Value>) -> bool {
        let Some(written) = Value::Object(written.clone()).to_json() else { return false };
        let spelling = spell(&written, &Json::Object(self.config.clone()), "");
        let text = format!("<{:?};{spelling};>", self.kind);
        self.hash == Some(crc32fast::hash(text.as_bytes()).into())
    }
}

fn given(value: &Json) -> Option<Json> {
    match value {
        Json::Null => None,
        Json::Array(items) if items.is_empty() => None,
        Json::Object(fields) => {
            Some(fields.iter().filter_map(|(key, value)| Some((key, given(value)?))).collect())
        }
        other => Some(other.clone()),
    }
}

/// A value as the engines spell it for their checksum. `recorded` stands in for the schema.
fn spell(value: &Json, recorded: &Json, key: &str) -> String {
    let is_map = ["tags", "headers", "labels"].iter().any(|end| key.ends_with(end));
    match (value, recorded) {
        (Json::Null, Json::Array(blocks)) if blocks.is_empty() => "[]".to_owned(),
        (Json::Null, _) => "~".to_owned(),
        (Json::Bool(flag), _) => if *flag { "T" } else { "F" }.to_owned(),
        (Json::String(text), Json::Bool(_)) => if text == "true" { "T" } else { "F" }.to_owned(),
        (Json::String(text), Json::Number(_)) => text.clone(),
        (Json::Array(items), _) => {
            format!(
                "[{}]",
                items.iter().map(|item| spell(item, item, "") + ";").collect::<String>()
            )
        }
        (Json::Object(fields), Json::Object(schema)) if !is_map => {
            let field = |(key, recorded): (&String, &Json)| {
                spell(fields.get(key).unwrap_or(&Json::Null), recorded, key.as_str()) + ";"
            };
            let sorted: BTreeMap<&String, &Json> = schema.iter().collect();
            let has_new = fields.keys().any(|key| !schema.contains_key(key));
            format!(
                "<{}>{}",
                sorted.into_iter().map(field).collect::<String>(),
                if has_new { "?" } else { "" }
            )
        }
        (Json::Object(fields), _) => {
            let entry =
                |(key, value): (&String, &Json)| format!("{key:?}:{};", spell(value, value, ""));
            format!("{{{}}}", fields.iter().map(entry).collect::<String>())
        }
        (other, _) => other.to_string(),
    }
}
