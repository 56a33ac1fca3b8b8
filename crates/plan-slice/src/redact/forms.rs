//! The spellings that a secret can have in the engines' output.

use std::collections::BTreeSet;
use std::fmt::Write;

use terrace_address::Key;

use crate::json::Json;
use crate::neutralise;

/// Every spelling of `secret` to look for, each with its white space collapsed.
pub(super) fn spellings(secret: &str) -> BTreeSet<String> {
    let json = json_escaped(secret);
    let html = html_escaped(&json);
    let mut forms = vec![
        secret.to_owned(),
        neutralise(secret),
        go_escaped(secret),
        unquote(&Key::String(secret.to_owned()).to_string(), 2),
        // Inside a JSON document that is itself a string.
        json_escaped(&json),
        json_escaped(&html),
        json,
        html,
    ];
    // A heredoc's lines each get an indentation and a `+` or `-`.
    forms.extend(secret.lines().flat_map(|line| [line.to_owned(), neutralise(line)]));
    forms.iter().map(|form| Collapsed::new(form.trim()).text).collect()
}

fn unquote(quoted: &str, quotes: usize) -> String {
    quoted[quotes..quoted.len() - quotes].to_owned()
}

fn json_escaped(text: &str) -> String {
    unquote(&Json::from(text).to_string(), 1)
}

/// As `jsonencode` writes it.
fn html_escaped(json: &str) -> String {
    ['<', '>', '&', '\u{2028}', '\u{2029}']
        .into_iter()
        .fold(json.to_owned(), |text, c| text.replace(c, &format!("\\u{:04x}", u32::from(c))))
}

/// As Go's `%q` writes it, which the plan's text uses for strings of one line.
fn go_escaped(text: &str) -> String {
    let mut escaped = String::new();
    for c in text.chars() {
        let _ = match "\x07\x08\x0b\x0c".find(c) {
            Some(index) => write!(escaped, "\\{}", &"abvf"[index..=index]),
            None if c.is_ascii_control() && !"\n\r\t".contains(c) => {
                write!(escaped, "\\x{:02x}", u32::from(c))
            }
            None => write!(escaped, "{}", unquote(&Key::String(c.into()).to_string(), 2)),
        };
    }
    escaped
}

/// Text with each run of white space as one space, so that wrapping it hides nothing.
pub(super) struct Collapsed {
    pub(super) text: String,
    /// After each shortened run: the offset in `text`, and the bytes dropped so far.
    dropped: Vec<(usize, usize)>,
}

impl Collapsed {
    pub(super) fn new(original: &str) -> Self {
        let mut text = String::with_capacity(original.len());
        let mut dropped: Vec<(usize, usize)> = Vec::new();
        for (offset, c) in original.char_indices() {
            if !c.is_ascii_whitespace() {
                text.push(c);
            } else if !text.ends_with(' ') {
                text.push(' ');
            } else {
                dropped.pop_if(|(at, _)| *at == text.len());
                dropped.push((text.len(), offset + 1 - text.len()));
            }
        }
        Collapsed { text, dropped }
    }

    pub(super) fn original_offset(&self, offset: usize) -> usize {
        let runs = self.dropped.partition_point(|(at, _)| *at <= offset);
        offset + runs.checked_sub(1).map_or(0, |run| self.dropped[run].1)
    }
}
