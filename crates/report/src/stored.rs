//! What the `state` commands print.

use terrace_config::Instance;
use terrace_review::{CutMove, Listed, Migration, Move, MoveReview, Transfer};

use crate::text::{clean, warning};

/// One line for each entry of each state, after its root where there are several.
pub fn entries(roots: &[(&Instance, Vec<Listed>)], with_root: bool) -> String {
    let width = roots.iter().map(|(root, _)| clean(&root.id).chars().count()).max().unwrap_or(0);
    let line = |root: &Instance, entry: &Listed| {
        let root = if with_root { format!("{:width$}  ", clean(&root.id)) } else { String::new() };
        let tainted = if entry.tainted { " (tainted)" } else { "" };
        let deposed = entry.deposed.as_ref().map(|key| format!(" (deposed {})", clean(key)));
        format!("{root}{}{tainted}{}\n", clean(&entry.address), deposed.unwrap_or_default())
    };
    roots.iter().flat_map(|(root, all)| all.iter().map(|entry| line(root, entry))).collect()
}

/// What a move would do, and what the configurations still lack for it.
pub fn move_review(what: &Move, review: &MoveReview) -> String {
    let (source, destination) = (&what.source, &what.destination);
    let mut text = clean(format!("Move from {source} to {destination}:\n"));
    for (from, to) in &review.instances {
        text +=
            &clean(if from == to { format!("  {from}\n") } else { format!("  {from} -> {to}\n") });
    }
    if review.arrived {
        text += &clean(format!("{destination} has them already, so they only leave {source}.\n"));
    }
    for block in &review.undeclared {
        text += &warning(format!(
            "{destination} does not declare {block}; add it, or the next apply destroys it"
        ));
    }
    for block in &review.still_declared {
        text += &warning(format!(
            "{source} still declares {block}; remove it, or the next apply creates it again"
        ));
    }
    text
}

/// One line for each state of a migration that is yet to be made.
pub fn migrations(migrations: &[Migration], kind: &str) -> String {
    let line = |migration: &Migration| {
        let objects = format!(
            "{} object{}",
            migration.objects,
            if migration.objects == 1 { "" } else { "s" }
        );
        let place = migration.to.as_ref().map_or(kind.to_owned(), ToString::to_string);
        let what = match migration.transfer {
            Transfer::NoState => "no state".to_owned(),
            Transfer::Present => format!("already at {place}"),
            Transfer::Copy => format!("copy {objects} to {place}"),
            Transfer::Replace => {
                format!("copy {objects} to {place}, REPLACING the state that is there")
            }
        };
        clean(format!("{}: {what}\n", migration.id))
    };
    migrations.iter().map(line).collect()
}

/// What became, or will become, of a move that was cut short.
pub(crate) fn cut_move(cut: &CutMove) -> String {
    let fate = match cut.finished {
        None => "was cut short. It will be finished if it reached its destination",
        Some(true) => "was finished",
        Some(false) => "had not reached its destination, and was called off. Run it again",
    };
    clean(format!("The move of {} {fate}.\n", cut.what))
}
