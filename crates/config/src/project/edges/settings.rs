//! The edges that `terrace.toml` states: `after`, `inputs` and `last_applied`.

use std::collections::BTreeSet;
use std::path::Path;

use super::{FedVariable, Linker, Links};
use crate::settings::{Recipe, SETTINGS_FILE, Written};
use crate::{Diagnostic, Edge, EdgeKind, Instance};

pub(super) fn add_after(linker: &mut Linker<'_>, instance: &Instance, links: &mut Links) {
    for name in &instance.recipe.after {
        let others = linker.names.counterparts(instance, name, SETTINGS_FILE, links);
        let others = others.into_iter().filter(|other| other.id != instance.id);
        links.edges.extend(others.map(|other| Edge {
            to: other.id.clone(),
            kind: EdgeKind::After,
            file: SETTINGS_FILE.to_owned(),
            line: name.line,
            outputs: Some(BTreeSet::new()),
        }));
    }
}

pub(super) fn inputs(recipe: &Recipe, _: &Path, _: &mut Vec<Diagnostic>) -> Vec<FedVariable> {
    let fed = recipe.inputs.iter().filter_map(|(variable, Written { value, line })| {
        let (root, output) = value.rsplit_once(':')?;
        Some(FedVariable {
            variable: variable.clone(),
            root: Written { value: root.to_owned(), line: *line },
            output: output.to_owned(),
            kind: EdgeKind::Input,
            file: SETTINGS_FILE.to_owned(),
        })
    });
    fed.collect()
}

pub(super) fn add_last_applied(linker: &mut Linker<'_>, instance: &Instance, links: &mut Links) {
    let ids = linker.names.last_applied(instance, links);
    links.last_applied = ids.into_iter().cloned().collect();
}
