//! The guard against taking away an object that another root still looks up.

use serde_json::Value;
use terrace_address::InstanceAddress;
use terrace_apply_output::Diagnostic;
use terrace_config::{Abandoned, StoredObject};
use terrace_review::Mode;

use super::Proposal;
use crate::Run;
use crate::lookups::provider_aliases;
use crate::workdir::{error_of, warning_of};

/// The error for a plan that deletes or renames such an object. As for a removed output, it is only
/// a warning if the plan is not to be applied, or if that is allowed.
pub(super) fn refuse_abandoning(
    &Proposal { run, instance, slice, .. }: &Proposal<'_>,
) -> Vec<Diagnostic> {
    let mut changes = slice.changes();
    changes.retain(|it| {
        it.managed && it.deposed.is_none() && !it.action.forgets() && !it.before.is_null()
    });
    if run.options.mode_of(instance) != Mode::Normal || changes.is_empty() {
        return Vec::new();
    }
    let aliases = provider_aliases(run.states.stored(&instance.id).as_deref());
    let changes: Vec<(InstanceAddress, _)> =
        changes.into_iter().filter_map(|it| Some((it.address.parse().ok()?, it))).collect();
    let objects = Vec::from_iter(changes.iter().map(|(address, change)| {
        let provider_alias = aliases.get(&address.resource.to_string()).map(String::as_str);
        (
            StoredObject { instance, address, attributes: change.before, provider_alias },
            change.after,
        )
    }));
    let mut lost = run.project.abandoned(&objects);
    lost.retain(|lost| has_read(run, lost, objects[lost.object].0.attributes));
    let lines = lost.iter().map(|Abandoned { reader, data_source, object, .. }| {
        let object = objects[*object].0.address.resource.without_keys();
        let place = format!("{}:{}", data_source.file, data_source.line);
        format!("{} of {} looks up {object} ({place})", data_source.block(), reader.id)
    });
    let mut lines: Vec<_> = lines.collect();
    lines.dedup();
    if lines.is_empty() {
        return Vec::new();
    }
    let message = format!(
        "{} deletes or renames an object that is still looked up\n{}\n\
         Keep it, or change the lookup too. To go on all the same, apply with --allow-breaking.",
        instance.id,
        lines.join("\n")
    );
    let is_refused = run.options.will_apply && !run.options.allow_breaking;
    vec![if is_refused { error_of(message) } else { warning_of(message) }]
}

/// Whether the reader's state shows that its data source gave this very object, or cannot be read.
fn has_read(
    run: &Run<'_>,
    Abandoned { reader, data_source, .. }: &Abandoned<'_>,
    object: &Value,
) -> bool {
    let state = match run.position(&reader.id) {
        Some(_) => Ok(run.states.stored(&reader.id)),
        None => run.states.read(reader),
    };
    let Ok(state) = state else { return true };
    // The keys of a data source may not be known beforehand.
    let block = data_source.address.resource.without_keys();
    let records = state.iter().flat_map(|state| state.instances());
    let own = records.filter(|(address, _)| address.resource.without_keys() == block);
    let mut results = own.filter_map(|(_, record)| record.attributes()?.parse::<Value>().ok());
    results.any(|result| gives(&result, object))
}

/// Whether the result of a data source is an object, lists it, or was reached through it.
fn gives(result: &Value, object: &Value) -> bool {
    let (arns, given_arns) =
        (texts(object, &["arn", "target_key_arn"]), texts(result, &["arn", "arns", "secret_arn"]));
    // An id may be a mere name, which other accounts have too.
    if !arns.is_empty() && !given_arns.is_empty() {
        return arns.iter().any(|arn| given_arns.contains(arn));
    }
    let secret = result["name"].as_str().and_then(|name| name.split_once("/versions/"));
    object["id"].as_str().is_some_and(|id| texts(result, &["id", "ids"]).contains(&id))
        || secret.is_some_and(|(secret, _)| object["name"] == secret)
}

/// The strings in some attributes, each of which is one or a list of them.
fn texts<'a>(attributes: &'a Value, names: &[&str]) -> Vec<&'a str> {
    let values = names.iter().map(|name| &attributes[name]);
    let items = values.flat_map(|it| it.as_array().map_or(std::slice::from_ref(it), Vec::as_slice));
    items.filter_map(Value::as_str).filter(|text| !text.is_empty()).collect()
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::gives;

    #[test]
    fn a_result_shows_its_object_under_several_names() {
        let (subnet, alias) =
            (json!({"id": "1", "arn": "a"}), json!({"arn": "a", "target_key_arn": "k"}));
        let secret = json!({"id": "projects/p/secrets/s", "name": "projects/1/secrets/s"});
        for (result, object, expected) in [
            (json!({"id": "1", "arn": "a"}), &subnet, true),
            (json!({"id": "1", "arn": "elsewhere"}), &subnet, false),
            (json!({"id": "region", "ids": ["2", "1"]}), &subnet, true),
            (json!({"id": "region", "ids": ["2"]}), &subnet, false),
            (json!({"arns": ["b", "a"]}), &subnet, true),
            (json!({"arn": "k"}), &alias, true),
            (json!({"arn": "other"}), &alias, false),
            (json!({"name": "projects/1/secrets/s/versions/2"}), &secret, true),
            (json!({"name": "projects/2/secrets/s/versions/2"}), &secret, false),
        ] {
            assert_eq!(gives(&result, object), expected, "{result}");
        }
    }
}
