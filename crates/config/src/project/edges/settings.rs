//! The links that `terrace.toml` states: `after`, `inputs` and `last_applied`.

use std::collections::{BTreeSet, HashMap, HashSet};

use super::{Linker, Links};
use crate::error::suggest;
use crate::settings::{SETTINGS_FILE, Written, problem};
use crate::{Diagnostic, Edge, EdgeKind, Instance, InstanceId, Project};

/// Each search for the nearest name compares with every root, so only the first names get one.
const MAX_HINTS: usize = 256;

pub(super) fn add_after(linker: &mut Linker<'_>, instance: &Instance, links: &mut Links) {
    for name in &instance.recipe.after {
        let others = linker.stated.counterparts(instance, name, &mut links.problems);
        for other in others.into_iter().filter(|other| other.id != instance.id) {
            links.edges.push(edge(other, EdgeKind::After, name.line, BTreeSet::new()));
        }
    }
}

pub(super) fn add_inputs(linker: &mut Linker<'_>, instance: &Instance, links: &mut Links) {
    for (variable, &Written { ref value, line }) in &instance.recipe.inputs {
        if instance.tree.root().block("variable", &[variable]).is_none() {
            continue;
        }
        let Some((root, output)) = value.rsplit_once(':') else { continue };
        let name = Written { value: root.to_owned(), line };
        match linker.stated.counterparts(instance, &name, &mut links.problems)[..] {
            [] => {}
            [source] if source.id == instance.id => {
                let summary = format!("`{variable}` is fed by the root's own output");
                links.problems.push(problem(line, summary, "name another root"));
            }
            [source] => {
                links.fed_inputs.insert(variable.clone(), (source.id.clone(), output.into()));
                links.edges.push(edge(source, EdgeKind::Input, line, [output.into()].into()));
                links.problems.extend(unusable_output(source, output, line));
            }
            [first, ..] => {
                let summary = format!("`{root}` has several instances");
                let hint = format!("name one, such as `{}`", first.id);
                links.problems.push(problem(line, summary, hint));
            }
        }
    }
}

pub(super) fn add_last_applied(linker: &mut Linker<'_>, instance: &Instance, links: &mut Links) {
    let ids = linker.stated.last_applied(instance, &mut links.problems);
    links.last_applied = ids.into_iter().cloned().collect();
}

/// Finds the instances that `terrace.toml` names.
pub(super) struct Stated<'a> {
    project: &'a Project,
    /// What each name stands for, or a hint. One table may serve thousands of roots.
    names: HashMap<String, Result<Vec<&'a Instance>, String>>,
}

impl<'a> Stated<'a> {
    pub(super) fn new(project: &'a Project) -> Self {
        Self { project, names: HashMap::new() }
    }

    /// The instances whose states it reads as they were last applied.
    pub(super) fn last_applied(
        &mut self,
        instance: &Instance,
        problems: &mut Vec<Diagnostic>,
    ) -> HashSet<&'a InstanceId> {
        let names = instance.recipe.last_applied.iter();
        names.flat_map(|name| self.listed(name, problems)).map(|other| &other.id).collect()
    }

    /// Of a root's several instances, `after` and `inputs` mean the one of the same name.
    fn counterparts(
        &mut self,
        instance: &Instance,
        name: &Written,
        problems: &mut Vec<Diagnostic>,
    ) -> Vec<&'a Instance> {
        let mut found = self.listed(name, problems);
        let twinned: HashSet<_> =
            found.iter().filter(|it| it.name == instance.name).map(|it| &it.path).collect();
        found.retain(|it| it.name == instance.name || !twinned.contains(&it.path));
        found
    }

    fn listed(&mut self, name: &Written, problems: &mut Vec<Diagnostic>) -> Vec<&'a Instance> {
        let (project, worth_a_hint) = (self.project, self.names.len() < MAX_HINTS);
        let found = self.names.entry(name.value.clone()).or_insert_with_key(|name| {
            let meanings = [Project::named, Project::matching].into_iter();
            let found = meanings.map(|meaning| meaning(project, name)).find(|it| !it.is_empty());
            let hint = || if worth_a_hint { project.hint(name) } else { "correct the name".into() };
            found.ok_or_else(hint)
        });
        found.clone().unwrap_or_else(|hint| {
            problems.push(problem(name.line, format!("no root is named `{}`", name.value), hint));
            Vec::new()
        })
    }
}

fn edge(to: &Instance, kind: EdgeKind, line: usize, outputs: BTreeSet<String>) -> Edge {
    Edge { to: to.id.clone(), kind, file: SETTINGS_FILE.to_owned(), line, outputs: Some(outputs) }
}

fn unusable_output(source: &Instance, output: &str, line: usize) -> Option<Diagnostic> {
    let module = source.tree.root();
    if let Some(block) = module.block("output", &[output]) {
        // It would be taken for a null output, which is left out too.
        return (source.estate.is_some() && block.flag("sensitive")).then(|| {
            let summary =
                format!("the estate {} does not record its sensitive output `{output}`", source.id);
            problem(line, summary, "pass the value another way, such as through a secret store")
        });
    }
    // A file that does not parse may hold it.
    if !module.diagnostics.is_empty() {
        return None;
    }
    let hint = suggest(output, module.blocks("output").map(|block| block.label(0)));
    let summary = format!("{} has no output `{output}`", source.id);
    Some(problem(line, summary, hint.unwrap_or("add it there".into())))
}
