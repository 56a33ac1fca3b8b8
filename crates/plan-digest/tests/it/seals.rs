use std::collections::BTreeMap;

use serde_json::{Value, json};
use terrace_plan_digest::{Basis, Key, Seal, StateVersion, member_digest};

const LINEAGE: &str = "8f1b3c52-64d0-4a7e-9b1d-2c5e7f90a3b4";

fn sealed(seal: &Seal, values: &[(&str, &str)]) -> Basis {
    let values: BTreeMap<_, Value> = values.iter().map(|&(k, v)| (k.into(), v.into())).collect();
    Basis { inputs: seal.values(&values), ..Basis::default() }
}

#[test]
fn a_secret_key_gives_each_value_its_own_hash() {
    let key = Key::new(b"a key");
    let seals = [Seal::new("a", "s", None, Some(LINEAGE)), Seal::new("a", "s", Some(&key), None)];
    for seal in &seals {
        let then = sealed(seal, &[("password", "1"), ("size", "1")]);
        assert_ne!(then.inputs["password"], then.inputs["size"]);
        let now = sealed(seal, &[("password", "2"), ("size", "1")]);
        assert_eq!(then.differences(&now), ["input password changed"]);
    }
    assert_ne!(seals[0].secret(&json!(1)), seals[1].secret(&json!(1)));
}

#[test]
fn with_no_secret_key_values_are_hashed_slowly_as_one_and_salted() {
    let seal = Seal::new("a", "s", None, Some("written by hand"));
    assert_ne!(seal.secret(&json!(1)), seal.shown(&json!(1)));
    assert_ne!(seal.secret(&json!(1)), Seal::new("b", "s", None, None).secret(&json!(1)));

    let then = sealed(&seal, &[("password", "1"), ("size", "1")]);
    let differences = |values| then.differences(&sealed(&seal, values));
    assert!(differences(&[("password", "1"), ("size", "1")]).is_empty());
    assert_eq!(differences(&[("password", "1")]), ["input size was removed"]);
    assert_eq!(
        differences(&[("password", ""), ("size", "1")]),
        ["one of these inputs changed: password, size"]
    );
}

#[test]
fn a_digest_covers_the_serial_only_of_a_plan_that_removes_an_object() {
    let digest = |actions: &[&str], serial| {
        let change =
            json!({ "address": "a.b", "mode": "managed", "change": { "actions": actions } });
        let slice = serde_json::from_value(json!({ "resource_changes": [change] })).unwrap();
        let basis = Basis { state: Some(StateVersion::of(LINEAGE, serial)), ..Basis::default() };
        member_digest(&basis, Some(&slice), None)
    };
    let covers = |actions: &[&str]| digest(actions, 1) != digest(actions, 2);
    assert!(covers(&["delete"]) && covers(&["create", "delete"]));
    assert!(!covers(&["create"]) && !covers(&["update"]));
}

#[test]
fn a_field_that_is_not_known_is_covered() {
    let basis = Basis { state: Some(StateVersion::default()), ..Basis::default() };
    let digest = |value: &str| {
        let text = json!({ "format_version": "1.2", "new_work": [value] }).to_string();
        let plan = terrace_plan_slice::Plan::parse(text.as_bytes()).unwrap().into_whole();
        member_digest(&basis, Some(&plan), None)
    };
    assert_ne!(digest("a"), digest("b"));
}
