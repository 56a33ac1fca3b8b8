//! Warnings about what one root's plan may do to the apply of another.

use std::sync::Arc;

use terrace_apply_output::Diagnostic;
use terrace_config::InstanceId;
use terrace_review::Mode;

use crate::schedule::{Graph, PerRoot, Planning, RootIndex};
use crate::workdir::warning_of;
use crate::{MemberPlan, Run, readers};

/// An object that a plan deletes or replaces.
pub(crate) struct Deleted {
    address: String,
    id: String,
}

pub(crate) fn deleted_ids(run: &Run<'_>, plan: Option<&Arc<MemberPlan>>) -> Vec<Deleted> {
    let (Some(plan), Mode::Normal) = (plan, run.options.mode) else { return Vec::new() };
    let mut changes = plan.slice.changes();
    changes.retain(|it| it.managed && (it.action.deletes() || it.action.replaces()));
    let deleted = changes.iter().filter_map(|change| {
        let id = change.before.get("id")?.as_str().filter(|id| !id.is_empty())?;
        Some(Deleted { address: change.address.to_owned(), id: id.to_owned() })
    });
    deleted.collect()
}

/// A provider may refuse to delete an object that a descendant still uses.
pub(crate) fn dangling_ids(
    run: &Run<'_>,
    graph: &Graph,
    root: RootIndex,
    deleted: &PerRoot<Vec<Deleted>>,
) -> Vec<Diagnostic> {
    let (id, ancestors) = (run.id(root), &graph.nodes[root].ancestors);
    let objects =
        ancestors.iter().flat_map(|&other| deleted[other].iter().map(move |it| (other, it)));
    let objects: Vec<_> = objects.collect();
    let (Some(state), false) = (run.states.stored(id), objects.is_empty()) else {
        return Vec::new();
    };
    let mut state = (*state).clone();
    state.retain_resources(&mut |resource| resource.mode == terrace_address::Mode::Managed);
    state.set_outputs(Default::default());
    let text = String::from_utf8_lossy(&state.to_bytes()).into_owned();
    let held =
        objects.into_iter().filter(|(_, object)| text.contains(&format!("\"{}\"", object.id)));
    let warning = |(other, Deleted { address, .. }): (RootIndex, &Deleted)| {
        warning_of(format!(
            "{} deletes {address}, whose id is in the state of {id}\n\
             If it cannot be deleted while in use, first apply a change to {id} that stops using it.",
            run.id(other)
        ))
    };
    held.map(warning).collect()
}

/// A read of what was last applied orders nothing, so its state may be destroyed first.
pub(crate) fn vanishing_outputs(
    run: &Run<'_>,
    planning: &Planning<'_>,
    root: RootIndex,
    waves: &PerRoot<usize>,
) -> Vec<Diagnostic> {
    if run.options.mode != Mode::Destroy || !planning.changes(root) {
        return Vec::new();
    }
    let goes_first = |id: &&InstanceId| {
        run.position(id).is_some_and(|other| waves[other] < waves[root] && planning.changes(other))
    };
    let warning = |gone: &InstanceId| {
        let id = run.id(root);
        warning_of(format!(
            "{gone} is destroyed before {id}, which reads its last applied outputs\n\
             Unless that read has `defaults`, {id} may then fail to plan. Add them first."
        ))
    };
    readers::last_applied(run.roots[root].instance)
        .into_iter()
        .filter(goes_first)
        .map(warning)
        .collect()
}
