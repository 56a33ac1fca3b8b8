//! Text for a terminal or a log.

mod applied;
mod list;
mod offers;
mod plan;
mod recovery;

use std::fmt::{Display, Write as _};

use anstyle::{AnsiColor, Style};
use terrace_apply_output::Diagnostic;
use terrace_config::InstanceId;
use unicode_width::UnicodeWidthStr;

pub use applied::{applied, unapproved};
pub(crate) use list::describe;
pub use list::{comparisons, listing, outputs, why};
pub use offers::{found_offers, offer, offer_changes, offer_status, own_offers, users};
pub(crate) use plan::{notes, tags};
pub use plan::{plan, plan_root, plan_summary};
pub use recovery::recovery;

const PLAIN: Style = Style::new();
const BOLD: Style = Style::new().bold();
const DIM: Style = Style::new().dimmed();
const RED: Style = AnsiColor::Red.on_default().bold();
const GREEN: Style = AnsiColor::Green.on_default();
const YELLOW: Style = AnsiColor::Yellow.on_default();

/// A user's text with control characters made visible, so that it cannot drive the terminal.
pub fn clean(text: impl Display) -> String {
    terrace_plan_slice::neutralise(&text.to_string()).to_string()
}

/// A line that starts with `error:`.
pub fn error(message: impl Display) -> String {
    format!("{RED}error:{RED:#} {}\n", clean(message))
}

/// A line that starts with `warning:`.
pub fn warning(message: impl Display) -> String {
    format!("{YELLOW}warning:{YELLOW:#} {}\n", clean(message))
}

/// `1 root`, `2 roots`.
pub fn roots(count: usize) -> String {
    counted(count, "root")
}

/// A count and a noun whose plural ends in `s`.
pub(crate) fn counted(count: usize, noun: &str) -> String {
    format!("{count} {noun}{}", if count == 1 { "" } else { "s" })
}

/// The first few of some names.
pub fn few(ids: &[impl Display]) -> String {
    const SHOWN: usize = 3;
    let names: Vec<_> = ids.iter().take(SHOWN).map(clean).collect();
    match ids.len().saturating_sub(SHOWN) {
        0 => names.join(", "),
        more => format!("{} and {more} more", names.join(", ")),
    }
}

/// Errors and warnings. One that several roots share is given once.
pub fn diagnostics<'a>(
    found: impl IntoIterator<Item = (&'a InstanceId, &'a Diagnostic)>,
) -> String {
    let mut distinct: Vec<(Vec<&InstanceId>, &Diagnostic)> = Vec::new();
    let mut places = std::collections::BTreeMap::new();
    for (id, found) in found {
        let key =
            (found.error, &found.summary, &found.detail, &found.address, &found.file, found.line);
        let at = *places.entry(key).or_insert(distinct.len());
        match distinct.get_mut(at) {
            Some((ids, _)) if ids.last() == Some(&id) => {}
            Some((ids, _)) => ids.push(id),
            None => distinct.push((vec![id], found)),
        }
    }
    let mut text = String::new();
    for (ids, found) in distinct {
        let headline = format!("{}: {}", few(&ids), found.summary);
        text += &if found.error { error(headline) } else { warning(headline) };
        text += &indented(&details(found), "  ");
    }
    text
}

/// A diagnostic's place and detail.
pub(crate) fn details(found: &Diagnostic) -> String {
    let line = found.line.map(|line| format!(":{line}")).unwrap_or_default();
    let place = found.file.as_ref().map(|file| format!("at {file}{line}"));
    let object = found.address.as_ref().map(|address| format!("in {address}"));
    let place: Vec<_> = place.into_iter().chain(object).collect();
    format!("{}\n{}", place.join(", "), found.detail).trim().to_owned()
}

fn indented(text: &str, indent: &str) -> String {
    let line = |line: &str| format!("{}\n", format!("{indent}{}", clean(line)).trim_end());
    text.lines().map(line).collect()
}

/// Rows of styled cells under a heading, in aligned columns.
fn table(heading: &[&str], rows: Vec<Vec<(Style, String)>>) -> String {
    let heading = heading.iter().map(|name| (DIM, (*name).to_owned())).collect();
    let rows: Vec<Vec<_>> = std::iter::once(heading).chain(rows).collect();
    let width = |column: usize| {
        rows.iter().filter_map(|row| row.get(column)).map(|(_, cell)| cell.width()).max()
    };
    let widths: Vec<_> = (0..).map_while(width).collect();
    let mut text = String::new();
    for row in &rows {
        let used = row.iter().rposition(|(_, cell)| !cell.is_empty()).unwrap_or(0);
        for (column, (style, cell)) in row.iter().enumerate().take(used + 1) {
            let gap = if column == used { 0 } else { widths[column] + 2 - cell.width() };
            let _ = write!(text, "{style}{cell}{style:#}{:gap$}", "");
        }
        text.push('\n');
    }
    text
}

/// A count for a table, where zeros would hide the others.
fn number(count: usize, style: Style) -> (Style, String) {
    if count == 0 { (DIM, "-".to_owned()) } else { (style, count.to_string()) }
}

fn count_cells(counts: terrace_plan_slice::Counts) -> [(Style, String); 3] {
    [number(counts.add, GREEN), number(counts.change, YELLOW), number(counts.destroy, RED)]
}

/// The counts that have no column.
fn rare_counts(counts: terrace_plan_slice::Counts) -> impl Iterator<Item = String> {
    let named = [(counts.import, "import"), (counts.r#move, "move"), (counts.forget, "forget")];
    named.into_iter().filter(|(count, _)| *count > 0).map(|(count, name)| format!("{name} {count}"))
}
