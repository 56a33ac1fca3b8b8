//! Who reads whom, beyond the roots that are selected.

use std::collections::{BTreeSet, HashSet};

use terrace_config::{Edge, EdgeKind, Instance, InstanceId, Project, Target};

use crate::states::{StateError, StateProblem};
use crate::{Error, Run};

/// All the instances that come before one, selected or not.
pub(crate) fn ancestors<'p>(project: &'p Project, id: &InstanceId) -> HashSet<&'p InstanceId> {
    let (mut reached, mut open) = (HashSet::new(), Vec::from_iter(project.edges(id)));
    while let Some(edge) = open.pop() {
        if edge.to != *id && reached.insert(&edge.to) {
            open.extend(project.edges(&edge.to));
        }
    }
    reached
}

/// The instances whose last applied outputs an instance uses.
pub(crate) fn last_applied(instance: &Instance) -> BTreeSet<&InstanceId> {
    let used = instance.reads.iter().filter(|read| read.referenced);
    let ids = used.flat_map(|read| &read.instances).filter_map(|read| match &read.target {
        Target::LastApplied(id) => Some(id),
        _ => None,
    });
    ids.collect()
}

/// The instances outside the run that read `id`: any of its outputs, or one of `outputs`.
pub(crate) fn unselected(
    run: &Run<'_>,
    id: &InstanceId,
    outputs: Option<&BTreeSet<String>>,
) -> Vec<InstanceId> {
    let carries = |edge: &Edge| match (outputs, &edge.outputs) {
        (Some(wanted), Some(used)) => !wanted.is_disjoint(used),
        (Some(wanted), None) => !wanted.is_empty(),
        (None, _) => true,
    };
    let reads = |reader: &InstanceId| {
        let mut edges = run.project.edges(reader).iter();
        edges.any(|edge| edge.to == *id && edge.kind != EdgeKind::After && carries(edge))
    };
    let readers = run.project.dependents(id).into_iter();
    readers.filter(|reader| run.position(reader).is_none() && reads(reader)).collect()
}

/// Refuses to destroy a root while a reader that is not selected still has objects.
pub(crate) fn refuse_live(run: &Run<'_>) -> Result<(), Error> {
    for doomed in run.roots.values().iter().map(|root| root.instance) {
        let is_empty = run.states.stored(&doomed.id).is_none_or(|state| state.is_empty());
        if doomed.estate.is_none() && is_empty {
            continue;
        }
        let lagging = run.project.instances.values().filter(|other| {
            run.position(&other.id).is_none() && last_applied(other).contains(&doomed.id)
        });
        let mut readers = Vec::new();
        for id in
            unselected(run, &doomed.id, None).into_iter().chain(lagging.map(|it| it.id.clone()))
        {
            let reader = &run.project.instances[&id];
            let unknown = |error: StateError| {
                let (upstream, cause) = (doomed.id.clone(), error.problem);
                StateError::new(&id, StateProblem::UnknownReader { upstream, cause })
            };
            // Only a plan could tell whether an estate still has objects.
            if reader.estate.is_some()
                || run.states.read(reader).map_err(unknown)?.is_some_and(|state| !state.is_empty())
            {
                readers.push(id);
            }
        }
        if !readers.is_empty() {
            return Err(Error::StillRead { root: doomed.id.clone(), readers });
        }
    }
    Ok(())
}
