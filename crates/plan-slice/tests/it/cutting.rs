use serde_json::{Value as Json, json};
use terrace_plan_slice::{Action, Counts, Error, Member, Plan, Slice, Sliced};

use crate::recorded::{ENGINES, members, plan, slice, slices};

fn cut(mut fields: Json, names: &[&str]) -> Result<Sliced, Error> {
    fields["format_version"] = "1.2".into();
    let member = |name: &&str| Member { name: (*name).into(), ..Member::default() };
    let members: Vec<_> = names.iter().map(member).collect();
    Plan::parse(fields.to_string().as_bytes())?.into_slices(&members)
}

fn entry(address: &str, actions: &[&str]) -> Json {
    let mode = if address.contains("data.") { "data" } else { "managed" };
    json!({ "address": address, "mode": mode, "change": { "actions": actions } })
}

fn addresses(slice: &Slice) -> Vec<&str> {
    slice.changes().iter().map(|change| change.address).collect()
}

#[test]
fn every_kind_of_change_is_listed_alike_for_both_engines() {
    let listings = ENGINES.map(|engine| {
        let mut lines = Vec::new();
        for (name, slice) in slices("changes", engine, "plan") {
            lines.push(format!("{name}: {}; work: {}", slice.counts(), slice.has_work()));
            lines.extend(
                slice.drift().iter().map(|c| format!("  drift {} {}", c.action, c.address)),
            );
            for c in slice.changes() {
                let moved = c.moved_from.map(|from| format!(" from {from}")).unwrap_or_default();
                let imported = if c.importing { " imported" } else { "" };
                lines.push(format!("  {} {}{moved}{imported}", c.action, c.address));
            }
            lines.extend(
                slice.output_changes().iter().map(|o| format!("  {} output {}", o.action, o.name)),
            );
        }
        lines.join("\n")
    });
    assert_eq!(listings[0], listings[1]);
    insta::assert_snapshot!(listings[0]);
}

#[test]
fn planned_outputs_are_those_that_the_state_will_hold() {
    for engine in ENGINES {
        let outputs = slices("changes", engine, "plan")["net"].planned_outputs();
        // Neither the null output nor the removed one, but the unchanged one.
        assert_eq!(outputs.keys().collect::<Vec<_>>(), ["a_long_text", "id", "size", "tags"]);
        let (size, tags) = (&outputs["size"], &outputs["tags"]);
        assert_eq!(
            (&size.value, &size.unknown, &size.ty),
            (&json!(2), &json!(false), &Some(json!("number")))
        );
        assert_eq!(
            (&tags.value, &tags.unknown, &tags.ty),
            (&json!({"a": 1}), &json!({"id": true}), &None)
        );
        assert!(!size.sensitive);
        assert!(slices("secrets", engine, "plan")["up"].planned_outputs()["bundle"].sensitive);
    }
}

#[test]
fn a_failed_plan_is_not_cut() {
    for engine in ENGINES {
        let plan = plan("errored", engine, "plan");
        assert!(plan.errored());
        assert_eq!(plan.into_slices(&members("errored", engine)).unwrap_err(), Error::Errored);
    }
}

#[test]
fn only_terraform_can_call_a_plan_incomplete() {
    assert!(ENGINES.iter().all(|engine| plan("changes", engine, "plan").complete()));
    assert!(!Plan::parse(br#"{"format_version":"1.2","complete":false}"#).unwrap().complete());
}

#[test]
fn a_member_is_matched_by_its_whole_name_and_stripped_once() {
    let changes =
        [r#"module.a.module.a.x.y["module.a.z"]"#, "module.a_b.x.y"].map(|a| entry(a, &["create"]));
    let output = json!({ "actions": ["create"], "after": 1 });
    let outputs = json!({ "a__b__c": output, "a_b___d": output });
    let fields = json!({ "resource_changes": changes, "output_changes": outputs });
    let slices = cut(fields, &["a", "a_b"]).unwrap().slices;
    assert_eq!(addresses(&slices["a"]), [r#"module.a.x.y["module.a.z"]"#]);
    assert_eq!(addresses(&slices["a_b"]), ["x.y"]);
    assert_eq!(Vec::from_iter(slices["a"].changed_outputs()), ["b__c"]);
    assert_eq!(Vec::from_iter(slices["a_b"].changed_outputs()), ["_d"]);
}

#[test]
fn names_that_would_make_outputs_ambiguous_are_refused() {
    for names in [&["a__b"][..], &["a_"], &[""], &["a", "a"]] {
        assert_eq!(cut(json!({}), names).unwrap_err(), Error::MemberName(names[0].into()));
    }
}

#[test]
fn a_change_that_no_slice_would_show_is_an_error() {
    let mut moved = entry("module.a.x.y", &["no-op"]);
    moved["previous_address"] = "module.b.x.y".into();
    for (fields, address) in [
        (json!({ "resource_changes": [entry("x.y", &["delete"])] }), "x.y"),
        (json!({ "resource_changes": [entry("module.c.x.y", &["create"])] }), "module.c.x.y"),
        (json!({ "resource_changes": [moved] }), "module.b.x.y"),
        (json!({ "output_changes": { "c__o": { "actions": ["delete"] } } }), "output.c__o"),
        (json!({ "action_invocations": [{ "address": "action.x.y" }] }), "action.x.y"),
    ] {
        assert_eq!(cut(fields, &["a", "b"]).unwrap_err(), Error::Unowned(address.into()));
    }
}

#[test]
fn what_terrace_generated_is_hidden_but_never_a_members_object() {
    let changes = [
        entry("data.x.terrace_net", &["read"]),
        entry("x.terrace_marker", &["create"]),
        entry("module.a.data.x.terrace_net", &["read"]),
        entry("module.a.module.b.data.x.terrace_net[0]", &["read"]),
        entry(r#"module.a.data.x.y["terrace_net"]"#, &["read"]),
        entry("module.a.x.terrace_users_own", &["delete"]),
        entry("module.terrace_app.x.y", &["create"]),
    ];
    let outputs = json!({ "terrace_import_0": { "actions": ["create"] } });
    let fields = json!({ "resource_changes": changes, "output_changes": outputs });
    let slices = cut(fields, &["a", "terrace_app"]).unwrap().slices;
    assert_eq!(addresses(&slices["a"]), [r#"data.x.y["terrace_net"]"#, "x.terrace_users_own"]);
    assert_eq!(addresses(&slices["terrace_app"]), ["x.y"]);
}

#[test]
fn dependencies_on_other_members_are_dropped() {
    for engine in ENGINES {
        let whole = plan("previews", engine, "plan").into_whole();
        assert!(
            whole.json()["prior_state"].to_string().contains(r#"["module.up.terraform_data.r"]"#)
        );
        let down = &slices("previews", engine, "plan")["down"];
        assert!(!down.json()["prior_state"].to_string().contains("depends_on"));
    }
}

#[test]
fn unknown_fields_pass_through_entries_and_are_reported_at_the_top() {
    let text = r#"{"format_version":"1.9","novelty":["module.b"],"resource_changes":[
        {"address":"module.a.x.y","extra":0.3333333333333333333333333333333333333333}]}"#;
    let member = Member { name: "a".into(), ..Member::default() };
    let sliced = Plan::parse(text.as_bytes()).unwrap().into_slices(&[member]).unwrap();
    assert_eq!(
        sliced.slices["a"].json().to_string(),
        r#"{"format_version":"1.9","resource_changes":[{"address":"x.y","extra":0.3333333333333333333333333333333333333333}]}"#
    );
    assert!(matches!(&sliced.warnings[..], [warning] if warning.contains("\"novelty\"")));
}

#[test]
fn deferred_changes_go_to_their_owners() {
    let deferred =
        json!([{ "reason": "x", "resource_change": entry("module.a.x.y", &["create"]) }]);
    let slices = cut(json!({ "deferred_changes": deferred }), &["a", "b"]).unwrap().slices;
    assert_eq!(slices["a"].json()["deferred_changes"][0]["resource_change"]["address"], "x.y");
    assert_eq!(slices["b"].json().get("deferred_changes"), None);
}

#[test]
fn work_is_more_than_what_is_counted() {
    let of = |entry: Json| slice(json!({ "resource_changes": [entry] }));
    let unheard_of = of(entry("x.y", &["create", "archive"]));
    assert_eq!(unheard_of.changes()[0].action, Action::Other("create, archive".into()));
    assert_eq!((unheard_of.has_work(), unheard_of.counts()), (true, Counts::default()));

    for order in [["forget", "create"], ["create", "forget"]] {
        let forgets = of(entry("x.y", &order));
        assert_eq!(forgets.counts(), Counts { add: 1, forget: 1, ..Counts::default() });
    }

    let ephemeral = json!({ "address": "ephemeral.x.y", "mode": "ephemeral", "change": { "actions": ["open"] } });
    for idle in [entry("data.x.y", &["read"]), entry("data.x.y", &["delete"]), ephemeral] {
        let idle = of(idle);
        assert_eq!((idle.has_work(), idle.counts()), (false, Counts::default()));
    }
    assert!(!Slice::empty().has_work());
}

#[test]
fn a_field_that_is_not_known_is_work_unless_the_engine_says_that_there_is_none() {
    let mut novel = entry("x.y", &["no-op"]);
    novel["change"]["adopting"] = true.into();
    for (plan, place) in [
        (json!({ "purges": ["x.y"] }), "purges"),
        (json!({ "resource_changes": [novel] }), "adopting of x.y"),
        (json!({ "output_changes": { "o": { "actions": ["no-op"], "a": 1 } } }), "a of output.o"),
    ] {
        let mut slice = slice(plan);
        assert_eq!(Vec::from_iter(slice.unknown_fields().into_keys()), [place]);
        assert!(slice.has_work());
        slice.note_no_changes();
        assert!(!slice.has_work() && slice.unknown_fields().len() == 1);
    }
    assert!(!slice(json!({ "purges": [] })).has_work());
}

#[test]
fn every_field_of_the_recorded_plans_is_known() {
    for engine in ENGINES {
        for (scenario, name) in [("changes", "plan"), ("failures", "resume"), ("secrets", "plan")] {
            assert!(plan(scenario, engine, name).into_whole().unknown_fields().is_empty());
        }
    }
}

#[test]
fn drift_is_an_object_or_an_output_that_differs_and_no_move() {
    let mut moved = entry("x.new", &["no-op"]);
    moved["previous_address"] = "x.old".into();
    let only_moved = slice(json!({ "resource_drift": [moved] }));
    assert!(!only_moved.has_drift() && only_moved.drift().is_empty());
    assert!(slice(json!({ "resource_drift": [entry("x.y", &["delete"])] })).has_drift());
    assert!(slice(json!({ "output_changes": { "o": { "actions": ["update"] } } })).has_drift());
}

#[test]
fn a_deposed_object_is_a_change_of_its_own() {
    for engine in ENGINES {
        let swapped = &slices("failures", engine, "resume")["swapped"];
        assert_eq!(addresses(swapped), ["terraform_data.r"; 2]);
        assert_eq!(swapped.changes().iter().filter(|c| c.deposed.is_some()).count(), 1);
        assert_eq!(swapped.counts().to_string(), "1 to add, 0 to change, 2 to destroy");
    }
}

#[test]
fn a_slice_survives_being_saved() {
    let net = &slices("changes", "tofu", "plan")["net"];
    let saved = serde_json::to_string(net).unwrap();
    assert!(saved.contains("9007199254740993"));
    assert_eq!(&serde_json::from_str::<Slice>(&saved).unwrap(), net);
}
