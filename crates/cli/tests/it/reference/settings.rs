//! The schema of `terrace.toml` agrees with the parser.

use std::fs;

use toml::Value;

use super::Reference;

/// The forms that the manual's examples lack.
const OTHER_FORMS: &str = r#"
[project]
name = "acme/shop"
roots = "stacks/*"
include = [".ops/*"]
egress_subnets = ["10.0.0.0/8"]

[[defaults]]
match = ["a", "b"]
match_instance = ["prod"]
engine = "tofu"
env = { RETRIES = 3, DEBUG = true }
backend_config = ["backend.hcl", { path = "own.hcl", optional = true }]
var_files = { path = "one.tfvars" }
vars = { sizes = [1, 2.5], tags = { team = "web" } }

[roots.api]
instances = "eu"
backend_config = "api.hcl"
credentials = ["role"]
last_applied = "cdn"
estate = "api"
alone = true
manual = false
provides.web = { interface = "http", outputs = ["url"], instance = "eu" }
requires.net = { interface = "vpc", via = ["10.1.0.0/16"] }

[offers.site]
root = "api"
endpoints = ["web"]
description = "The shop"
"#;

fn examples() -> Vec<String> {
    let top = terrace_testkit::workspace();
    let pages = fs::read_dir(top.join("docs")).unwrap().map(|entry| entry.unwrap().path());
    let mut examples = Vec::new();
    for page in pages.chain([top.join("README.md")]) {
        if page.extension().is_some_and(|ending| ending == "md") {
            let text = fs::read_to_string(page).unwrap();
            let blocks = text.split("```toml\n").skip(1);
            examples.extend(blocks.map(|rest| rest.split("```").next().unwrap().to_owned()));
        }
    }
    assert!(!examples.is_empty());
    examples.push(OTHER_FORMS.to_owned());
    examples
}

/// Each document that differs from `value` in one place: a misspelt key, or another type.
fn slips(value: &Value) -> Vec<Value> {
    let mut found = vec![true.into(), "text".into()];
    match value {
        Value::Table(table) => {
            for (key, inner) in table {
                let mut rest = table.clone();
                rest.remove(key);
                let changed = slips(inner).into_iter().map(|slip| (key.clone(), slip));
                for entry in changed.chain([(format!("{key}x"), inner.clone())]) {
                    found.push(Value::Table(rest.clone().into_iter().chain([entry]).collect()));
                }
            }
        }
        Value::Array(items) => {
            for (at, item) in items.iter().enumerate() {
                let with = |slip| [&items[..at], &[slip], &items[at + 1..]].concat().into();
                found.extend(slips(item).into_iter().map(with));
            }
        }
        _ => {}
    }
    found
}

#[test]
fn the_schema_takes_what_the_parser_takes_and_refuses_wrong_keys_and_types() {
    let validate = Reference::new().validator("terrace.toml");
    let judge = |document: &Value| {
        let text = toml::to_string(document).unwrap();
        let parsed = terrace_config::offers_in(&text).map(drop).map_err(|error| error.to_string());
        (parsed, validate(&serde_json::to_value(document).unwrap()), text)
    };
    // The parser also checks names and references, which the schema leaves to it.
    let of_form = [
        "unknown key",
        "unknown field",
        "invalid type",
        "must be a table",
        "must be true or false",
        "must be text",
    ];
    let mut refused = 0;
    for example in examples() {
        let example = Value::Table(example.parse().unwrap());
        let (parsed, fits, text) = judge(&example);
        assert_eq!((parsed, fits), (Ok(()), Ok(())), "{text}");
        for slip in slips(&example).iter().filter(|slip| slip.is_table()) {
            match judge(slip) {
                (Ok(()), Err(faults), text) => panic!("only the schema refuses:\n{text}\n{faults}"),
                (Err(why), fits, text) if of_form.iter().any(|words| why.contains(words)) => {
                    assert!(fits.is_err(), "only the parser refuses:\n{text}\n{why}");
                    refused += 1;
                }
                _ => {}
            }
        }
    }
    assert!(refused > 100, "only {refused} slips were recognised");
}
