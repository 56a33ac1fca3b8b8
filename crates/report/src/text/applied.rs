//! What an apply did, and what stopped it.

use std::fmt::Write as _;

use terrace_apply_output::Status;
use terrace_plan_slice::Counts;
use terrace_review::{Applied, RootOutcome, UnapprovedRoot};

use super::{
    BOLD, DIM, GREEN, PLAIN, RED, YELLOW, clean, count_cells, indented, plan_root, rare_counts,
    roots, table,
};

/// A table of the roots that had something to do, and the total.
pub fn applied(applied: &Applied) -> String {
    let row = |root: &RootOutcome| {
        let style = match root.status {
            Status::NoChanges => DIM,
            Status::Applied => GREEN,
            Status::NotStarted => YELLOW,
            Status::Partial | Status::Failed => RED,
        };
        let mut notes: Vec<_> = rare_counts(root.counts).collect();
        if root.moved > 0 {
            notes.push(format!("{} moved between roots", root.moved));
        }
        let is_done = matches!(root.status, Status::Applied | Status::NoChanges);
        let has_error = root.diagnostics.iter().any(|found| found.error);
        notes.extend((is_done && has_error).then(|| "then an error".to_owned()));
        notes.extend(root.unsaved.as_ref().map(|_| "STATE NOT SAVED".to_owned()));
        notes.extend(
            root.unconfirmed
                .then(|| "unconfirmed".to_owned())
                .into_iter()
                .chain(root.reason.as_ref().map(clean)),
        );
        let mut cells = vec![(BOLD, clean(&root.id)), (style, root.status.to_string())];
        cells.extend(count_cells(root.counts).into_iter().chain([(PLAIN, notes.join(", "))]));
        cells
    };
    let rows: Vec<_> = applied
        .roots
        .iter()
        .filter(|root| root.status != Status::NoChanges || !root.is_ok())
        .map(row)
        .collect();
    let mut text = String::new();
    if !rows.is_empty() {
        text = format!("\n{}", table(&["ROOT", "STATUS", "ADDED", "CHANGED", "DESTROYED"], rows));
    }
    let total: Counts = applied.roots.iter().map(|root| root.counts).sum();
    let mut total =
        format!("{} added, {} changed, {} destroyed", total.add, total.change, total.destroy);
    // Both roots of a move count its objects.
    let moved = applied.roots.iter().map(|root| root.moved).sum::<usize>() / 2;
    if moved > 0 {
        let _ = write!(total, ", {moved} moved between roots");
    }
    let _ = match applied.roots.iter().filter(|root| !root.is_ok()).count() {
        0 if applied.is_ok() => writeln!(text, "\n{BOLD}Done: {total}.{BOLD:#}"),
        0 => writeln!(text, "\n{RED}Not finished:{RED:#} {total}."),
        open => writeln!(text, "\n{RED}Not finished in {}:{RED:#} {total}.", roots(open)),
    };
    text
}

/// Plans that the approval does not cover: each with how it differs, unless it was deferred.
pub fn unapproved(outside: &[UnapprovedRoot]) -> String {
    let mut text = String::new();
    for UnapprovedRoot { root, differences, expected } in outside {
        let id = clean(&root.id);
        let _ = writeln!(text, "\n{}", plan_root(root));
        if *expected {
            let _ = writeln!(text, "This is the plan of {id}, which was deferred until now.");
        } else {
            let _ = writeln!(text, "{YELLOW}{id} is not within the approved plan:{YELLOW:#}");
            differences.iter().for_each(|difference| text += &indented(difference, "  "));
        }
    }
    text
}
