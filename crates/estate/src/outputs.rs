//! Which outputs really change.
//!
//! The generated root remembers no outputs, so the engine plans to create every one on every run.
//! Nor does any estate record a sensitive output.

use std::collections::BTreeMap;
use std::fmt::Write as _;

use serde_json::{Value as Json, json};
use terrace_apply_output::Diagnostic;
use terrace_plan_slice::{Action, Slice, neutralise};
use terrace_run::workdir::errors_of;
use terrace_statefile::Output;

/// The outputs that `output -json` printed.
pub(crate) fn recorded(text: &str) -> Result<BTreeMap<String, Output>, Vec<Diagnostic>> {
    let all: BTreeMap<String, Json> = serde_json::from_str(text)
        .map_err(|_| errors_of("choudoufu's `output -json` printed no JSON object"))?;
    let output =
        |it: Json| Output::new(it["value"].clone(), it["type"].clone(), it["sensitive"] == true);
    Ok(all.into_iter().map(|(name, it)| (name, output(it))).collect())
}

/// What is known about the outputs that an estate had before its plan.
#[derive(Clone, Copy)]
pub(crate) enum Before<'a> {
    /// The plan itself has compared them with the records.
    InThePlan,
    Recorded(&'a BTreeMap<String, Output>),
    Unknown,
}

/// Corrects a slice's output changes. Where the old value cannot be known, an output counts as
/// changing just if some object of its estate does.
pub(crate) fn reconcile(slice: Slice, before: Before<'_>) -> Slice {
    let quiet = !has_resource_work(&slice);
    let planned = slice.planned_outputs();
    edit(slice, |document| {
        let entries = document.get_mut("output_changes").and_then(Json::as_object_mut);
        for (name, entry) in
            entries.into_iter().flatten().filter(|(_, entry)| entry["actions"] == json!(["create"]))
        {
            let (action, old) = match (planned.get(name), before) {
                (None, _) => ("no-op", Json::Null),
                (Some(new), Before::Recorded(old)) if !new.sensitive => match old.get(name) {
                    Some(old) if new.unknown == false && new.value == old.value => {
                        ("no-op", old.value.clone())
                    }
                    Some(old) => ("update", old.value.clone()),
                    None => continue,
                },
                (Some(new), Before::InThePlan) if !new.sensitive => continue,
                (Some(new), _) if quiet => ("no-op", new.value.clone()),
                _ => continue,
            };
            entry["actions"] = json!([action]);
            entry["before"] = old;
            entry["before_sensitive"] = entry["after_sensitive"].clone();
        }
    })
}

pub(crate) fn has_resource_work(slice: &Slice) -> bool {
    slice.changes().iter().any(|change| change.managed)
}

/// The slice with no output changes.
pub(crate) fn without(slice: &Slice) -> Slice {
    edit(slice.clone(), |document| drop(document.shift_remove("output_changes")))
}

/// The section on outputs for a plan's text. The engine's own would list all of them as new.
pub(crate) fn text(slice: &Slice) -> String {
    let planned = slice.planned_outputs();
    let changes = slice.output_changes();
    let width = changes.iter().map(|change| change.name.chars().count()).max().unwrap_or(0);
    let mut text = String::new();
    for change in &changes {
        let entry = &slice.json()["output_changes"][change.name];
        let marked = |side: &str| !matches!(entry[side], Json::Null | Json::Bool(false));
        let new = match planned.get(change.name) {
            Some(new) if new.unknown != false => "(known after apply)".to_owned(),
            _ => change.after.to_string(),
        };
        let (sign, value) = match change.action {
            Action::Create => ('+', new),
            Action::Delete => ('-', format!("{} -> null", change.before)),
            _ => ('~', format!("{} -> {new}", change.before)),
        };
        let hidden = marked("before_sensitive") || marked("after_sensitive");
        let value = if hidden { "(sensitive value)" } else { &value };
        let _ = writeln!(text, "  {sign} {:width$} = {value}", change.name);
    }
    if text.is_empty() { text } else { format!("Changes to Outputs:\n{}", neutralise(&text)) }
}

fn edit(slice: Slice, change: impl FnOnce(&mut serde_json::Map<String, Json>)) -> Slice {
    let Some(mut document) = slice.json().as_object().cloned() else { return slice };
    change(&mut document);
    serde_json::from_value(document.into()).unwrap_or(slice)
}
