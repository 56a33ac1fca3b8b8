//! The plan that people read, per member.

mod sections;

use std::collections::{BTreeMap, BTreeSet};
use std::fmt::Write;

use terrace_address::{owner, scan, strip_owner};

pub(crate) use self::sections::comment;
use self::sections::{Block, Output, Sections};
use crate::cut::is_generated;
use crate::{Counts, Slice};

/// Cuts the output of `plan -no-color` or `show -no-color` into a text for each named member.
///
/// A member's text has its drift, its changes, a `Plan:` line and its outputs, all in its own
/// addresses, or is empty. Progress, the legend, warnings and hints are left out. If the text and
/// the slice disagree, the changes are listed from the slice, with a note that says so.
///
/// Values that the engine printed in clear stay so: pass the result to [`crate::Secrets::mask`].
pub fn split_text(text: &str, members: &[(&str, &Slice)]) -> BTreeMap<String, String> {
    let all = Sections::read(text);
    let blank = all.headings_only();
    let mut shares: BTreeMap<&str, Sections<'_>> =
        members.iter().map(|(name, _)| (*name, blank.clone())).collect();
    for block in all.drift {
        if let Some(share) = owner(block.address).and_then(|name| shares.get_mut(name)) {
            share.drift.extend(strip_block(block));
        }
    }
    for block in all.actions {
        if let Some(share) = owner(block.address).and_then(|name| shares.get_mut(name)) {
            share.actions.extend(strip_block(block));
        }
    }
    for output in all.outputs {
        if let Some((member, name)) = output.name.split_once("__")
            && let Some(share) = shares.get_mut(member)
        {
            share.outputs.push(Output { name, ..output });
        }
    }
    members.iter().map(|(name, slice)| ((*name).to_owned(), render(&shares[name], slice))).collect()
}

/// What [`split_text`] gives for a member, for a root that was planned alone.
pub fn whole_text(text: &str, slice: &Slice) -> String {
    render(&Sections::read(text), slice)
}

/// `text` with control characters made visible, line feeds and tabs apart.
///
/// The engines print multi-line values raw, so a value could move the cursor or reverse a line.
pub fn neutralise(text: &str) -> String {
    let visible = |c: char| match c {
        '\n' | '\t' => c,
        '\0'..='\x1f' => char::from_u32(0x2400 + u32::from(c)).unwrap_or('\u{fffd}'),
        '\x7f'..='\u{9f}' | '\u{2028}'..='\u{202e}' | '\u{2066}'..='\u{2069}' => '\u{fffd}',
        _ => c,
    };
    text.chars().map(visible).collect()
}

fn strip_block(mut block: Block<'_>) -> Option<Block<'_>> {
    let member = owner(block.address)?;
    block.address = strip_owner(block.address).filter(|address| !is_generated(address))?;
    for (index, line) in block.lines.iter_mut().enumerate() {
        let note = comment(line).or_else(|| line.strip_prefix(' '));
        let names_addresses =
            note.is_some_and(|note| note.starts_with("(moved ") || note.starts_with("(because "));
        if index == 0 || names_addresses {
            *line = strip_addresses(line, member).into();
        }
    }
    Some(block)
}

/// Strips each address of `member` that is a word of `line`. What is quoted stays as it is.
fn strip_addresses(line: &str, member: &str) -> String {
    let mut stripped = String::with_capacity(line.len());
    let (mut quoted, mut escaped) = (false, false);
    let mut rest = line;
    loop {
        if !quoted
            && stripped.ends_with(' ')
            && rest.starts_with("module.")
            && let Some((address, after)) = scan(rest)
        {
            let own = strip_owner(address).filter(|_| owner(address) == Some(member));
            stripped.push_str(own.filter(|own| !own.is_empty()).unwrap_or(address));
            rest = after;
        }
        let Some(c) = rest.chars().next() else { return stripped };
        quoted ^= c == '"' && !escaped;
        escaped = c == '\\' && !escaped;
        stripped.push(c);
        rest = &rest[c.len_utf8()..];
    }
}

fn render(sections: &Sections<'_>, slice: &Slice) -> String {
    let mut paragraphs = Vec::new();
    let block = |block: &Block<'_>| block.lines.join("\n");
    let changes = slice.changes();
    if !sections.drift.is_empty() {
        paragraphs.push(sections.drift_heading.to_owned());
        paragraphs.extend(sections.drift.iter().map(block));
        if !changes.is_empty() {
            paragraphs.extend(sections.actions_heading.map(str::to_owned));
        }
    }
    let agrees = agrees(sections, slice);
    if agrees {
        paragraphs.extend(sections.actions.iter().map(block));
    } else {
        paragraphs.push(listing(slice));
    }
    if !changes.is_empty() || !slice.invocations().is_empty() {
        let mut line = format!("Plan: {}.", Counts { r#move: 0, ..slice.counts() });
        if !slice.invocations().is_empty() {
            let _ = write!(line, " Actions: {} to invoke.", slice.invocations().len());
        }
        paragraphs.push(line);
    }
    if agrees && !sections.outputs.is_empty() {
        paragraphs.push(outputs(&sections.outputs));
    }
    if paragraphs.is_empty() { String::new() } else { neutralise(&paragraphs.join("\n\n")) + "\n" }
}

/// Whether the text has a block for each change of the slice and no other.
fn agrees(sections: &Sections<'_>, slice: &Slice) -> bool {
    // Headers pass through the engine's colour tags, which eat a key like `["[red]"]`.
    fn before_keys<'a>(addresses: impl Iterator<Item = &'a str>) -> Vec<&'a str> {
        let mut starts: Vec<_> = addresses.filter_map(|a| a.split('[').next()).collect();
        starts.sort_unstable();
        starts
    }
    let names: BTreeSet<_> = sections.outputs.iter().map(|output| output.name.to_owned()).collect();
    names == slice.changed_outputs()
        && before_keys(sections.actions.iter().map(|block| block.address))
            == before_keys(slice.changes().iter().map(|change| change.address))
}

fn listing(slice: &Slice) -> String {
    let mut text =
        "The engine's text does not match its plan, so the changes are listed without values:"
            .to_owned();
    for change in slice.changes() {
        let _ = write!(text, "\n  # {}: {}", change.display_address(), change.action);
        if let Some(from) = change.moved_from {
            let _ = write!(text, ", moved from {from}");
        }
        if change.importing {
            text.push_str(", imported");
        }
    }
    for output in slice.output_changes() {
        let _ = write!(text, "\n  # output.{}: {}", output.name, output.action);
    }
    text
}

fn outputs(outputs: &[Output<'_>]) -> String {
    let width = |output: &Output<'_>| output.name.chars().count();
    // Alignment is for the eye, and one absurd name must not multiply the text.
    let widest = outputs.iter().map(width).max().unwrap_or(0).min(200);
    let mut text = "Changes to Outputs:".to_owned();
    for Output { symbol, name, lines } in outputs {
        let _ = write!(text, "\n  {symbol} {name:widest$} {}", lines.join("\n"));
    }
    text
}
