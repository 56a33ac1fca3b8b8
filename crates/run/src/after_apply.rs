//! Which roots owe a run of their `after_apply`, although they may have nothing to apply.

use terrace_config::Instance;
use terrace_review::{Mode, PlanStatus};

use crate::approved::{Approved, StateSincePlan};
use crate::history::History;
use crate::schedule::stages::Stages;
use crate::schedule::{PerRoot, RootIndex};
use crate::{Error, Planned, Run};

/// Whether this checkout has applied changes to an instance, whose commands have not passed.
pub(crate) fn is_noted(run: &Run<'_>, instance: &Instance) -> bool {
    run.options.mode_of(instance) == Mode::Normal
        && !instance.after_apply.is_empty()
        && History::of(&run.project.top, instance).after_apply_is_due
}

/// Notes that an instance's commands are due, or that they have passed. A test of what has been
/// destroyed could never pass, so it is not due again.
pub(crate) fn note(run: &Run<'_>, instance: &Instance, is_due: bool) -> Result<(), Error> {
    let is_due =
        is_due && !instance.after_apply.is_empty() && run.options.mode_of(instance) == Mode::Normal;
    Ok(History::update(&run.states, instance, |history| history.after_apply_is_due = is_due)?)
}

/// Whether an instance's commands must pass before a stage changes, `last` being the last that does.
///
/// An earlier plan may have changed it and failed them, and a fresh checkout has no note of that.
pub(crate) fn gates(instance: &Instance, last: Option<usize>) -> bool {
    !instance.after_apply.is_empty()
        && instance.stage.zip(last).is_some_and(|(its, last)| its < last)
}

/// Whether each root's commands are run even if it has no changes.
///
/// A job that is run again has a fresh checkout, with no notes. So a root that a saved plan has
/// changed is tested again for as long as a root, a stage or a part after it has work left.
pub(crate) fn due(
    planned: &Planned<'_>,
    approved: &PerRoot<Approved>,
    stages: &Stages,
) -> PerRoot<bool> {
    let run = planned.run;
    let has_later_parts = run.options.part.iter().any(|part| !part.left.is_empty());
    let mut holds_back = run.roots.map(|_, _| has_later_parts);
    for (root, node) in planned.graph.nodes.iter() {
        if has_work(planned, root) {
            // What an earlier stage is built on is tested with it.
            let earlier = stages.waits_for[root].iter();
            let before_those = earlier.clone().flat_map(|&it| &planned.graph.nodes[it].ancestors);
            node.ancestors
                .iter()
                .chain(earlier)
                .chain(before_those)
                .for_each(|&it| holds_back[it] = true);
        }
    }
    let changing = run.roots.indices().filter(|&root| has_work(planned, root));
    let left = run.options.part.iter().flat_map(|part| &part.left);
    let stages_left = left.filter_map(|id| run.project.instances.get(id)?.stage);
    let last = changing.filter_map(|root| planned.graph.nodes[root].stage).chain(stages_left).max();
    approved.map(|root, approved| {
        let instance = run.roots[root].instance;
        let may_be_applied = approved.saved.as_ref().is_some_and(|saved| {
            let is_unknown = saved.state.is_none() || instance.estate.is_some();
            saved.is_untested
                || saved.had_work
                    && (is_unknown
                        || approved.since_saved(run, instance) != StateSincePlan::Unchanged)
        });
        (may_be_applied && holds_back[root] || gates(instance, last))
            && run.options.mode_of(instance) == Mode::Normal
            || is_noted(run, instance)
    })
}

pub(crate) fn has_work(planned: &Planned<'_>, root: RootIndex) -> bool {
    let review = &planned.review.roots[root.0];
    review.status != PlanStatus::NoChanges || review.offers.has_changes()
}
