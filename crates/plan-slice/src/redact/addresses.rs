//! The instance keys in a plan's addresses.

use std::collections::{BTreeMap, BTreeSet};

use terrace_address::{InstanceAddress, Key, split_keys, without_keys};

use super::Secrets;
use super::approved::ApprovedValues;
use super::values::Concealer;
use super::words::{HASH, PIECE_OF_HASH, is_name, opaque_runs};
use crate::Slice;
use crate::json::{Json, items, text};

/// Gives each address of one plan with its secret keys concealed, and keeps them apart.
pub(super) struct Addresses<'a> {
    concealer: &'a Concealer<'a>,
    /// What stands for each key of the plan's objects, by its block's address and the key.
    names: BTreeMap<(String, String), String>,
}

impl<'a> Addresses<'a> {
    /// Keys are spelled as in `approved`, where that has them.
    pub(super) fn of(plan: &Json, concealer: &'a Concealer<'a>, approved: Option<&Slice>) -> Self {
        let mut shown: BTreeMap<String, ApprovedValues> = BTreeMap::new();
        for (key, block) in approved.map(|it| keys_of(it.json())).unwrap_or_default() {
            shown.entry(block).or_default().add_key(&key);
        }
        let mut namesakes: BTreeMap<String, (usize, String)> = BTreeMap::new();
        let mut names = BTreeMap::new();
        // Keys that stay come first, so that their numbers hold once the others are destroyed.
        let staying = BTreeSet::from_iter(staying_keys(plan).into_iter().map(|(_, key)| key));
        let mut keys = Vec::from_iter(keys_of(plan));
        keys.sort_by_key(|(key, _)| !staying.contains(key));
        for (key, block) in keys {
            let mut name = concealer.instance_key(&block, &key);
            if let Some(shown) = shown.get(&block) {
                name = concealer.key_as_approved(shown, &key, name);
            }
            if name != key {
                // Equal keys follow each other, and share a number.
                let (count, last) = namesakes.entry(name.clone()).or_default();
                if *count == 0 || *last != key {
                    (*count, *last) = (*count + 1, key.clone());
                }
                if *count > 1 {
                    name = format!("{name} #{count}");
                }
            }
            names.insert((block, key), name);
        }
        Self { concealer, names }
    }

    pub(super) fn address(&self, address: &str) -> String {
        map_keys(address, &mut |block, key| self.key(block, key))
    }

    /// Whether some instance of a block, or of a module around it, has a secret key.
    pub(super) fn hides_a_key_of(&self, address: &str) -> bool {
        let mut names = self.names.iter();
        names.any(|((block, key), name)| name != key && address.starts_with(block))
    }

    pub(super) fn key(&self, block: &str, key: &str) -> String {
        let known = self.names.get(&(block.to_owned(), key.to_owned())).cloned();
        known.unwrap_or_else(|| self.concealer.instance_key(block, key))
    }
}

/// The string keys in the addresses of the plan's objects, each with its block's address.
fn keys_of(plan: &Json) -> BTreeSet<(String, String)> {
    let mut keys = BTreeSet::new();
    for entry in items(&plan["resource_changes"]).iter().chain(items(&plan["resource_drift"])) {
        for field in ["address", "previous_address"] {
            keys.extend(keys_in(text(entry, field)).into_iter().map(|(block, key)| (key, block)));
        }
    }
    keys
}

/// The keys of the objects that are there after the apply, each after its block's address.
fn staying_keys(plan: &Json) -> BTreeSet<(String, String)> {
    let entries = items(&plan["resource_changes"]).iter();
    let staying = entries.filter(|entry| !entry["change"]["after"].is_null());
    staying.flat_map(|entry| keys_in(text(entry, "address"))).collect()
}

fn keys_in(address: &str) -> Vec<(String, String)> {
    let mut keys = Vec::new();
    map_keys(address, &mut |block, key| {
        keys.push((block.to_owned(), key.to_owned()));
        key.to_owned()
    });
    keys
}

/// The keys that the configuration no longer gives, and that an earlier one may have taken from a
/// secret. Each comes after its block's address.
pub(super) fn once_secret_keys(secrets: &Secrets, plan: &Json) -> BTreeSet<(String, String)> {
    let Some(references) = secrets.references() else { return BTreeSet::new() };
    let (mut found, mut others) = (BTreeSet::new(), Vec::new());
    for entry in items(&plan["resource_changes"]) {
        let address = text(entry, "address");
        let stored = entry["previous_address"].as_str().unwrap_or(address);
        let was_dependent = references.once_dependent.contains(&without_keys(stored));
        // A block that is still there most likely has its keys from where it had them.
        let is_declared = references.blocks.contains_key(&without_keys(address));
        let length = if is_declared { HASH } else { PIECE_OF_HASH };
        let may_be_secret = |key: &str| match (was_dependent, is_name(key)) {
            _ if references.public.contains(key) => false,
            (false, true) => false,
            (true, false)
                if opaque_runs(key, length).next().is_some() || secrets.resembles(key) =>
            {
                true
            }
            _ => secrets.is_known_anywhere(key),
        };
        for (block, key) in keys_in(stored) {
            if may_be_secret(&key) {
                found.insert((block, key));
            } else if was_dependent {
                others.push((block, key));
            }
        }
    }
    // A word of a sensitive value does not merely recur in a block that has secret keys.
    let blocks = BTreeSet::from_iter(found.iter().map(|(block, _)| block.clone()));
    others.retain(|(block, key)| blocks.contains(block) && secrets.resembles(key));
    found.extend(others);
    &found - &staying_keys(plan)
}

/// `address` with each quoted key decoded, passed through `rename` and quoted again. `rename` is
/// also given the address of the block whose key it is.
pub(super) fn map_keys(address: &str, rename: &mut dyn FnMut(&str, &str) -> String) -> String {
    let (mut result, mut block) = (String::new(), String::new());
    for (names, literal) in split_keys(address) {
        block.push_str(names);
        result.push_str(names);
        if !literal.starts_with("[\"") {
            result.push_str(literal);
            continue;
        }
        let key = match format!("a.b{literal}").parse() {
            Ok(InstanceAddress { key: Some(Key::String(key)), .. }) => key,
            _ => literal.to_owned(),
        };
        match rename(&block, &key) {
            same if same == key => result.push_str(literal),
            new => result.push_str(&Key::String(new).to_string()),
        }
    }
    result
}
