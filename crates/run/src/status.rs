//! Decides a root's status from what planning found, and the diagnostics that explain it.

use std::collections::BTreeSet;

use terrace_apply_output::Diagnostic;
use terrace_review::PlanStatus;

use crate::guards::Proposal;
use crate::masks::Mask;
use crate::reviewing::Finding;
use crate::schedule::{RootIndex, Verdict};
use crate::states::StateKey;
use crate::workdir::warning_of;
use crate::{MemberPlan, Run, guards, moves, requests};

pub(crate) fn judge(
    run: &Run<'_>,
    finding: &Finding<'_>,
    mask: &Mask,
) -> (PlanStatus, Vec<Diagnostic>) {
    let Finding { instance, verdict, .. } = finding;
    let slice = verdict.plan().map(|plan| &plan.slice);
    let mut mistakes = requests::unmatched(run, instance, slice);
    mistakes.extend(finding.out_of_order.clone());
    let plan = match verdict {
        Verdict::Planned { plan, .. } => plan,
        Verdict::Deferred(..) if !mistakes.is_empty() => return (PlanStatus::Error, mistakes),
        Verdict::Deferred(_, errors) => return (PlanStatus::Deferred, errors.clone()),
        Verdict::Failed(errors) => {
            return (PlanStatus::Error, with_missing_states(run, finding.root, errors));
        }
    };
    mistakes.extend(moves::undone(&run.moves.of(&instance.id), &instance.id, &plan.slice));
    if !mistakes.is_empty() {
        return (PlanStatus::Error, mistakes);
    }
    let status = if finding.is_preview { PlanStatus::Preview } else { PlanStatus::Changes };
    let mut diagnostics = Vec::new();
    if run.options.mode.has_work(&plan.slice) {
        diagnostics =
            guards::judge_plan(&Proposal { run, instance, slice: &plan.slice, status, mask });
    } else if !(finding.is_preview && run.moves.concern(&instance.id)) {
        return (PlanStatus::NoChanges, warnings(plan));
    }
    let status = if diagnostics.iter().any(|it| it.error) { PlanStatus::Error } else { status };
    (status, [diagnostics, warnings(plan)].concat())
}

/// The engine does not say which state it failed to find.
fn with_missing_states(run: &Run<'_>, root: RootIndex, errors: &[Diagnostic]) -> Vec<Diagnostic> {
    let mut errors = errors.to_vec();
    // OpenTofu reports it twice, the first time without a place.
    if errors.iter().any(|error| error.is_about_a_read() && error.file.is_some()) {
        errors.retain(|it| !it.is_about_a_read() || it.file.is_some() || !it.detail.is_empty());
    }
    let absent = |key: &&StateKey| run.states.seen(key).mark.is_none();
    let missing: Vec<_> =
        run.roots[root].uses.iter().filter(absent).map(ToString::to_string).collect();
    if !missing.is_empty()
        && let Some(error) = errors.iter_mut().find(|error| error.is_about_a_read())
    {
        error.detail += &format!(
            "\nNo state was found for {}. Apply what writes it first; --include-dependencies selects roots of this repository.",
            missing.join(", ")
        );
    }
    errors
}

/// The engine's warnings, and one if its plan has more than terrace can read.
fn warnings(plan: &MemberPlan) -> Vec<Diagnostic> {
    let mut warnings = plan.warnings.clone();
    let places = plan.slice.unknown_fields().into_keys();
    let names: BTreeSet<_> =
        places.filter_map(|place| Some(place.split(" of ").next()?.to_owned())).collect();
    if !names.is_empty() {
        warnings.push(warning_of(format!(
            "its plan has fields that this version of terrace does not know: {}\n\
             They are shown with its changes, and are not counted. \
             Read them before you approve, or upgrade terrace.",
            Vec::from_iter(names).join(", ")
        )));
    }
    warnings
}
