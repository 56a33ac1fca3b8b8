//! Matches reads to instances by location, and makes the edges.

use std::cell::RefCell;
use std::collections::{BTreeMap, BTreeSet, HashMap, HashSet};

use super::graph::{Graph, components};
use super::{Edge, EdgeKind, Project};
use crate::location::family;
use crate::settings::{self, SETTINGS_FILE, Written};
use crate::{Diagnostic, Instance, InstanceId, Location, ReadInstance, Target};

/// The settings that, where a read and a backend both know them, must be equal for one state.
const NAMING: [&str; 7] = [
    "key",
    "bucket",
    "prefix",
    "storage_account_name",
    "container_name",
    "secret_suffix",
    "organization",
];

/// An unknown read that could be of more instances than this waits only for those with no such read.
const FEW: usize = 8;

/// Each search for the nearest name compares with every root, so only the first names get one.
const MAX_HINTS: usize = 256;

/// What linking finds for one instance.
#[derive(Default)]
struct Links {
    /// By read, and by instance of the read.
    targets: Vec<Vec<Target>>,
    fed_inputs: BTreeMap<String, (InstanceId, String)>,
    problems: Vec<Diagnostic>,
    edges: Vec<Edge>,
    /// Edges that hold unless they would close a cycle, with the position of their read.
    weak: Vec<(Edge, (usize, usize))>,
}

impl Project {
    pub(super) fn link(&mut self) {
        let index = Index::new(self);
        let mut links: Vec<_> =
            index.instances.iter().map(|instance| index.links(instance)).collect();
        index.settle_weak_edges(&mut links);
        let mut warnings = index.shared_states(&mut links);

        let mut edges = Vec::new();
        for (instance, links) in self.instances.values_mut().zip(links) {
            instance.problems.truncate(instance.own_problems);
            instance.problems.extend(links.problems);
            instance.fed_inputs = links.fed_inputs;
            warnings.extend(instance.warnings.iter().cloned());
            for (read, targets) in instance.reads.iter_mut().zip(links.targets) {
                let why = targets.iter().find_map(|target| match target {
                    Target::Unknown(why) if instance.problems.is_empty() => Some(why),
                    _ => None,
                });
                warnings.extend(why.map(|why| {
                    let summary = format!(
                        "cannot tell which state {} of {} reads",
                        read.address(),
                        instance.id
                    );
                    let detail =
                        format!("{why}. To state the order, give it `after` in terrace.toml");
                    Diagnostic::new(summary, detail).at(&read.file, read.line)
                }));
                read.instances
                    .iter_mut()
                    .zip(targets)
                    .for_each(|(read, target)| read.target = target);
            }
            edges.extend(links.edges.into_iter().map(|edge| (instance.id.clone(), edge)));
        }
        self.graph = Graph::new(edges);
        self.warnings.truncate(self.own_warnings);
        warnings.dedup();
        self.warnings.extend(warnings);
    }
}

struct Index<'a> {
    project: &'a Project,
    /// In the order of their ids.
    instances: Vec<&'a Instance>,
    by_location: HashMap<(&'a str, &'a str), Vec<&'a Instance>>,
    /// The instances whose location is not known, by backend and `key`.
    unlocated: HashMap<(&'a str, Option<&'a str>), Vec<&'a Instance>>,
    by_key: HashMap<&'a str, Vec<&'a Instance>>,
    /// The instances all of whose reads are known.
    certain: Vec<&'a Instance>,
    /// What each name in `terrace.toml` stands for, or a hint. One table may serve thousands of roots.
    names: RefCell<HashMap<String, Result<Vec<&'a Instance>, String>>>,
}

impl<'a> Index<'a> {
    fn new(project: &'a Project) -> Self {
        let instances: Vec<_> = project.instances.values().collect();
        let is_certain = |instance: &&Instance| {
            let mut reads = instance.reads.iter().flat_map(|read| &read.instances);
            reads.all(|read| read.location.is_ok() && read.unexpanded.is_none())
        };
        let mut index = Self {
            project,
            certain: instances.iter().copied().filter(is_certain).collect(),
            instances,
            by_location: HashMap::new(),
            unlocated: HashMap::new(),
            by_key: HashMap::new(),
            names: RefCell::default(),
        };
        for instance in project.instances.values() {
            let key = instance.backend.config.get("key").and_then(|key| key.as_str());
            match &instance.backend.location {
                Some(location) => {
                    index.by_location.entry(location.without_server()).or_default().push(instance)
                }
                None => index
                    .unlocated
                    .entry((family(&instance.backend.kind), key))
                    .or_default()
                    .push(instance),
            }
            if let Some(location) = published(instance) {
                index.by_location.entry(location.without_server()).or_default().push(instance);
            }
            key.into_iter().for_each(|key| index.by_key.entry(key).or_default().push(instance));
        }
        index
    }

    fn links(&self, instance: &Instance) -> Links {
        let mut links = Links::default();
        self.add_settings(instance, &mut links);
        let last_applied = instance.recipe.last_applied.iter();
        let last_applied: HashSet<_> = last_applied
            .flat_map(|name| self.listed(name, &mut links.problems))
            .map(|it| &it.id)
            .collect();
        let orders =
            |other: &Instance| other.id != instance.id && !last_applied.contains(&other.id);
        for (number, read) in instance.reads.iter().enumerate() {
            let edge = |to: &Instance, kind| Edge {
                to: to.id.clone(),
                kind,
                file: read.file.clone(),
                line: read.line,
                outputs: read.outputs_used.clone(),
            };
            let mut targets = Vec::new();
            for (position, one) in read.instances.iter().enumerate() {
                let (target, others) = self.target(instance, one);
                let kind =
                    if target.instance().is_some() { EdgeKind::Read } else { EdgeKind::Possible };
                targets.push(match (target, others.first()) {
                    (Target::Instance(id), Some(owner)) if !orders(owner) => {
                        Target::LastApplied(id)
                    }
                    (target, _) => target,
                });
                let edges =
                    others.into_iter().filter(|other| orders(other)).map(|other| edge(other, kind));
                match kind {
                    EdgeKind::Read if read.referenced => links.edges.extend(edges),
                    _ => links.weak.extend(edges.map(|edge| (edge, (number, position)))),
                }
            }
            links.targets.push(targets);
        }
        for read in instance.estate.iter().flat_map(|estate| &estate.reads) {
            let named =
                read.estate.as_deref().and_then(|name| self.by_location.get(&("estate", name)));
            links.edges.extend(named.into_iter().flatten().filter(|other| orders(other)).map(
                |other| Edge {
                    to: other.id.clone(),
                    kind: EdgeKind::Read,
                    file: read.file.clone(),
                    line: read.line,
                    outputs: read.names.clone(),
                },
            ));
        }
        links
    }

    /// What a read points at, and the instances that it does or may read.
    fn target(&self, reader: &Instance, read: &ReadInstance) -> (Target, Vec<&'a Instance>) {
        let (target, others) = match &read.location {
            Ok(location) => self.at(location, read),
            // A root that cannot be planned needs no order, and `after` states it.
            Err(why) if reader.own_problems > 0 || !reader.recipe.after.is_empty() => {
                (Target::Unknown(why.clone()), Vec::new())
            }
            Err(why) => (Target::Unknown(why.clone()), self.possible(read)),
        };
        (read.unexpanded.clone().map_or(target, Target::Unknown), others)
    }

    fn at(&self, location: &Location, read: &ReadInstance) -> (Target, Vec<&'a Instance>) {
        let similar =
            self.by_location.get(&location.without_server()).map_or(&[][..], Vec::as_slice);
        let is_owner = |other: &&Instance| {
            published(other).or(other.backend.location.as_ref()) == Some(location)
        };
        let owners: Vec<_> = similar.iter().copied().filter(is_owner).take(FEW).collect();
        if let Some(owner) = owners.first() {
            return (Target::Instance(owner.id.clone()), owners);
        }
        if let Some(other) = similar.first() {
            let why = format!("{} has a state of that name, but names another server", other.id);
            return (Target::Unknown(why), similar.iter().copied().take(FEW).collect());
        }
        let keys = [read.config.get("key").and_then(|key| key.as_str()), None];
        let unlocated =
            keys.iter().filter_map(|key| self.unlocated.get(&(location.kind(), *key))).flatten();
        let fits = |other: &&Instance| match location.local_path() {
            Some(path) => crate::paths::is_within(path, &other.path),
            None => could_read(read, other),
        };
        match unlocated.copied().filter(fits).take(2).collect::<Vec<_>>()[..] {
            [] => (Target::Outside(location.clone()), Vec::new()),
            [only] => (
                Target::Unknown(format!(
                    "it may be that of {}, whose backend is not known",
                    only.id
                )),
                vec![only],
            ),
            _ => (
                Target::Unknown("it may be that of a root whose backend is not known".to_owned()),
                Vec::new(),
            ),
        }
    }

    /// The instances that an unknown read could be of.
    fn possible(&self, read: &ReadInstance) -> Vec<&'a Instance> {
        let fitting = |among: &[&'a Instance], most: usize| -> Vec<_> {
            among.iter().copied().filter(|other| could_read(read, other)).take(most).collect()
        };
        let among = match read.config.get("key").and_then(|key| key.as_str()) {
            Some(key)
                if read.workspace.as_deref() == Some("default") && !key.starts_with("env:") =>
            {
                self.by_key.get(key).map_or(&[][..], Vec::as_slice)
            }
            _ => &self.instances,
        };
        match fitting(among, FEW + 1) {
            few if few.len() <= FEW => few,
            _ => fitting(&self.certain, usize::MAX),
        }
    }

    /// The instances that an entry of `terrace.toml` names.
    fn listed(&self, name: &Written, problems: &mut Vec<Diagnostic>) -> Vec<&'a Instance> {
        let mut names = self.names.borrow_mut();
        let worth_a_hint = names.len() < MAX_HINTS;
        let found = names.entry(name.value.clone()).or_insert_with_key(|name| {
            let meanings = [Project::named, Project::matching].into_iter();
            let found =
                meanings.map(|meaning| meaning(self.project, name)).find(|found| !found.is_empty());
            found.ok_or_else(|| {
                if worth_a_hint { self.project.hint(name) } else { "correct the name".into() }
            })
        });
        found.clone().unwrap_or_else(|hint| {
            problems.push(settings::problem(
                name.line,
                format!("no root is named `{}`", name.value),
                hint,
            ));
            Vec::new()
        })
    }

    /// Adds `after` and `inputs`. Of a root's several instances, they mean the one of the same name.
    fn add_settings(&self, instance: &Instance, links: &mut Links) {
        let counterparts = |name: &Written, problems: &mut Vec<Diagnostic>| {
            let mut found = self.listed(name, problems);
            let twinned: HashSet<_> =
                found.iter().filter(|it| it.name == instance.name).map(|it| &it.path).collect();
            found.retain(|it| it.name == instance.name || !twinned.contains(&it.path));
            found
        };
        let edge = |to: &Instance, kind, line, outputs| Edge {
            to: to.id.clone(),
            kind,
            file: SETTINGS_FILE.to_owned(),
            line,
            outputs: Some(outputs),
        };
        for name in &instance.recipe.after {
            let others = counterparts(name, &mut links.problems)
                .into_iter()
                .filter(|it| it.id != instance.id);
            links.edges.extend(
                others.map(|other| edge(other, EdgeKind::After, name.line, BTreeSet::new())),
            );
        }
        for (variable, Written { value, line }) in &instance.recipe.inputs {
            let declared = instance.tree.root().block("variable", &[variable]).is_some();
            let Some((root, output)) = value.rsplit_once(':').filter(|_| declared) else {
                continue;
            };
            let (summary, hint) = match counterparts(
                &Written { value: root.to_owned(), line: *line },
                &mut links.problems,
            )[..]
            {
                [] => continue,
                [source] if source.id == instance.id => (
                    format!("`{variable}` is fed by the root's own output"),
                    "name another root".to_owned(),
                ),
                [source] => {
                    links
                        .fed_inputs
                        .insert(variable.clone(), (source.id.clone(), output.to_owned()));
                    links.edges.push(edge(
                        source,
                        EdgeKind::Input,
                        *line,
                        [output.to_owned()].into(),
                    ));
                    let module = source.tree.root();
                    if module.block("output", &[output]).is_some() || !module.diagnostics.is_empty()
                    {
                        continue;
                    }
                    let near = crate::error::nearest(
                        output,
                        module.blocks("output").map(|it| it.label(0)),
                    );
                    let hint = near
                        .map_or("add it there".into(), |near| format!("the nearest is `{near}`"));
                    (format!("{} has no output `{output}`", source.id), hint)
                }
                [first, ..] => (
                    format!("`{root}` has several instances"),
                    format!("name one, such as `{}`", first.id),
                ),
            };
            links.problems.push(settings::problem(*line, summary, hint));
        }
    }

    fn position(&self, id: &InstanceId) -> usize {
        self.instances.partition_point(|instance| instance.id < *id)
    }

    /// Keeps each weak edge that closes no cycle, real reads before possible ones.
    fn settle_weak_edges(&self, links: &mut [Links]) {
        let mut weak = Vec::new();
        let mut pairs = Vec::new();
        for (from, links) in links.iter_mut().enumerate() {
            pairs.extend(links.edges.iter().map(|edge| (from, self.position(&edge.to))));
            weak.extend(
                links
                    .weak
                    .drain(..)
                    .map(|(edge, read)| (from, self.position(&edge.to), edge, read)),
            );
        }
        let firm = pairs.len();
        pairs.extend(weak.iter().map(|&(from, to, ..)| (from, to)));
        let component = components(links.len(), &pairs);
        // Only edges inside a component can be part of a cycle.
        let mut inside = vec![BTreeSet::new(); links.len()];
        for &(from, to) in
            pairs[..firm].iter().filter(|&&(from, to)| component[from] == component[to])
        {
            inside[from].insert(to);
        }
        weak.sort_by_key(|(.., edge, _)| edge.kind);
        for (from, to, edge, (read, position)) in weak {
            if component[from] == component[to] {
                if !inside[from].contains(&to) && reaches(&inside, to, from) {
                    if edge.kind == EdgeKind::Read {
                        links[from].targets[read][position] = Target::LastApplied(edge.to);
                    }
                    continue;
                }
                inside[from].insert(to);
            }
            links[from].edges.push(edge);
        }
    }

    fn shared_states(&self, links: &mut [Links]) -> Vec<Diagnostic> {
        let mut owners = BTreeMap::<_, Vec<_>>::new();
        for instance in &self.instances {
            instance
                .backend
                .location
                .iter()
                .for_each(|location| owners.entry(location).or_default().push(*instance));
        }
        let mut warnings = Vec::new();
        for (location, owners) in owners.into_iter().filter(|(_, owners)| owners.len() > 1) {
            let mut names: Vec<_> =
                owners.iter().take(FEW).map(|owner| owner.id.to_string()).collect();
            names.extend((owners.len() > FEW).then(|| format!("{} more", owners.len() - FEW)));
            let summary = format!("{} share the state {location}", names.join(" and "));
            let detail = "each would destroy the other's objects; give each its own, or `exclude` one in terrace.toml";
            for owner in owners {
                let problem = Diagnostic::new(&summary, detail);
                links[self.position(&owner.id)].problems.push(match &owner.tree.root().backend {
                    Some(block) => problem.at(self.project.name_of(block.file.path()), block.line),
                    None => problem,
                });
            }
            warnings.push(Diagnostic::new(summary, detail));
        }
        warnings
    }
}

/// Where an estate publishes its outputs for readers of states.
fn published(instance: &Instance) -> Option<&Location> {
    instance.estate.as_ref()?.published.as_ref()
}

/// Whether nothing that is known of a read rules an instance's state out.
fn could_read(read: &ReadInstance, other: &Instance) -> bool {
    let agrees = |key: &str| {
        let wanted = read.config.get(key).and_then(|value| value.as_str());
        let actual = other.backend.config.get(key).and_then(|value| value.as_str());
        // A read may spell a workspace's prefix out in its key.
        wanted.zip(actual).is_none_or(|(wanted, actual)| {
            let (wanted, actual) = (wanted.trim_matches('/'), actual.trim_matches('/'));
            wanted == actual
                || (key == "key" && other.workspace != "default" && wanted.ends_with(actual))
        })
    };
    read.kind.as_ref().is_none_or(|kind| family(kind) == family(&other.backend.kind))
        && NAMING.into_iter().all(agrees)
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
