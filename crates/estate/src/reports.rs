//! What choudoufu reports above a plan: unowned objects, possible duplicates, policy and more.
//! None of it is in the plan file.

use std::collections::BTreeMap;

use terrace_apply_output::{Diagnostic, above_the_plan};
use terrace_plan_slice::Slice;
use terrace_run::workdir::warning_of;

/// Each report as a warning, by the position of the member that is to show it.
///
/// A report need not say which estate it is about. It goes to those that have an address in it,
/// or else to the first.
pub(crate) fn by_member(printed: &str, slices: &[Slice]) -> BTreeMap<usize, Vec<Diagnostic>> {
    let lines: Vec<_> = above_the_plan(printed).collect();
    let is_rule = |line: &&str| line.starts_with('─');
    let mut found = BTreeMap::<_, Vec<_>>::new();
    for report in lines.split(is_rule).map(|lines| lines.join("\n")) {
        let (heading, body) = report.trim().split_once('\n').unwrap_or((report.trim(), ""));
        if heading.is_empty() {
            continue;
        }
        let mut text = format!("choudoufu reports: {heading}\n{}", body.trim_start_matches('\n'));
        if slices.len() > 1 {
            text += "\nThis may be about any estate of the plan. With --alone, each has its own reports.";
        }
        let is_named =
            |at: &usize| slices[*at].changes().iter().any(|it| body.contains(it.address));
        let mut members: Vec<_> = (0..slices.len()).filter(is_named).collect();
        if members.is_empty() {
            members.push(0);
        }
        for at in members {
            found.entry(at).or_default().push(warning_of(text.clone()));
        }
    }
    found
}
