use std::collections::BTreeMap;
use std::fmt;
use std::sync::Arc;

use serde_json::Value as Json;

use crate::Error;
use crate::fields::{Fields, encode, entries, write_object};

/// An output of the root module.
#[derive(Clone, PartialEq)]
pub struct Output {
    /// The value.
    pub value: Json,
    /// Its type in the engines' JSON notation, such as `["list","string"]`.
    pub ty: Json,
    /// Whether the value is kept off the screen.
    pub sensitive: bool,
    /// Any other fields, such as OpenTofu's `deprecated`.
    pub(crate) rest: Fields,
}

impl Output {
    /// An output with no further fields.
    pub fn new(value: Json, ty: Json, sensitive: bool) -> Output {
        Output { value, ty, sensitive, rest: Fields::default() }
    }

    fn parse(json: &str) -> Result<Output, Error> {
        let mut rest = Fields::parse(json)?;
        let (value, ty) = (rest.decode("value")?, rest.decode("type")?);
        let sensitive = rest.decode("sensitive")?;
        ["value", "type", "sensitive"].into_iter().for_each(|key| rest.remove(key));
        Ok(Output { value, ty, sensitive, rest })
    }

    /// The JSON that an engine would write.
    fn encode(&self) -> String {
        let sorted = |value: &Json| {
            let mut value = value.clone();
            value.sort_all_objects();
            encode(&value)
        };
        let (value, ty) = (sorted(&self.value), sorted(&self.ty));
        let known = [("value", value.as_str()), ("type", ty.as_str())];
        let sensitive = self.sensitive.then_some(("sensitive", "true"));
        let fields = known.into_iter().chain(sensitive).chain(self.rest.iter());
        let mut out = String::new();
        write_object(&mut out, fields, |out, _, json| out.push_str(json));
        out
    }
}

impl fmt::Debug for Output {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Output").field("sensitive", &self.sensitive).finish_non_exhaustive()
    }
}

/// The outputs in written order.
#[derive(Clone, Default)]
pub(crate) struct Outputs(Vec<Arc<Entry>>);

struct Entry {
    name: String,
    json: String,
    output: Output,
}

impl Outputs {
    pub(crate) fn parse(json: &str) -> Result<Self, Error> {
        if json == "null" {
            return Ok(Outputs::default());
        }
        let parse = |(name, json): (String, &str)| {
            let output = Output::parse(json).map_err(|e| e.within(format!("output {name:?}")))?;
            Ok(Arc::new(Entry { name, json: json.to_owned(), output }))
        };
        let entries = entries(json).map_err(|error| error.within("outputs"))?;
        entries.into_iter().map(parse).collect::<Result<_, _>>().map(Outputs)
    }

    pub(crate) fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    pub(crate) fn iter(&self) -> impl Iterator<Item = (&str, &Output)> {
        self.0.iter().map(|entry| (entry.name.as_str(), &entry.output))
    }

    pub(crate) fn to_map(&self) -> BTreeMap<String, Output> {
        self.iter().map(|(name, output)| (name.to_owned(), output.clone())).collect()
    }

    pub(crate) fn replace(&mut self, outputs: BTreeMap<String, Output>) {
        let old: BTreeMap<_, _> = self.0.iter().map(|entry| (entry.name.as_str(), entry)).collect();
        let new = outputs.into_iter().map(|(name, output)| match old.get(name.as_str()) {
            Some(entry) if entry.output == output => Arc::clone(entry),
            _ => Arc::new(Entry { name, json: output.encode(), output }),
        });
        self.0 = new.collect();
    }

    /// Adds the outputs of `other`, which win over those of the same name.
    pub(crate) fn absorb(&mut self, other: Outputs) {
        self.0.splice(..0, other.0);
        self.0.sort_by(|a, b| a.name.cmp(&b.name));
        self.0.dedup_by(|a, b| a.name == b.name);
    }

    pub(crate) fn write(&self, out: &mut String) {
        let entries = self.0.iter().map(|entry| (entry.name.as_str(), entry.json.as_str()));
        write_object(out, entries, |out, _, json| out.push_str(json));
    }
}
