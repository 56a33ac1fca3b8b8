//! The edges that reads make: those of states, and those of estates' outputs.

use super::{Linker, Links, Origin};
use crate::{Edge, EdgeKind, Instance, Target};

pub(super) fn add_state_reads(linker: &mut Linker<'_>, instance: &Instance, links: &mut Links) {
    for (number, read) in instance.reads.iter().enumerate() {
        let mut targets = Vec::new();
        for (position, one) in read.instances.iter().enumerate() {
            let (target, others) = linker.index.target(instance, one);
            let kind =
                if target.instance().is_some() { EdgeKind::Read } else { EdgeKind::Possible };
            targets.push(match (target, others.first()) {
                (Target::Instance(id), Some(owner)) if !orders(instance, links, owner) => {
                    Target::LastApplied(id)
                }
                (target, _) => target,
            });
            for other in others {
                if !orders(instance, links, other) {
                    continue;
                }
                let (file, line, outputs) =
                    (read.file.clone(), read.line, read.outputs_used.clone());
                let edge = Edge { to: other.id.clone(), kind, file, line, outputs };
                if kind == EdgeKind::Read && read.referenced {
                    links.edges.push(edge);
                } else {
                    links.weak.push((edge, Origin::Read(number, position)));
                }
            }
        }
        links.targets.push(targets);
    }
}

pub(super) fn add_estate_reads(linker: &mut Linker<'_>, instance: &Instance, links: &mut Links) {
    for read in instance.estate.iter().flat_map(|estate| &estate.reads) {
        let edge = |to: &Instance, kind| Edge {
            to: to.id.clone(),
            kind,
            file: read.file.clone(),
            line: read.line,
            outputs: read.names.clone(),
        };
        if let Some(name) = &read.estate {
            for other in linker.index.estates(name) {
                if orders(instance, links, other) {
                    links.edges.push(edge(other, EdgeKind::Read));
                }
            }
        } else if instance.own_problems == 0 && instance.recipe.after.is_empty() {
            for other in linker.index.all_estates() {
                if orders(instance, links, other) {
                    links.weak.push((edge(other, EdgeKind::Possible), Origin::UnnamedEstate));
                }
            }
        }
    }
}

/// Whether a read of `other` puts the reader after it.
fn orders(reader: &Instance, links: &Links, other: &Instance) -> bool {
    other.id != reader.id && !links.last_applied.contains(&other.id)
}
