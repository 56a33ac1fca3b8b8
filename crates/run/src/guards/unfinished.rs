//! The guards against applying on top of what an earlier run left unfinished.

use super::Refusal;
use crate::after_apply::{has_work, is_noted};
use crate::schedule::RootIndex;
use crate::{Error, Planned, readers};

/// Refuses to change a root whose state `recover` has yet to settle.
pub(super) fn refuse_unsettled_states(Planned { run, .. }: &Planned<'_>) -> Result<(), Error> {
    run.states.refuse_unsettled(run.roots.map(|_, root| root.instance).values())
}

/// Refuses to change a root while the `after_apply` of an ancestor outside the run has not passed.
pub(super) fn refuse_untested_ancestors(planned: &Planned<'_>) -> Result<(), Error> {
    let run = planned.run;
    let with_commands = run.project.instances.values().filter(|it| !it.after_apply.is_empty());
    for failed in with_commands.filter(|it| run.position(&it.id).is_none() && is_noted(run, it)) {
        let follows = |root: &RootIndex| {
            has_work(planned, *root)
                && readers::ancestors(run.project, run.id(*root)).contains(&failed.id)
        };
        if let Some(root) = run.roots.indices().find(follows) {
            return Err(Refusal::AfterApplyIsDue {
                root: run.id(root).clone(),
                ancestor: failed.id.clone(),
            }
            .into());
        }
    }
    Ok(())
}
