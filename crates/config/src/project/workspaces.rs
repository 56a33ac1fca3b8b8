//! A workspace that the user has chosen outside `terrace.toml` is used, or the command is refused.

use super::select::Picked;
use super::{Project, Selection};
use crate::Error;

impl Project {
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
