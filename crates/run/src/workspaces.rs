//! Removing the workspace of a short-lived instance, once that is destroyed.

use terrace_apply_output::Diagnostic;
use terrace_config::Instance;
use terrace_review::Mode;

use crate::workdir::{as_lines, engine_errors, error_of, warning_of};
use crate::{Run, StockCall};

/// Whether an instance has a workspace that is to go with its objects.
pub(crate) fn goes_with(run: &Run<'_>, instance: &Instance) -> bool {
    run.options.mode_of(instance) == Mode::Destroy
        && instance.is_short_lived
        && instance.estate.is_none()
        && instance.name.as_ref().is_some_and(|name| instance.workspace.contains(name))
}

/// Has the engine delete the workspace, if no object is left. Says why, if that fails.
pub(crate) fn remove(run: &Run<'_>, instance: &Instance) -> Option<Diagnostic> {
    let name = instance.workspace.as_str();
    // A targeted destroy leaves the others.
    if run.states.stored(&instance.id).is_some_and(|state| state.has_managed_objects()) {
        return None;
    }
    if instance.backend.traits().runs_on_server {
        // These have no default workspace for the engine to be in meanwhile.
        return Some(warning_of(format!(
            "its empty workspace {name} can be deleted only on its server"
        )));
    }
    let removed = call(run, instance, &["workspace", "list"]).and_then(|listed| {
        if terrace_apply_output::workspace_names(&listed).iter().any(|other| other == name) {
            call(run, instance, &["workspace", "delete", name])?;
        }
        Ok(())
    });
    let why = removed.err()?;
    Some(error_of(format!("its workspace {name} was not removed\n{why}\nRun the command again.")))
}

/// Runs a command in the default workspace, since the engine deletes none that it is in.
fn call(run: &Run<'_>, instance: &Instance, args: &[&str]) -> Result<String, String> {
    let args = Vec::from_iter(args.iter().map(ToString::to_string));
    let mut call = StockCall::prepare(&run.states, instance, &args).map_err(|it| it.to_string())?;
    call.command.env.insert("TF_WORKSPACE".to_owned(), "default".to_owned());
    let output = call.command.run(run.tools.interrupt()).map_err(|it| it.to_string())?;
    call.finish().map_err(|it| it.to_string())?;
    if output.success() { Ok(output.stdout) } else { Err(as_lines(&engine_errors(&output))) }
}
