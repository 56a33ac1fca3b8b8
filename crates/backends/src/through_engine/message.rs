//! Reading what the engine says about a backend. It has no JSON for any of this.

use terrace_statemgr::{Error, LockInfo};

/// The holder that a refusal to lock names.
pub(super) fn lock_info(said: &str) -> Option<LockInfo> {
    let (_, record) = said.split_once("Lock Info:")?;
    let field = |name: &str| {
        let value =
            record.lines().find_map(|line| line.trim().strip_prefix(name)?.strip_prefix(':'));
        value.unwrap_or_default().trim().to_owned()
    };
    Some(LockInfo {
        id: field("ID").into(),
        operation: field("Operation"),
        info: field("Info"),
        who: field("Who"),
        version: field("Version"),
        created: field("Created"),
        path: field("Path"),
    })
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
    let text = lines.collect::<Vec<_>>().join(" ");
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
