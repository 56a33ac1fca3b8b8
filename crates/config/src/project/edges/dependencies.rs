//! The edges of a unit's `dependency` and `dependencies` blocks.

use super::{Linker, Links};
use crate::{Edge, EdgeKind, Instance};

pub(super) fn add(linker: &mut Linker<'_>, instance: &Instance, links: &mut Links) {
    let all = instance.unit.iter().flat_map(|unit| &unit.dependencies);
    let known = all.filter(|it| linker.project.instances.contains_key(&it.id));
    links.edges.extend(known.map(|it| Edge {
        to: it.id.clone(),
        kind: if it.reads_outputs { EdgeKind::Input } else { EdgeKind::After },
        file: it.file.clone(),
        line: it.line,
        outputs: it.outputs.clone(),
    }));
}
