//! Finds the instances that a name or a glob in the user's files stands for.

use std::collections::{HashMap, HashSet};

use super::Links;
use crate::settings::{SETTINGS_FILE, Written};
use crate::{Diagnostic, Instance, InstanceId, Project};

/// Each search for the nearest name compares with every root, so only the first names get one.
const MAX_HINTS: usize = 256;

pub(super) struct Names<'a> {
    project: &'a Project,
    /// What each name stands for, or a hint. One table may serve thousands of roots.
    found: HashMap<String, Result<Vec<&'a Instance>, String>>,
}

impl<'a> Names<'a> {
    pub(super) fn new(project: &'a Project) -> Self {
        Self { project, found: HashMap::new() }
    }

    /// The instances whose states it reads as they were last applied.
    pub(super) fn last_applied(
        &mut self,
        instance: &Instance,
        links: &mut Links,
    ) -> HashSet<&'a InstanceId> {
        let names = instance.recipe.last_applied.iter();
        names
            .flat_map(|name| self.listed(name, SETTINGS_FILE, links))
            .map(|other| &other.id)
            .collect()
    }

    /// The instances that `name` in `file` stands for. Of a root's several, that is the one which is
    /// named like `instance`.
    pub(super) fn counterparts(
        &mut self,
        instance: &Instance,
        name: &Written,
        file: &str,
        links: &mut Links,
    ) -> Vec<&'a Instance> {
        let mut found = self.listed(name, file, links);
        let twinned: HashSet<_> =
            found.iter().filter(|it| it.name == instance.name).map(|it| &it.path).collect();
        found.retain(|it| it.name == instance.name || !twinned.contains(&it.path));
        found
    }

    fn listed(&mut self, name: &Written, file: &str, links: &mut Links) -> Vec<&'a Instance> {
        links.names.insert(name.value.clone());
        let (project, worth_a_hint) = (self.project, self.found.len() < MAX_HINTS);
        let found = self.found.entry(name.value.clone()).or_insert_with_key(|name| {
            let meanings = [Project::named, Project::matching].into_iter();
            let found = meanings.map(|meaning| meaning(project, name)).find(|it| !it.is_empty());
            let hint = || if worth_a_hint { project.hint(name) } else { "correct the name".into() };
            found.ok_or_else(hint)
        });
        found.clone().unwrap_or_else(|hint| {
            let summary = format!("no root is named `{}`", name.value);
            links.problems.push(Diagnostic::new(summary, hint).at(file, name.line));
            Vec::new()
        })
    }
}
