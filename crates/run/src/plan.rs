//! The first plan of a run: from reading its states to the review that is approved.

use std::collections::BTreeMap;
use std::sync::{Arc, Mutex};

use terrace_review::Review;

use crate::jobs::{self, HeldPlan};
use crate::loading::{self, Failures};
use crate::planned::FirstPlan;
use crate::pool::{self, acquire};
use crate::reviewing::{self, Finding};
use crate::schedule::planning::{Report, Task, Unplanned};
use crate::schedule::{Graph, Planning, RootIndex, Verdict};
use crate::states::StateKey;
use crate::{Error, Planned, Run, after_apply, graph, guards, mistakes, moves};

/// The engine plans that can be applied, each by its first member.
pub(crate) type HeldPlans<'r> = BTreeMap<RootIndex, HeldPlan<'r>>;

pub(crate) fn plan<'r>(run: &'r Run<'r>) -> Result<Planned<'r>, Error> {
    warn_of_earlier_runs(run);
    let mut unreadable = loading::read_all(run);
    moves::find(run, &mut unreadable);
    let keys = run.roots.values().iter().flat_map(|root| {
        root.uses.iter().cloned().chain([StateKey::Own(root.instance.id.clone())])
    });
    let reviewed_states = keys.map(|key| (key.clone(), run.states.seen(&key).mark)).collect();
    guards::before_planning(run)?;

    let graph = graph::build(run);
    let mut planning = Planning::new(&graph, run.limits());
    let held = find_verdicts(run, &graph, &mut planning, unreadable)?;

    let findings = Finding::of_first_plan(run, &graph, &planning);
    let plans = |root| planning.plan_of(root).map(Arc::as_ref);
    let reviewed = pool::map(findings.values(), run.options.busy_jobs(), |finding| {
        reviewing::review(run, finding, &plans)
    });
    run.tools.go_on()?;

    let (options, key) = (run.options, run.options.key.as_ref());
    let (roots, masks): (Vec<_>, Vec<_>) =
        reviewed.into_iter().map(|it| (it.review, it.mask)).unzip();
    let review = Review::new(options.mode, options.engine_args.clone(), roots, key);
    let first = masks.into_iter().zip(run.roots.indices()).map(|(mask, root)| FirstPlan {
        verdict: findings[root].verdict.clone(),
        method: planning.method(root),
        mask,
    });
    let first = first.collect();
    Ok(Planned { run, review, first, held, reviewed_states, graph })
}

/// A plan shows neither an apply that was killed nor a test that has failed.
fn warn_of_earlier_runs(run: &Run<'_>) {
    let instances = run.roots.map(|_, root| root.instance);
    if let Err(unsettled) = run.states.refuse_unsettled(instances.values()) {
        run.tools.warn(unsettled.to_string());
    }
    let last = instances.values().iter().filter_map(|instance| instance.stage).max();
    for instance in run.project.instances.values() {
        // An apply runs the commands of its own roots again, which speaks for itself.
        let is_selected = run.position(&instance.id).is_some();
        let matters =
            if is_selected { !run.options.will_apply } else { after_apply::gates(instance, last) };
        if matters && after_apply::is_noted(run, instance) {
            run.tools.warn(format!(
                "the `after_apply` of {} has failed, and not passed since",
                instance.id
            ));
        }
    }
}

/// Makes plans until every root has a verdict.
pub(crate) fn find_verdicts<'r>(
    run: &'r Run<'r>,
    graph: &Graph,
    planning: &mut Planning<'_>,
    mut unreadable: Failures,
) -> Result<HeldPlans<'r>, Error> {
    for (index, root) in run.roots.iter() {
        if let Some(errors) = unreadable.remove(&index) {
            planning.decide(index, Verdict::Failed(errors));
        } else if let Some(plan) = jobs::empty_plan(run, root.instance) {
            planning.decide(index, Verdict::Planned { plan, applied_with: Arc::new([]) });
        }
    }
    let held = Mutex::new(HeldPlans::new());
    pool::drive(planning, run.tools.interrupt(), |task, _| match task {
        Task::Composed { members, planned, lookups } => {
            let result = jobs::plan_composed(run, graph, &members, &planned, &lookups);
            Report { members, result: result.map_err(Unplanned::Failed) }
        }
        Task::StandIn { root, planned, lookups } => {
            let result = jobs::plan_stand_in(run, graph, root, &planned, &lookups);
            Report { members: vec![root], result: result.map_err(Unplanned::Failed) }
        }
        Task::Own { members, alone } => {
            let instances = members.iter().map(|&root| run.roots[root].instance).collect();
            let result = jobs::plan_own(run, &members, instances, alone).map(|plan| {
                let plans = plan.plans.clone();
                acquire(&held).insert(members[0], plan);
                plans
            });
            Report { members, result }
        }
    });
    mistakes::expose(run, graph, planning);
    run.tools.go_on()?;
    Ok(std::mem::take(&mut acquire(&held)))
}
