//! Roots, their reasons, their outputs and their verification.

use std::collections::BTreeMap;
use std::fmt::Write as _;

use terrace_config::{EdgeKind, Instance, InstanceId, Target};
use terrace_review::Comparison;
use terrace_statefile::Output;

use super::{BOLD, DIM, GREEN, PLAIN, RED, clean, few, indented, number, roots, table};
use crate::{Listing, lookups};

/// A table of roots, then why some run alone, which are retired and which are left out.
pub fn listing(listing: &Listing<'_>) -> String {
    let stages = &listing.project.stages;
    let rows = listing.rows.iter().map(|row| {
        let group = if row.assessment.alone.is_empty() {
            row.group.to_string()
        } else {
            "alone".to_owned()
        };
        let mut cells = vec![(BOLD, clean(&row.instance.id))];
        if !stages.is_empty() {
            cells.push(number(row.instance.stage.unwrap_or(0), PLAIN));
        }
        cells.extend([
            (PLAIN, clean(&row.instance.backend.kind)),
            (PLAIN, group),
            (PLAIN, few(&row.depends_on)),
        ]);
        cells
    });
    let mut text = String::new();
    if !listing.rows.is_empty() {
        let stage: &[&str] = if stages.is_empty() { &[] } else { &["STAGE"] };
        text = table(&[&["ROOT"], stage, &["BACKEND", "GROUP", "AFTER"]].concat(), rows.collect());
        if !stages.is_empty() {
            let _ = writeln!(text, "\n{BOLD}Stages:{BOLD:#} {}", clean(stages.join(", then ")));
        }
    }
    let alone = listing
        .rows
        .iter()
        .filter(|row| !row.instance.destroy)
        .filter_map(|row| Some(format!("{}: {}", row.instance.id, row.alone_because()?)));
    text += &section("Alone", alone);
    let retired = listing.rows.iter().filter(|row| row.instance.destroy);
    text += &section(
        "Retired, so destroyed by the next apply",
        retired.map(|row| row.instance.id.to_string()),
    );
    text + &left_out(listing)
}

/// Each root's edges, group and reasons, with files and lines.
pub fn why(listing: &Listing<'_>) -> String {
    let mut text = String::new();
    for row in &listing.rows {
        let instance = row.instance;
        let mut lines = vec![format!("selected: {}", row.picked_because)];
        if let Some(stage) = instance.stage {
            lines.push(format!("stage: {stage} of {}", listing.project.stages.len()));
        }
        for (key, commands) in
            [("after_plan", &instance.after_plan), ("after_apply", &instance.after_apply)]
        {
            lines.extend(commands.iter().map(|command| format!("{key}: {}", command.trim())));
        }
        if instance.destroy {
            lines.push("retired: `destroy = true` makes its plan a destroy".to_owned());
        }
        lines.extend(
            instance.backend.location.as_ref().map(|location| format!("state: {location}")),
        );
        lines
            .push(format!("engine: {}, by {}", instance.engine.program, instance.engine.chosen_by));
        for why in instance.unit.iter().flat_map(|unit| &unit.only_previewed) {
            let (file, line) = (why.file.clone().unwrap_or_default(), why.line.unwrap_or(1));
            lines.push(format!(
                "always planned by Terragrunt: {} ({}:{line})",
                why.summary,
                file.display()
            ));
        }
        // A lookup has a longer line below, with both its ends.
        let edges = listing.project.edges(&instance.id).iter();
        for edge in edges.filter(|edge| edge.kind != EdgeKind::Lookup) {
            lines.push(format!("after {}: {} ({}:{})", edge.to, edge.why(), edge.file, edge.line));
        }
        lines.extend(lookups::why(listing.project, &instance.id));
        for read in &instance.reads {
            let others = read.instances.iter().filter_map(|one| match &one.target {
                Target::Instance(_) => None,
                Target::LastApplied(id) => Some(format!("reads what was last applied in {id}")),
                Target::Outside(location) => {
                    Some(format!("reads {location}, which no root here writes"))
                }
                Target::Unknown(why) => {
                    Some(format!("has a read that cannot be worked out: {why}"))
                }
            });
            lines.extend(others.map(|line| format!("{line} ({}:{})", read.file, read.line)));
        }
        lines.extend(row.assessment.alone.iter().map(|reason| format!("alone: {reason}")));
        lines.extend(row.assessment.alone.is_empty().then(|| format!("group: {}", row.group)));
        lines.push(match &row.assessment.never_previewed {
            Some(reason) => format!("not previewed: {reason}"),
            None if row.assessment.alone.is_empty() => "previewed: in its group".to_owned(),
            None => "previewed: by itself".to_owned(),
        });
        let _ = write!(
            text,
            "{BOLD}{}{BOLD:#}\n{}",
            clean(&instance.id),
            indented(&lines.join("\n"), "  ")
        );
    }
    let groups = listing.arrangement.groups.iter().zip(1..).filter(|(group, _)| !group.alone);
    text += &section(
        "Groups",
        groups.map(|(group, number): (_, usize)| {
            format!("{number}: {}; {}", roots(group.members.len()), group.why)
        }),
    );
    text + &left_out(listing)
}

/// What no selection takes unless it is told to.
fn left_out(listing: &Listing<'_>) -> String {
    let manual = listing.manual().map(|instance| {
        let upstream = Vec::from_iter(listing.project.depends_on(&instance.id));
        let after = Vec::from_iter(upstream.iter().map(InstanceId::as_str)).join(", ");
        format!("{}{}{after}", instance.id, if after.is_empty() { "" } else { ", after " })
    });
    let skipped = listing.project.skipped.iter();
    section("Manual, so run only when named", manual)
        + &section("Skipped", skipped.map(|it| format!("{}: {}", it.path, it.reason)))
}

fn section(title: &str, lines: impl Iterator<Item = String>) -> String {
    let body: String = lines.map(|line| indented(&line, "  ")).collect();
    if body.is_empty() { body } else { format!("\n{BOLD}{title}{BOLD:#}\n{body}") }
}

/// Outputs as `name = value`, under each root's name where there are several roots.
pub fn outputs(roots: &[(&Instance, BTreeMap<String, Output>)], reveal: bool) -> String {
    let mut text = String::new();
    let indent = if roots.len() > 1 { "  " } else { "" };
    for (instance, outputs) in roots.iter().filter(|(_, outputs)| !outputs.is_empty()) {
        if roots.len() > 1 {
            let _ = writeln!(text, "{BOLD}{}{BOLD:#}", clean(&instance.id));
        }
        for (name, output) in outputs {
            let value = if output.sensitive && !reveal {
                "<sensitive>".to_owned()
            } else {
                format!("{:#}", output.value)
            };
            text += &indented(&format!("{name} = {value}"), indent);
        }
    }
    text
}

/// What `verify` found for each root.
pub fn comparisons(comparisons: &[(InstanceId, Comparison)]) -> String {
    let mut text = String::new();
    for (id, comparison) in comparisons {
        let (status, details) = describe(comparison);
        let style = match comparison {
            Comparison::Same => GREEN,
            Comparison::Skipped(_) => DIM,
            _ => RED,
        };
        let _ = write!(
            text,
            "{BOLD}{}{BOLD:#}: {style}{status}{style:#}\n{}",
            clean(id),
            indented(&details.join("\n"), "  ")
        );
    }
    let same = comparisons.iter().filter(|(_, comparison)| *comparison == Comparison::Same).count();
    let _ = writeln!(
        text,
        "\n{BOLD}The composed and stock plans agree for {same} of {}.{BOLD:#}",
        roots(comparisons.len())
    );
    text
}

pub(crate) fn describe(comparison: &Comparison) -> (&'static str, &[String]) {
    match comparison {
        Comparison::Same => ("same", &[]),
        Comparison::Different(differences) => ("different", differences),
        Comparison::Skipped(why) => ("skipped", std::slice::from_ref(why)),
        Comparison::Failed(why) => ("error", std::slice::from_ref(why)),
    }
}
