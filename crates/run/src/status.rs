//! Decides a root's status from what planning found, and the diagnostics that explain it.

use terrace_apply_output::Diagnostic;
use terrace_review::{Mode, PlanStatus};

use crate::masks::Mask;
use crate::reviewing::Finding;
use crate::schedule::{RootIndex, Verdict};
use crate::states::StateKey;
use crate::workdir::warning_of;
use crate::{Run, guards};

pub(crate) fn judge(
    run: &Run<'_>,
    finding: &Finding<'_>,
    mask: &Mask,
) -> (PlanStatus, Vec<Diagnostic>) {
    match &finding.verdict {
        Verdict::Planned { plan, .. } => {
            let has_changes = match run.options.mode {
                Mode::RefreshOnly => !plan.slice.drift().is_empty(),
                _ => plan.slice.has_work(),
            };
            let status = match (has_changes, finding.is_preview) {
                (false, _) => return (PlanStatus::NoChanges, plan.warnings.clone()),
                (true, true) => PlanStatus::Preview,
                (true, false) => PlanStatus::Changes,
            };
            let refusal = guards::after_plan(run, finding.instance, &plan.slice, status, mask);
            let status = if refusal.is_empty() { status } else { PlanStatus::Error };
            (status, [refusal, plan.warnings.clone()].concat())
        }
        Verdict::Deferred(_, errors) => {
            (PlanStatus::Deferred, errors.iter().cloned().chain(lasting_mistake(errors)).collect())
        }
        Verdict::Failed(errors) => {
            (PlanStatus::Error, with_missing_states(run, finding.root, errors))
        }
        Verdict::ReadsRemovedOutput { upstream, output, error } => {
            let (upstream, id) = (run.id(*upstream), &finding.instance.id);
            let error = Diagnostic {
                summary: format!("{upstream} removes the output {output}, which {id} still reads"),
                detail: "Keep the output, or stop reading it in the same change.".to_owned(),
                ..error.clone()
            };
            (PlanStatus::Error, vec![error])
        }
    }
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

/// A root with a changed ancestor is deferred whatever its error, though no value cures these.
fn lasting_mistake(errors: &[Diagnostic]) -> Option<Diagnostic> {
    let mistake = errors.iter().find(|error| error.is_a_lasting_mistake())?;
    let message = format!(
        "it is deferred, but no apply upstream will put this right: {}\n\
         Fix it first, or the apply will stop at this root.",
        mistake.summary
    );
    Some(Diagnostic { file: mistake.file.clone(), line: mistake.line, ..warning_of(message) })
}
