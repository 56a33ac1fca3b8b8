//! Whether a stock apply would do something for a root that has no changes.
//!
//! Such an apply still stores the refreshed state and checks conditions, and costs as much as the
//! plan. The plan file holds that state, so it shows when there would be nothing to do.

use std::collections::BTreeMap;
use std::fs::File;
use std::io::{BufReader, Read};
use std::path::Path;
use std::sync::Arc;

use serde_json::{Map, Value};
use terrace_config::{Instance, Read as ReadBlock, ReadInstance};
use terrace_plan_slice::Slice;
use terrace_review::Upkeep;
use terrace_statefile::State;

/// The refreshed state, which both engines keep as `tfstate` in a plan's archive.
pub(super) fn refreshed_state(plan: &Path) -> Option<State> {
    let (file, mut bytes) = (BufReader::new(File::open(plan).ok()?), Vec::new());
    zip::ZipArchive::new(file).ok()?.by_name("tfstate").ok()?.read_to_end(&mut bytes).ok()?;
    State::parse(&bytes).ok()
}

/// What applying `slice` does besides its work. `same` compares two states of the root.
pub(super) fn needed(
    slice: &Slice,
    stored: Option<&State>,
    refreshed: Option<&State>,
    same: fn(&State, &State) -> bool,
) -> Option<Upkeep> {
    let Some(stored) = stored else { return Some(Upkeep::FirstState) };
    let Some(mut refreshed) = refreshed.cloned() else { return Some(Upkeep::Unseen) };
    let checks = slice.json()["checks"].as_array().into_iter().flatten();
    let text = |value: &Value| value.as_str().unwrap_or_default().to_owned();
    let planned: BTreeMap<_, _> = checks
        .map(|check| (text(&check["address"]["to_display"]), text(&check["status"])))
        .collect();
    if planned.values().any(|status| status == "unknown") || planned != stored.check_statuses() {
        return Some(Upkeep::Conditions);
    }
    refreshed.take_checks_from(stored);
    // What is left of the changes is data sources that only the apply reads.
    (!slice.changes().is_empty() || !same(stored, &refreshed)).then_some(Upkeep::Refreshed)
}

/// Whether a state's records of its reads are what the engine would store now. A composed plan
/// has no such records, and the engine uses them in `console` and with `-refresh=false`.
///
/// `upstream` gives the state that a read leads to, where that is known.
pub(crate) fn reads_are_current(
    instance: &Instance,
    stored: &State,
    upstream: &dyn Fn(&ReadInstance) -> Option<Arc<State>>,
) -> bool {
    let mut records = BTreeMap::<String, Vec<Value>>::new();
    for (address, record) in stored.instances() {
        if address.resource.type_name == "terraform_remote_state" {
            let attributes = record.attributes().and_then(|text| serde_json::from_str(text).ok());
            let block = records.entry(address.resource.without_keys().to_string());
            block.or_default().push(attributes.unwrap_or_default());
        }
    }
    let is_current = |read: &ReadBlock| {
        let records = records.remove(&read.address()).unwrap_or_default();
        let is_recorded = |one: &ReadInstance| {
            upstream(one).is_none_or(|state| records.iter().any(|record| gives(record, &state)))
        };
        records.len() == read.instances.len() && read.instances.iter().all(is_recorded)
    };
    instance.reads.iter().all(is_current) && records.is_empty()
}

/// Whether the record of a read has the outputs of `upstream`, with its defaults for the others.
fn gives(record: &Value, upstream: &State) -> bool {
    let entries = |name: &str| record[name]["value"].as_object().cloned().unwrap_or_default();
    let mut expected: Map<_, _> = entries("defaults");
    expected.extend(upstream.outputs().into_iter().map(|(name, output)| (name, output.value)));
    entries("outputs") == expected
}
