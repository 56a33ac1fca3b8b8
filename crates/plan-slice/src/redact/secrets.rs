use std::collections::BTreeSet;
use std::fmt;
use std::ops::Range;
use std::sync::OnceLock;

use aho_corasick::AhoCorasick;
use terrace_address::scan;

use super::forms::{Collapsed, spellings};
use super::gather;
use crate::Slice;
use crate::json::Json;
use crate::text::comment;

/// What stands for a secret in masked text.
pub const MASK: &str = "(sensitive)";

/// Anything shorter turns up everywhere by chance.
const WORD: usize = 4;
/// Anything this long does not.
const DISTINCTIVE: usize = 8;

/// Values to hide wherever they turn up, marked or not.
///
/// The engines drop the mark from a sensitive output that another root reads, so a secret is
/// recognised by its text:
///
/// | Bytes | Found |
/// |---|---|
/// | 8 or more | anywhere |
/// | 4 to 7 | as a word, except where a plan's text names a resource or an attribute |
/// | 1 to 3 | as a whole string |
///
/// Booleans, numbers under four characters and the keys of a map are hidden only where they are
/// marked. A secret that was transformed, as by `base64encode` or `upper`, is not recognised.
#[derive(Clone, Default)]
pub struct Secrets {
    whole: BTreeSet<String>,
    patterns: BTreeSet<String>,
    searcher: OnceLock<Option<AhoCorasick>>,
}

impl Secrets {
    /// Adds the strings and numbers in `value`, and those in any string that is a JSON document.
    pub fn add(&mut self, value: &Json) {
        match value {
            Json::Null | Json::Bool(_) => {}
            Json::Number(number) if number.as_str().len() < WORD => {}
            Json::Number(number) => self.add_text(number.as_str()),
            Json::String(text) => self.add_text(text),
            Json::Array(items) => items.iter().for_each(|item| self.add(item)),
            Json::Object(map) => map.values().for_each(|item| self.add(item)),
        }
    }

    /// Adds what a plan marks as sensitive, before and after: outputs, attributes and variables.
    /// Arguments of providers and of remote states count if they are named like credentials.
    pub fn add_from(&mut self, slice: &Slice) {
        gather::secrets(slice.json(), &mut |value| self.add(value));
    }

    /// Whether there is nothing to hide.
    pub fn is_empty(&self) -> bool {
        self.whole.is_empty()
    }

    /// `text` with [`MASK`] for each secret, be it escaped, wrapped or spread over a heredoc.
    pub fn mask(&self, text: &str) -> String {
        let mut spans = self.find(text);
        if spans.iter().any(|span| span.len() < DISTINCTIVE) {
            let names = structure(text);
            spans.retain(|span| {
                let next = names.get(names.partition_point(|name| name.end < span.end));
                span.len() >= DISTINCTIVE || next.is_none_or(|name| name.start > span.start)
            });
        }
        replace(text, spans, &|_| MASK.to_owned())
    }

    fn add_text(&mut self, text: &str) {
        if text.trim().is_empty() || !self.whole.insert(text.to_owned()) {
            return;
        }
        self.searcher.take();
        if text.len() < WORD {
            self.patterns.insert(Json::from(text).to_string());
            return;
        }
        self.patterns.extend(spellings(text).into_iter().filter(|form| form.len() >= WORD));
        // The engines print such a string taken apart, as a call of `jsonencode`.
        if text.trim_start().starts_with(['{', '['])
            && let Ok(document) = serde_json::from_str(text)
        {
            self.add(&document);
        }
    }

    pub(super) fn is_whole_secret(&self, text: &str) -> bool {
        self.whole.contains(text)
    }

    /// Where `text` holds a secret. The spans may overlap.
    pub(super) fn find(&self, text: &str) -> Vec<Range<usize>> {
        if self.patterns.is_empty() || text.is_empty() {
            return Vec::new();
        }
        let Some(searcher) = self.searcher.get_or_init(|| AhoCorasick::new(&self.patterns).ok())
        else {
            // With gigabytes of secrets there is no searching, and no text is known to be safe.
            return std::iter::once(0..text.len()).collect();
        };
        let collapsed = Collapsed::new(text);
        let mut spans: Vec<Range<usize>> = Vec::new();
        for found in searcher.find_overlapping_iter(&collapsed.text) {
            let mut span =
                collapsed.original_offset(found.start())..collapsed.original_offset(found.end());
            let secret = &text[span.clone()];
            if secret.len() < WORD + 2 && secret.starts_with('"') && secret.ends_with('"') {
                span = span.start + 1..span.end - 1;
            } else if found.len() < DISTINCTIVE && !is_word(text, &span) {
                continue;
            }
            // Matches come in the order of their ends; merging here keeps the list short.
            while let Some(last) = spans.pop_if(|last| last.end > span.start) {
                span = span.start.min(last.start)..span.end.max(last.end);
            }
            spans.push(span);
        }
        spans
    }
}

impl fmt::Debug for Secrets {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "Secrets({} values)", self.whole.len())
    }
}

fn is_word(text: &str, span: &Range<usize>) -> bool {
    let (before, after) = (&text[..span.start], &text[span.end..]);
    let escape = ["\\n", "\\r", "\\t"].iter().any(|escape| before.ends_with(escape));
    (escape || !before.ends_with(char::is_alphanumeric))
        && !after.starts_with(char::is_alphanumeric)
}

/// `text` with each span replaced. Spans that overlap count as one.
pub(super) fn replace(
    text: &str,
    mut spans: Vec<Range<usize>>,
    with: &dyn Fn(&str) -> String,
) -> String {
    spans.sort_by_key(|span| span.start);
    let mut spans = spans.into_iter().peekable();
    let mut result = String::with_capacity(text.len());
    let mut done = 0;
    while let Some(mut span) = spans.next() {
        while let Some(next) = spans.next_if(|next| next.start < span.end) {
            span.end = span.end.max(next.end);
        }
        result.push_str(&text[done..span.start]);
        result.push_str(&with(&text[span.clone()]));
        done = span.end;
    }
    result + &text[done..]
}

/// The parts of a plan's text that come from the configuration's names, never from its values.
fn structure(text: &str) -> Vec<Range<usize>> {
    let mut names = Vec::new();
    let mut start = 0;
    for line in text.split_inclusive('\n') {
        let body = line.trim_start_matches([' ', '+', '-', '~', '/', '<', '=', '.']);
        let lead = line.len() - body.len();
        let opens_block =
            lead <= 4 && (body.starts_with("resource \"") || body.starts_with("data \""));
        let length = if opens_block || line.starts_with("Plan: ") && line.contains(" to add") {
            line.len()
        } else if line.starts_with("  # (") || comment(line).and_then(scan).is_some() {
            line.find('"').unwrap_or(line.len())
        } else {
            let name =
                body.find([' ', '"']).filter(|end| body[*end..].trim_start().starts_with("= "));
            // Any deeper, and it could be a key of an object or a line of a heredoc.
            name.filter(|_| (4..=8).contains(&lead)).map_or(0, |end| lead + end)
        };
        if length > 0 {
            names.push(start..start + length);
        }
        start += line.len();
    }
    names
}
