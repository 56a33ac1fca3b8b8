//! Where the values come from that a root takes from others, for an approval to bind.
//!
//! Its sources do not always say: `terrace.toml`, the environment or a secret may choose. Nor does its
//! plan, which shows such a value as unknown or as sensitive.

use std::collections::BTreeMap;

use serde_json::json;
use sha2::{Digest, Sha256};
use terrace_config::{Instance, ReadInstance};

/// The origin of each fed variable, read and dependency.
pub(crate) fn of(instance: &Instance) -> BTreeMap<String, String> {
    let mut origins = BTreeMap::<_, String>::new();
    let mut add = |place: String, origin: &str| {
        let known = origins.entry(place).or_default();
        known.extend([if known.is_empty() { "" } else { ", " }, origin]);
    };
    for (variable, (source, output)) in &instance.fed_inputs {
        add(format!("var.{variable}"), &format!("{source}:{output}"));
    }
    for read in &instance.reads {
        add(read.address(), &hash_of_places(instance, &read.instances));
    }
    for dependency in instance.unit.iter().flat_map(|unit| &unit.dependencies) {
        if dependency.reads_outputs {
            let place = format!("the dependency at {}:{}", dependency.file, dependency.line);
            add(place, dependency.id.as_str());
        }
    }
    for read in instance.estate.iter().flat_map(|estate| &estate.reads) {
        let place = format!("the read at {}:{}", read.file, read.line);
        add(place, read.estate.as_deref().unwrap_or_default());
    }
    origins
}

/// The state that each instance of a block reads, by its keys. The root that owns a state may be
/// renamed, so its place counts and not its owner.
fn hash_of_places(reader: &Instance, instances: &[ReadInstance]) -> String {
    let places = instances.iter().map(|one| {
        let keys = one.module_keys.iter().chain([&one.key]);
        let keys = Vec::from_iter(keys.map(|key| key.as_ref().map(ToString::to_string)));
        // Terragrunt names a unit's working directory by a hash of where the checkout is.
        if reader.unit.is_some() && terrace_compose::is_relative_read(one) {
            json!([keys, one.config.to_json(), one.workspace])
        } else {
            json!([keys, one.location().map(ToString::to_string)])
        }
    });
    hex::encode(&Sha256::digest(json!(Vec::from_iter(places)).to_string())[..16])
}
