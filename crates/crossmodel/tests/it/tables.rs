//! Rules that are tables: the moves of a status, and what counts as a change of type.

use serde_json::json;
use terrace_crossmodel::*;

#[test]
fn the_legal_moves_of_a_relation() {
    let moves = RelationStatus::ALL.iter().map(|&from| {
        let next = RelationStatus::ALL.iter().filter(|&&to| to != from && from.may_become(to));
        format!("{from}:{}", next.map(|to| format!(" {to}")).collect::<String>())
    });
    let expected = [
        "joining: joined suspending suspended error broken",
        "joined: suspending suspended error broken",
        "suspending: joining suspended broken",
        "suspended: joining broken",
        "error: joining joined suspending suspended broken",
        "broken:",
    ];
    assert_eq!(moves.collect::<Vec<_>>(), expected);
}

#[test]
fn a_longer_list_or_a_wider_object_is_not_another_type() {
    let object = |attributes| json!(["object", attributes]);
    for (old, new, breaks) in [
        (json!("string"), json!("number"), true),
        (json!("string"), json!(["list", "string"]), true),
        (json!(["tuple", ["string"]]), json!(["tuple", ["string", "string"]]), false),
        (json!(["tuple", ["string", "string"]]), json!(["tuple", []]), false),
        (json!(["tuple", []]), json!(["list", "number"]), false),
        (json!(["tuple", ["string"]]), json!(["list", "string"]), false),
        (json!(["tuple", ["string"]]), json!(["tuple", ["string", "bool"]]), true),
        (json!(["tuple", ["string", "bool"]]), json!(["tuple", ["string"]]), true),
        (json!(["list", "string"]), json!(["set", "string"]), true),
        (json!(["map", "string"]), json!(["map", "number"]), true),
        (object(json!({ "a": "string" })), object(json!({ "a": "string", "b": "bool" })), false),
        (object(json!({ "a": "string", "b": "bool" })), object(json!({ "a": "string" })), true),
        (object(json!({ "a": "dynamic" })), object(json!({ "a": "string" })), false),
    ] {
        let published = Setting::Value { value: json!(1), ty: old.clone() };
        let planned = Planned {
            ty: Some(new.clone()),
            sensitive: false,
            value: PlannedValue::Known(json!(2)),
        };
        let expected = if breaks { Change::Retyped } else { Change::NewValue };
        assert_eq!(
            Change::between(Some(&published), Some(&planned)),
            Some(expected),
            "{old} to {new}"
        );
    }
}
