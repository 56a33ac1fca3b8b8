//! The judge of a slice is the plan that the stock engine makes for that root alone.

use serde_json::Value as Json;
use terrace_plan_slice::{whole_text, within};

use crate::recorded::{ENGINES, plan, read, slices, texts};

/// Takes out what differs between two plans of one input.
fn stable(plan: &Json) -> Json {
    fn sort(value: &mut Json) {
        match value {
            Json::Array(items) => items.iter_mut().for_each(sort),
            Json::Object(map) => {
                for (field, inner) in map {
                    sort(inner);
                    if let ("child_modules" | "relevant_attributes", Json::Array(items)) =
                        (field.as_str(), inner)
                    {
                        items.sort_by_key(Json::to_string);
                    }
                }
            }
            _ => {}
        }
    }
    let mut plan = plan.clone();
    plan.sort_all_objects();
    plan["timestamp"].take();
    sort(&mut plan);
    plan
}

fn differences(path: &str, sliced: &Json, alone: &Json, found: &mut Vec<String>) {
    match (sliced, alone) {
        (Json::Object(a), Json::Object(b)) if a.keys().eq(b.keys()) => {
            a.iter().for_each(|(key, a)| differences(&format!("{path}/{key}"), a, &b[key], found));
        }
        (Json::Array(a), Json::Array(b)) if a.len() == b.len() => {
            a.iter().zip(b).for_each(|(a, b)| differences(&format!("{path}/*"), a, b, found));
        }
        (a, b) if a != b => found.push(format!("{path}\n  sliced {a}\n  alone  {b}")),
        _ => {}
    }
}

#[test]
fn a_slice_is_the_plan_that_the_root_makes_alone() {
    let mut found = Vec::new();
    for engine in ENGINES {
        let slices = slices("changes", engine, "plan");
        assert_eq!(slices.len(), 10);
        for (name, slice) in slices {
            let alone = plan("changes", engine, &format!("alone/{name}")).into_whole();
            let (mut a, mut b) = (stable(slice.json()), stable(alone.json()));
            // The engines take every output of a module for changing, and so find more relevant.
            let [more, fewer] = [&mut a, &mut b].map(|plan| {
                let listed = plan.as_object_mut().unwrap().shift_remove("relevant_attributes");
                listed.and_then(|list| list.as_array().cloned()).unwrap_or_default()
            });
            assert!(fewer.iter().all(|attribute| more.contains(attribute)), "{engine} {name}");
            differences(&format!("{engine} {name} "), &a, &b, &mut found);
            assert_eq!(within(&slice, &alone), []);
            assert_eq!(within(&alone, &slice), []);
        }
    }
    assert!(found.is_empty(), "{}", found.join("\n"));
}

#[test]
fn an_action_goes_to_the_member_that_invokes_it() {
    let slices = slices("actions", "terraform", "plan");
    let alone = plan("actions", "terraform", "alone/hooked").into_whole();
    assert_eq!(stable(slices["hooked"].json()), stable(alone.json()));
    assert_eq!(slices["hooked"].invocations().len(), 1);
    assert_eq!(slices["plain"].json().get("action_invocations"), None);
}

#[test]
fn a_members_text_is_the_text_of_its_own_plan() {
    for engine in ENGINES {
        let slices = slices("changes", engine, "plan");
        for (name, text) in texts(&read("changes", engine, "plan.txt"), &slices) {
            let alone = plan("changes", engine, &format!("alone/{name}")).into_whole();
            let printed = read("changes", engine, &format!("alone/{name}.txt"));
            assert_eq!(text, whole_text(&printed, &alone), "{engine} {name}");
            assert!(!crate::text::is_listed(&text), "{engine} {name}:\n{text}");
        }
    }
}

#[test]
fn the_members_counts_add_up_to_the_engines_plan_line() {
    for scenario in ["changes", "failures", "previews", "secrets"] {
        for engine in ENGINES {
            let slices = slices(scenario, engine, "plan");
            let mut sum: terrace_plan_slice::Counts = slices.values().map(|s| s.counts()).sum();
            // Neither engine counts moves, and Terraform does not count forgets.
            sum.r#move = 0;
            sum.forget *= usize::from(engine == "tofu");
            let text = read(scenario, engine, "plan.txt");
            let line = text.lines().find(|line| line.starts_with("Plan: ")).unwrap();
            assert_eq!(format!("Plan: {sum}."), line, "{scenario} {engine}");
        }
    }
}
