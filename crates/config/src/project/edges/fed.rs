//! The variables that take another root's output, and their edges.

use std::path::Path;

use super::{Linker, Links, kinds};
use crate::error::suggest;
use crate::settings::{Recipe, Written};
use crate::{Diagnostic, Edge, EdgeKind, Instance};

/// A variable that takes an output, as the user's files say it.
#[derive(Clone)]
pub(crate) struct FedVariable {
    pub(crate) variable: String,
    /// The name of the root that has the output, and the line of `file` that gives it.
    pub(super) root: Written,
    pub(super) output: String,
    pub(super) kind: EdgeKind,
    /// The file that says so, from the top.
    pub(super) file: String,
}

impl FedVariable {
    /// Those of the root in `dir`. They are found before it is analysed, which takes them as unknown.
    pub(crate) fn all_of(recipe: &Recipe, dir: &Path, problems: &mut Vec<Diagnostic>) -> Vec<Self> {
        kinds::FEEDS.iter().flat_map(|find| find(recipe, dir, problems)).collect()
    }
}

pub(super) fn add(linker: &mut Linker<'_>, instance: &Instance, links: &mut Links) {
    for FedVariable { variable, root, output, kind, file } in &instance.fed_variables {
        // One table may feed many roots, of which only some have the variable.
        if instance.tree.root().block("variable", &[variable]).is_none() {
            continue;
        }
        let problem = match linker.names.counterparts(instance, root, file, links)[..] {
            [] => None,
            [source] if source.id == instance.id => {
                let summary = format!("`{variable}` is fed by the root's own output");
                Some(Diagnostic::new(summary, "name another root"))
            }
            [source] => {
                links.fed_inputs.insert(variable.clone(), (source.id.clone(), output.clone()));
                links.edges.push(Edge {
                    to: source.id.clone(),
                    kind: *kind,
                    file: file.clone(),
                    line: root.line,
                    outputs: Some([output.clone()].into()),
                });
                unusable_output(source, output)
            }
            [first, ..] => {
                let summary = format!("`{}` has several instances", root.value);
                Some(Diagnostic::new(summary, format!("name one, such as `{}`", first.id)))
            }
        };
        links.problems.extend(problem.map(|problem| problem.at(file, root.line)));
    }
}

fn unusable_output(source: &Instance, output: &str) -> Option<Diagnostic> {
    let module = source.tree.root();
    if let Some(block) = module.block("output", &[output]) {
        // It would be taken for a null output, which is left out too.
        return (source.estate.is_some() && block.flag("sensitive")).then(|| {
            let summary =
                format!("the estate {} does not record its sensitive output `{output}`", source.id);
            Diagnostic::new(summary, "pass the value another way, such as through a secret store")
        });
    }
    // A file that does not parse may hold it.
    if !module.diagnostics.is_empty() {
        return None;
    }
    let hint = suggest(output, module.blocks("output").map(|block| block.label(0)));
    let summary = format!("{} has no output `{output}`", source.id);
    Some(Diagnostic::new(summary, hint.unwrap_or("add it there".into())))
}
