//! Generators and settings for the property tests.

use proptest::prelude::*;
use proptest::test_runner::{Config, RngSeed};
use serde_json::Value as Json;

pub(crate) fn seeded(cases: u32) -> Config {
    Config { cases, rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Config::default() }
}

/// Few distinct leaves and keys, so that equal elements are common.
pub(crate) fn value() -> impl Strategy<Value = Json> {
    let leaf = prop_oneof![
        Just(Json::Null),
        any::<bool>().prop_map(Json::from),
        (0..3).prop_map(Json::from),
        "[ab]".prop_map(Json::from),
    ];
    leaf.prop_recursive(4, 40, 4, |inner| {
        prop_oneof![
            prop::collection::vec(inner.clone(), 0..4).prop_map(Json::from),
            prop::collection::btree_map("[k-n]", inner, 0..4).prop_map(Json::from_iter),
        ]
    })
}

/// The JSON pointer of everything below the top of `value`.
fn pointers(value: &Json) -> Vec<String> {
    let children: Vec<(String, &Json)> = match value {
        Json::Array(items) => items.iter().enumerate().map(|(i, v)| (i.to_string(), v)).collect(),
        Json::Object(map) => {
            map.iter().map(|(k, v)| (k.replace('~', "~0").replace('/', "~1"), v)).collect()
        }
        _ => Vec::new(),
    };
    let mut all = Vec::new();
    for (step, child) in children {
        all.push(format!("/{step}"));
        all.extend(pointers(child).iter().map(|below| format!("/{step}{below}")));
    }
    all
}

/// `value` with `new` in one of its places.
pub(crate) fn replaced(value: &Json, place: &prop::sample::Index, new: Json) -> Json {
    let mut value = value.clone();
    let pointers = pointers(&value);
    *value.pointer_mut(place.get::<String>(&pointers)).unwrap() = new;
    value
}
