//! A workspace that the user has chosen outside `terrace.toml` is used, or the command is refused.

use std::collections::BTreeSet;

use super::select::Picked;
use super::{Project, Selection};
use crate::{Error, Instance, InstanceId};

impl Project {
    /// Fails if destroying these instances would take a root's other workspaces along with the one
    /// that is selected in it, which is all that a stock `destroy` would touch.
    pub fn check_destroyed_workspaces(&self, ids: &BTreeSet<InstanceId>) -> Result<(), Error> {
        for instance in ids.iter().filter_map(|id| self.instances.get(id)) {
            let (path, workspace) = (&instance.path, &instance.workspace);
            let goes_too = |it: &&Instance| it.workspace != *workspace && ids.contains(&it.id);
            if instance.selected_workspace.as_ref() == Some(workspace)
                && let Some(other) = self.instances_of(path).into_iter().find(goes_too)
            {
                return Err(Error::Argument(format!(
                    "the workspace `{workspace}` is selected in {path}, but this would destroy {} \
                     too: name one instance at a time, or run the engine's `workspace select \
                     default` there",
                    other.id
                )));
            }
        }
        Ok(())
    }

    pub(super) fn check_workspaces(
        &self,
        selection: &Selection,
        picked: &Picked,
    ) -> Result<(), Error> {
        // Whoever names an instance does not mean the workspace that was last selected in its root.
        let names_instances = !selection.instances.is_empty()
            || selection.names.iter().any(|name| name.contains('@'));
        for instance in picked.keys().filter_map(|id| self.instances.get(id)) {
            if let Some(conflict) = &instance.workspace_conflict {
                return Err(Error::Argument(conflict.to_string()));
            }
            let (path, Some(selected)) = (&instance.path, &instance.selected_workspace) else {
                continue;
            };
            if !names_instances
                && self.instances_of(path).iter().all(|it| it.workspace != *selected)
            {
                return Err(Error::Argument(format!(
                    "the workspace `{selected}` is selected in {path}, but terrace.toml names only \
                     others for it: run the engine's `workspace select default` there, or say which \
                     instances you mean with --instance"
                )));
            }
        }
        Ok(())
    }
}
