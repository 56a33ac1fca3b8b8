//! Reading what the engine says about a backend. It has no JSON for any of this.

use std::cmp::Reverse;

use serde_json::Value as Json;
use terrace_place::is_secret_option;
use terrace_statemgr::Error;

use crate::Spec;

/// Whether `state push` found that the stored state is not the forerunner of the one that it got.
pub(super) fn is_refused_import(error: &Error) -> bool {
    let said = error.to_string();
    said.contains("cannot import state") || said.contains("cannot overwrite existing state")
}

/// The values that the engine's messages must not repeat, spaced as [`explain`] spaces its text.
/// The longest come first, since one may hold another.
pub(super) fn secrets(spec: &Spec) -> Vec<String> {
    let given = spec.env.iter().filter(|(name, _)| is_secret_option(name));
    let mut values: Vec<_> = given.map(|(_, value)| value.as_str()).collect();
    for (name, value) in &spec.config {
        secret_strings(is_secret_option(name), value, &mut values);
    }
    let mut secrets: Vec<_> = values.into_iter().map(single_spaced).collect();
    secrets.retain(|secret| secret.len() > 5);
    secrets.sort_by_key(|secret| Reverse(secret.len()));
    secrets
}

/// Each string in an option that is `secret`, or that lies in one that is.
fn secret_strings<'a>(secret: bool, value: &'a Json, found: &mut Vec<&'a str>) {
    match value {
        Json::String(text) if secret => found.push(text),
        Json::Array(items) => items.iter().for_each(|item| secret_strings(secret, item, found)),
        Json::Object(inner) => {
            for (name, item) in inner {
                secret_strings(secret || is_secret_option(name), item, found);
            }
        }
        _ => {}
    }
}

fn single_spaced(text: &str) -> String {
    text.split_whitespace().collect::<Vec<_>>().join(" ")
}

/// The engine's errors on one line, without `secrets` and without its quotes from the stub.
pub(super) fn explain(said: &str, secrets: &[String]) -> String {
    let said = &said[said.find("Error").unwrap_or(0)..];
    let is_quote = |line: &str| {
        let numbered = line.split_once(':').is_some_and(|(n, _)| n.parse::<u32>().is_ok());
        numbered
            || line.starts_with(['│', '├'])
            || line.starts_with("on ") && line.contains(" line ")
    };
    let lines = said.lines().map(str::trim).filter(|line| !line.is_empty() && !is_quote(line));
    let text = single_spaced(&lines.collect::<Vec<_>>().join(" "));
    let text = secrets.iter().fold(text, |text, secret| text.replace(secret, "(secret)"));
    text.chars().filter(|c| !c.is_control()).take(1500).collect()
}

/// What is not plainly lasting counts as passing, since a write is worth another try.
pub(super) fn classify(text: String) -> Error {
    let mentions = |words: &[&str]| words.iter().any(|word| text.contains(word));
    if mentions(&[
        "AccessDenied",
        "Forbidden",
        "Unauthorized",
        "permission denied",
        "valid credential",
    ]) {
        Error::Denied(text)
    } else if mentions(&[
        "Unsupported ",
        "Invalid ",
        "Missing required",
        "decrypt",
        "does not exist",
    ]) {
        Error::Settings(text)
    } else {
        Error::Unavailable(text)
    }
}
