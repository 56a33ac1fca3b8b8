//! A plan as one comment on a pull request.
//!
//! Users' text appears only in code spans and fenced blocks, where it can be no markup, link,
//! mention or command. Room goes first to the digest and the destroys, then to the table, and
//! last to the roots' blocks.

mod removals;

use std::fmt::Write as _;

use terrace_review::{PlanStatus, Review, RootReview};

use crate::diff::{self, Kind};
use crate::text::{self, clean};
use crate::view::{self, View, one_line};

/// The most characters in a GitHub comment. A report has no more bytes than this.
pub const LIMIT: usize = 65_535;

/// The first line of every report, by which a workflow finds its earlier comment.
pub const MARKER: &str = "<!-- terrace plan -->";

/// What the destroys leave for all that follows them.
const RESERVE: usize = 3000;

/// The room kept for a line that says what was left out.
const NOTICE: usize = 120;

/// A block with less room than this is not worth showing.
const SMALLEST_BLOCK: usize = 600;

const SHORTENED: &str = "\n_Shortened to fit one comment. `terrace show FILE` has all of it._\n";

/// The plan, or only one root of it, in at most [`LIMIT`] bytes.
pub fn plan(review: &Review, only: Option<&RootReview>) -> String {
    let view = View::new(review, only);
    let head = head(&view);
    let mut room = Room { left: LIMIT - head.len() - SHORTENED.len(), short: false };
    let removals = removals::section(view.roots, room.left - RESERVE, &mut room.short);
    room.left -= removals.len();

    // Where there is no room for all, the gravest are kept.
    let mut listed: Vec<_> = (0..view.roots.len()).collect();
    listed
        .sort_by_cached_key(|&at| (view::effect(&view.roots[at]), view::is_quiet(&view.roots[at])));
    let orphans = orphans(&view, &mut room);
    let table = table(&view, &listed, &mut room);
    let blocks = blocks(&view, &listed, &mut room);
    let shortened = if room.short { SHORTENED } else { "" };
    [&head, &table, &removals, &orphans, &blocks, shortened].concat()
}

struct Room {
    left: usize,
    /// Whether anything has been left out.
    short: bool,
}

impl Room {
    /// As many of `parts` as fit in `bytes`, from the first.
    fn take<T>(&mut self, mut parts: Vec<T>, bytes: usize, size: impl Fn(&T) -> usize) -> Vec<T> {
        let mut used = 0;
        let fitting = parts.iter().take_while(|part| {
            used += size(part);
            used <= bytes
        });
        let fitting = fitting.count();
        self.short |= fitting < parts.len();
        parts.truncate(fitting);
        parts
    }
}

fn head(view: &View<'_>) -> String {
    let mut text = format!("{MARKER}\n### {}\n", view.headline());
    let alerts = view.alerts();
    if !alerts.is_empty() {
        let _ = writeln!(text, "\n> [!CAUTION]\n> **{}**", alerts.join("**<br>\n> **"));
    }
    if let Some((digest, remarks)) = view.digest() {
        let _ = writeln!(text, "\n{}", format!("Digest: `{digest}`\n{remarks}").trim_end());
    }
    text
}

fn orphans(view: &View<'_>, room: &mut Room) -> String {
    if view.review.orphans.is_empty() {
        return String::new();
    }
    let lines = view.review.orphans.iter().map(|orphan| fenced('!', &one_line(orphan))).collect();
    let lines = room.take(lines, room.left / 4, String::len).concat();
    let text = format!("\n#### States without a root\n\n```diff\n{lines}```\n");
    room.left -= text.len();
    text
}

fn table(view: &View<'_>, gravest: &[usize], room: &mut Room) -> String {
    let row = |&at: &usize| {
        let root = &view.roots[at];
        let counts = root.counts();
        let number = |count: usize| if count == 0 { String::new() } else { count.to_string() };
        let bold = |text: String, is: bool| if is { format!("**{text}**") } else { text };
        let causes: Vec<_> = view::causes(root).iter().map(|cause| code(cause)).collect();
        let cells = [
            code(root.id.as_str()),
            bold(root.status.to_string(), root.status == PlanStatus::Error),
            root.wave.to_string(),
            number(counts.add),
            number(counts.change),
            bold(number(counts.destroy), counts.destroy > 0),
            text::few(&causes),
            view.tags(root),
        ];
        (!view::is_quiet(root)).then(|| (at, format!("| {} |\n", cells.join(" | "))))
    };
    let rows: Vec<_> = gravest.iter().filter_map(row).collect();
    let changed = rows.len();
    if changed == 0 {
        return String::new();
    }
    let mut rows = room.take(rows, room.left / 2, |(_, row)| row.len());
    rows.sort_unstable();
    let mut text = "\n| Root | Status | Wave | Add | Change | Destroy | Follows from | Notes |\n\
                    |---|---|--:|--:|--:|--:|---|---|\n"
        .to_owned();
    text.extend(rows.iter().map(|(_, row)| row.as_str()));
    for (count, what) in [
        (changed - rows.len(), "more with no room here"),
        (view.roots.len() - changed, "with no changes"),
    ] {
        if count > 0 {
            let _ = writeln!(text, "\nAnd {count} {what}.");
        }
    }
    room.left -= text.len();
    text
}

/// One root's folding block.
struct Block {
    at: usize,
    start: String,
    lines: Vec<String>,
}

const BLOCK_END: &str = "```\n\n</details>\n";

impl Block {
    fn of(at: usize, root: &RootReview) -> Option<Self> {
        if view::is_quiet(root) && root.diagnostics.is_empty() {
            return None;
        }
        let notes = text::notes(root).into_iter().map(|note| ('#', note));
        let problems =
            view::problems(root).map(|(error, text)| (if error { '!' } else { '#' }, text));
        let mut lines = Vec::new();
        let offers = root
            .offers
            .lines()
            .into_iter()
            .map(|line| (if line.contains(" BREAKS ") { '!' } else { '#' }, line));
        for (sign, text) in problems.chain(notes).chain(offers) {
            lines.extend(text.lines().map(|line| fenced(sign, line)));
        }
        lines.extend((!lines.is_empty() && !root.text.is_empty()).then(|| "\n".to_owned()));
        lines.extend(diff::lines(&root.text).map(|(kind, line)| match kind {
            Kind::Add => signed('+', line),
            Kind::Change => signed('!', line),
            Kind::Remove => signed('-', line),
            Kind::Heading | Kind::Plain => signed(' ', line),
        }));
        let what = match root.counts() {
            counts if counts == Default::default() => root.status.to_string(),
            counts => format!("{}, {counts}", root.status),
        };
        let what = what + &view::to_invoke(std::slice::from_ref(root));
        let open = if root.status == PlanStatus::Error { " open" } else { "" };
        let name = html_code(&one_line(&root.id));
        let start = format!("\n<details{open}><summary>{name}: {what}</summary>\n\n```diff\n");
        Some(Self { at, start, lines })
    }

    fn frame(&self) -> usize {
        self.start.len() + BLOCK_END.len()
    }

    fn size(&self) -> usize {
        self.frame() + self.lines.iter().map(String::len).sum::<usize>()
    }

    /// Its text in at most `bytes`, if anything worth showing fits.
    fn render(self, bytes: usize, room: &mut Room) -> Option<String> {
        let (all, whole) = (self.lines.len(), self.size() <= bytes);
        let space = if whole { Some(bytes) } else { bytes.checked_sub(self.frame() + NOTICE) };
        room.short |= !whole;
        let mut lines = room.take(self.lines, space?, String::len);
        if !whole {
            lines.push(format!("# ... and {} more lines\n", all - lines.len()));
        }
        Some([&self.start, &lines.concat(), BLOCK_END].concat())
    }
}

/// Small blocks are shown whole, and the large ones share what is left evenly.
fn blocks(view: &View<'_>, gravest: &[usize], room: &mut Room) -> String {
    let blocks: Vec<_> = gravest.iter().filter_map(|&at| Block::of(at, &view.roots[at])).collect();
    let (wanted, mut left) = (blocks.len(), room.left - NOTICE);
    let least = |block: &Block| block.size().min(block.frame() + SMALLEST_BLOCK);
    let mut blocks = room.take(blocks, left, least);
    blocks.sort_by_cached_key(Block::size);
    let mut shown = Vec::new();
    for (others, block) in (1..=blocks.len()).rev().zip(blocks) {
        let at = block.at;
        if let Some(text) = block.render(left / others, room) {
            left -= text.len();
            shown.push((at, text));
        }
    }
    shown.sort_unstable();
    let mut text: String = shown.iter().map(|(_, text)| text.as_str()).collect();
    if shown.len() < wanted {
        let _ = writeln!(
            text,
            "\nThere is no room for the details of {}.",
            text::roots(wanted - shown.len())
        );
    }
    text
}

/// A line of a `diff` block, which is coloured by its first character.
fn fenced(sign: char, line: &str) -> String {
    format!("{}\n", format!("{sign} {}", clean(line)).trim_end())
}

/// The same for a line of the engine, whose own sign moves to the front.
fn signed(sign: char, line: &str) -> String {
    let body = line.trim_start_matches(' ');
    let indent = &line[..line.len() - body.len()];
    match body.split_once(' ') {
        Some(("+" | "-" | "~", rest)) if sign != ' ' => fenced(sign, &format!("{indent}  {rest}")),
        // Only a fence with less than four spaces before it closes the block.
        _ if body.trim_start().starts_with("```") && indent.len() < 2 => {
            fenced(sign, &format!("  {line}"))
        }
        _ => fenced(sign, line),
    }
}

/// A name in a table's cell.
fn code(name: &str) -> String {
    let name = one_line(name);
    let is_plain = !name.contains(['`', '|', '\\']) && name.trim() == name && !name.is_empty();
    if is_plain { format!("`{name}`") } else { html_code(&name) }
}

/// Markdown is still read between inline tags, so all that could be markup is an entity.
fn html_code(name: &str) -> String {
    let escaped = |c: char| match c {
        _ if c.is_ascii_punctuation() && !"/-".contains(c) => format!("&#{};", u32::from(c)),
        _ => c.to_string(),
    };
    format!("<code>{}</code>", name.chars().map(escaped).collect::<String>())
}
