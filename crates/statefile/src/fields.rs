//! JSON objects whose values stay text until someone asks for them.

use std::fmt;
use std::sync::Arc;

use serde::de::{Deserialize, DeserializeOwned, Deserializer, MapAccess, Visitor};
use serde_json::Value as Json;
use serde_json::value::RawValue;

use crate::Error;
use crate::layout::push_escaped;

/// The fields of an object in their written order, each value as compact JSON.
#[derive(Clone, Default, PartialEq)]
pub(crate) struct Fields(Vec<(Arc<str>, Arc<str>)>);

impl Fields {
    pub(crate) fn parse(json: &str) -> Result<Self, Error> {
        Ok(Fields(entries(json)?.into_iter().map(|(k, v)| (k.into(), v.into())).collect()))
    }

    /// Parses an object but for its large field `key`, whose text is returned instead of copied.
    /// That field keeps its place, for [`write_with`](Self::write_with) to fill.
    pub(crate) fn parse_around<'a>(json: &'a str, key: &str) -> Result<(Self, &'a str), Error> {
        let mut large = "null";
        let fields = entries(json)?.into_iter().map(|(name, mut value)| {
            if name == key && value != "null" {
                large = std::mem::replace(&mut value, "[]");
            }
            (name.into(), value.into())
        });
        Ok((Fields(fields.collect()), large))
    }

    pub(crate) fn iter(&self) -> impl Iterator<Item = (&str, &str)> {
        self.0.iter().map(|(key, value)| (&**key, &**value))
    }

    pub(crate) fn raw(&self, key: &str) -> Option<&str> {
        self.iter().find(|(name, _)| *name == key).map(|(_, value)| value)
    }

    /// Decodes a field. As in the engines, a missing or null field has its type's zero value.
    pub(crate) fn decode<T: DeserializeOwned + Default>(&self, key: &str) -> Result<T, Error> {
        let value: Option<T> = serde_json::from_str(self.raw(key).unwrap_or("null"))
            // The decoder's message would quote the value.
            .map_err(|_| Error::Malformed(format!("`{key}` has the wrong type")))?;
        Ok(value.unwrap_or_default())
    }

    /// Decodes a field whose type was checked when the state was read.
    pub(crate) fn get<T: DeserializeOwned + Default>(&self, key: &str) -> T {
        self.decode(key).unwrap_or_default()
    }

    /// Sets a field. A new one goes where `order`, the engines' order of fields, has it.
    pub(crate) fn set(&mut self, key: &str, value: impl Into<Json>, order: &[&str]) {
        self.set_raw(key, &encode(&value.into()), order);
    }

    pub(crate) fn set_raw(&mut self, key: &str, json: &str, order: &[&str]) {
        if let Some((_, value)) = self.0.iter_mut().find(|(name, _)| **name == *key) {
            *value = json.into();
            return;
        }
        let later = order.iter().position(|name| *name == key).map_or(&[][..], |at| &order[at..]);
        let at = self.iter().position(|(name, _)| later.contains(&name)).unwrap_or(self.0.len());
        self.0.insert(at, (key.into(), json.into()));
    }

    pub(crate) fn remove(&mut self, key: &str) {
        self.0.retain(|(name, _)| **name != *key);
    }

    pub(crate) fn write(&self, out: &mut String) {
        self.write_with(out, |out, _, json| out.push_str(json));
    }

    /// Writes the object, leaving each value to `value`, which gets the key and the stored text.
    pub(crate) fn write_with(&self, out: &mut String, value: impl Fn(&mut String, &str, &str)) {
        write_object(out, self.iter(), value);
    }
}

/// The entries of an object. A repeated key is refused, since readers differ on which one counts.
pub(crate) fn entries(json: &str) -> Result<Vec<(String, &str)>, Error> {
    let Entries(entries) =
        serde_json::from_str(json).map_err(|_| Error::Malformed("expected an object".into()))?;
    let mut keys: Vec<&str> = entries.iter().map(|(key, _)| key.as_str()).collect();
    keys.sort_unstable();
    match keys.windows(2).find(|pair| pair[0] == pair[1]) {
        Some(pair) => Err(Error::Malformed(format!("the key {:?} appears twice", pair[0]))),
        None => Ok(entries),
    }
}

/// Parses each element of the array in the field `key`. Null has no elements.
pub(crate) fn parse_each<T>(
    json: &str,
    key: &str,
    parse: impl Fn(&str) -> Result<T, Error>,
) -> Result<Vec<T>, Error> {
    let elements: Option<Vec<&RawValue>> = serde_json::from_str(json)
        .map_err(|_| Error::Malformed(format!("`{key}` is not an array")))?;
    let elements = elements.into_iter().flatten().enumerate();
    elements
        .map(|(at, raw)| parse(raw.get()).map_err(|e| e.within(format!("{key}[{at}]"))))
        .collect()
}

/// A value as compact JSON with the engines' escapes.
pub(crate) fn encode(value: &Json) -> String {
    let mut out = String::new();
    push_escaped(&mut out, &value.to_string());
    out
}

pub(crate) fn write_object<'a, T>(
    out: &mut String,
    entries: impl IntoIterator<Item = (&'a str, T)>,
    value: impl Fn(&mut String, &str, T),
) {
    out.push('{');
    write_separated(out, entries, |out, (key, item)| {
        if key.bytes().all(|byte| byte.is_ascii_alphanumeric() || byte == b'_') {
            out.extend(["\"", key, "\""]);
        } else {
            out.push_str(&encode(&key.into()));
        }
        out.push(':');
        value(out, key, item);
    });
    out.push('}');
}

pub(crate) fn write_array<T>(
    out: &mut String,
    items: impl IntoIterator<Item = T>,
    write: impl Fn(&mut String, T),
) {
    out.push('[');
    write_separated(out, items, write);
    out.push(']');
}

fn write_separated<T>(
    out: &mut String,
    items: impl IntoIterator<Item = T>,
    write: impl Fn(&mut String, T),
) {
    for (at, item) in items.into_iter().enumerate() {
        if at > 0 {
            out.push(',');
        }
        write(out, item);
    }
}

struct Entries<'a>(Vec<(String, &'a str)>);

impl<'de> Deserialize<'de> for Entries<'de> {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        deserializer.deserialize_map(Entries(Vec::new()))
    }
}

impl<'de> Visitor<'de> for Entries<'de> {
    type Value = Self;

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("an object")
    }

    fn visit_map<A: MapAccess<'de>>(mut self, mut map: A) -> Result<Self, A::Error> {
        while let Some((key, value)) = map.next_entry::<String, &RawValue>()? {
            self.0.push((key, value.get()));
        }
        Ok(self)
    }
}
