use std::collections::BTreeMap;

use terrace_address::scan;

use crate::{Event, Operation};

/// Each operation with its words for starting, going on and having finished.
const WORDS: [(Operation, &str, &str, &str); 4] = [
    (Operation::Create, "Creating...", "Still creating...", "Creation complete after "),
    (Operation::Update, "Modifying...", "Still modifying...", "Modifications complete after "),
    (Operation::Delete, "Destroying...", "Still destroying...", "Destruction complete after "),
    (Operation::Read, "Reading...", "Still reading...", "Read complete after "),
];

/// Reads the progress of an apply without `-json`, in colour or not.
///
/// Give it standard output only. Errors go to standard error, where they repeat a provisioner's
/// output without its prefix; read those with [`crate::diagnostics`]. A failure has no line of its
/// own, and shows as a start with no end.
#[derive(Debug, Clone, Default)]
pub struct TextReader {
    running: BTreeMap<(String, Operation), usize>,
}

impl TextReader {
    /// A reader that has seen nothing.
    pub fn new() -> TextReader {
        TextReader::default()
    }

    /// The event on the next line, if there is one.
    pub fn read_line(&mut self, line: &str) -> Option<Event> {
        let line = without_colour(line);
        let line = line.trim_start_matches('\u{feff}').trim_end_matches(['\r', '\n']);
        if let Some(rest) = line.strip_prefix("Action ") {
            return self.action(rest);
        }
        let (address, rest) = scan(line)?;
        let address = address.to_owned();
        let deposed = rest.strip_prefix(" (deposed object ").and_then(|rest| rest.split_once(')'));
        let rest = deposed.map_or(rest, |(_key, rest)| rest);
        if let Some(rest) = rest.strip_prefix(" (") {
            let line = rest.split_once("): ")?.1.to_owned();
            return Some(Event::Provisioner { address, line });
        }
        let rest = rest.strip_prefix(": ")?;
        for (action, start, still, complete) in WORDS {
            if rest.starts_with(start) {
                return Some(self.start(address, action));
            } else if rest.starts_with(still) {
                return Some(Event::Progress { address, action });
            } else if let Some(rest) = rest.strip_prefix(complete) {
                let id = rest.split_once('=').and_then(|(_, id)| id.strip_suffix(']'));
                return self.complete(address, action, id);
            }
        }
        None
    }

    fn action(&mut self, rest: &str) -> Option<Event> {
        let (stage, rest) = rest.split_once(": ")?;
        let address = scan(rest)?.0.to_owned();
        match stage {
            "started" => Some(self.start(address, Operation::Invoke)),
            "complete" => self.complete(address, Operation::Invoke, None),
            _ => None,
        }
    }

    fn start(&mut self, address: String, action: Operation) -> Event {
        *self.running.entry((address.clone(), action)).or_default() += 1;
        Event::Started { address, action }
    }

    /// Ids are printed raw, so one with a line break can spell a completion. It has no start.
    fn complete(&mut self, address: String, action: Operation, id: Option<&str>) -> Option<Event> {
        let running = self.running.get_mut(&(address.clone(), action))?;
        *running = running.checked_sub(1)?;
        Some(Event::Completed { address, action, id: id.map(str::to_owned) })
    }
}

/// `text` without its colour codes.
pub(crate) fn without_colour(text: &str) -> String {
    let mut pieces = text.split('\x1b');
    let mut plain = pieces.next().unwrap_or_default().to_owned();
    for piece in pieces {
        let parameters = |c: char| c.is_ascii_digit() || c == ';';
        let code = piece.strip_prefix('[').map(|rest| rest.trim_start_matches(parameters));
        match code.and_then(|rest| rest.strip_prefix('m')) {
            Some(rest) => plain.push_str(rest),
            None => plain.extend(["\x1b", piece]),
        }
    }
    plain
}
