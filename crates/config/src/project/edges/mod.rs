//! Makes the edges between instances. `kinds.rs` lists the kinds and their sources.

mod dependencies;
mod fed;
mod kinds;
mod lookups;
mod names;
mod readers;
mod reads;
mod settings;
mod targets;
mod weak;

use std::collections::{BTreeMap, BTreeSet, HashSet};

pub(crate) use self::fed::FedVariable;
pub use self::kinds::{Edge, EdgeKind};
use self::names::Names;
pub use self::readers::{Certainty, Reading, RecordedRead};
use self::targets::Index;
use super::Project;
use super::graph::Graph;
use crate::{Diagnostic, Instance, InstanceId, Lookup, Read, Target};

/// How many of the instances that share a state are named.
const MAX_NAMED: usize = 8;

/// What the sources of edges find other instances with.
struct Linker<'a> {
    project: &'a Project,
    /// Finds an instance by the place of its state.
    index: Index<'a>,
    /// Finds an instance by a name in the user's files.
    names: Names<'a>,
}

/// What the sources find for one instance.
#[derive(Default)]
struct Links {
    /// By read, and by instance of the read.
    targets: Vec<Vec<Target>>,
    /// For each [`FedVariable`], the instance and the output that it takes.
    fed_inputs: BTreeMap<String, (InstanceId, String)>,
    problems: Vec<Diagnostic>,
    edges: Vec<Edge>,
    /// Edges that hold unless they would close a cycle.
    weak: Vec<(Edge, Origin)>,
    last_applied: HashSet<InstanceId>,
    lookups: Vec<Lookup>,
    /// The names by which its files speak of other roots.
    names: BTreeSet<String>,
}

/// What a weak edge comes from.
#[derive(Clone, Copy)]
enum Origin {
    /// The position of a read, and that of its instance.
    Read(usize, usize),
    Lookup(usize),
    /// A read of an estate whose name is not known.
    UnnamedEstate,
}

impl Project {
    pub(super) fn link(&mut self) {
        let instances: Vec<_> = self.instances.values().collect();
        let mut linker =
            Linker { project: self, index: Index::new(&instances), names: Names::new(self) };
        let mut links = Vec::from_iter(instances.iter().map(|_| Links::default()));
        for (instance, links) in instances.iter().zip(&mut links) {
            kinds::SOURCES.iter().for_each(|source| source(&mut linker, instance, links));
        }
        self.add_lookups(&instances, &mut links);
        weak::settle(&instances, &mut links);
        let mut warnings = self.shared_states(&instances, &mut links);

        let (mut edges, mut lookups, mut names) = (Vec::new(), BTreeMap::new(), BTreeMap::new());
        for (instance, links) in self.instances.values_mut().zip(links) {
            instance.problems.truncate(instance.own_problems);
            instance.problems.extend(links.problems);
            instance.fed_inputs = links.fed_inputs;
            instance.last_applied = links.last_applied.into_iter().collect();
            for (read, targets) in instance.reads.iter_mut().zip(links.targets) {
                read.instances.iter_mut().zip(targets).for_each(|(one, to)| one.target = to);
            }
            warnings.extend(instance.warnings.iter().cloned());
            if instance.problems.is_empty() {
                warnings.extend(instance.reads.iter().filter_map(|read| unknown(instance, read)));
            }
            edges.extend(links.edges.into_iter().map(|edge| (instance.id.clone(), edge)));
            lookups.insert(instance.id.clone(), links.lookups);
            names.insert(instance.id.clone(), links.names);
        }
        self.graph = Graph::new(edges);
        self.graph.lookups = lookups;
        self.graph.names = names;
        self.exclude_dependencies();
        self.warnings.truncate(self.own_warnings);
        warnings.dedup();
        self.warnings.extend(warnings);
    }

    /// A warning for each state with several owners, each of which also gets a problem.
    fn shared_states(&self, instances: &[&Instance], links: &mut [Links]) -> Vec<Diagnostic> {
        let mut owners = BTreeMap::<_, Vec<_>>::new();
        for (at, instance) in instances.iter().enumerate() {
            if let Some(location) = &instance.backend.location {
                owners.entry(location).or_default().push(at);
            }
        }
        let mut warnings = Vec::new();
        for (location, owners) in owners.into_iter().filter(|(_, owners)| owners.len() > 1) {
            let (named, more) = owners.split_at(owners.len().min(MAX_NAMED));
            let mut names: Vec<_> = named.iter().map(|&at| instances[at].id.to_string()).collect();
            names.extend((!more.is_empty()).then(|| format!("{} more", more.len())));
            let warning = Diagnostic::new(
                format!("{} share the state {location}", names.join(" and ")),
                "each would destroy the other's objects; give each its own, or `exclude` one in terrace.toml",
            );
            for at in owners {
                links[at].problems.push(match &instances[at].tree.root().backend {
                    Some(block) => warning
                        .clone()
                        .at(instances[at].tree.nodes[0].name_of(&block.file), block.line),
                    None => warning.clone(),
                });
            }
            warnings.push(warning);
        }
        warnings
    }
}

/// The warning about a read that could not be worked out.
fn unknown(instance: &Instance, read: &Read) -> Option<Diagnostic> {
    let (why, fails) = read.instances.iter().find_map(|one| match &one.target {
        Target::Unknown(why) => Some((why, one.fails)),
        _ => None,
    })?;
    if fails {
        let summary = format!("the plan of {} will fail on {}", instance.id, read.address());
        return Some(
            Diagnostic::new(summary, format!("{why}. Correct it")).at(&read.file, read.line),
        );
    }
    let summary = format!("cannot tell which state {} of {} reads", read.address(), instance.id);
    let detail = format!("{why}. To state the order, give it `after` in terrace.toml");
    Some(Diagnostic::new(summary, detail).at(&read.file, read.line))
}
