//! Each member's warnings in a composed plan.
//!
//! In its text, the engine shows one warning of each kind and only counts the others, which may be
//! any member's. Its JSON has them all.

use std::collections::BTreeMap;

use terrace_apply_output::{Diagnostic, Event, parse_json_line};
use terrace_compose::Composition;
use terrace_engine::Output;
use terrace_review::Mode;

use super::attribution::attribute;
use crate::PlanFailure;
use crate::workdir::{Workdir, engine_warnings, errors_of};

/// The warnings of the plan that gave `output`, for each member as its own plan would show them.
pub(super) fn of_members(
    workdir: &mut Workdir,
    composition: &Composition,
    mode: Mode,
    output: &Output,
) -> Result<PlanFailure, Vec<Diagnostic>> {
    let mut warnings = engine_warnings(output);
    let mut totals = BTreeMap::<String, usize>::new();
    for warning in &warnings {
        *totals.entry(warning.summary.clone()).or_default() += 1 + warning.similar_elsewhere();
    }
    totals.retain(|kind, _| {
        warnings.iter().any(|warning| warning.summary == *kind && warning.similar_elsewhere() > 0)
    });
    if totals.is_empty() || composition.members.len() == 1 {
        return Ok(attribute(composition, warnings));
    }
    warnings.retain(|warning| !totals.contains_key(&warning.summary));
    warnings.extend(every_warning(workdir, mode, &totals)?);
    let mut attributed = attribute(composition, warnings);
    for own in attributed.blamed.values_mut().chain([&mut attributed.general]) {
        totals.keys().for_each(|kind| keep_first(own, kind));
    }
    Ok(attributed)
}

/// All warnings of some kinds, of which `totals` says how many there are.
fn every_warning(
    workdir: &mut Workdir,
    mode: Mode,
    totals: &BTreeMap<String, usize>,
) -> Result<Vec<Diagnostic>, Vec<Diagnostic>> {
    // Most warnings are about the configuration, and those come without a refresh too.
    let attempts: &[&[&str]] = match mode {
        Mode::RefreshOnly => &[&["-json"]],
        Mode::Normal | Mode::Destroy => &[&["-json", "-refresh=false"], &["-json"]],
    };
    for flags in attempts {
        let Ok(output) = workdir.plan_with("warnings", flags) else { continue };
        let wanted = |event| match event {
            Event::Diagnostic(found) if totals.contains_key(&found.summary) => Some(found),
            _ => None,
        };
        let found: Vec<_> =
            output.stdout.lines().filter_map(parse_json_line).filter_map(wanted).collect();
        let count = |kind: &String| found.iter().filter(|it| it.summary == *kind).count();
        if totals.iter().all(|(kind, total)| count(kind) >= *total) {
            return Ok(found);
        }
    }
    Err(errors_of("the engine does not say which roots its warnings are about"))
}

/// Leaves one warning of a kind, the first in the files, and has it count the others.
fn keep_first(warnings: &mut Vec<Diagnostic>, kind: &str) {
    let alike: Vec<_> = warnings.extract_if(.., |warning| warning.summary == kind).collect();
    if let Some(first) = alike.iter().min_by_key(|warning| (&warning.file, warning.line)) {
        let mut first = first.clone();
        first.add_similar_elsewhere(alike.len() - 1);
        warnings.push(first);
    }
}
