//! The secrets in a root's own variables, settings and data sources.

use serde_json::{Map, Value};
use terrace_config::Instance;
use terrace_config::secrecy::Sources;
use terrace_place::is_secret_option;
use terrace_plan_slice::{Secrets, Slice, names_a_credential};

use super::stored::DataSources;
use super::unmarked_parts;

/// Local servers take stand-ins such as `test`, and masking those would garble every plan.
const SHORTEST_SECRET_SETTING: usize = 8;

/// The values of the variables that are declared sensitive or ephemeral, defaults included.
pub(super) fn marked_variables(instance: &Instance, plan: Option<&Slice>) -> Vec<Value> {
    let mut values = instance.variables();
    let declared = instance.tree.root().blocks("variable");
    let marked = declared.filter(|block| block.flag("sensitive") || block.flag("ephemeral"));
    let mut found = Vec::new();
    for name in marked.map(|block| block.label(0)) {
        if let Some(value) = values.remove(name) {
            found.push(value);
        } else if let Some(input) = instance.inputs.get(name) {
            // Only the engine can work this one out.
            found.push(input.to_hide());
            found.extend(plan.map(|plan| plan.json()["variables"][name]["value"].clone()));
        }
    }
    found
}

/// The sensitive outputs as the engine has read them. It may have seen a newer state than the run,
/// or one that only it can open.
pub(super) fn sensitive_outputs_read(results: &DataSources<'_>, sources: &Sources) -> Vec<Value> {
    let mut values = Vec::new();
    for (read, outputs) in &sources.reads {
        for result in results.get(read).into_iter().flatten() {
            let sensitive = outputs.named.iter().filter(|(_, secrecy)| secrecy.copies > 0);
            let read = sensitive.filter_map(|(name, _)| result["values"]["outputs"].get(name));
            values.extend(read.cloned());
        }
    }
    values
}

/// Adds the secrets that nothing marks where they enter the root.
pub(super) fn add_to(
    secrets: &mut Secrets,
    instance: &Instance,
    results: &DataSources<'_>,
    sources: &Sources,
) {
    secret_settings(&instance.backend.config).iter().for_each(|value| secrets.add(value));
    for read in instance.reads.iter().flat_map(|read| &read.instances) {
        if let Some(Value::Object(config)) = read.config.to_json() {
            secret_settings(&config).iter().for_each(|value| secrets.add(value));
        }
    }

    let variables = instance.variables();
    let results_of = |block: &str| results.get(block).into_iter().flatten().map(|it| &it["values"]);
    for given in instance.given_secrets(&names_a_credential) {
        let variable = given.address.strip_prefix("var.").and_then(|name| variables.get(name));
        let name = given.path.last().unwrap_or(&given.address);
        for value in variable.into_iter().chain(results_of(&given.address)) {
            match given.path.iter().try_fold(value, |value, step| value.get(step)) {
                Some(part) if given.is_whole => secrets.add_marked(name, part),
                part => secrets.add_related(part.unwrap_or(value)),
            }
        }
    }
    // A guard is given all that the root reads, and may print it.
    for (read, outputs) in &sources.reads {
        let parts = unmarked_parts(outputs);
        for result in results_of(read) {
            parts.find_in(&result["outputs"], &mut |value| secrets.add_related(value));
        }
    }
    let credentials = instance.inputs.values().filter(|input| input.credential);
    credentials.for_each(|input| secrets.add_related(&input.to_hide()));
    let answers = instance.unit.iter().flat_map(|unit| &unit.answers);
    answers.for_each(|text| secrets.add_related(&text.as_str().into()));
    instance.env_credentials().for_each(|text| secrets.add_related(&text.into()));
}

fn secret_settings(config: &Map<String, Value>) -> Vec<Value> {
    let secret = |(name, value): &(&String, &Value)| {
        is_secret_option(name)
            && (value.is_object()
                || value.as_str().is_some_and(|text| text.len() >= SHORTEST_SECRET_SETTING))
    };
    config.iter().filter(secret).map(|(_, value)| value.clone()).collect()
}
