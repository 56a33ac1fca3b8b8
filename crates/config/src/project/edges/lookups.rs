//! The edges that lookups make, and the advice about those that make none.

use std::collections::BTreeSet;

use super::names::Names;
use super::{Certainty, Links, Origin, Reading};
use crate::{Edge, EdgeKind, Instance, InstanceId, Lookup, Project, Standing, lookup};

impl Project {
    /// Gives each instance its lookups. Both lists are in the order of the ids.
    pub(super) fn add_lookups(&self, instances: &[&Instance], links: &mut [Links]) {
        if self.ignores_lookups {
            return;
        }
        let is_stated = |reader: usize, writer: &InstanceId| {
            links[reader].edges.iter().any(|it| !it.kind.carries_values() && it.to == *writer)
        };
        let found = lookup::find(self, instances, &is_stated);
        for (links, mut lookups) in links.iter_mut().zip(found) {
            lookups.retain(|lookup| !links.last_applied.contains(&lookup.writer));
            for (position, lookup) in lookups.iter().enumerate().filter(|(_, it)| it.is_certain()) {
                links.weak.push((edge(lookup), Origin::Lookup(position)));
            }
            links.lookups = lookups;
        }
    }

    /// How `reader` looks up what `upstream` manages, even where that would close a cycle.
    pub(super) fn looked_up(&self, reader: &Instance, upstream: &Instance) -> Option<Reading> {
        let is_of_upstream = |lookup: &&Lookup| lookup.is_certain() && lookup.writer == upstream.id;
        let reading = |lookups: &[Lookup]| {
            let outputs =
                lookups.iter().filter(is_of_upstream).map(|lookup| lookup.outputs.clone());
            outputs
                .map(|outputs| Reading { certainty: Certainty::Certain, outputs })
                .reduce(Reading::and)
        };
        let is_linked = self.instances.get(&reader.id).is_some_and(|it| std::ptr::eq(it, reader));
        if is_linked {
            return reading(self.lookups(&reader.id));
        }
        // It is no root, or it has been given its remote modules since it was linked.
        if !self.counts_lookups(reader, &upstream.id) {
            return None;
        }
        let among = |others: &[&Instance]| {
            let instances = [&[reader], others].concat();
            let edges = self.edges(&reader.id);
            let is_stated = |position: usize, writer: &InstanceId| {
                position == 0
                    && edges.iter().any(|it| !it.kind.carries_values() && it.to == *writer)
            };
            reading(&lookup::find(self, &instances, &is_stated)[0])
        };
        // Matching it with every instance takes long, and can only take matches away.
        among(&[upstream])?;
        among(&Vec::from_iter(self.instances.values().filter(|it| it.id != reader.id)))
    }

    /// Whether `terrace.toml` lets the lookups of a reader in a writer count.
    pub(crate) fn counts_lookups(&self, reader: &Instance, writer: &InstanceId) -> bool {
        !self.ignores_lookups
            && reader.id != *writer
            && !Names::new(self).last_applied(reader, &mut Links::default()).contains(writer)
    }

    /// For each likely lookup of an instance that nothing orders, what it is and how to order it.
    pub fn suggestions(&self, id: &InstanceId) -> Vec<String> {
        let (ordered, mut seen) = (self.depends_on(id), BTreeSet::new());
        let advice = |lookup: &Lookup| {
            let Standing::Likely(doubt) = &lookup.standing else { return None };
            let (place, writer) = (&lookup.data_source, lookup.writer.as_str());
            let text = format!(
                "{lookup} ({}:{}), but {doubt}. If it does, give {id} `after = [{writer:?}]` in terrace.toml",
                place.file, place.line
            );
            (!ordered.contains(writer) && seen.insert(text.clone())).then_some(text)
        };
        self.lookups(id).iter().filter_map(advice).collect()
    }
}

fn edge(lookup: &Lookup) -> Edge {
    Edge {
        to: lookup.writer.clone(),
        kind: EdgeKind::Lookup,
        file: lookup.data_source.file.clone(),
        line: lookup.data_source.line,
        outputs: lookup.outputs.clone(),
    }
}
