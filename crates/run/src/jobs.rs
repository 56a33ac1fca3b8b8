//! Handing roots to a runner to be planned, with the values that they read.

use std::collections::BTreeMap;
use std::sync::Arc;

use serde_json::Value;
use terrace_compose::{Feed, MemberSpec, PlannedValue, StoredOutputs};
use terrace_config::{Instance, InstanceId, ReadInstance, Target};
use terrace_plan_slice::Slice;
use terrace_review::{Mode, Upkeep};
use terrace_statefile::Output;

use crate::lookups::{self, PendingByRoot};
use crate::runner::upkeep::reads_are_current;
use crate::schedule::planning::{PlannedUpstream, Unplanned};
use crate::schedule::{Graph, RootIndex};
use crate::states::{StateAsRead, StateKey};
use crate::workdir::errors_of;
use crate::{Job, MemberPlan, PlanFailure, Run, Runner, estates, pool, units};

/// An engine plan that can be applied.
pub(crate) struct HeldPlan<'r> {
    /// One for each member.
    pub(crate) plans: Vec<Arc<MemberPlan>>,
    /// `None` where there is nothing for an engine to do.
    pub(crate) runner: Option<Box<dyn Runner + 'r>>,
    /// The states that its members read, as they were when it was made.
    pub(crate) used: BTreeMap<StateKey, StateAsRead>,
}

impl From<PlanFailure> for Unplanned {
    fn from(failure: PlanFailure) -> Self {
        Self::Failed(failure)
    }
}

/// The plan of a root that has nothing to destroy or refresh, if it is one. What such a root reads
/// may be gone already, so its engine's plan could fail.
pub(crate) fn empty_plan(run: &Run<'_>, instance: &Instance) -> Option<Arc<MemberPlan>> {
    let is_empty = run.states.stored(&instance.id).is_none_or(|state| state.is_empty());
    (run.options.mode_of(instance) != Mode::Normal && instance.estate.is_none() && is_empty)
        .then(|| Arc::new(MemberPlan::of(Slice::empty())))
}

/// Makes the plan of one root in its own directory, or of several estates together.
pub(crate) fn plan_own<'r>(
    run: &'r Run<'r>,
    members: &[RootIndex],
    instances: Vec<&'r Instance>,
    alone: bool,
) -> Result<HeldPlan<'r>, Unplanned> {
    let used = members.iter().flat_map(|&root| &run.roots[root].uses);
    let used = used.map(|key| (key.clone(), run.states.seen(key))).collect();
    if let Some(plan) = empty_plan(run, instances[0]) {
        return Ok(HeldPlan { plans: vec![plan], runner: None, used });
    }
    let mut job = job(run, members[0], instances, alone)?;
    if alone {
        job.fed = fed_values(run, job.members[0])?;
    }
    let mocks = units::admit(&run.states, job.members[0], &|id| run.covers(id));
    let mocks = mocks.map_err(PlanFailure::from)?;
    let mut runner = match job.members[0].estate {
        Some(_) => estates::runner(run, members, job)?,
        None => run.runners.own(job, &run.states),
    };
    let mut plans = runner.plan()?;
    plans[0].warnings.extend(mocks);
    let is_needed = run.options.will_apply && !plans.iter().all(MemberPlan::is_idle);
    let plans = plans.into_iter().map(Arc::new).collect();
    Ok(HeldPlan { plans, runner: is_needed.then_some(runner), used })
}

/// Plans copies of some roots of one group, which are in order.
pub(crate) fn plan_composed(
    run: &Run<'_>,
    graph: &Graph,
    members: &[RootIndex],
    planned: &PlannedUpstream,
    pending: &PendingByRoot,
) -> Result<Vec<Arc<MemberPlan>>, PlanFailure> {
    let read =
        pool::map(members, run.options.busy_jobs(), |&it| units::for_a_copy(run, it, planned));
    let failures =
        read.iter().enumerate().filter_map(|(at, it)| Some((at, it.as_ref().err()?.clone())));
    let blamed: BTreeMap<_, _> = failures.collect();
    if !blamed.is_empty() {
        return Err(PlanFailure { blamed, general: Vec::new() });
    }
    let member = |(&root, read): (&RootIndex, _)| {
        units::complete(spec(run, graph, root, members, planned), read)
    };
    let specs: Vec<_> =
        members.iter().zip(read.iter().flatten().map(Option::as_ref)).map(member).collect();
    let job = job(run, members[0], specs.iter().map(|spec| spec.instance).collect(), false)?;
    let job = Job { foreseen: lookups::foreseen(run, pending), ..job };
    let states: Vec<_> = job.members.iter().map(|it| run.states.stored(&it.id)).collect();
    let mut plans = run.runners.composed(&job, &specs, &states)?;

    let upstream = |read: &ReadInstance| match &read.target {
        Target::Instance(id) | Target::LastApplied(id) => run.states.stored(id),
        Target::Outside(place) => run.states.seen(&StateKey::Watched(place.clone())).state,
        Target::Unknown(_) => None,
    };
    for ((plan, instance), state) in plans.iter_mut().zip(&job.members).zip(&states) {
        plan.warnings.extend(units::mock_warnings(run.project, instance));
        let has_old_reads =
            || state.as_ref().is_some_and(|state| !reads_are_current(instance, state, &upstream));
        if run.options.will_apply
            && plan.is_idle()
            && (run.options.mode.has_work(&plan.slice) || has_old_reads())
        {
            plan.upkeep = Some(Upkeep::Refreshed);
        }
    }
    Ok(plans.into_iter().map(Arc::new).collect())
}

/// Previews one root by itself.
pub(crate) fn plan_stand_in(
    run: &Run<'_>,
    graph: &Graph,
    root: RootIndex,
    planned: &PlannedUpstream,
    pending: &PendingByRoot,
) -> Result<Vec<Arc<MemberPlan>>, PlanFailure> {
    let read = units::for_a_copy(run, root, planned)?;
    let (spec, stored) = feeds_by_itself(run, graph, root, planned);
    let spec = units::complete(spec, read.as_ref());
    // A stand-in is planned on the root's own backend, which must not depend on the directory.
    if spec.instance.unit.is_some() && spec.instance.has_state_in_working_dir() {
        return Err(PlanFailure::default());
    }
    let job = job(run, root, vec![spec.instance], true)?;
    let awaits_move = graph.nodes[root].awaits_move;
    // The engine would take a state that a move has changed from a file, in plain text.
    if awaits_move && spec.instance.encrypted {
        return Err(PlanFailure::default());
    }
    let job = Job { foreseen: lookups::foreseen(run, pending), awaits_move, ..job };
    let state = run.states.stored(run.id(root));
    let mut plan = run.runners.stand_in(&job, &spec, &stored, state.as_deref())?;
    plan.warnings.extend(units::mock_warnings(run.project, spec.instance));
    Ok(vec![Arc::new(plan)])
}

/// What a root's reads give when no upstream is planned beside it, and what they give now.
pub(crate) fn feeds_by_itself<'r>(
    run: &Run<'r>,
    graph: &Graph,
    root: RootIndex,
    planned: &PlannedUpstream,
) -> (MemberSpec<'r>, StoredOutputs) {
    let spec = spec(run, graph, root, &[root], planned);
    let outputs = |id: &InstanceId| Some((id.clone(), run.states.stored(id)?.outputs()));
    let stored = spec.feeds.keys().filter_map(outputs).collect();
    (spec, stored)
}

fn job<'r>(
    run: &'r Run<'r>,
    first: RootIndex,
    members: Vec<&'r Instance>,
    alone: bool,
) -> Result<Job<'r>, PlanFailure> {
    let engine = run.roots[first].engine.clone()?;
    Ok(Job {
        members: members.clone(),
        alone,
        ..Job::of(run.tools, run.project, run.options, members[0], engine)
    })
}

/// Where each read of a root gets its values, in a composed plan of `members`.
fn spec<'r>(
    run: &Run<'r>,
    graph: &Graph,
    root: RootIndex,
    members: &[RootIndex],
    planned: &PlannedUpstream,
) -> MemberSpec<'r> {
    let (instance, node) = (run.roots[root].instance, &graph.nodes[root]);
    let together =
        |other: &RootIndex| graph.mode == Mode::Normal && members.binary_search(other).is_ok();
    let feed = |id: &InstanceId| match run.position(id) {
        Some(other) if together(&other) => Feed::Member,
        other => {
            let stored = match estates::published(run, instance, id) {
                Some(published) if published.is_frozen => return Feed::Stored(published.outputs),
                Some(published) => published.outputs,
                None => stored_outputs(run, instance, id),
            };
            match other.and_then(|other| planned.get(&(root, other))) {
                Some(plan) => Feed::Planned(planned_values(plan, &stored)),
                None => Feed::Stored(stored),
            }
        }
    };
    let edges = run.project.edges(&instance.id).iter();
    let feeds = edges.map(|edge| (edge.to.clone(), feed(&edge.to))).collect();
    let mut gate = Vec::new();
    if node.is_gated() {
        gate.extend(node.ancestors.iter().copied().filter(together));
    }
    MemberSpec { instance, feeds, gate: run.ids(&gate) }
}

pub(crate) fn planned_values(
    plan: &MemberPlan,
    stored: &BTreeMap<String, Output>,
) -> BTreeMap<String, PlannedValue> {
    let values = plan.slice.planned_outputs().into_iter().map(|(name, output)| {
        let (value, unknown, ty) = (output.value, output.unknown, output.ty);
        let mut planned = PlannedValue { value, unknown, ty, sensitive: output.sensitive };
        if let Some(old) = stored.get(&name) {
            planned.recall_types(old);
        }
        (name, planned)
    });
    // A plan with `-target` does not mention the outputs that it leaves as they are.
    let changed = plan.slice.changed_outputs();
    let untouched =
        stored.iter().filter(|(name, _)| !changed.contains(*name)).map(|(name, old)| {
            let (value, ty) = (old.value.clone(), Some(old.ty.clone()));
            (
                name.clone(),
                PlannedValue { value, unknown: false.into(), ty, sensitive: old.sensitive },
            )
        });
    untouched.chain(values).collect()
}

/// The stored outputs of `source`, for the variables of `reader` that they feed.
fn stored_outputs(
    run: &Run<'_>,
    reader: &Instance,
    source: &InstanceId,
) -> BTreeMap<String, Output> {
    let Some(state) = run.states.stored(source) else { return BTreeMap::new() };
    let mut outputs = state.outputs();
    // A state omits null outputs. Of a root outside the run, one may just not be applied yet.
    if run.covers(source) || run.options.mode_of(reader) == Mode::Destroy {
        let module = run.project.instances.get(source).map(|source| source.tree.root());
        for (_, name) in reader.fed_inputs.values().filter(|(id, _)| id == source) {
            if module.is_some_and(|module| module.block("output", &[name]).is_some()) {
                let null = || Output::new(Value::Null, "dynamic".into(), false);
                outputs.entry(name.clone()).or_insert_with(null);
            }
        }
    }
    outputs
}

/// The stored value of each variable that an output feeds, for a root's own plan.
fn fed_values(run: &Run<'_>, instance: &Instance) -> Result<BTreeMap<String, Value>, PlanFailure> {
    let value = |(variable, (source, name)): (&String, &(InstanceId, String))| {
        let missing = || {
            errors_of(format!(
                "its variable {variable} is fed by {source}, which has no output {name}"
            ))
        };
        let output = stored_outputs(run, instance, source).remove(name).ok_or_else(missing)?;
        Ok((variable.clone(), output.value))
    };
    instance.fed_inputs.iter().map(value).collect()
}
