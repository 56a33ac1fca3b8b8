//! What a project does for Terragrunt's units, besides finding them.

use std::path::Path;

use super::Project;
use crate::discover::Checkout;
use crate::eval::Value;
use crate::instance::Analyser;
use crate::location::BackendSettings;
use crate::options::Layers;
use crate::terragrunt::Outputs;
use crate::{Diagnostic, Env, Error, Instance, ModuleSource, parallel, paths};

impl Project {
    /// Analyses a unit again, with these outputs of its dependencies.
    ///
    /// Each variable whose value is then not known in full is fed by the unit's own id, under its
    /// own name. [`Unit::unknown_inputs`](crate::terragrunt::Unit::unknown_inputs) has those values.
    pub fn with_outputs(
        &self,
        unit: &Instance,
        outputs: &Outputs,
        modules: &dyn ModuleSource,
    ) -> Instance {
        let (top, options, loader) =
            (&self.top, &self.options, &self.loader.renewed_with_answers());
        let analyser = Analyser { top, options, loader, modules: Some(modules) };
        let read = |earlier: &&Instance| analyser.with_outputs(&earlier.recipe, Some(outputs));
        let mut now = parallel::map(&[unit], read).remove(0);
        now.fed_inputs.clone_from(&unit.fed_inputs);
        // The order of the run rests on the links that were found without the outputs.
        if now.reads.len() == unit.reads.len() {
            now.reads.clone_from(&unit.reads);
        }
        if now.problems.is_empty() && now.backend.location != unit.backend.location {
            now.problems.push(Diagnostic::new(
                "its backend is generated from the outputs of a dependency, or has just been edited",
                "declare the backend without them, and run the command again",
            ));
        }
        now.locked_providers.extend(unit.locked_providers.clone());
        for name in now.unit.iter().flat_map(|unit| unit.unknown_inputs.keys()) {
            now.fed_inputs.insert(name.clone(), (now.id.clone(), name.clone()));
        }
        now
    }

    /// The environment that Terragrunt starts with for a unit: without what the unit itself sets.
    pub fn environment_of_terragrunt(&self, unit: &Instance) -> Env {
        Layers { caller: &self.options.env, own: &unit.recipe.env }.merged()
    }

    /// Fails if units are roots only to be tried out, since `terrace.toml` does not ask for them.
    /// Call it before anything is changed.
    pub fn refuse_trial(&self) -> Result<(), Error> {
        if !self.tries_units {
            return Ok(());
        }
        Err(Error::Settings(Diagnostic::new(
            "terrace changes Terragrunt's units only once it is told to",
            "run `terrace init`, or set `terragrunt = true` under [project] in terrace.toml",
        )))
    }

    /// Has this copy of a project find the states in Terragrunt's caches under the names that they
    /// have in `original`. Those names are hashes of absolute paths, so a copy's own are others.
    #[must_use]
    pub fn with_caches_of(mut self, original: &Self) -> Self {
        let top = &self.top;
        let copied = Checkout::around(top).map_or(top.clone(), |checkout| checkout.dir);
        let in_original = |path: &Path| match path.starts_with(&copied) {
            true => paths::clean(&original.top.join(paths::relative(top, path))),
            false => path.to_owned(),
        };
        for instance in self.instances.values_mut() {
            if instance.backend.location.is_some()
                && instance.has_state_in_working_dir()
                && let Some(unit) = &instance.unit
                && let Some(dir) = unit.working_dir_as_if(&in_original)
            {
                let settings = BackendSettings {
                    kind: "local",
                    config: &Value::from_json(&serde_json::json!(instance.backend.config)),
                    workspace: &instance.workspace,
                    env: Layers { caller: &self.options.env, own: &instance.env },
                    top,
                    dir: &dir,
                };
                instance.backend.location = settings.locate().ok();
            }
        }
        self
    }

    /// Whether a directory is a unit, or only what units are made from.
    pub(super) fn belongs_to_units(&self, dir: &Path) -> bool {
        let units = self.instances.values().filter_map(|instance| instance.unit.as_ref());
        self.unit_templates.contains(dir)
            || units.flat_map(|unit| &unit.copy.origins).any(|origin| origin == dir)
    }

    /// Has what an excluded unit depends on run only when named too, if its block says so.
    pub(super) fn exclude_dependencies(&mut self) {
        let units = self.instances.values().filter_map(|instance| instance.unit.as_ref());
        let excluding = units.filter(|unit| unit.excludes_dependencies);
        let ids: Vec<_> =
            excluding.flat_map(|it| &it.dependencies).map(|it| it.id.clone()).collect();
        for id in ids {
            self.instances.entry(id).and_modify(|instance| instance.manual = true);
        }
    }
}
