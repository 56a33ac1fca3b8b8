//! Edges that hold unless they would close a cycle: unreferenced reads, lookups and possible reads.

use std::collections::{BTreeSet, HashSet};

use super::{Links, Origin};
use crate::project::graph::components;
use crate::{EdgeKind, Instance, InstanceId, Standing, Target};

/// Keeps each weak edge that closes no cycle, real reads first and possible ones last.
/// Both lists are in the order of the ids.
pub(super) fn settle(instances: &[&Instance], links: &mut [Links]) {
    let index = |id: &InstanceId| instances.partition_point(|instance| instance.id < *id);
    let mut weak = Vec::new();
    let mut pairs = Vec::new();
    for (from, links) in links.iter_mut().enumerate() {
        pairs.extend(links.edges.iter().map(|edge| (from, index(&edge.to))));
        weak.extend(links.weak.drain(..).map(|(edge, why)| (from, index(&edge.to), edge, why)));
    }
    let firm = pairs.len();
    pairs.extend(weak.iter().map(|&(from, to, ..)| (from, to)));
    let component = components(links.len(), &pairs);
    // Only edges inside a component can be part of a cycle.
    let mut inside = vec![BTreeSet::new(); links.len()];
    for &(from, to) in pairs[..firm].iter().filter(|&&(from, to)| component[from] == component[to])
    {
        inside[from].insert(to);
    }
    weak.sort_by_key(|(.., edge, _)| edge.kind);
    for (from, to, edge, origin) in weak {
        if component[from] == component[to] {
            if !inside[from].contains(&to) && reaches(&inside, to, from) {
                match origin {
                    Origin::Read(read, position) if edge.kind == EdgeKind::Read => {
                        links[from].targets[read][position] = Target::LastApplied(edge.to);
                    }
                    Origin::Read(..) | Origin::UnnamedEstate => {}
                    Origin::Lookup(at) => links[from].lookups[at].standing = Standing::ClosesCycle,
                }
                continue;
            }
            inside[from].insert(to);
        }
        links[from].edges.push(edge);
    }
}

fn reaches(edges: &[BTreeSet<usize>], start: usize, goal: usize) -> bool {
    let mut seen = HashSet::from([start]);
    let mut pending = vec![start];
    while let Some(node) = pending.pop() {
        if edges[node].contains(&goal) {
            return true;
        }
        pending.extend(edges[node].iter().filter(|&&next| seen.insert(next)));
    }
    false
}
