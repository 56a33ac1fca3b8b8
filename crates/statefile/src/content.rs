//! Equality as the engines judge it, where layout, order and unknown fields do not count.

use std::collections::BTreeMap;

use serde_json::Value as Json;

use crate::check::Check;
use crate::fields::{Fields, encode, write_array, write_object};
use crate::layout::push_escaped;
use crate::resource::Resource;
use crate::{Output, State, instance};

impl State {
    /// Bytes that are equal exactly when two states have the same content. They hold secrets, and
    /// are not a state file.
    ///
    /// Serial, lineage, engine version, layout, unknown fields and the order of resources do not
    /// count. Nor does the order of check results, which the engines shuffle at every write.
    pub fn content_bytes(&self) -> Vec<u8> {
        let mut out = String::new();
        let outputs: BTreeMap<_, _> = self.outputs.iter().collect();
        write_object(&mut out, outputs, |out, _, output| write_output(out, output));

        let mut resources: Vec<_> = self.resources.iter().collect();
        resources.sort_by_key(|resource| resource.sort_key());
        write_array(&mut out, resources, write_resource);

        write_sorted(&mut out, &self.checks, write_check);
        out.into_bytes()
    }

    /// Whether the [`content_bytes`](Self::content_bytes) of both are equal.
    pub fn same_content(&self, other: &State) -> bool {
        self.resources.len() == other.resources.len()
            && self.content_bytes() == other.content_bytes()
    }
}

fn write_output(out: &mut String, output: &Output) {
    for part in [&output.value, &output.ty, &output.sensitive.into()] {
        write_value(out, part);
        out.push(' ');
    }
    write_known(out, &output.rest, &["deprecated"]);
}

/// The engines decode outputs, so neither the order of keys nor the spelling of numbers counts.
fn write_value(out: &mut String, value: &Json) {
    match value {
        Json::Array(items) => write_array(out, items, write_value),
        Json::Object(map) => {
            let sorted: BTreeMap<_, _> = map.iter().map(|(k, v)| (k.as_str(), v)).collect();
            write_object(out, sorted, |out, _, value| write_value(out, value));
        }
        Json::Number(number) => {
            let text = number.to_string();
            out.push_str(&scientific(&text).unwrap_or(text));
        }
        other => out.push_str(&encode(other)),
    }
}

/// A number as its significant digits and a power of ten.
fn scientific(number: &str) -> Option<String> {
    let (mantissa, exponent) = number.split_once(['e', 'E']).unwrap_or((number, "0"));
    let (whole, fraction) = mantissa.split_once('.').unwrap_or((mantissa, ""));
    let all = format!("{whole}{fraction}");
    let kept = all.trim_end_matches('0');
    let digits = kept.trim_start_matches(['-', '0']);
    if digits.is_empty() {
        return Some("0".into());
    }
    let power = exponent.parse::<i128>().ok()?;
    let power =
        power.checked_add(kept.len().abs_diff(all.len()) as i128 - fraction.len() as i128)?;
    Some(format!("{}{digits}e{power}", if whole.starts_with('-') { "-" } else { "" }))
}

fn write_resource(out: &mut String, resource: &Resource) {
    write_known(out, &resource.fields, &["module", "mode", "type", "name", "provider"]);
    let mut instances: Vec<_> = resource.instances.iter().collect();
    instances.sort_by_key(|instance| instance.sort_key());
    write_array(out, instances, |out, one| write_known(out, &one.fields, instance::ORDER));
}

fn write_check(out: &mut String, check: &Check) {
    write_known(out, &check.fields, &["object_kind", "config_addr", "status"]);
    write_sorted(out, &check.objects, |out, object| {
        write_known(out, object, &["object_addr", "status", "failure_messages"]);
    });
}

fn write_sorted<T>(out: &mut String, items: &[T], write: impl Fn(&mut String, &T)) {
    let mut texts = vec![String::new(); items.len()];
    texts.iter_mut().zip(items).for_each(|(text, item)| write(text, item));
    texts.sort_unstable();
    write_array(out, texts, |out, text| out.push_str(&text));
}

/// Writes the given fields. One with its zero value equals a missing one, except for a key.
fn write_known(out: &mut String, fields: &Fields, known: &[&str]) {
    let present = known.iter().filter_map(|key| Some((*key, fields.raw(key)?)));
    let set = present.filter(|(key, json)| match *json {
        "null" => false,
        "0" | "\"\"" | "[]" | "false" => *key == "index_key",
        _ => true,
    });
    write_object(out, set, |out, _, json| push_escaped(out, json));
}
