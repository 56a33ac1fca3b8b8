//! The guards against destroying a root, or removing an output, that another root still reads.

use std::cell::LazyCell;
use std::collections::BTreeSet;

use terrace_apply_output::Diagnostic;
use terrace_config::Instance;
use terrace_plan_slice::Action;
use terrace_review::Mode;

use super::readers::{Candidate, LiveReader};
use super::{Proposal, Refusal, patterns};
use crate::workdir::{error_of, warning_of};
use crate::{Error, Run};

/// Refuses to destroy what may be in use: a root that something outside the run may read, or a
/// workspace that the user has not chosen.
pub(super) fn refuse_live(run: &Run<'_>) -> Result<(), Error> {
    let is_doomed = |instance: &&Instance| run.options.mode_of(instance) == Mode::Destroy;
    let all = || run.roots.values().iter().map(|root| root.instance);
    let ids = all().filter(is_doomed).map(|instance| instance.id.clone()).collect();
    run.project.check_destroyed_workspaces(&ids)?;
    let candidates = LazyCell::new(|| Candidate::all(run.project));
    for doomed in all().filter(is_doomed) {
        let is_empty = run.states.stored(&doomed.id).is_none_or(|state| state.is_empty());
        if doomed.estate.is_none() && is_empty {
            continue;
        }
        let goes_too = |reader: &Instance| run.covers(&reader.id) && is_doomed(&reader);
        let (root, mut readers) =
            (doomed.id.clone(), live(run, &candidates, doomed, None, &goes_too));
        // A reader that has no objects yet is about to get some.
        for reader in all().filter(|reader| !is_doomed(reader)) {
            let mut edges = run.project.edges(&reader.id).iter();
            if edges.any(|edge| edge.to == root && edge.kind.carries_values())
                && readers.iter().all(|known| known.id != reader.id)
            {
                readers.push(LiveReader::certain(reader.id.clone()));
            }
        }
        if !readers.is_empty() {
            let details = described(&readers);
            let readers = readers.into_iter().map(|reader| reader.id).collect();
            return Err(Refusal::StillRead { root, readers, details }.into());
        }
        if let Some(cause) = run.project.unsearched().next() {
            return Err(Refusal::ReadersUnknown { root, cause: Box::new(cause.clone()) }.into());
        }
    }
    Ok(())
}

/// The error for a plan that removes outputs which something outside the run may use. It is only
/// a warning if the plan is not to be applied, or if that is allowed.
pub(super) fn refuse_removed_outputs(
    &Proposal { run, instance, slice, .. }: &Proposal<'_>,
) -> Vec<Diagnostic> {
    let removed = slice.output_changes().into_iter().filter(|it| it.action == Action::Delete);
    let removed: BTreeSet<_> = removed.map(|output| output.name.to_owned()).collect();
    if run.options.mode_of(instance) == Mode::Destroy || removed.is_empty() {
        return Vec::new();
    }
    // A root that is destroyed later still needs the outputs, and has no preview to show that.
    let goes_first = |reader: &Instance| {
        let (reader, own) = (run.position(&reader.id), run.position(&instance.id));
        reader.zip(own).is_some_and(|(reader, own)| run.roots[own].ancestors.contains(&reader))
    };
    let is_in_hand = |reader: &Instance| {
        run.covers(&reader.id) && (!run.options.retires(reader) || goes_first(reader))
    };
    let readers = live(run, &Candidate::all(run.project), instance, Some(&removed), &is_in_hand);
    if readers.is_empty() {
        return Vec::new();
    }
    let message = format!(
        "{} removes an output ({}) that is still read by {}\n\
         Keep the output, or stop reading it first. To remove it all the same, apply with --allow-breaking.",
        instance.id,
        Vec::from_iter(removed).join(", "),
        described(&readers)
    );
    if run.options.will_apply && !run.options.allow_breaking {
        return vec![error_of(message)];
    }
    vec![warning_of(message)]
}

fn live(
    run: &Run<'_>,
    candidates: &[Candidate],
    upstream: &Instance,
    outputs: Option<&BTreeSet<String>>,
    is_in_hand: &(dyn Fn(&Instance) -> bool + Sync),
) -> Vec<LiveReader> {
    let of_patterns = patterns::live_readers(&run.states, upstream, outputs);
    let mut readers = run.states.live_readers(candidates, upstream, outputs, is_in_hand);
    if !of_patterns.is_empty() {
        // The same states would be named again, as other workspaces of their roots.
        readers.retain(LiveReader::is_the_instance);
    }
    readers.extend(of_patterns);
    readers
}

fn described(readers: &[LiveReader]) -> String {
    readers.iter().map(ToString::to_string).collect::<Vec<_>>().join("; ")
}
