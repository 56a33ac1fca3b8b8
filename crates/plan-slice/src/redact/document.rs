//! Picks from a plan what a reviewer and an approval need, and conceals the secrets in that.

use std::borrow::Cow;
use std::collections::{BTreeMap, BTreeSet};

use serde_json::json;
use terrace_address::without_keys;

use super::Secrets;
use super::addresses::Addresses;
use super::values::Concealer;
use crate::json::{
    Json, Map, drop_if_empty, entries, entries_mut, items, items_mut, set, take, text,
};
use crate::{Action, Change, OutputChange, Slice};

/// Fields that hold only the engine's own words and the names of blocks.
const STRUCTURE: [&str; 15] = [
    "format_version",
    "terraform_version",
    "timestamp",
    "mode",
    "type",
    "name",
    "kind",
    "status",
    "actions",
    "action_reason",
    "action_trigger_event",
    "deposed",
    "deposed_key",
    "provider_name",
    "schema_version",
];
const ADDRESSES: [&str; 7] = [
    "address",
    "previous_address",
    "module_address",
    "module",
    "to_display",
    "resource",
    "triggering_resource_address",
];
/// Fields that hold entries, or lists of them.
const CONTAINERS: [&str; 8] = [
    "address",
    "instances",
    "problems",
    "lifecycle_action_trigger",
    "deferred_changes",
    "resource_change",
    "deferred_action_invocations",
    "action_invocation",
];

impl Slice {
    /// The plan's changes with `conceal(value)` for each secret, still in the engine's format.
    ///
    /// Variables, the configuration, the prior state, passed checks and all that does not change
    /// are left out. In the rest, what the plan marks as sensitive is concealed, and so is what
    /// `secrets` leads to, in longer strings, map keys and instance keys too.
    ///
    /// Changes stay apart even if `conceal` gives one marker for all: keys that would collide are
    /// numbered, and a secret's old value is told from a new one. The result depends on nothing
    /// but the arguments, so [`within`](crate::within()) can compare two slices redacted alike.
    pub fn redacted(&self, secrets: &Secrets, conceal: &dyn Fn(&Json) -> String) -> Slice {
        self.redact(None, secrets, conceal)
    }

    /// The same, with each value that `approved` has too in the spelling that it has there.
    ///
    /// [`within`](crate::within()) can then compare the two, even if more or less was known to be
    /// secret when `approved` was redacted. `conceal` must be the same, and give texts of the form
    /// `(sensitive…)`. The result is not for showing: it has in clear what `approved` has.
    pub fn redacted_like(
        &self,
        approved: &Slice,
        secrets: &Secrets,
        conceal: &dyn Fn(&Json) -> String,
    ) -> Slice {
        self.redact(Some(approved), secrets, conceal)
    }

    fn redact(
        &self,
        approved: Option<&Slice>,
        secrets: &Secrets,
        conceal: &dyn Fn(&Json) -> String,
    ) -> Slice {
        let secrets = self.with_own(secrets);
        let concealer = Concealer::new(&secrets, conceal);
        let addresses = Addresses::of(self.json(), &concealer, approved);
        let approved = approved.map_or(&Json::Null, Slice::json);
        Slice::new(Redactor { concealer: &concealer, addresses, approved }.plan(self.json()))
    }

    /// `secrets`, and those that this plan gives away.
    pub(super) fn with_own<'a>(&self, secrets: &'a Secrets) -> Cow<'a, Secrets> {
        if secrets.references().is_some() {
            return Cow::Borrowed(secrets);
        }
        let mut all = Secrets::default();
        all.include(secrets);
        all.add_from(self);
        Cow::Owned(all)
    }
}

struct Redactor<'a> {
    concealer: &'a Concealer<'a>,
    addresses: Addresses<'a>,
    /// The plan whose spellings are taken over, or null.
    approved: &'a Json,
}

impl Redactor<'_> {
    fn plan(&self, plan: &Json) -> Json {
        let mut kept = json!({});
        for (field, value) in entries(plan) {
            let value = match field.as_str() {
                "variables" | "configuration" | "prior_state" | "planned_values" => continue,
                "resource_changes" | "resource_drift" => self.changes(field, value),
                "output_changes" => self.outputs(value),
                "action_invocations" => items(value).iter().map(|it| self.invocation(it)).collect(),
                "checks" => items(value).iter().filter_map(|check| self.check(check)).collect(),
                "relevant_attributes" => self.relevant(value, &plan["resource_drift"]),
                _ => self.field(field, value),
            };
            set(&mut kept, field, value);
            drop_if_empty(&mut kept, field);
        }
        let planned = planned_values(&kept);
        set(&mut kept, "planned_values", planned);
        kept
    }

    fn changes(&self, field: &str, list: &Json) -> Json {
        let approved = items(&self.approved[field]).iter();
        let approved: BTreeMap<_, _> = approved
            .map(|it| ((text(it, "address"), text(it, "deposed")), &it["change"]))
            .collect();
        let redact = |entry: &Json| {
            let address = self.addresses.address(text(entry, "address"));
            // The old half of a replacement may have been deposed since.
            let shown = [text(entry, "deposed"), ""].map(|key| approved.get(&(&*address, key)));
            let shown = shown.into_iter().flatten().next().map_or(&Json::Null, |change| *change);
            let field = |(name, value): (&String, &Json)| match name.as_str() {
                "change" => (name.clone(), self.concealer.resource_change(entry, shown)),
                _ => (name.clone(), self.field_of(entry, name, value)),
            };
            Json::Object(entries(entry).map(field).collect())
        };
        items(list).iter().filter(|entry| Change::read(entry).is_shown()).map(redact).collect()
    }

    fn outputs(&self, outputs: &Json) -> Json {
        let mut kept = Map::new();
        for (name, change) in entries(outputs) {
            if OutputChange::read(name, change).action != Action::NoOp {
                let approved = &self.approved["output_changes"][name];
                kept.insert(name.clone(), self.concealer.output_change(name, change, approved));
            }
        }
        kept.into()
    }

    fn invocation(&self, clear: &Json) -> Json {
        let mut invocation = clear.clone();
        self.concealer.settings(&mut invocation, items(&self.approved["action_invocations"]));
        for (name, value) in entries_mut(Some(&mut invocation)) {
            if !name.starts_with("config_") {
                *value = self.field_of(clear, name, value);
            }
        }
        invocation
    }

    /// A check that has not passed. The plan's warnings have its messages, which can quote anything.
    fn check(&self, check: &Json) -> Option<Json> {
        if check["status"] == "pass" {
            return None;
        }
        let mut check = self.entry(check);
        if let Some(Json::Array(instances)) = check.get_mut("instances") {
            instances.retain(|instance| instance["status"] != "pass");
        }
        for instance in items_mut(check.get_mut("instances")) {
            take(instance, "problems");
        }
        Some(check)
    }

    /// The attributes that make drift matter. Their paths stop before any key, which may be secret.
    fn relevant(&self, attributes: &Json, drift: &Json) -> Json {
        let drifted: BTreeSet<_> =
            items(drift).iter().map(|entry| without_keys(text(entry, "address"))).collect();
        let mut kept = Vec::new();
        for relevant in items(attributes) {
            let resource = text(relevant, "resource");
            if drifted.contains(&without_keys(resource)) {
                let path = Vec::from_iter(items(&relevant["attribute"]).first());
                kept.push(
                    json!({ "resource": self.addresses.address(resource), "attribute": path }),
                );
            }
        }
        kept.into()
    }

    fn entry(&self, entry: &Json) -> Json {
        let field =
            |(name, value): (&String, &Json)| (name.clone(), self.field_of(entry, name, value));
        Json::Object(entries(entry).map(field).collect())
    }

    fn field_of(&self, entry: &Json, name: &str, value: &Json) -> Json {
        let address = entry["address"].as_str().unwrap_or(text(entry, "to_display"));
        match (name, value) {
            ("index" | "instance_key", Json::String(key)) => {
                self.addresses.key(&without_keys(address), key).into()
            }
            ("index" | "instance_key", Json::Number(_)) => value.clone(),
            ("change", Json::Object(_)) => self.concealer.resource_change(entry, &Json::Null),
            _ => self.field(name, value),
        }
    }

    /// Any field. One that is not known is taken for a value.
    fn field(&self, name: &str, value: &Json) -> Json {
        match value {
            Json::String(_) | Json::Number(_) if STRUCTURE.contains(&name) => value.clone(),
            Json::String(address) if ADDRESSES.contains(&name) => {
                self.addresses.address(address).into()
            }
            Json::Array(items) if CONTAINERS.contains(&name) => {
                items.iter().map(|item| self.field(name, item)).collect()
            }
            Json::Object(_) if name == "action_invocation" => self.invocation(value),
            Json::Object(_) if CONTAINERS.contains(&name) => self.entry(value),
            _ => {
                let mut value = value.clone();
                self.concealer.untraced(&mut value, &Json::Null);
                value
            }
        }
    }
}

/// The `planned_values` of the objects that change, which policies and cost tools read.
/// Every module is listed directly under the root.
fn planned_values(plan: &Json) -> Json {
    let mut modules: BTreeMap<&str, Vec<Json>> = BTreeMap::new();
    for entry in items(&plan["resource_changes"]) {
        let change = &entry["change"];
        if !change["after"].is_null() {
            let fields = ["address", "mode", "type", "name", "index", "provider_name"].into_iter();
            let mut resource: Map =
                fields.filter_map(|it| Some((it.to_owned(), entry.get(it)?.clone()))).collect();
            resource.insert("values".to_owned(), change["after"].clone());
            resource.insert("sensitive_values".to_owned(), change["after_sensitive"].clone());
            modules.entry(text(entry, "module_address")).or_default().push(resource.into());
        }
    }
    let mut root = json!({ "resources": modules.remove("") });
    let children = modules.into_iter();
    let children = children.map(|(address, all)| json!({ "address": address, "resources": all }));
    set(&mut root, "child_modules", Json::from_iter(children));
    ["resources", "child_modules"].iter().for_each(|field| drop_if_empty(&mut root, field));
    json!({ "root_module": root })
}
