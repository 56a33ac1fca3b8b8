//! Values that are new in every plan, and that an approval therefore takes as unknown.

use std::collections::{BTreeMap, BTreeSet};
use std::fmt;

use crate::json::{Json, Map, entries, entries_mut, items_mut, take};
use crate::{Change, Slice};

/// The places in a root's plan whose values differ each time that it is planned, such as a time.
#[derive(Clone, Default, PartialEq, Eq)]
pub struct Volatile {
    /// By the address of a resource instance, or by `output.<name>`.
    paths: BTreeMap<String, BTreeSet<Path>>,
}

/// The keys that lead to a value. An element of an array has its position as its key.
type Path = Vec<String>;

impl Volatile {
    /// Where two plans of one root differ, as far as `shown` had a change there.
    pub fn between(first: &Slice, second: &Slice, shown: &Slice) -> Self {
        let (second, shown) = (planned(second), planned(shown));
        let mut volatile = Self::default();
        for (address, first) in planned(first) {
            if let (Some(second), Some(shown)) = (second.get(&address), shown.get(&address)) {
                let values = [&first["after"], &second["after"], &shown["before"], &shown["after"]];
                let mut add = |path: &[String]| volatile.add(&address, path);
                if address.starts_with("output.") {
                    differing(values, &mut Vec::new(), &mut add);
                    continue;
                }
                // An attribute that only one of them has is unknown in the other.
                for (name, _) in
                    entries(values[0]).filter(|(name, _)| values[1].get(name).is_some())
                {
                    differing(values.map(|value| &value[name]), &mut vec![name.clone()], &mut add);
                }
            }
        }
        volatile
    }

    /// Adds the value at `path` of a resource instance, or of `output.<name>`.
    pub fn add(&mut self, address: &str, path: &[String]) {
        self.paths.entry(address.to_owned()).or_default().insert(path.to_vec());
    }

    /// Adds all the places of another.
    pub fn extend(&mut self, other: &Self) {
        for (address, paths) in &other.paths {
            paths.iter().for_each(|path| self.add(address, path));
        }
    }

    /// Whether it has no place.
    pub fn is_empty(&self) -> bool {
        self.paths.is_empty()
    }
}

impl Slice {
    /// The same plan, with these values known only after apply.
    pub fn with_unknown(&self, volatile: &Volatile) -> Slice {
        if volatile.is_empty() {
            return self.clone();
        }
        let mut plan = self.json().clone();
        let forget = |address: &str, change: &mut Json| {
            for path in volatile.paths.get(address).into_iter().flatten() {
                let (mut after, mut mask) = (take(change, "after"), take(change, "after_unknown"));
                make_unknown(&mut after, &mut mask, path);
                if let Some(change) = change.as_object_mut() {
                    change.extend([("after".into(), after), ("after_unknown".into(), mask)]);
                }
            }
        };
        for entry in items_mut(plan.get_mut("resource_changes")) {
            let change = Change::read(entry);
            if change.is_shown() && !change.after.is_null() {
                forget(&change.display_address(), &mut entry["change"]);
            }
        }
        for (name, entry) in entries_mut(plan.get_mut("output_changes")) {
            if entry["actions"][0] != "no-op" {
                forget(&format!("output.{name}"), entry);
            }
        }
        Slice::new(plan)
    }
}

/// The `change` of each object and output that changes.
fn planned(slice: &Slice) -> BTreeMap<String, &Json> {
    let objects = slice.changes().into_iter().map(|it| (it.display_address(), &it.entry["change"]));
    let outputs = slice.output_changes().into_iter();
    objects.chain(outputs.map(|it| (format!("output.{}", it.name), it.entry))).collect()
}

fn differing(values: [&Json; 4], path: &mut Path, found: &mut dyn FnMut(&[String])) {
    let [first, second, shown_before, shown_after] = values;
    if first == second || shown_before == shown_after {
        return;
    }
    let keys: Vec<String> = match (first, second) {
        (Json::Object(a), Json::Object(b)) if a.keys().eq(b.keys()) => {
            entries(first).map(|(key, _)| key.clone()).collect()
        }
        (Json::Array(a), Json::Array(b)) if a.len() == b.len() => {
            (0..a.len()).map(|index| index.to_string()).collect()
        }
        _ => return found(path),
    };
    for key in keys {
        let inner = values.map(|value| match (value, key.parse::<usize>()) {
            (Json::Array(_), Ok(index)) => &value[index],
            _ => &value[&key],
        });
        path.push(key);
        differing(inner, path, found);
        path.pop();
    }
}

/// Where the value has another shape than the path expects, all of that part becomes unknown.
fn make_unknown(value: &mut Json, mask: &mut Json, path: &[String]) {
    if *mask == true {
        return;
    }
    let index = path.first().and_then(|key| key.parse::<usize>().ok());
    match (&mut *value, path, index) {
        (Json::Object(map), [key, rest @ ..], _) => {
            let Some(inner) = map.get_mut(key) else { return };
            if !mask.is_object() {
                *mask = Map::new().into();
            }
            make_unknown(inner, &mut mask[key], rest);
            // The engines leave out an attribute that is unknown.
            if mask[key] == true {
                map.shift_remove(key);
            }
        }
        (Json::Array(items), [_, rest @ ..], Some(index)) if index < items.len() => {
            let mut masks = mask.as_array().cloned().unwrap_or_default();
            masks.resize(items.len(), false.into());
            make_unknown(&mut items[index], &mut masks[index], rest);
            *mask = masks.into();
        }
        _ => (*value, *mask) = (Json::Null, true.into()),
    }
}

impl fmt::Debug for Volatile {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "Volatile({} addresses)", self.paths.len())
    }
}
