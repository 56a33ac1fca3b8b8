//! White space. A state is held as compact JSON, and gets its layout back when it is written.

use crate::{Error, MAX_DEPTH};

/// How a file was laid out: Terraform indents by two spaces, OpenTofu writes one line.
#[derive(Clone)]
pub(crate) struct Layout {
    /// The line ending and one level of indent, unless everything is on one line.
    lines: Option<(&'static str, String)>,
    /// What follows the closing brace.
    end: String,
}

/// Bounds the growth of a file whose first line alone is indented far.
const MAX_INDENT: usize = 8;

impl Default for Layout {
    fn default() -> Self {
        Layout { lines: Some(("\n", "  ".into())), end: "\n".into() }
    }
}

impl Layout {
    pub(crate) fn of(text: &str) -> Self {
        let body = text.trim_start().strip_prefix('{').unwrap_or_default();
        let lines = ["\n", "\r\n"].into_iter().find_map(|newline| {
            let indent = body.strip_prefix(newline)?.chars().take(MAX_INDENT);
            Some((newline, indent.take_while(|c| matches!(c, ' ' | '\t')).collect()))
        });
        Layout { lines, end: text[text.trim_end().len()..].to_owned() }
    }

    /// Lays out compact JSON.
    pub(crate) fn apply(&self, compact: String) -> String {
        let Some((newline, indent)) = &self.lines else { return compact + &self.end };
        let mut out = String::with_capacity(compact.len() * 3 / 2);
        let line = |out: &mut String, depth: usize| {
            out.push_str(newline);
            (0..depth).for_each(|_| out.push_str(indent));
        };
        let bytes = compact.as_bytes();
        let (mut at, mut copied, mut depth) = (0, 0, 0);
        while at < bytes.len() {
            let byte = bytes[at];
            at += 1;
            match byte {
                b'"' => at = string_end(&compact, at),
                b'{' | b'[' if matches!(bytes.get(at), Some(b'}' | b']')) => at += 1,
                b'{' | b'[' | b',' => {
                    out.push_str(&compact[std::mem::replace(&mut copied, at)..at]);
                    depth += usize::from(byte != b',');
                    line(&mut out, depth);
                }
                b':' => {
                    out.push_str(&compact[std::mem::replace(&mut copied, at)..at]);
                    out.push(' ');
                }
                b'}' | b']' => {
                    out.push_str(&compact[std::mem::replace(&mut copied, at - 1)..at - 1]);
                    depth -= 1;
                    line(&mut out, depth);
                }
                _ => {}
            }
        }
        out + &compact[copied..] + &self.end
    }
}

/// Removes the white space from valid JSON, and checks its depth on the way.
pub(crate) fn compact(text: &str) -> Result<String, Error> {
    let mut out = String::with_capacity(text.len());
    let bytes = text.as_bytes();
    let (mut at, mut copied, mut depth) = (0, 0, 0);
    while at < bytes.len() {
        at += 1;
        match bytes[at - 1] {
            b'"' => at = string_end(text, at),
            b'{' | b'[' if depth == MAX_DEPTH => return Err(Error::TooDeep),
            b'{' | b'[' => depth += 1,
            b'}' | b']' => depth -= 1,
            b' ' | b'\t' | b'\r' | b'\n' => {
                if copied + 1 < at {
                    out.push_str(&text[copied..at - 1]);
                }
                copied = at;
            }
            _ => {}
        }
    }
    Ok(out + &text[copied..])
}

/// The offset after the closing quote of the string whose content starts at `at`.
fn string_end(text: &str, mut at: usize) -> usize {
    let bytes = text.as_bytes();
    while at < bytes.len() && bytes[at] != b'"' {
        at += if bytes[at] == b'\\' { 2 } else { 1 };
    }
    bytes.len().min(at + 1)
}

/// Appends JSON with the escapes that Go's encoder adds. These characters occur only in strings.
pub(crate) fn push_escaped(out: &mut String, json: &str) {
    let mut copied = 0;
    for (at, found) in json.match_indices(['<', '>', '&', '\u{2028}', '\u{2029}']) {
        out.push_str(&json[copied..at]);
        out.push_str(match found {
            "<" => "\\u003c",
            ">" => "\\u003e",
            "&" => "\\u0026",
            "\u{2028}" => "\\u2028",
            _ => "\\u2029",
        });
        copied = at + found.len();
    }
    out.push_str(&json[copied..]);
}
