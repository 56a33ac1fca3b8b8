//! A workspace that the user has chosen outside `terrace.toml` is used, or the command is refused.

use std::collections::BTreeSet;

use super::Project;
use super::select::Picked;
use crate::{Error, InstanceId};

impl Project {
    /// Fails if destroying these instances would go beyond the workspace that is selected in a
    /// root, which is all that a stock `destroy` would touch. Whoever picks only other instances of
    /// that root does not mean the selected workspace.
    pub fn check_destroyed_workspaces(&self, ids: &BTreeSet<InstanceId>) -> Result<(), Error> {
        for instance in ids.iter().filter_map(|id| self.instances.get(id)) {
            let (path, Some(selected)) = (&instance.path, &instance.selected_workspace) else {
                continue;
            };
            let (doomed, spared): (Vec<_>, Vec<_>) =
                self.instances_of(path).into_iter().partition(|it| ids.contains(&it.id));
            if instance.workspace != *selected
                && (spared.is_empty() || doomed.iter().any(|it| it.workspace == *selected))
            {
                return Err(Error::Argument(format!(
                    "the workspace `{selected}` is selected in {path}, but this would destroy {}: \
                     run the engine's `workspace select default` there, or name one of several \
                     instances at a time",
                    instance.id
                )));
            }
        }
        Ok(())
    }

    pub(super) fn check_workspaces(&self, picked: &Picked) -> Result<(), Error> {
        let mut instances = picked.keys().filter_map(|id| self.instances.get(id));
        match instances.find_map(|instance| instance.workspace_conflict.as_ref()) {
            Some(conflict) => Err(Error::Argument(conflict.to_string())),
            None => Ok(()),
        }
    }
}
