//! Which roots the values come from that a root takes, for an approval to bind.
//!
//! Its sources do not always say. `terrace.toml`, the environment or a secret may choose the root.

use std::collections::BTreeMap;

use terrace_config::InstanceId;

use crate::Run;

/// The origin of each fed variable, and of each read and dependency that leads to a root of the run.
/// The outputs of any other root are known, so the plan shows what it takes from them.
pub(crate) fn of(run: &Run<'_>, id: &InstanceId) -> BTreeMap<String, String> {
    // A later analysis of a unit also counts the inputs that are still unknown as fed.
    let instance = &run.project.instances[id];
    let mut origins = BTreeMap::new();
    for (variable, (source, output)) in &instance.fed_inputs {
        origins.insert(format!("var.{variable}"), format!("{source}:{output}"));
    }

    // One block may have several instances. Their keys can be secret, so they go by position.
    let mut blocks = BTreeMap::<_, Vec<_>>::new();
    for read in &instance.reads {
        let targets = read.instances.iter().map(|one| one.target.instance());
        blocks.entry(read.address()).or_default().extend(targets);
    }
    for dependency in instance.unit.iter().flat_map(|unit| &unit.dependencies) {
        if dependency.reads_outputs {
            let place = format!("the dependency at {}:{}", dependency.file, dependency.line);
            blocks.entry(place).or_default().push(Some(&dependency.id));
        }
    }
    for read in instance.estate.iter().flat_map(|estate| &estate.reads) {
        let edges = run.project.edges(id).iter();
        let edges = edges.filter(|edge| edge.file == read.file && edge.line == read.line);
        let place = format!("the read at {}:{}", read.file, read.line);
        blocks.entry(place).or_default().extend(edges.map(|edge| Some(&edge.to)));
    }
    for (place, targets) in blocks {
        let in_run = |target: Option<&InstanceId>| {
            target.filter(|id| run.covers(id)).map(ToString::to_string)
        };
        let names = Vec::from_iter(targets.into_iter().map(in_run));
        if names.iter().any(Option::is_some) {
            origins.insert(
                place,
                Vec::from_iter(names.into_iter().map(Option::unwrap_or_default)).join(", "),
            );
        }
    }
    origins
}
