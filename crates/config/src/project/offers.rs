//! Giving instances the values that come from offers. Loading never asks a registry for them.

use std::collections::BTreeMap;

use serde_json::Value as Json;
use terrace_crossmodel::AppName;

use super::Project;
use crate::settings::SETTINGS_FILE;
use crate::{Diagnostic, Instance, InstanceId, ModuleSource};

impl Project {
    /// The name that `[roots.NAME]` gives the root at `path`, if a registry could know it by that.
    pub fn root_name(&self, path: &str) -> Option<AppName> {
        self.aliases
            .iter()
            .find(|(_, named)| *named == path)
            .and_then(|(name, _)| name.parse().ok())
    }

    /// Analyses these instances again, each with its variables' values or with why it has none.
    pub fn supply(
        &mut self,
        values: BTreeMap<InstanceId, Result<BTreeMap<String, Json>, String>>,
        modules: &dyn ModuleSource,
    ) {
        let recipes = values.into_iter().filter_map(|(id, values)| {
            let mut recipe = self.instances.get(&id)?.recipe.clone();
            match values {
                Ok(values) if values.is_empty() && recipe.related.is_empty() => return None,
                Ok(values) => (recipe.supplied, recipe.related) = (values, Vec::new()),
                Err(why) => recipe.problems.push(Diagnostic::new(why, "").in_file(SETTINGS_FILE)),
            }
            Some(recipe)
        });
        let recipes: Vec<_> = recipes.collect();
        if !recipes.is_empty() {
            self.analyse(&recipes, Some(modules));
            self.link();
        }
    }
}

impl Instance {
    /// The variables that relations feed, until [`Project::supply`] has given their values.
    /// They evaluate as unknown, and the instance must not be planned without them.
    pub fn unsupplied(&self) -> &[String] {
        &self.recipe.related
    }
}
