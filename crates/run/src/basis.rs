//! What a plan was made from, which its digest covers besides the changes.

use std::collections::{BTreeMap, BTreeSet};

use serde_json::{Value, json};
use terrace_config::{Input, Instance};
use terrace_engine::Engine;
use terrace_plan_digest::{Basis, Key, Seal, StateVersion, conceal};
use terrace_plan_slice::{OldValue, Slice};
use terrace_review::{PlanStatus, RootReview};
use terrace_statefile::State;

use crate::masks::Mask;
use crate::schedule::RootIndex;
use crate::states::is_blank;
use crate::{Error, MemberPlan, Options, Run, origins, workdir};

type Values = BTreeMap<String, Value>;

/// The sources, inputs, files, flags and versions behind the plan of an instance that has no state.
/// It holds no secret.
pub fn basis(
    instance: &Instance,
    options: &Options,
    engine: Option<&Engine>,
    plan: Option<&MemberPlan>,
) -> Basis {
    let seal = seal(instance, options, None);
    Basis {
        inputs: seal.values(&given_values(instance)),
        files: seal.values(&files(instance)),
        ..without_values(instance, options, engine, plan)
    }
}

/// The basis of a root's plan in a run. `shown` is that plan as its review has it.
pub(crate) fn of_root(
    run: &Run<'_>,
    root: RootIndex,
    instance: &Instance,
    plan: Option<&MemberPlan>,
    shown: Option<&Slice>,
    mask: &Mask,
) -> Basis {
    let mut state = version(run, instance);
    let seal = seal_for(run, instance, &state);
    if let Some((plan, shown)) = plan.zip(shown) {
        state.old_values = old_values(&seal, &plan.slice, shown);
    }
    Basis {
        inputs: sealed_inputs(run, instance, mask, &seal),
        files: seal.values(&files(instance)),
        // A later analysis of a unit also counts the inputs that are still unknown as fed.
        origins: origins::of(&run.project.instances[&instance.id]),
        state: Some(state),
        ..without_values(instance, run.options, run.roots[root].engine.as_ref().ok(), plan)
    }
}

/// A root's basis `now`, with its values hashed as those of an `approved` one were.
pub(crate) fn comparable(
    run: &Run<'_>,
    instance: &Instance,
    mask: &Mask,
    now: &Basis,
    approved: &Basis,
) -> Basis {
    let mut basis = now.clone();
    let has_lineage = |state: &StateVersion| state.lineage.is_some();
    match &approved.state {
        None => {
            basis.inputs = inputs_of_format_1(instance, run.options.key.as_ref());
            basis.inputs.extend(values_from_others(run, instance, mask));
            basis.inputs.extend(offers(run, instance));
            basis.files.clear();
            basis.origins.clear();
        }
        // The root has got its first state since.
        Some(then) if !has_lineage(then) && now.state.as_ref().is_some_and(has_lineage) => {
            basis.inputs = sealed_inputs(run, instance, mask, &seal_for(run, instance, then));
            basis.files = sealed_files(run, instance, then);
        }
        Some(_) => {}
    }
    basis
}

/// The files that an instance's functions read, as they are now, for a plan made on `state`.
pub(crate) fn sealed_files(run: &Run<'_>, instance: &Instance, state: &StateVersion) -> Values {
    seal_for(run, instance, state).values(&files(instance))
}

/// Fails if a file that a root's functions read is not as it was for its `review`.
pub(crate) fn confirm_files(
    run: &Run<'_>,
    root: RootIndex,
    review: &RootReview,
) -> Result<(), Error> {
    let (then, instance) = (&review.basis, run.roots[root].instance);
    let Some(state) = &then.state else { return Ok(()) };
    if then.files.is_empty() || matches!(review.status, PlanStatus::NoChanges | PlanStatus::Error) {
        return Ok(());
    }
    let now = Basis { files: sealed_files(run, instance, state), ..Basis::default() };
    match then.file_differences(&now).into_iter().next() {
        Some(difference) => Err(Error::Edited { root: instance.id.clone(), difference }),
        None => Ok(()),
    }
}

/// The values that a plan changes, and that were others when a plan was made on `approved`.
pub(crate) fn changed_since<'p>(
    run: &Run<'_>,
    instance: &Instance,
    approved: &StateVersion,
    plan: &'p Slice,
) -> Vec<OldValue<'p>> {
    let (seal, then) = (seal_for(run, instance, approved), &approved.old_values);
    let mut values = plan.old_values();
    values.retain(|old| !is_among(then, &seal, &as_json(old)));
    values
}

/// Whether a stored object's attribute has the value that a plan made on `approved` would change.
pub(crate) fn has_old_value(
    options: &Options,
    (instance, stored): (&Instance, &State),
    approved: &StateVersion,
    (address, attribute, value): (&str, &str, &Value),
) -> bool {
    let seal = seal_on(options, instance, approved, Some(stored));
    is_among(&approved.old_values, &seal, &json!([address, attribute, value]))
}

fn is_among(hashes: &BTreeSet<String>, seal: &Seal, subject: &Value) -> bool {
    hashes.contains(&seal.shown(subject)) || hashes.contains(&seal.secret(subject))
}

/// The version of an instance's state when it was last read.
pub(crate) fn version(run: &Run<'_>, instance: &Instance) -> StateVersion {
    if instance.estate.is_some() {
        return StateVersion::default();
    }
    version_of(run.states.stored_before_moves(&instance.id).as_deref())
}

/// The same, had this run's own moves not raised its serial.
pub(crate) fn version_but_for_moves(run: &Run<'_>, instance: &Instance) -> StateVersion {
    run.moves.version_before(&instance.id, version(run, instance))
}

pub(crate) fn version_of(state: Option<&State>) -> StateVersion {
    match state {
        Some(state) if !is_blank(state) => StateVersion::of(state.lineage(), state.serial()),
        _ => StateVersion::default(),
    }
}

fn seal(instance: &Instance, options: &Options, lineage: Option<&str>) -> Seal {
    Seal::new(instance.id.as_str(), &destination(instance), options.key.as_ref(), lineage)
}

/// The seal of a plan that was made on `state`.
fn seal_for(run: &Run<'_>, instance: &Instance, state: &StateVersion) -> Seal {
    seal_on(run.options, instance, state, run.states.stored_before_moves(&instance.id).as_deref())
}

/// The same, where `stored` is the state of now.
fn seal_on(
    options: &Options,
    instance: &Instance,
    state: &StateVersion,
    stored: Option<&State>,
) -> Seal {
    // An encrypted state has its lineage in clear.
    if state.lineage.is_none() || instance.encrypted {
        return seal(instance, options, None);
    }
    seal(instance, options, stored.map(State::lineage))
}

fn destination(instance: &Instance) -> String {
    instance.backend.location.as_ref().map(ToString::to_string).unwrap_or_default()
}

fn without_values(
    instance: &Instance,
    options: &Options,
    engine: Option<&Engine>,
    plan: Option<&MemberPlan>,
) -> Basis {
    let flags = instance.engine_args.plan.iter().chain(&options.engine_args);
    let shapes_the_plan = |arg: &&String| {
        workdir::flag_name(arg)
            .is_none_or(|name| name == "refresh" || !workdir::suits_a_group(name))
    };
    Basis {
        id: instance.id.to_string(),
        destination: destination(instance),
        engine: engine.map(ToString::to_string).unwrap_or_default(),
        mode: options
            .mode_of(instance)
            .flag()
            .unwrap_or_default()
            .trim_start_matches('-')
            .to_owned(),
        flags: flags.filter(shapes_the_plan).cloned().collect(),
        sources: instance.sources.clone(),
        providers: plan.map(|plan| plan.providers.clone()).unwrap_or_default(),
        ..Basis::default()
    }
}

fn sealed_inputs(run: &Run<'_>, instance: &Instance, mask: &Mask, seal: &Seal) -> Values {
    let mut values = given_values(instance);
    values.extend(values_from_others(run, instance, mask));
    let mut sealed = seal.values(&values);
    sealed.extend(offers(run, instance));
    sealed
}

/// What an instance declares and takes from offers. That holds no value, so it needs no seal.
fn offers(run: &Run<'_>, instance: &Instance) -> Vec<(String, Value)> {
    run.tools.offers_of(&instance.id).map(|party| party.inputs()).unwrap_or_default()
}

/// An instance's variables and `env`, in clear, without what only signs in.
fn given_values(instance: &Instance) -> Values {
    let mut variables = Vec::from_iter(lasting_variables(instance));
    if variables.iter().any(|(_, input)| input.sensitive) {
        let decisive = instance.variables_that_reach_objects();
        variables.retain(|(name, input)| !input.sensitive || decisive.contains(*name));
    }
    let variables = variables.into_iter().map(|(name, input)| (name.clone(), value_of(input)));
    let env = instance.env_without_credentials();
    let env = env.map(|(name, value)| (format!("env.{name}"), value.into()));
    variables.chain(env).chain(of_unit(instance)).collect()
}

/// A unit's generated files and hooks, and what goes into the variables that are not known yet.
fn of_unit(instance: &Instance) -> Values {
    let Some(unit) = &instance.unit else { return Values::new() };
    let is = |name: &str, flag: &str| {
        instance.tree.root().block("variable", &[name]).is_some_and(|it| it.flag(flag))
    };
    let mut variables = Vec::from_iter(&unit.made_from);
    variables.retain(|(name, _)| !is(name, "ephemeral"));
    if variables.iter().any(|(name, _)| is(name, "sensitive")) {
        let decisive = instance.variables_that_reach_objects();
        variables.retain(|(name, _)| !is(name, "sensitive") || decisive.contains(*name));
    }
    let variables = variables.into_iter().map(|(name, hash)| (format!("inputs.{name}"), hash));
    let others = unit.bound.iter().map(|(name, hash)| (name.clone(), hash));
    variables.chain(others).map(|(name, hash)| (name, hash.as_str().into())).collect()
}

/// A saved plan of format 1 has the variables themselves, and binds a secret one only by a key.
fn inputs_of_format_1(instance: &Instance, key: Option<&Key>) -> Values {
    let entry = |(name, input): (&String, &Input)| {
        let value = value_of(input);
        (name.clone(), if input.sensitive { conceal(key, &value).into() } else { value })
    };
    lasting_variables(instance).map(entry).collect()
}

/// A credential or an ephemeral value is meant to differ between the plan and the apply.
fn lasting_variables(instance: &Instance) -> impl Iterator<Item = (&String, &Input)> {
    instance.inputs.iter().filter(|(_, input)| !input.credential && !input.ephemeral)
}

fn value_of(input: &Input) -> Value {
    input.value.to_json().unwrap_or_else(|| input.hcl.clone().into())
}

fn files(instance: &Instance) -> Values {
    instance.files_that_functions_read().into_iter().map(|(name, it)| (name, it.into())).collect()
}

/// The outputs of unselected roots that decide where an instance's changes go or what they run.
fn values_from_others(run: &Run<'_>, instance: &Instance, mask: &Mask) -> Vec<(String, Value)> {
    let mut inputs = Vec::new();
    for (id, wanted) in terrace_compose::unseen_outputs(instance) {
        let (Some(state), false) = (run.states.stored(&id), run.covers(&id)) else { continue };
        for (name, output) in state.outputs() {
            if wanted.as_ref().is_some_and(|wanted| *wanted != name) {
                continue;
            }
            let text = output.value.to_string();
            let value = if output.sensitive || mask.secrets.mask(&text) != text {
                conceal(run.options.key.as_ref(), &output.value).into()
            } else {
                output.value
            };
            inputs.push((format!("{id}:{name}"), value));
        }
    }
    inputs
}

/// A hash of each value that a plan changes. Only those that `shown` conceals need a slow one.
fn old_values(seal: &Seal, plan: &Slice, shown: &Slice) -> BTreeSet<String> {
    let visible: BTreeSet<_> =
        shown.old_values().iter().map(|it| seal.shown(&as_json(it))).collect();
    let hash = |old: &OldValue<'_>| {
        let subject = as_json(old);
        let quick = seal.shown(&subject);
        if visible.contains(&quick) { quick } else { seal.secret(&subject) }
    };
    plan.old_values().iter().map(hash).collect()
}

fn as_json(old: &OldValue<'_>) -> Value {
    json!([old.address, old.attribute, old.value])
}
