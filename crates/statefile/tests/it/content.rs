use serde_json::{Value, json};
use terrace_statefile::State;

use crate::*;

fn same_after(name: &str, change: impl Fn(&mut Value)) -> bool {
    let original = fixture(name);
    let mut changed = document(&original);
    change(&mut changed);
    assert_ne!(changed.to_string(), document(&original).to_string(), "the change did nothing");
    state_of(&changed).same_content(&original)
}

fn reverse(list: &mut Value) {
    list.as_array_mut().unwrap().reverse();
}

fn first(state: &mut Value) -> &mut Value {
    &mut state["resources"][0]["instances"][0]
}

#[test]
fn identity_order_and_unknown_fields_do_not_count() {
    let changes: [fn(&mut Value); 8] = [
        |s| s["serial"] = json!(99),
        |s| s["lineage"] = json!("other"),
        |s| s["terraform_version"] = json!("9.9.9"),
        |s| first(s)["later"] = json!(1),
        |s| reverse(&mut s["resources"]),
        |s| reverse(&mut s["resources"][0]["instances"]),
        |s| reverse(&mut s["check_results"]),
        |s| {
            s["check_results"]
                .as_array_mut()
                .unwrap()
                .iter_mut()
                .for_each(|c| reverse(&mut c["objects"]))
        },
    ];
    for (at, change) in changes.iter().enumerate() {
        assert!(same_after("terraform-modules", change), "change {at}");
    }
}

#[test]
fn everything_recorded_about_an_object_counts() {
    let changes: [fn(&mut Value); 8] = [
        |s| first(s)["attributes"]["id"] = json!("other"),
        |s| first(s)["private"] = json!("eA=="),
        |s| first(s)["status"] = json!("tainted"),
        |s| first(s)["index_key"] = json!("0"),
        |s| first(s)["index_key"] = Value::Null,
        |s| first(s)["dependencies"] = json!(["t.n"]),
        |s| s["check_results"][0]["status"] = json!("unknown"),
        |s| s["outputs"]["o"] = json!({"value": 1, "type": "number"}),
    ];
    for (at, change) in changes.iter().enumerate() {
        assert!(!same_after("tofu-modules", change), "change {at}");
    }
    assert!(!same_after("tofu-values", |s| s["outputs"]["token"]["sensitive"] = json!(false)));
}

#[test]
fn attributes_count_as_written_and_outputs_by_value() {
    let attributes = |a: Value| state_of(&with_instances(json!([{"attributes": a}])));
    assert!(
        !attributes(json!({"a": 1, "b": 2})).same_content(&attributes(json!({"b": 2, "a": 1})))
    );

    let output = |value: &str| {
        let state = format!(r#"{{"version":4,"outputs":{{"o":{{"value":{value}}}}}}}"#);
        State::parse(state.as_bytes()).unwrap().content_bytes()
    };
    for (a, b) in [
        ("1e3", "1000"),
        ("-0.50", "-5e-1"),
        ("0.0", "-0"),
        (r#"{"a":1,"b":2}"#, r#"{"b":2,"a":1}"#),
    ] {
        assert_eq!(output(a), output(b), "{a} and {b}");
    }
    for (a, b) in
        [("9007199254740993", "9007199254740992"), ("10", "1"), ("-1", "1"), ("1", "\"1\"")]
    {
        assert_ne!(output(a), output(b), "{a} and {b}");
    }
}
