//! What a root's state says about the secrets that it had when it was last applied.
//!
//! The configuration of that time is gone. The state still has what each read gave, and which
//! objects depended on it.

use std::collections::{BTreeMap, BTreeSet};

use serde_json::{Map, Value};
use terrace_config::secrecy::{Level, Secrecy, Sources, passes_secrets_on};
use terrace_config::{Instance, Location};
use terrace_plan_slice::{References, Slice};
use terrace_statefile::{Output, State};

use super::upstream::watched;
use super::{Upstream, block_of, unmarked_parts};
use crate::States;

/// One instance of a `terraform_remote_state` block, as a state has it.
pub(super) struct StoredRead {
    block: String,
    pub(super) location: Option<Location>,
    outputs: Map<String, Value>,
}

/// What the old values of a root's plan may be computed from.
#[derive(Default)]
pub(super) struct OldValueSources {
    /// What it read that is secret, or that nothing shows to be plain any more.
    pub(super) secrets: Vec<Value>,
    /// The objects that depended on those, and what it read that is plain.
    pub(super) references: References,
}

impl OldValueSources {
    pub(super) fn of(
        states: &States<'_>,
        upstream: &Upstream,
        instance: &Instance,
        sources: &Sources,
    ) -> Self {
        let mut past = Self::default();
        let Some(state) = states.stored(&instance.id) else { return past };
        let mut bearers: BTreeSet<_> = sources.stored.keys().cloned().collect();
        let mut plain = Vec::new();
        for read in reads(states, instance) {
            let source = Source::of(states, upstream, &read);
            plain.extend(source.plain_values());
            for (name, value) in read.outputs {
                let secrecy = source.secrecy(&name, sources.reads.get(&read.block));
                if secrecy.highest() == Level::Plain {
                    plain.push(value);
                } else {
                    unmarked_parts(&secrecy)
                        .find_in(&value, &mut |it| past.secrets.push(it.clone()));
                    bearers.insert(read.block.clone());
                }
            }
        }
        // A state does not say which objects used a variable.
        let is_fed = sources.variables.values().any(|it| it.highest() != Level::Plain);
        if bearers.is_empty() && !is_fed {
            return past;
        }
        for (address, object) in state.instances() {
            plain.extend(object.id().map(Value::from));
            if is_fed || object.dependencies().iter().any(|block| bearers.contains(block)) {
                past.references.once_dependent.insert(address.resource.without_keys().to_string());
            }
        }
        past.references.outputs_once_dependent = true;
        plain.iter().for_each(|value| add_keys_and_strings(value, &mut past.references.public));
        past
    }
}

/// What is known today of the state that a stored read pointed at.
struct Source<'a> {
    upstream: &'a Upstream,
    owner: Option<&'a Instance>,
    /// Its outputs, if the run has read it.
    stored: Option<BTreeMap<String, Output>>,
}

impl<'a> Source<'a> {
    fn of(states: &States<'a>, upstream: &'a Upstream, read: &StoredRead) -> Self {
        let id = read.location.as_ref().and_then(|it| upstream.owner(it));
        let state = match id {
            Some(id) => states.stored(id),
            None => read.location.as_ref().and_then(|place| watched(states, place)),
        };
        let owner = id.and_then(|id| states.project.instances.get(id));
        Self { upstream, owner, stored: state.map(|state| state.outputs()) }
    }

    /// The secrecy of an output. One that has gone, or whose state has, may have been sensitive.
    /// `read` is what the configuration's block of that address gets now, if there is one.
    fn secrecy(&self, name: &str, read: Option<&Secrecy>) -> Secrecy {
        let stored = self.stored.as_ref().and_then(|outputs| outputs.get(name));
        let is_plain = stored.is_some_and(|output| !output.sensitive);
        match (self.owner, read) {
            (Some(owner), _) if owner.tree.root().block("output", &[name]).is_some() => {
                self.upstream.output(&owner.id, name)
            }
            (Some(owner), _) if is_plain && !self.upstream.uses_unmarked(&owner.id) => {
                Secrecy::default()
            }
            (None, _) if is_plain => Secrecy::default(),
            (None, Some(read)) if self.stored.is_none() => read.attribute(name),
            _ => Secrecy::whole(Level::Unmarked),
        }
    }

    /// The values of its plain outputs, one of which may be a gone output under a new name.
    fn plain_values(&self) -> Vec<Value> {
        let outputs = self.stored.iter().flatten();
        let plain = outputs.filter(|(name, _)| self.secrecy(name, None).highest() == Level::Plain);
        plain.map(|(_, output)| output.value.clone()).collect()
    }
}

/// The states that an instance's state has a read of.
pub(crate) fn locations_read(states: &States<'_>, instance: &Instance) -> Vec<Location> {
    reads(states, instance).into_iter().filter_map(|read| read.location).collect()
}

/// The reads that an instance's state has.
pub(super) fn reads(states: &States<'_>, instance: &Instance) -> Vec<StoredRead> {
    let Some(state) = states.stored(&instance.id) else { return Vec::new() };
    let mut reads = Vec::new();
    for (address, record) in state.instances() {
        if address.resource.type_name != "terraform_remote_state" {
            continue;
        }
        let attributes = record.attributes().and_then(|text| serde_json::from_str(text).ok());
        let attributes: Value = attributes.unwrap_or_default();
        let (kind, config) = (attributes["backend"].as_str(), &attributes["config"]["value"]);
        let workspace = attributes["workspace"].as_str().unwrap_or("default");
        reads.push(StoredRead {
            block: address.resource.without_keys().to_string(),
            location: kind.and_then(|it| states.project.locate_in(instance, workspace, it, config)),
            outputs: attributes["outputs"]["value"].as_object().cloned().unwrap_or_default(),
        });
    }
    reads
}

/// What a state marks in the blocks that pass a secret on without its mark.
pub(super) fn marks(state: &State) -> BTreeMap<String, Secrecy> {
    let mut marks: BTreeMap<_, Secrecy> = BTreeMap::new();
    for (address, object) in state.instances() {
        if passes_secrets_on(&address.resource.type_name) {
            for path in object.sensitive_paths() {
                let wrap = |inner, name| Secrecy::object([(name, inner)]);
                let marked = path.into_iter().rfold(Secrecy::whole(Level::Marked), wrap);
                marks.entry(address.resource.without_keys().to_string()).or_default().join(marked);
            }
        }
    }
    marks
}

/// Adds what a plan marks in such blocks, which a state does not have before their first apply.
pub(super) fn add_planned_marks(plan: &Slice, marks: &mut BTreeMap<String, Secrecy>) {
    let changes = plan.changes();
    let planned = changes.iter().map(|it| (it.entry, &it.entry["change"]["after_sensitive"]));
    let read = data_sources(plan).into_values().flatten().map(|it| (it, &it["sensitive_values"]));
    for (entry, mask) in planned.chain(read) {
        if entry["type"].as_str().is_some_and(passes_secrets_on)
            && let marked = secrecy_of(mask)
            && marked.highest() != Level::Plain
            && let Some(block) = entry["address"].as_str().and_then(block_of)
        {
            marks.entry(block).or_default().join(marked);
        }
    }
}

fn secrecy_of(mask: &Value) -> Secrecy {
    match mask {
        Value::Bool(true) => Secrecy::whole(Level::Marked),
        Value::Array(items) => Secrecy::whole(
            items.iter().map(|it| secrecy_of(it).highest()).max().unwrap_or_default(),
        ),
        Value::Object(map) => Secrecy::object(map.iter().map(|(k, v)| (k.clone(), secrecy_of(v)))),
        _ => Secrecy::default(),
    }
}

/// The entries of the data sources that a plan has read, by the address of their block.
pub(super) type DataSources<'a> = BTreeMap<String, Vec<&'a Value>>;

pub(super) fn data_sources(plan: &Slice) -> DataSources<'_> {
    let mut found: BTreeMap<_, Vec<_>> = BTreeMap::new();
    let mut modules = vec![&plan.json()["prior_state"]["values"]["root_module"]];
    while let Some(module) = modules.pop() {
        modules.extend(module["child_modules"].as_array().into_iter().flatten());
        let resources = module["resources"].as_array().into_iter().flatten();
        for entry in resources.filter(|entry| entry["mode"] == "data") {
            if let Some(block) = entry["address"].as_str().and_then(block_of) {
                found.entry(block).or_default().push(entry);
            }
        }
    }
    found
}

fn add_keys_and_strings(value: &Value, strings: &mut BTreeSet<String>) {
    match value {
        Value::String(text) => drop(strings.insert(text.clone())),
        Value::Array(items) => items.iter().for_each(|item| add_keys_and_strings(item, strings)),
        Value::Object(map) => {
            strings.extend(map.keys().cloned());
            map.values().for_each(|item| add_keys_and_strings(item, strings));
        }
        _ => {}
    }
}
