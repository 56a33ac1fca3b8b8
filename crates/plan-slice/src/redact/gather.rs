//! Finds the secrets that a plan itself gives away.

use crate::json::{Json, entries, items, text};

type Found<'a> = &'a mut dyn FnMut(&Json);

/// The fields that hold a value, each with the field that marks its sensitive parts.
const MARKED: [(&str, &str); 5] = [
    ("before", "before_sensitive"),
    ("after", "after_sensitive"),
    ("values", "sensitive_values"),
    ("value", "sensitive"),
    ("config_values", "config_sensitive"),
];

pub(super) fn secrets(plan: &Json, found: Found<'_>) {
    for (field, value) in entries(plan) {
        if !matches!(field.as_str(), "configuration" | "variables") {
            in_entries(value, found);
        }
    }
    let root = &plan["configuration"]["root_module"];
    in_module(root, found);
    for (name, variable) in entries(&plan["variables"]) {
        if is_secret_variable(&root["variables"][name]) {
            found(&variable["value"]);
        }
    }
    for (_, provider) in entries(&plan["configuration"]["provider_config"]) {
        let top = provider.get("module_address").is_none();
        credentials(&provider["expressions"], &mut |expression| {
            constants(expression, found);
            let references = items(&expression["references"]).iter().filter(|_| top);
            for name in references.filter_map(|r| r.as_str()?.strip_prefix("var.")) {
                found(&plan["variables"][name]["value"]);
                found(&root["variables"][name]["default"]);
            }
        });
    }
}

pub(super) fn is_secret_variable(declaration: &Json) -> bool {
    declaration["sensitive"] == true || declaration["ephemeral"] == true
}

/// Plan JSON has no schemas, so a name is all there is to tell that an argument is a credential.
pub(super) fn names_a_credential(name: &str) -> bool {
    const ENDINGS: [&str; 14] = [
        "password",
        "passphrase",
        "secret",
        "token",
        "credentials",
        "access_key",
        "api_key",
        "app_key",
        "client_key",
        "customer_key",
        "encryption_key",
        "private_key",
        "secret_key",
        "conn_str",
    ];
    // A write-only argument is in no plan's values, so nothing else would mark it.
    name.ends_with("_wo") || ENDINGS.iter().any(|ending| name.ends_with(ending))
}

fn in_entries(value: &Json, found: Found<'_>) {
    if value["type"] == "terraform_remote_state" {
        for object in [&value["values"], &value["change"]["before"], &value["change"]["after"]] {
            credentials(&object["config"], found);
        }
    }
    items(value).iter().for_each(|item| in_entries(item, found));
    for (field, inner) in entries(value) {
        match MARKED.iter().find(|(name, mask)| name == field && value.get(mask).is_some()) {
            Some((_, mask)) => marked(inner, &value[mask], found),
            None => in_entries(inner, found),
        }
    }
}

fn marked(value: &Json, mask: &Json, found: Found<'_>) {
    if *mask == true {
        found(value);
    }
    items(mask).iter().enumerate().for_each(|(index, mask)| marked(&value[index], mask, found));
    entries(mask).for_each(|(key, mask)| marked(&value[key], mask, found));
}

fn in_module(module: &Json, found: Found<'_>) {
    for (_, variable) in entries(&module["variables"]).filter(|(_, v)| is_secret_variable(v)) {
        found(&variable["default"]);
    }
    for (_, output) in entries(&module["outputs"]).filter(|(_, o)| o["sensitive"] == true) {
        constants(&output["expression"], found);
    }
    for resource in items(&module["resources"]) {
        if text(resource, "type") == "terraform_remote_state" {
            credentials(&resource["expressions"]["config"]["constant_value"], found);
        }
    }
    for (_, call) in entries(&module["module_calls"]) {
        for (name, argument) in entries(&call["expressions"]) {
            if is_secret_variable(&call["module"]["variables"][name]) {
                constants(argument, found);
            }
        }
        in_module(&call["module"], found);
    }
}

fn credentials(value: &Json, found: Found<'_>) {
    items(value).iter().for_each(|item| credentials(item, found));
    for (name, inner) in entries(value) {
        if names_a_credential(name) { found(inner) } else { credentials(inner, found) }
    }
}

/// The constant of an expression, or `expression` itself if it is part of a constant.
fn constants(expression: &Json, found: Found<'_>) {
    found(if expression.is_string() { expression } else { &expression["constant_value"] });
}
