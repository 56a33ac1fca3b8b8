//! The `terraform_remote_state` blocks of a module, and how its expressions use them.

use std::collections::BTreeSet;

use crate::eval::{self, Step};
use crate::module::Module;
use crate::syntax::Block;

const TYPE: &str = "terraform_remote_state";

pub(crate) struct Declared {
    pub(super) block: Block,
    pub(super) referenced: bool,
    pub(super) outputs_used: Option<BTreeSet<String>>,
}

pub(crate) fn declared(module: &Module) -> Vec<Declared> {
    let mut reads: Vec<_> = module
        .data_sources(TYPE)
        .map(|block| Declared {
            block: block.clone(),
            referenced: false,
            outputs_used: Some(BTreeSet::new()),
        })
        .collect();
    if reads.is_empty() {
        return reads;
    }
    let attributes = module.merged.iter().flat_map(Block::all_attributes);
    let ordering = attributes.map(|attribute| (attribute, attribute.name == "depends_on"));
    for (attribute, only_orders) in
        ordering.chain(module.locals.values().map(|local| (local, false)))
    {
        if !attribute.expr.text().contains(TYPE) {
            continue;
        }
        for reference in eval::references(&attribute.expr) {
            let [kind, name, rest @ ..] = &reference.steps[..] else { continue };
            if reference.root != "data" || kind.name() != Some(TYPE) {
                continue;
            }
            for read in reads.iter_mut().filter(|read| name.name() == Some(read.block.label(1))) {
                read.referenced = true;
                if !only_orders {
                    read.note(rest);
                }
            }
        }
    }
    reads
}

impl Declared {
    /// Notes the steps that follow the block's name in a reference.
    fn note(&mut self, steps: &[Step]) {
        let mut keys = steps.iter().skip(self.block.is_repeated().into()).map(Step::name);
        match (keys.next().flatten(), keys.next().flatten(), &mut self.outputs_used) {
            (Some("backend" | "config" | "workspace" | "defaults"), ..) | (.., None) => {}
            (Some("outputs"), Some(name), Some(used)) => drop(used.insert(name.to_owned())),
            _ => self.outputs_used = None,
        }
    }
}
