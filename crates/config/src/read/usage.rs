//! The `terraform_remote_state` blocks of a module, and how its expressions use them.

use std::collections::BTreeSet;

use crate::eval::{self, Step, StepKind};
use crate::module::Module;
use crate::syntax::Block;

const TYPE: &str = "terraform_remote_state";

pub(crate) struct Declared {
    pub(super) block: Block,
    pub(super) referenced: bool,
    pub(super) outputs_used: Option<BTreeSet<String>>,
}

pub(crate) fn declared(module: &Module) -> Vec<Declared> {
    let in_checks = module.blocks("check").flat_map(|check| check.nested("data"));
    let blocks = module.blocks("data").chain(in_checks).filter(|block| block.label(0) == TYPE);
    let mut reads: Vec<_> = blocks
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
            if reference.root != "data" || key(kind) != Some(TYPE) {
                continue;
            }
            for read in reads.iter_mut().filter(|read| key(name) == Some(read.block.label(1))) {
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
        let repeated = self.block.expr("count").or(self.block.expr("for_each")).is_some();
        let mut keys = steps.iter().skip(repeated.into()).map(key);
        match (keys.next().flatten(), keys.next().flatten(), &mut self.outputs_used) {
            (Some("backend" | "config" | "workspace" | "defaults"), ..) | (.., None) => {}
            (Some("outputs"), Some(name), Some(used)) => drop(used.insert(name.to_owned())),
            _ => self.outputs_used = None,
        }
    }
}

fn key(step: &Step) -> Option<&str> {
    match &step.kind {
        StepKind::Attr(name) | StepKind::Index(Some(name)) => Some(name),
        _ => None,
    }
}
