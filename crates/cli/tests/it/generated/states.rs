//! The comparison of two whole states.

use std::collections::BTreeSet;

use serde_json::{Value, json};

/// A line for each place where the states differ, apart from what differs between two stock runs.
pub(super) fn differences(ours: &Value, stock: &Value) -> Vec<String> {
    let mut found = Vec::new();
    compare("state", Some(&without_chance(ours)), Some(&without_chance(stock)), &mut found);
    found
}

fn without_chance(state: &Value) -> Value {
    let mut state = state.clone();
    state["lineage"].take();
    state["serial"].take();
    for resource in items(&mut state, "resources") {
        for instance in items(resource, "instances") {
            if let Some(id @ Value::String(_)) = instance.pointer_mut("/attributes/id") {
                *id = json!("generated");
            }
            items(instance, "sensitive_attributes").sort_by_key(Value::to_string);
        }
    }
    // The engines write these lists, and the sensitive paths above, in the order of a Go map.
    for check in items(&mut state, "check_results") {
        items(check, "objects").sort_by_key(Value::to_string);
    }
    items(&mut state, "check_results").sort_by_key(|check| check["config_addr"].to_string());
    state
}

fn items<'a>(object: &'a mut Value, key: &str) -> &'a mut [Value] {
    object.get_mut(key).and_then(Value::as_array_mut).map_or(&mut [], Vec::as_mut_slice)
}

fn compare(path: &str, ours: Option<&Value>, stock: Option<&Value>, found: &mut Vec<String>) {
    match (ours, stock) {
        (Some(Value::Object(ours)), Some(Value::Object(stock))) => {
            for key in ours.keys().chain(stock.keys()).collect::<BTreeSet<_>>() {
                compare(&format!("{path}.{key}"), ours.get(key), stock.get(key), found);
            }
        }
        (Some(Value::Array(ours)), Some(Value::Array(stock))) if ours.len() == stock.len() => {
            for (index, (ours, stock)) in ours.iter().zip(stock).enumerate() {
                compare(&format!("{path}[{index}]"), Some(ours), Some(stock), found);
            }
        }
        _ if ours == stock => {}
        _ => {
            let text = |value: Option<&Value>| value.map_or("nothing".to_owned(), Value::to_string);
            found.push(format!("{path}: terrace left {}, stock {}", text(ours), text(stock)));
        }
    }
}

#[test]
fn only_lineage_serial_and_ids_may_differ() {
    let state = |chance: &str, instance: Value| {
        let mut state = json!({ "lineage": chance, "serial": chance.len() });
        state["resources"] = json!([{ "instances": [instance] }]);
        state["resources"][0]["instances"][0]["attributes"]["id"] = chance.into();
        state
    };
    let stock = state("one", json!({}));
    assert_eq!(differences(&state("other", json!({})), &stock), [""; 0]);
    assert_eq!(
        differences(&state("other", json!({ "create_before_destroy": true })), &stock),
        ["state.resources[0].instances[0].create_before_destroy: terrace left true, stock nothing"]
    );
}
