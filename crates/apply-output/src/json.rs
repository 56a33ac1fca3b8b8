use crate::{Diagnostic, Event, Json, Operation};

/// Reads one line of `apply -json`, or of `plan -json` or `init -json` for its diagnostics.
///
/// Messages that are no event, such as summaries, outputs and unknown types, give `None`. A line
/// that is not JSON becomes [`Event::Log`], unless it is a message that was cut off: that could be
/// the one with the outputs' values.
pub fn parse_json_line(line: &str) -> Option<Event> {
    let line = line.trim_start_matches('\u{feff}').trim_end();
    match serde_json::from_str::<Json>(line) {
        Ok(message) if message["type"].is_string() => event(&message),
        Err(error) if error.is_eof() && (line.is_empty() || line.starts_with('{')) => None,
        _ => Some(Event::Log(line.to_owned())),
    }
}

fn event(message: &Json) -> Option<Event> {
    let hook = &message["hook"];
    let (subject, stage) = match message["type"].as_str()? {
        "diagnostic" => return Some(Event::Diagnostic(diagnostic(&message["diagnostic"]))),
        "log" => return string(&message["@message"]).map(Event::Log),
        other => other.split_once('_')?,
    };
    let (address, action) = match (subject, stage) {
        ("provision", "progress") => return printed(&hook["resource"], &hook["output"]),
        ("action", "progress") => return printed(&hook["action"], &hook["message"]),
        ("action", _) => (string(&hook["action"]["addr"])?, Operation::Invoke),
        ("apply", _) => (string(&hook["resource"]["addr"])?, operation(hook["action"].as_str()?)?),
        _ => return None,
    };
    match stage {
        "start" => Some(Event::Started { address, action }),
        "progress" => Some(Event::Progress { address, action }),
        "complete" => Some(Event::Completed { address, action, id: string(&hook["id_value"]) }),
        "errored" => Some(Event::Errored { address, action }),
        _ => None,
    }
}

fn operation(action: &str) -> Option<Operation> {
    match action {
        "create" => Some(Operation::Create),
        "update" => Some(Operation::Update),
        "delete" => Some(Operation::Delete),
        "read" => Some(Operation::Read),
        _ => None,
    }
}

fn printed(subject: &Json, output: &Json) -> Option<Event> {
    Some(Event::Provisioner { address: string(&subject["addr"])?, line: string(output)? })
}

fn diagnostic(json: &Json) -> Diagnostic {
    Diagnostic {
        error: json["severity"] != "warning",
        summary: string(&json["summary"]).unwrap_or_default(),
        detail: json["detail"].as_str().unwrap_or_default().trim_end().to_owned(),
        address: string(&json["address"]),
        file: string(&json["range"]["filename"]),
        line: json["range"]["start"]["line"].as_u64().and_then(|line| line.try_into().ok()),
    }
}

fn string(value: &Json) -> Option<String> {
    value.as_str().filter(|text| !text.is_empty()).map(str::to_owned)
}
