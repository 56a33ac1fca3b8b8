//! Masks the plan that people read.
//!
//! The engine's text does not say which value is where. So an attribute that holds a secret in
//! clear is written anew from the redacted plan, and none of the engine's lines for it are kept.

use std::cell::Cell;
use std::collections::BTreeMap;

use terrace_address::{scan, without_keys};

use super::addresses::{Addresses, map_keys};
use super::render::{self, Diff};
use super::values::Concealer;
use super::{MASK, Secrets};
use crate::json::{Json, entries, items};
use crate::text::{comment, listing};
use crate::{Action, Change, Slice, neutralise};

/// The columns in which the names of a resource's attributes and of the outputs start.
const ATTRIBUTES: usize = 8;
const FORGOTTEN_ATTRIBUTES: usize = 4;
const OUTPUTS: usize = 4;
const FORCES: &str = " # forces replacement";

impl Slice {
    /// This plan's text, as [`whole_text`](crate::whole_text) gives it, without its secrets.
    ///
    /// It hides the values that [`Slice::redacted`] conceals, and has the same addresses.
    pub fn redacted_text(
        &self,
        text: &str,
        secrets: &Secrets,
        conceal: &dyn Fn(&Json) -> String,
    ) -> String {
        let secrets = self.with_own(secrets);
        let for_keys = Concealer::new(&secrets, conceal);
        // Numbering the secrets tells which of them change, whatever `conceal` gives.
        let count = Cell::new(0);
        let number = |_: &Json| format!("(sensitive:{})", count.replace(count.get() + 1));
        let mut concealer = Concealer::new(&secrets, &number);
        concealer.tells_all_apart = true;
        let addresses = Addresses::of(self.json(), &for_keys, None);
        let mut masker = Masker { slice: self, concealer, addresses, lines: Vec::new() };
        masker.text(&Vec::from_iter(text.split('\n')));
        masker.lines.join("\n")
    }
}

struct Masker<'a> {
    slice: &'a Slice,
    concealer: Concealer<'a>,
    addresses: Addresses<'a>,
    /// The result so far.
    lines: Vec<String>,
}

impl Masker<'_> {
    fn text(&mut self, mut lines: &[&str]) {
        let (changes, drift) = (by_header(self.slice.changes()), by_header(self.slice.drift()));
        let (mut listed, mut header) = (&changes, HeaderKey::default());
        while let Some((&line, rest)) = lines.split_first() {
            lines = rest;
            if let Some((address, words)) = comment(line).and_then(scan) {
                header = header_key(address, words);
                self.header(line, listed.contains_key(&header));
                let count = lines.iter().take_while(|line| lead(line) == ATTRIBUTES).count();
                if let (Some(change), 1..) = (changes.get(&header), count) {
                    lines = &lines[count..];
                    self.list(change);
                }
            } else if opens_resource(line) {
                self.lines.push(line.to_owned());
                let (body, column) = take_body(&mut lines);
                match listed.get(&header) {
                    Some(change) => self.resource(body, column, change),
                    None => self.unmatched(body, &header.0, listed),
                }
            } else if line == "Changes to Outputs:" {
                self.lines.push(line.to_owned());
                let body = take_inside(&mut lines, OUTPUTS - 2);
                self.outputs(body);
            } else {
                if line.starts_with("Note: Objects have changed outside of ") {
                    listed = &drift;
                } else if line.ends_with(" the following actions:") {
                    listed = &changes;
                }
                self.other(&[line]);
            }
        }
    }

    /// A header holds addresses and the engine's own words.
    fn header(&mut self, line: &str, is_in_plan: bool) {
        let (mut masked, mut rest) = (String::new(), line);
        while let Some(c) = rest.chars().next() {
            let Some((address, after)) = scan(rest) else {
                masked.push(c);
                rest = &rest[c.len_utf8()..];
                continue;
            };
            if !is_in_plan && self.addresses.hides_a_key_of(&without_keys(address)) {
                // The engine has garbled the key, so it cannot be told from the secret ones.
                masked += &map_keys(address, &mut |_, _| MASK.to_owned());
            } else {
                masked += &self.addresses.address(address);
            }
            rest = after;
        }
        self.lines.push(masked);
    }

    /// Lines that are no object's values. A note under a header may repeat an instance's key.
    fn other(&mut self, lines: &[&str]) {
        for line in lines {
            let line = match line.strip_prefix("  # (because key ") {
                Some(_) => self.with_key_of_header(line),
                None => self.concealer.secrets.mask(line),
            };
            self.lines.push(line);
        }
    }

    /// `(because key ["a"] is not in for_each map)`, with the key as the header has it.
    fn with_key_of_header(&self, note: &str) -> String {
        let header = self.lines.iter().rev().find_map(|line| comment(line).and_then(scan));
        let mut last = MASK.to_owned();
        map_keys(header.map_or("", |(address, _)| address), &mut |_, key| {
            key.clone_into(&mut last);
            last.clone()
        });
        map_keys(note, &mut |_, _| last.clone())
    }

    fn resource(&mut self, body: &[&str], column: usize, change: &Change<'_>) {
        let clear = &change.entry["change"];
        let masked = self.concealer.resource_change(change.entry, &Json::Null);
        let (mut written, obeys_marks) = (Vec::new(), obeys_marks(body));
        for lines in entries_of(body, column) {
            let Some(name) = name_in(lines[0], column) else {
                self.other(lines);
                continue;
            };
            let (clear, masked) = (Diff::of(clear).child(name), Diff::of(&masked).child(name));
            let marks = ["before_sensitive", "after_sensitive"];
            let marks = marks.map(|field| &change.entry["change"][field][name]);
            if !gives_away(clear, masked, obeys_marks.then_some(marks)) {
                self.keep(lines, clear);
            } else if !written.contains(&name) {
                // The nested blocks of one type are all in this one attribute.
                written.push(name);
                let stays = change.action == Action::Forget;
                let value = if stays { Diff { after: masked.before, ..masked } } else { masked };
                self.write(lines, column, name, value);
            }
        }
    }

    /// The values of an object that the engine did not print, which follow its header directly.
    fn list(&mut self, change: &Change<'_>) {
        let masked = self.concealer.resource_change(change.entry, &Json::Null);
        let values = neutralise(&render::with_plain_masks(&listing::values(&masked)));
        self.lines.extend(values.lines().skip(1).map(str::to_owned));
    }

    fn outputs(&mut self, body: &[&str]) {
        let mut written = Vec::new();
        for lines in entries_of(body, OUTPUTS) {
            let name = name_in(lines[0], OUTPUTS).unwrap_or_default();
            let change = &self.slice.json()["output_changes"][name];
            let masked = self.concealer.output_change(name, change, &Json::Null);
            let (clear, masked) = (Diff::of(change), Diff::of(&masked));
            let marks = [&change["before_sensitive"], &change["after_sensitive"]];
            if !gives_away(clear, masked, obeys_marks(lines).then_some(marks)) {
                self.keep(lines, clear);
            } else if !written.contains(&name) {
                written.push(name);
                self.write(lines, OUTPUTS, name, masked);
            }
        }
    }

    /// The values of an object whose key the engine has garbled, so that it could be any instance
    /// of its block.
    fn unmatched(&mut self, body: &[&str], address: &str, listed: &ByHeader<'_>) {
        let block = without_keys(address);
        let mut instances =
            listed.values().filter(|it| without_keys(it.address) == block).peekable();
        let is_plain = |change: &Change<'_>| {
            self.concealer.resource_change(change.entry, &Json::Null) == change.entry["change"]
        };
        if instances.peek().is_some() && instances.all(is_plain) {
            self.lines.extend(body.iter().map(|line| (*line).to_owned()));
        } else {
            self.lines.push(format!("{:ATTRIBUTES$}# (values hidden: they may hold a secret)", ""));
        }
    }

    fn keep(&mut self, lines: &[&str], value: Diff<'_>) {
        if value.is_absent() {
            self.other(lines);
        } else {
            self.lines.extend(lines.iter().map(|line| (*line).to_owned()));
        }
    }

    /// Writes a value in the place of the engine's `lines`.
    fn write(&mut self, lines: &[&str], column: usize, name: &str, value: Diff<'_>) {
        let padding = lines[0][column + name.len()..].split_once("= ");
        let padding = padding.map(|(spaces, _)| spaces).filter(|it| it.trim().is_empty());
        let label = format!("{name}{}= ", padding.unwrap_or(" "));
        let mut written = render::entry(column, &label, value);
        if lines.iter().any(|line| line.ends_with(FORCES)) {
            written.insert_str(written.find('\n').unwrap_or(written.len()), FORCES);
        }
        self.lines.push(neutralise(&written));
        self.lines.extend(lines.iter().rev().take_while(|it| it.is_empty()).map(|_| String::new()));
    }
}

/// An instance's address as a header has it, and its deposed key.
type HeaderKey = (String, Option<String>);

type ByHeader<'a> = BTreeMap<HeaderKey, Change<'a>>;

fn by_header(changes: Vec<Change<'_>>) -> ByHeader<'_> {
    let key = |change: &Change<'_>| (neutralise(change.address), change.deposed.map(str::to_owned));
    changes.into_iter().map(|change| (key(&change), change)).collect()
}

/// `words` is what follows the first address of a header.
fn header_key(address: &str, words: &str) -> HeaderKey {
    let moved_to = words.strip_prefix(" has moved to ").and_then(scan);
    let (address, words) = moved_to.unwrap_or((address, words));
    let deposed = words.strip_prefix(" (deposed object ").and_then(|rest| rest.split_once(')'));
    (address.to_owned(), deposed.map(|(key, _)| key.to_owned()))
}

/// How many columns the indentation and the sign of a line take.
fn lead(line: &str) -> usize {
    let signed = line.trim_start_matches(' ');
    let signs = ["+ ", "- ", "~ ", ". ", "<= ", "-/+ ", "+/- ", "./+ ", "+/. "];
    let rest = signs.iter().find_map(|sign| signed.strip_prefix(sign)).unwrap_or(signed);
    line.len() - rest.len()
}

fn opens_resource(line: &str) -> bool {
    let (start, rest) = line.split_at(lead(line));
    start.len() <= 4 && (rest.starts_with("resource \"") || rest.starts_with("data \""))
}

/// Takes from `lines` the body of a resource, with the column of its attributes. OpenTofu writes
/// the body of one that it forgets further to the left than all others.
fn take_body<'a, 'b>(lines: &mut &'a [&'b str]) -> (&'a [&'b str], usize) {
    let mut rest = *lines;
    let body = take_inside(&mut rest, FORGOTTEN_ATTRIBUTES);
    if rest.first() == Some(&"}") {
        *lines = rest;
        return (body, FORGOTTEN_ATTRIBUTES);
    }
    (take_inside(lines, ATTRIBUTES - 2), ATTRIBUTES)
}

/// Takes from `lines` the first ones that are indented by at least `indent`.
fn take_inside<'a, 'b>(lines: &mut &'a [&'b str], indent: usize) -> &'a [&'b str] {
    let is_inside = |line: &&&str| line.bytes().take(indent).all(|byte| byte == b' ');
    let (inside, rest) = lines.split_at(lines.iter().take_while(is_inside).count());
    *lines = rest;
    inside
}

/// Cuts a body before each line that starts an attribute or a note. All the lines of a value are
/// further to the right, but for the one that closes it.
fn entries_of<'a, 'b>(body: &'a [&'b str], column: usize) -> impl Iterator<Item = &'a [&'b str]> {
    body.chunk_by(move |_, line| {
        let rest = &line[lead(line)..];
        let closes =
            rest.starts_with(['}', ']', ')']) || rest.split([' ', ',']).next() == Some("EOT");
        rest.is_empty() || lead(line) > column || closes
    })
}

fn name_in(line: &str, column: usize) -> Option<&str> {
    let name = line.get(column..)?.split([' ', '.', '[']).next()?;
    (lead(line) == column && !name.is_empty() && name != "#").then_some(name)
}

/// OpenTofu prints marked values too if it is given `-show-sensitive`.
fn obeys_marks(lines: &[&str]) -> bool {
    lines.iter().any(|it| it.contains("(sensitive value)") || it.contains("(or was) sensitive"))
}

/// Whether the engine, which hides what has `marks`, shows something that is concealed.
fn gives_away(clear: Diff<'_>, masked: Diff<'_>, marks: Option<[&Json; 2]>) -> bool {
    let marks = marks.unwrap_or([&Json::Null; 2]);
    differs(clear.before, masked.before, marks)
        || differs(clear.after, masked.after, marks)
        || differs(clear.unknown, masked.unknown, marks)
}

/// Whether `masked` is another value than `clear` where neither mask has a mark.
fn differs(clear: &Json, masked: &Json, marks: [&Json; 2]) -> bool {
    match clear {
        _ if marks.iter().any(|mark| **mark == true) => false,
        Json::Array(_) => items(clear)
            .iter()
            .enumerate()
            .any(|(index, item)| differs(item, &masked[index], marks.map(|mark| &mark[index]))),
        Json::Object(_) => entries(clear).any(|(key, item)| {
            masked.get(key).is_none_or(|it| differs(item, it, marks.map(|mark| &mark[key])))
        }),
        _ => clear != masked,
    }
}
