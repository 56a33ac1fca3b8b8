//! Writes the change of one redacted value, in the manner of the engines.

use std::collections::BTreeSet;

use super::MASK;
use super::approved::{is_stand_in, split_stand_in};
use crate::json::{Json, any_set, entries, items};

/// How much further to the right each level of a value is.
const INDENT: usize = 4;

/// Both sides of a value.
#[derive(Clone, Copy)]
pub(super) struct Diff<'a> {
    pub(super) before: &'a Json,
    pub(super) after: &'a Json,
    pub(super) unknown: &'a Json,
}

impl<'a> Diff<'a> {
    pub(super) fn of(change: &'a Json) -> Self {
        Self {
            before: &change["before"],
            after: &change["after"],
            unknown: &change["after_unknown"],
        }
    }

    pub(super) fn child(self, step: impl serde_json::value::Index) -> Self {
        Self {
            before: &self.before[&step],
            after: &self.after[&step],
            unknown: &self.unknown[&step],
        }
    }

    pub(super) fn is_absent(self) -> bool {
        self.before.is_null() && !self.has_after()
    }

    fn has_after(self) -> bool {
        !self.after.is_null() || *self.unknown == true
    }

    fn old_side(self) -> Self {
        Self { after: &Json::Null, unknown: &Json::Null, ..self }
    }

    fn new_side(self) -> Self {
        Self { before: &Json::Null, ..self }
    }

    fn sign(self) -> char {
        match (self.before.is_null(), self.has_after()) {
            _ if self.before == self.after && !any_set(self.unknown) => ' ',
            (true, _) => '+',
            (false, false) => '-',
            (false, true) => '~',
        }
    }
}

/// The lines of one attribute or output, whose `label` starts in `column`.
pub(super) fn entry(column: usize, label: &str, diff: Diff<'_>) -> String {
    let end = if diff.sign() == '-' { " -> null" } else { "" };
    with_plain_masks(&(line(column, label, diff) + end))
}

/// The stand-ins tell which secrets change, and mean nothing to a reader.
pub(super) fn with_plain_masks(mut rest: &str) -> String {
    let mut text = String::new();
    while let Some((before, _, after)) = split_stand_in(rest) {
        text.extend([before, MASK]);
        rest = after;
    }
    text + rest
}

fn line(column: usize, label: &str, diff: Diff<'_>) -> String {
    format!("{:>width$} {label}{}", diff.sign(), value(column, diff), width = column - 1)
}

fn value(column: usize, diff: Diff<'_>) -> String {
    let Diff { before, after, unknown } = diff;
    let shown = if diff.has_after() { after } else { before };
    let is_alike = |test: fn(&Json) -> bool| {
        test(shown) && (before.is_null() || test(before)) && *unknown != true
    };
    if is_alike(|it| it.is_object() && !is_hidden(it)) {
        enclose(column, ("{", "}"), &attributes(column + INDENT, diff))
    } else if is_alike(Json::is_array) {
        enclose(column, ("[", "]"), &elements(column + INDENT, diff))
    } else if is_alike(|it| it.as_str().is_some_and(|text| text.contains('\n'))) {
        enclose(column, ("<<-EOT", "EOT"), &heredoc(column + INDENT, diff))
    } else if diff.sign() == '~' {
        format!("{} -> {}", value(column, diff.old_side()), value(column, diff.new_side()))
    } else if *unknown == true {
        "(known after apply)".to_owned()
    } else if is_hidden(shown) {
        MASK.to_owned()
    } else {
        shown.to_string()
    }
}

fn is_hidden(value: &Json) -> bool {
    fn shows_nothing(value: &Json) -> bool {
        match value {
            Json::Null => true,
            Json::String(text) => is_stand_in(text),
            Json::Array(items) => items.iter().all(shows_nothing),
            Json::Object(map) => map.iter().all(|(key, it)| is_stand_in(key) && shows_nothing(it)),
            _ => false,
        }
    }
    (value.is_string() || entries(value).next().is_some()) && shows_nothing(value)
}

fn enclose(column: usize, (open, close): (&str, &str), lines: &[String]) -> String {
    if lines.is_empty() {
        return format!("{open}{close}");
    }
    format!("{open}\n{}\n{:column$}{close}", lines.join("\n"), "")
}

fn attributes(column: usize, diff: Diff<'_>) -> Vec<String> {
    let keys = [diff.before, diff.after, diff.unknown].into_iter().flat_map(entries);
    let keys: BTreeSet<_> = keys.map(|(key, _)| key.as_str()).collect();
    let is_word = |key: &str| key.chars().all(|c| c.is_alphanumeric() || c == '_' || c == '-');
    let (mut shown, mut unchanged) = (Vec::new(), 0);
    for key in keys.into_iter().filter(|key| !diff.child(key).is_absent()) {
        if diff.sign() == '~' && diff.child(key).sign() == ' ' {
            unchanged += 1;
        } else if is_stand_in(key) {
            shown.push((MASK.to_owned(), diff.child(key)));
        } else if is_word(key) && !key.is_empty() {
            shown.push((key.to_owned(), diff.child(key)));
        } else {
            shown.push((Json::from(key).to_string(), diff.child(key)));
        }
    }
    // Alignment is for the eye, and one absurd key must not multiply the text.
    let width = shown.iter().map(|(key, _)| key.chars().count()).max().unwrap_or(0).min(200);
    let write = |(key, diff): &(String, Diff<'_>)| line(column, &format!("{key:width$} = "), *diff);
    shown.iter().map(write).chain(note_of_unchanged(column, unchanged, "attribute")).collect()
}

fn elements(column: usize, diff: Diff<'_>) -> Vec<String> {
    let (old, new) = (items(diff.before), items(diff.after));
    let write = |diff: Diff| line(column, "", diff) + ",";
    let mut all = Vec::new();
    if old.len() == new.len() {
        all.extend((0..new.len()).map(|index| diff.child(index)));
    } else {
        let (start, end) = common_ends(old, new);
        all.extend((start..old.len() - end).map(|index| diff.child(index).old_side()));
        all.extend((start..new.len() - end).map(|index| diff.child(index).new_side()));
    }
    if diff.sign() == '~' {
        all.retain(|element| element.sign() != ' ');
    }
    let kept = new.len().saturating_sub(all.iter().filter(|it| it.sign() != '-').count());
    all.into_iter().map(write).chain(note_of_unchanged(column, kept, "element")).collect()
}

fn heredoc(column: usize, diff: Diff<'_>) -> Vec<String> {
    let [old, new] =
        [diff.before, diff.after].map(|it| Vec::from_iter(it.as_str().unwrap_or("").lines()));
    let (start, end) = common_ends(&old, &new);
    let signs = if diff.sign() == '~' { ['-', '+'] } else { [' '; 2] };
    let runs = [
        (' ', &new[..start]),
        (signs[0], &old[start..old.len() - end]),
        (signs[1], &new[start..new.len() - end]),
        (' ', &new[new.len() - end..]),
    ];
    let width = column - 1;
    let lines = runs.into_iter().flat_map(|(sign, run)| run.iter().map(move |line| (sign, line)));
    lines.map(|(sign, line)| format!("{sign:>width$} {line}")).collect()
}

/// How many items two lists have in common at their start, and then at their end.
fn common_ends<T: PartialEq>(old: &[T], new: &[T]) -> (usize, usize) {
    let start = old.iter().zip(new).take_while(|(a, b)| a == b).count();
    let ends = old[start..].iter().rev().zip(new[start..].iter().rev());
    (start, ends.take_while(|(a, b)| a == b).count())
}

fn note_of_unchanged(column: usize, count: usize, what: &str) -> Option<String> {
    let plural = if count == 1 { "" } else { "s" };
    (count > 0).then(|| format!("{:column$}# ({count} unchanged {what}{plural} hidden)", ""))
}
