//! The fields of a plan that this crate does not know. Imports and actions once came as such
//! fields, so one may well stand for work.

use std::collections::BTreeMap;
use std::sync::Arc;

use super::Slice;
use crate::json::{Json, entries, is_empty, items, set};
use crate::{Action, Change};

const OF_A_PLAN: [&str; 18] = [
    "format_version",
    "terraform_version",
    "timestamp",
    "errored",
    "complete",
    "applyable",
    "variables",
    "planned_values",
    "prior_state",
    "configuration",
    "resource_changes",
    "resource_drift",
    "output_changes",
    "relevant_attributes",
    "checks",
    "action_invocations",
    "deferred_changes",
    "deferred_action_invocations",
];

const OF_AN_ENTRY: [&str; 12] = [
    "address",
    "previous_address",
    "module_address",
    "mode",
    "type",
    "name",
    "index",
    "index_unknown",
    "provider_name",
    "deposed",
    "change",
    "action_reason",
];

const OF_A_CHANGE: [&str; 11] = [
    "actions",
    "before",
    "after",
    "after_unknown",
    "before_sensitive",
    "after_sensitive",
    "before_identity",
    "after_identity",
    "replace_paths",
    "importing",
    "generated_config",
];

impl Slice {
    /// The fields that this crate does not know and that are not empty, by their place: `name` at
    /// the top of the plan, or `name of ADDRESS` in the entry of an object or an output. An object's
    /// `actions` are among them if they are [not known](Action::Other).
    pub fn unknown_fields(&self) -> BTreeMap<String, &Json> {
        let mut found: BTreeMap<_, _> =
            others(&self.0, &OF_A_PLAN).map(|(name, value)| (name.clone(), value)).collect();
        for entry in items(&self.0["resource_changes"]) {
            let change = Change::read(entry);
            let fields = others(entry, &OF_AN_ENTRY).chain(others(&entry["change"], &OF_A_CHANGE));
            for (name, value) in fields {
                found.insert(format!("{name} of {}", change.display_address()), value);
            }
            if change.managed && matches!(change.action, Action::Other(_)) {
                let place = format!("actions of {}", change.display_address());
                found.insert(place, &entry["change"]["actions"]);
            }
        }
        for (output, change) in entries(&self.0["output_changes"]) {
            for (name, value) in others(change, &OF_A_CHANGE) {
                found.insert(format!("{name} of output.{output}"), value);
            }
        }
        found
    }

    /// Records that the engine has called this plan empty, so that a field which is not known is
    /// not taken for work. Terraform says that in the plan itself, and OpenTofu only in its text.
    pub fn note_no_changes(&mut self) {
        if self.may_hide_work() {
            set(Arc::make_mut(&mut self.0), "applyable", false);
        }
    }

    pub(super) fn may_hide_work(&self) -> bool {
        self.0["applyable"] != false && !self.unknown_fields().is_empty()
    }
}

fn others<'a>(
    object: &'a Json,
    known: &'static [&'static str],
) -> impl Iterator<Item = (&'a String, &'a Json)> {
    entries(object).filter(|(name, value)| !known.contains(&name.as_str()) && !is_empty(value))
}
