//! Walks a whole plan, and tells the values in it from the structure that tools rely on.

use std::collections::{BTreeMap, BTreeSet};

use terrace_address::{InstanceAddress, Key};

use super::Secrets;
use super::gather::{is_secret_variable, names_a_credential};
use super::values::{Concealer, Masks, Standing, distinct, keep_change_visible};
use crate::Slice;
use crate::json::{Json, Map, entries, entries_mut, items, items_mut, set, take};

/// Fields that hold only the engine's own words and the names of blocks.
const STRUCTURE: [&str; 18] = [
    "format_version",
    "terraform_version",
    "timestamp",
    "mode",
    "type",
    "name",
    "alias",
    "kind",
    "status",
    "actions",
    "action_reason",
    "action_trigger_event",
    "deposed",
    "deposed_key",
    "provider_name",
    "provider_config_key",
    "full_name",
    "version_constraint",
];
const ADDRESSES: [&str; 9] = [
    "address",
    "previous_address",
    "module_address",
    "module",
    "to_display",
    "resource",
    "triggering_resource_address",
    "depends_on",
    "references",
];
/// Fields that hold entries or lists of the above.
const CONTAINERS: [&str; 19] = [
    "planned_values",
    "prior_state",
    "values",
    "root_module",
    "child_modules",
    "resources",
    "resource_changes",
    "resource_drift",
    "relevant_attributes",
    "checks",
    "address",
    "instances",
    "problems",
    "action_invocations",
    "lifecycle_action_trigger",
    "deferred_changes",
    "resource_change",
    "deferred_action_invocations",
    "action_invocation",
];
/// Arguments of providers that are never secret, and that policy and cost tools read.
const PUBLIC_ARGUMENTS: [&str; 5] = ["region", "zone", "location", "project", "default_tags"];

impl Slice {
    /// The plan with `conceal(value)` for each secret, still in the engine's format.
    ///
    /// Concealed are what the plan marks as sensitive, `secrets` and the plan's own wherever they
    /// land (in longer strings, map keys and instance keys too), the constants of provider blocks
    /// other than their place and default tags, and the outputs that a remote state lists.
    ///
    /// Changes stay apart even if `conceal` gives one marker for all: keys that would collide are
    /// numbered, and a secret's old value is told from a new one. The result depends on nothing
    /// but the arguments, so [`within`](crate::within()) can compare two slices redacted alike.
    pub fn redacted(&self, secrets: &Secrets, conceal: &dyn Fn(&Json) -> String) -> Slice {
        let mut own = Secrets::default();
        own.add_from(self);
        redact(self, Concealer { secrets: [secrets, &own], conceal, marks: true })
    }

    /// A redacted slice with further secrets concealed, such as those that an apply made known.
    /// That lets it be compared with a later slice, redacted with all of them.
    pub fn redacted_further(&self, secrets: &Secrets, conceal: &dyn Fn(&Json) -> String) -> Slice {
        redact(self, Concealer { secrets: [secrets, &Secrets::default()], conceal, marks: false })
    }
}

fn redact(slice: &Slice, concealer: Concealer<'_>) -> Slice {
    let mut keys = BTreeSet::new();
    instance_keys(slice.json(), &mut keys);
    let redactor = Redactor { keys: distinct(keys, |key| concealer.text(key)), concealer };
    let mut plan = slice.json().clone();
    let declared = &slice.json()["configuration"]["root_module"]["variables"];
    for (field, value) in entries_mut(Some(&mut plan)) {
        match field.as_str() {
            "variables" => {
                for (name, variable) in entries_mut(Some(value)) {
                    redactor.plain(variable.get_mut("value"), is_secret_variable(&declared[name]));
                }
            }
            "output_changes" => entries_mut(Some(value)).for_each(|(_, entry)| {
                redactor.change(entry, Standing::Plain);
            }),
            "configuration" => {
                for (_, provider) in entries_mut(value.get_mut("provider_config")) {
                    for (name, argument) in entries_mut(provider.get_mut("expressions")) {
                        redactor.expression(argument, !PUBLIC_ARGUMENTS.contains(&name.as_str()));
                    }
                }
                redactor.module(value.get_mut("root_module"));
            }
            _ => redactor.field(field, value),
        }
    }
    Slice::new(plan)
}

struct Redactor<'a> {
    concealer: Concealer<'a>,
    /// The new name of each instance key that holds a secret.
    keys: BTreeMap<String, String>,
}

impl Redactor<'_> {
    fn plain(&self, value: Option<&mut Json>, secret: bool) {
        if let Some(value) = value {
            let standing = if secret { Standing::Secret } else { Standing::Plain };
            self.concealer.value(value, Masks::default(), standing);
        }
    }

    /// Any field of an entry. One that is not known is taken for a value.
    fn field(&self, name: &str, value: &mut Json) {
        match (name, &mut *value) {
            (_, Json::String(_)) if STRUCTURE.contains(&name) => {}
            (_, Json::String(address)) if ADDRESSES.contains(&name) => {
                *address = map_keys(address, &mut |key| self.key(key));
            }
            ("index", Json::String(key)) => *key = self.key(key),
            ("index" | "schema_version", _) => {}
            ("change", _) => self.change(value, Standing::Attributes),
            ("outputs", Json::Object(outputs)) => outputs.values_mut().for_each(|o| self.output(o)),
            (_, Json::Array(items))
                if [&STRUCTURE[..], &ADDRESSES, &CONTAINERS]
                    .iter()
                    .any(|names| names.contains(&name)) =>
            {
                items.iter_mut().for_each(|item| self.field(name, item));
            }
            (_, Json::Object(entry)) if CONTAINERS.contains(&name) => self.entry(entry),
            _ => self.concealer.value(value, Masks::default(), Standing::Attributes),
        }
    }

    fn entry(&self, entry: &mut Map) {
        // A remote state lists every output of the other root, used or not, and marks none.
        if entry.get("type").is_some_and(|ty| ty == "terraform_remote_state")
            && let Some(Json::Object(outputs)) = entry.get("values").map(|v| &v["outputs"])
            && !outputs.is_empty()
        {
            let marks: Map = outputs.keys().map(|name| (name.clone(), true.into())).collect();
            set(entry.entry("sensitive_values").or_insert(Map::new().into()), "outputs", marks);
        }
        let mut done = Vec::new();
        for fields in [
            ["values", "sensitive_values", ""],
            ["config_values", "config_sensitive", "config_unknown"],
        ] {
            if entry.contains_key("address") {
                self.masked(entry, fields, Standing::Attributes);
                done.extend(fields);
            }
        }
        for (name, value) in entry.iter_mut().filter(|(name, _)| !done.contains(&name.as_str())) {
            self.field(name, value);
        }
    }

    /// The value in the first of `fields`, with its sensitive and unknown masks in the others.
    fn masked(&self, entry: &mut Map, fields: [&str; 3], standing: Standing) {
        let mut parts = [None, None, None];
        for (name, part) in entry.iter_mut() {
            if let Some(index) = fields.iter().position(|field| field == name) {
                parts[index] = Some(part);
            }
        }
        if let [Some(value), sensitive, unknown] = parts {
            self.concealer.value(value, Masks { sensitive, unknown }, standing);
        }
    }

    fn change(&self, change: &mut Json, standing: Standing) {
        const BEFORE: [&str; 3] = ["before", "before_sensitive", "before_unknown"];
        const AFTER: [&str; 3] = ["after", "after_sensitive", "after_unknown"];
        let clear = (change["before"].clone(), change["after"].clone());
        let Json::Object(entry) = change else { return self.plain(Some(change), false) };
        self.masked(entry, BEFORE, standing);
        self.masked(entry, AFTER, standing);
        let after = entry.get("after").cloned().unwrap_or_default();
        for (name, value) in entry {
            if name == "before" {
                keep_change_visible((&clear.0, &clear.1), value, &after);
            } else if !BEFORE.contains(&name.as_str()) && !AFTER.contains(&name.as_str()) {
                self.field(name, value);
            }
        }
    }

    fn output(&self, output: &mut Json) {
        let (clear, secret) = (output["value"].clone(), output["sensitive"] == true);
        self.plain(output.get_mut("value"), secret);
        // The type no longer fits, and an object's type repeats its keys.
        if output["value"] != clear && output["type"] != "string" {
            take(output, "type");
        }
    }

    fn module(&self, module: Option<&mut Json>) {
        let Some(module) = module else { return };
        for (_, variable) in entries_mut(module.get_mut("variables")) {
            let secret = is_secret_variable(variable);
            self.plain(variable.get_mut("default"), secret);
            self.plain(variable.get_mut("description"), false);
        }
        for (_, output) in entries_mut(module.get_mut("outputs")) {
            let secret = output["sensitive"] == true;
            self.expression(output, secret);
        }
        for field in ["resources", "actions"] {
            items_mut(module.get_mut(field)).for_each(|block| self.expression(block, false));
        }
        for (_, call) in entries_mut(module.get_mut("module_calls")) {
            let secret: BTreeSet<_> = entries(&call["module"]["variables"])
                .filter(|(_, variable)| is_secret_variable(variable))
                .map(|(name, _)| name.clone())
                .collect();
            for (field, value) in entries_mut(Some(call)) {
                match field.as_str() {
                    "module" => self.module(Some(value)),
                    "expressions" => entries_mut(Some(value)).for_each(|(name, argument)| {
                        self.expression(
                            argument,
                            secret.contains(name) || names_a_credential(name),
                        );
                    }),
                    _ if value.is_string() => self.field(field, value),
                    _ => self.expression(value, false),
                }
            }
        }
    }

    /// An expression, or a block that holds expressions.
    fn expression(&self, expression: &mut Json, secret: bool) {
        items_mut(Some(expression)).for_each(|item| self.expression(item, secret));
        for (name, value) in entries_mut(Some(expression)) {
            let nested = value.is_object() || items(value).iter().any(Json::is_object);
            match name.as_str() {
                // A flag is no credential, and policies do look at `insecure = true`.
                "constant_value" if value.is_boolean() => {}
                "constant_value" => self.plain(Some(value), secret),
                _ if nested => self.expression(value, secret || names_a_credential(name)),
                _ => self.field(name, value),
            }
        }
    }

    fn key(&self, key: &str) -> String {
        self.keys.get(key).cloned().unwrap_or_else(|| self.concealer.text(key))
    }
}

/// The string keys in the addresses of the plan's objects.
fn instance_keys(plan: &Json, keys: &mut BTreeSet<String>) {
    for entry in items(&plan["resource_changes"]).iter().chain(items(&plan["resource_drift"])) {
        for address in ["address", "previous_address"].iter().filter_map(|f| entry[f].as_str()) {
            map_keys(address, &mut |key| {
                keys.insert(key.to_owned());
                key.to_owned()
            });
        }
    }
}

/// `address` with each quoted key decoded, passed through `rename` and quoted again.
fn map_keys(address: &str, rename: &mut dyn FnMut(&str) -> String) -> String {
    let mut result = String::new();
    let mut rest = address;
    while let Some(start) = rest.find("[\"") {
        let mut escaped = false;
        let end = rest[start + 2..].find(|c| {
            let closes = c == '"' && !escaped;
            escaped = c == '\\' && !escaped;
            closes
        });
        let end = end.map(|end| start + 2 + end + 1).filter(|end| rest[*end..].starts_with(']'));
        let (literal, after) =
            rest[start..].split_at(end.map_or(rest.len(), |end| end + 1) - start);
        let key = match format!("a.b{literal}").parse() {
            Ok(InstanceAddress { key: Some(Key::String(key)), .. }) => key,
            _ => literal.to_owned(),
        };
        result.push_str(&rest[..start]);
        match rename(&key) {
            same if same == key => result.push_str(literal),
            new => result.push_str(&Key::String(new).to_string()),
        }
        rest = after;
    }
    result + rest
}
