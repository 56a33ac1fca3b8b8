//! The graph of the edges between instances, and the order that it gives.

use std::cmp::Reverse;
use std::collections::{BTreeMap, BTreeSet, BinaryHeap, VecDeque};
use std::fmt;

use petgraph::graph::DiGraph;

use super::{Edge, EdgeKind, Project};
use crate::{InstanceId, Lookup};

/// Instances that each come after the next, and the last after the first.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Cycle {
    /// Each instance, with its edge to the next.
    pub steps: Vec<(InstanceId, Edge)>,
}

impl fmt::Display for Cycle {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let ids = self.steps.iter().chain(self.steps.first()).map(|(id, _)| id.as_str());
        writeln!(
            f,
            "roots depend on each other in a cycle: {}",
            ids.collect::<Vec<_>>().join(" -> ")
        )?;
        for (id, edge) in &self.steps {
            let verb = edge.kind.verb();
            writeln!(f, "  {id} {verb} {} ({}:{})", edge.to, edge.file, edge.line)?;
        }
        match self.steps.iter().find(|(_, edge)| edge.kind == EdgeKind::Read) {
            Some((id, edge)) => write!(
                f,
                "To break it, let one read use the last applied value: in terrace.toml, give {id} `last_applied = [{:?}]`",
                edge.to.as_str()
            ),
            None => write!(f, "To break it, remove one of these entries from its file"),
        }
    }
}

impl std::error::Error for Cycle {}

#[derive(Default)]
pub(super) struct Graph {
    edges: BTreeMap<InstanceId, Vec<Edge>>,
    dependents: BTreeMap<InstanceId, BTreeSet<InstanceId>>,
    pub(super) lookups: BTreeMap<InstanceId, Vec<Lookup>>,
    /// The names by which each instance's files speak of other roots.
    pub(super) names: BTreeMap<InstanceId, BTreeSet<String>>,
}

impl Graph {
    pub(super) fn new(edges: impl IntoIterator<Item = (InstanceId, Edge)>) -> Self {
        let mut graph = Self::default();
        for (from, edge) in edges {
            graph.dependents.entry(edge.to.clone()).or_default().insert(from.clone());
            graph.edges.entry(from).or_default().push(edge);
        }
        for edges in graph.edges.values_mut() {
            edges.sort();
            edges.dedup();
        }
        graph
    }
}

impl Project {
    /// The edges to what comes before an instance. There may be several to one instance.
    pub fn edges(&self, id: &InstanceId) -> &[Edge] {
        self.graph.edges.get(id).map_or(&[], Vec::as_slice)
    }

    /// What an instance's data sources do or may name in other instances, whether or not that
    /// orders them. Those that `last_applied` drops are left out.
    pub fn lookups(&self, id: &InstanceId) -> &[Lookup] {
        self.graph.lookups.get(id).map_or(&[], Vec::as_slice)
    }

    /// The instances that come directly before one.
    pub fn depends_on(&self, id: &InstanceId) -> BTreeSet<InstanceId> {
        self.edges(id).iter().map(|edge| edge.to.clone()).collect()
    }

    /// The instances that come directly after one.
    pub fn dependents(&self, id: &InstanceId) -> BTreeSet<InstanceId> {
        self.graph.dependents.get(id).cloned().unwrap_or_default()
    }

    /// These instances, upstream first and otherwise by name.
    ///
    /// Order through instances outside the set is kept, but only a cycle within the set is refused.
    pub fn order(&self, selected: &BTreeSet<InstanceId>) -> Result<Vec<InstanceId>, Cycle> {
        let ids: Vec<_> = self.instances.keys().collect();
        let chosen: Vec<_> = ids.iter().map(|&id| selected.contains(id)).collect();
        let index = |id: &InstanceId| ids.binary_search(&id).ok();
        let links = |from: usize| {
            self.edges(ids[from]).iter().filter_map(move |edge| Some((from, index(&edge.to)?)))
        };
        let all: Vec<_> = (0..ids.len()).flat_map(links).collect();

        let among: Vec<_> =
            all.iter().copied().filter(|&(from, to)| chosen[from] && chosen[to]).collect();
        let inner = components(ids.len(), &among);
        if let Some(&(start, _)) = among.iter().find(|&&(from, to)| inner[from] == inner[to]) {
            return Err(self.cycle_from(ids[start], selected));
        }
        // A cycle that leaves the set is ordered as a whole, and within it by the set's own edges.
        let component = components(ids.len(), &all);
        let mut members = vec![Vec::new(); ids.len()];
        for node in
            sorted(&among, (0..ids.len()).collect()).into_iter().filter(|&node| chosen[node])
        {
            members[component[node]].push(node);
        }
        let between = all.iter().map(|&(from, to)| (component[from], component[to]));
        let between: Vec<_> = between.filter(|(from, to)| from != to).collect();
        let order = sorted(&between, members.iter().map(|nodes| nodes.first().copied()).collect());
        Ok(order
            .into_iter()
            .flat_map(|component| &members[component])
            .map(|&node| ids[node].clone())
            .collect())
    }

    /// A shortest cycle through an instance that lies on one.
    fn cycle_from(&self, start: &InstanceId, within: &BTreeSet<InstanceId>) -> Cycle {
        let mut reached_by = BTreeMap::new();
        let mut queue = VecDeque::from([start]);
        while let Some(from) = queue.pop_front() {
            for edge in self.edges(from).iter().filter(|edge| within.contains(&edge.to)) {
                reached_by.entry(&edge.to).or_insert_with(|| {
                    queue.push_back(&edge.to);
                    (from, edge)
                });
            }
        }
        let back = std::iter::successors(reached_by.get(start), |(from, _)| {
            if *from == start { None } else { reached_by.get(from) }
        });
        let mut steps: Vec<_> = back.map(|&(from, edge)| (from.clone(), edge.clone())).collect();
        steps.reverse();
        Cycle { steps }
    }
}

/// The strongly connected component of each node.
pub(super) fn components(nodes: usize, edges: &[(usize, usize)]) -> Vec<usize> {
    let mut graph = DiGraph::<(), (), usize>::with_capacity(nodes, edges.len());
    let indices: Vec<_> = (0..nodes).map(|_| graph.add_node(())).collect();
    graph.extend_with_edges(edges.iter().map(|&(from, to)| (indices[from], indices[to])));
    let mut component = vec![0; nodes];
    for (number, members) in petgraph::algo::kosaraju_scc(&graph).into_iter().enumerate() {
        members.into_iter().for_each(|node| component[node.index()] = number);
    }
    component
}

/// The nodes of a graph with no cycle, each after those that it points to, the least rank first.
fn sorted<R: Ord + Copy>(edges: &[(usize, usize)], ranks: Vec<R>) -> Vec<usize> {
    let mut waits_for = vec![0_usize; ranks.len()];
    let mut followers = vec![Vec::new(); ranks.len()];
    for &(from, to) in edges {
        waits_for[from] += 1;
        followers[to].push(from);
    }
    let entry = |node: usize| Reverse((ranks[node], node));
    let mut ready: BinaryHeap<_> =
        (0..ranks.len()).filter(|&node| waits_for[node] == 0).map(entry).collect();
    let mut order = Vec::new();
    while let Some(Reverse((_, node))) = ready.pop() {
        order.push(node);
        for &follower in &followers[node] {
            waits_for[follower] -= 1;
            ready.extend((waits_for[follower] == 0).then(|| entry(follower)));
        }
    }
    order
}
