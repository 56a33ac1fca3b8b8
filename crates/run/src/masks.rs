//! What to hide in each root's plan and messages.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::{Arc, Once, OnceLock};

use serde_json::{Map, Value};
use terrace_apply_output::{Diagnostic, Event as EngineEvent, Operation};
use terrace_backends::is_secret_option;
use terrace_config::{Instance, InstanceId, Project};
use terrace_plan_slice::{PlannedOutput, Secrets, Slice};
use terrace_review::Event;

use crate::schedule::RootIndex;
use crate::states::StateKey;
use crate::{Listener, MemberPlan, Run, States, readers};

/// Local servers take stand-ins such as `test`, and masking those would garble every plan.
const SHORTEST_SECRET_SETTING: usize = 8;

/// Gives the newest plan of each root that has one.
pub(crate) type Plans<'a> = &'a (dyn Fn(RootIndex) -> Option<&'a MemberPlan> + Sync);

/// Works out each root's [`Mask`].
pub(crate) struct Masks<'a> {
    /// The instances that are not selected and declare a sensitive output, with its stored values.
    unselected_secret_outputs: BTreeMap<&'a InstanceId, OnceLock<Vec<Value>>>,
}

/// Everything to hide for one root.
#[derive(Clone)]
pub(crate) struct Mask {
    pub(crate) secrets: Arc<Secrets>,
    /// Whether the root is given a secret, by a variable or by an upstream's output.
    pub(crate) has_secret_inputs: bool,
}

impl<'a> Masks<'a> {
    pub(crate) fn new(project: &'a Project, selected: &BTreeSet<InstanceId>) -> Self {
        let has_secret = |instance: &&Instance| {
            !selected.contains(&instance.id)
                && instance.tree.root().blocks("output").any(|output| output.flag("sensitive"))
        };
        let instances = project.instances.values().filter(has_secret);
        Self { unselected_secret_outputs: instances.map(|it| (&it.id, OnceLock::new())).collect() }
    }

    /// The mask of a root, from its inputs and from the states and plans of it and its upstream.
    pub(crate) fn of(
        &self,
        run: &Run<'_>,
        root: RootIndex,
        instance: &Instance,
        plans: Plans<'_>,
    ) -> Mask {
        let marked = instance.inputs.values().filter(|input| input.sensitive || input.ephemeral);
        let mut values: Vec<_> = marked.filter_map(|input| input.value.to_json()).collect();
        // A reader's state and plan hold these in clear, and so may those of its own readers.
        let mut states = BTreeSet::new();
        for other in run.roots[root].upstream.iter().copied().chain([root]) {
            let planned = plans(other).into_iter().flat_map(|plan| secret_outputs(&plan.slice));
            values.extend(planned.map(|output| output.value));
            states.insert(StateKey::Own(run.id(other).clone()));
            states.extend(run.roots[other].uses.iter().cloned());
        }
        values.extend(states.iter().flat_map(|state| run.states.secret_outputs(state)));
        values.extend(self.of_unselected_ancestors(&run.states, &instance.id));
        let has_secret_inputs = !values.is_empty();

        values.extend(secret_settings(&instance.backend.config));
        for read in instance.reads.iter().flat_map(|read| &read.instances) {
            if let Some(Value::Object(config)) = read.config.to_json() {
                values.extend(secret_settings(&config));
            }
        }
        let mut secrets = Secrets::default();
        values.iter().for_each(|value| secrets.add(value));
        if let Some(plan) = plans(root) {
            add_from_plan(&mut secrets, &plan.slice);
        }
        Mask { secrets: Arc::new(secrets), has_secret_inputs }
    }

    /// The sensitive outputs of an instance's ancestors outside the run, where they can be read.
    /// A root in between may have passed one on unmarked.
    pub(crate) fn of_unselected_ancestors(
        &self,
        states: &States<'_>,
        id: &InstanceId,
    ) -> Vec<Value> {
        if self.unselected_secret_outputs.is_empty() {
            return Vec::new();
        }
        let read = |id: &InstanceId| {
            let outputs =
                states.read(states.project.instances.get(id)?).ok()??.outputs().into_values();
            Some(outputs.filter(|output| output.sensitive).map(|output| output.value).collect())
        };
        let values = readers::ancestors(states.project, id).into_iter().filter_map(|ancestor| {
            let known = self.unselected_secret_outputs.get(ancestor)?;
            Some(known.get_or_init(|| read(ancestor).unwrap_or_default()).clone())
        });
        values.flatten().collect()
    }
}

impl Mask {
    pub(crate) fn diagnostic(&self, diagnostic: &Diagnostic) -> Diagnostic {
        Diagnostic {
            summary: self.secrets.mask(&diagnostic.summary),
            detail: self.secrets.mask(&diagnostic.detail),
            address: diagnostic.address.as_deref().map(|address| self.secrets.mask(address)),
            ..diagnostic.clone()
        }
    }
}

/// Passes an apply's events on to the observer, masked.
pub(crate) struct Relay<'a> {
    run: &'a Run<'a>,
    members: &'a [RootIndex],
    masks: &'a [Mask],
    /// For each member, whether another before it makes a secret in this very apply, which cannot
    /// be recognised yet.
    gets_new_secrets: Vec<bool>,
    /// Called when the first operation starts.
    on_operation: (Once, &'a dyn Fn()),
}

impl<'a> Relay<'a> {
    pub(crate) fn new(
        run: &'a Run<'a>,
        members: &'a [RootIndex],
        plans: &[&MemberPlan],
        masks: &'a [Mask],
        on_operation: &'a dyn Fn(),
    ) -> Self {
        let makes_one =
            |plan: &MemberPlan| secret_outputs(&plan.slice).any(|it| it.unknown != false);
        let makers = members.iter().zip(plans).filter(|(_, plan)| makes_one(plan));
        let makers: Vec<_> = makers.map(|(root, _)| root).collect();
        let gets_one =
            |root: &RootIndex| makers.iter().any(|it| run.roots[*root].upstream.contains(it));
        let gets_new_secrets = members.iter().map(gets_one).collect();
        Self { run, members, masks, gets_new_secrets, on_operation: (Once::new(), on_operation) }
    }
}

impl Listener for Relay<'_> {
    fn hear(&self, member: usize, event: &EngineEvent) {
        let (address, message) = match event {
            EngineEvent::Started { address, action } => (address, verbs(action).0.to_owned()),
            EngineEvent::Completed { address, action, .. } => (address, verbs(action).1.to_owned()),
            EngineEvent::Errored { address, .. } => (address, "failed".to_owned()),
            EngineEvent::Provisioner { address, .. } if self.gets_new_secrets[member] => {
                (address, "(output hidden: it could hold a new sensitive value)".to_owned())
            }
            EngineEvent::Provisioner { address, line } => (address, format!("| {line}")),
            _ => return,
        };
        self.on_operation.0.call_once(self.on_operation.1);
        let secrets = &self.masks[member].secrets;
        self.run.tools.events().emit(Event::Resource {
            root: self.run.id(self.members[member]).clone(),
            address: secrets.mask(address),
            message: secrets.mask(&message),
        });
    }

    fn holds_secret(&self, member: usize, text: &str) -> bool {
        self.masks[member].secrets.mask(text) != text
    }
}

fn secret_outputs(slice: &Slice) -> impl Iterator<Item = PlannedOutput> {
    slice.planned_outputs().into_values().filter(|output| output.sensitive)
}

fn add_from_plan(secrets: &mut Secrets, slice: &Slice) {
    secrets.add_from(slice);
    let (resources, outputs) = (slice.changes(), slice.output_changes());
    let resources = resources.iter().map(|change| (change.before, change.after));
    let mut replaced = Vec::new();
    for (before, after) in resources.chain(outputs.iter().map(|it| (it.before, it.after))) {
        find_replaced(secrets, before, after, &mut replaced);
    }
    replaced.into_iter().for_each(|value| secrets.add(value));
}

/// The values that a secret takes the place of. They are most likely its old value, which its own
/// root no longer holds.
fn find_replaced<'a>(
    secrets: &Secrets,
    before: &'a Value,
    after: &Value,
    found: &mut Vec<&'a Value>,
) {
    match (before, after) {
        (Value::String(_), Value::String(text))
            if before != after && secrets.mask(text) != *text =>
        {
            found.push(before)
        }
        (Value::Array(old), Value::Array(new)) => {
            old.iter().zip(new).for_each(|(old, new)| find_replaced(secrets, old, new, found))
        }
        (Value::Object(old), Value::Object(_)) => {
            old.iter().for_each(|(key, old)| find_replaced(secrets, old, &after[key], found))
        }
        _ => {}
    }
}

fn verbs(action: &Operation) -> (&'static str, &'static str) {
    match action {
        Operation::Create => ("creating", "created"),
        Operation::Update => ("changing", "changed"),
        Operation::Delete => ("destroying", "destroyed"),
        Operation::Read => ("reading", "read"),
        _ => ("running", "done"),
    }
}

fn secret_settings(config: &Map<String, Value>) -> Vec<Value> {
    let secret = |(name, value): &(&String, &Value)| {
        is_secret_option(name)
            && (value.is_object()
                || value.as_str().is_some_and(|text| text.len() >= SHORTEST_SECRET_SETTING))
    };
    config.iter().filter(secret).map(|(_, value)| value.clone()).collect()
}
