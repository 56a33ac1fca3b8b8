//! Which values are secret for each root, wherever they land.

use std::collections::BTreeSet;
use std::sync::Arc;

use serde_json::{Map, Value};
use terrace_apply_output::{Diagnostic, Event as EngineEvent, Operation};
use terrace_backends::is_secret_option;
use terrace_config::InstanceId;
use terrace_plan_slice::{Secrets, Slice};

use crate::pool::hold;
use crate::{Event, Run};

/// Local servers take stand-ins such as `test`, and masking those would garble every plan.
const SHORTEST_SECRET_SETTING: usize = 8;

/// What is known about one instance's secrets. It only grows.
#[derive(Default)]
pub(crate) struct Known {
    /// The values that its sensitive outputs have had or will have.
    outputs: Vec<Value>,
    /// Whether it has a sensitive output whose value only the apply will tell.
    unforeseen: bool,
    /// Everything to mask in its plan and messages.
    pub(crate) mask: Arc<Secrets>,
    /// Whether there is anything to mask.
    pub(crate) any: bool,
}

impl Run<'_> {
    /// Notes the sensitive outputs in an instance's state and plan.
    pub(crate) fn learn_outputs(&self, at: usize, slice: Option<&Slice>) {
        let selected = &self.selection[at];
        let stored = selected.state().map(|state| state.outputs()).unwrap_or_default();
        let mut planned = slice.map(Slice::planned_outputs).unwrap_or_default();
        planned.retain(|_, output| output.sensitive);
        let mut known = hold(&selected.secrets);
        known.unforeseen = planned.values().any(|output| has_unknown(&output.unknown));
        known.outputs.extend(
            stored.into_values().filter(|output| output.sensitive).map(|output| output.value),
        );
        known.outputs.extend(planned.into_values().map(|output| output.value));
    }

    /// Works out what to mask for an instance, once the outputs of its upstream are noted.
    pub(crate) fn learn_mask(&self, at: usize, slice: Option<&Slice>) -> Arc<Secrets> {
        let selected = &self.selection[at];
        let instance = selected.instance;
        let marked = instance.inputs.values().filter(|input| input.sensitive || input.ephemeral);
        let mut values: Vec<_> = marked.filter_map(|input| input.value.to_json()).collect();
        // A reader's state and plan hold these in clear, and so may those of its own readers.
        for other in selected.upstream.iter().copied().chain([at]) {
            values.extend(hold(&self.selection[other].secrets).outputs.iter().cloned());
            let states = self.selection[other]
                .uses
                .iter()
                .filter_map(|state| hold(self.store_of(state)?).seen.state.clone());
            values.extend(
                states
                    .flat_map(|state| state.outputs().into_values())
                    .filter(|output| output.sensitive)
                    .map(|output| output.value),
            );
        }
        values.extend(self.distant_secrets(selected.id()));
        let any = !values.is_empty();
        values.extend(secret_settings(&instance.backend.config));
        for read in instance.reads.iter().flat_map(|read| &read.instances) {
            values.extend(
                read.config
                    .to_json()
                    .as_ref()
                    .and_then(Value::as_object)
                    .map(secret_settings)
                    .into_iter()
                    .flatten(),
            );
        }
        let mut secrets = Secrets::default();
        values.iter().for_each(|value| secrets.add(value));
        slice.into_iter().for_each(|slice| secrets.add_from(slice));
        let resources = slice.map(Slice::changes).unwrap_or_default();
        let outputs = slice.map(Slice::output_changes).unwrap_or_default();
        let resources = resources.iter().map(|change| (change.before, change.after));
        let mut replaced = Vec::new();
        for (before, after) in
            resources.chain(outputs.iter().map(|change| (change.before, change.after)))
        {
            find_replaced(&secrets, before, after, &mut replaced);
        }
        replaced.into_iter().for_each(|value| secrets.add(value));
        let mut known = hold(&selected.secrets);
        (known.mask, known.any) = (Arc::new(secrets), any);
        known.mask.clone()
    }

    /// The sensitive outputs of an instance's ancestors outside the run, where they can be read.
    /// A root in between may have passed one on unmarked.
    pub(crate) fn distant_secrets(&self, id: &InstanceId) -> Vec<Value> {
        let read = |id: &InstanceId| {
            let outputs =
                self.read_now(self.project.instances.get(id)?).ok()??.outputs().into_values();
            Some(outputs.filter(|output| output.sensitive).map(|output| output.value).collect())
        };
        let (mut values, mut reached) = (Vec::new(), BTreeSet::from([id]));
        let mut open = Vec::from_iter((!self.keepers.is_empty()).then_some(id));
        while let Some(next) = open.pop() {
            for to in
                self.project.edges(next).iter().map(|edge| &edge.to).filter(|to| reached.insert(to))
            {
                let kept = self
                    .keepers
                    .get(to)
                    .map(|kept| kept.get_or_init(|| read(to).unwrap_or_default()));
                values.extend(kept.into_iter().flatten().cloned());
                open.push(to);
            }
        }
        values
    }

    /// Tells the observer of an engine's event about an instance.
    pub(crate) fn relay(&self, at: usize, event: &EngineEvent) {
        let selected = &self.selection[at];
        let (address, message) = match event {
            EngineEvent::Started { address, action } => (address, verbs(action).0.to_owned()),
            EngineEvent::Completed { address, action, .. } => (address, verbs(action).1.to_owned()),
            EngineEvent::Errored { address, .. } => (address, "failed".to_owned()),
            // A secret made in this very apply cannot be recognised yet.
            EngineEvent::Provisioner { address, .. }
                if selected
                    .upstream
                    .iter()
                    .any(|&other| hold(&self.selection[other].secrets).unforeseen) =>
            {
                (address, "(output hidden: it could hold a new sensitive value)".to_owned())
            }
            EngineEvent::Provisioner { address, line } => (address, format!("| {line}")),
            _ => return,
        };
        let mask = hold(&selected.secrets).mask.clone();
        self.tools.emit(Event::Resource {
            root: selected.id().clone(),
            address: mask.mask(address),
            message: mask.mask(&message),
        });
    }
}

pub(crate) fn masked(secrets: &Secrets, diagnostic: &Diagnostic) -> Diagnostic {
    Diagnostic {
        summary: secrets.mask(&diagnostic.summary),
        detail: secrets.mask(&diagnostic.detail),
        address: diagnostic.address.as_deref().map(|address| secrets.mask(address)),
        ..diagnostic.clone()
    }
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

fn has_unknown(mask: &Value) -> bool {
    match mask {
        Value::Array(items) => items.iter().any(has_unknown),
        Value::Object(entries) => entries.values().any(has_unknown),
        other => *other == true,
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
