//! What a member's digest depends on, and what it does not.

use std::collections::BTreeSet;

use serde_json::{Value as Json, json};
use terrace_plan_digest::{Basis, Digest, Key, conceal, member_digest};
use terrace_plan_slice::{Member, Plan, Secrets, Slice};

const ENGINES: [&str; 2] = ["tofu", "terraform"];

fn read(scenario: &str, engine: &str, name: &str) -> String {
    let fixtures = concat!(env!("CARGO_MANIFEST_DIR"), "/../../fixtures/plans");
    std::fs::read_to_string(format!("{fixtures}/{scenario}/{engine}/{name}.json")).unwrap()
}

fn whole(text: &str) -> Slice {
    Plan::parse(text.as_bytes()).unwrap().into_whole()
}

fn members(text: &str) -> Vec<(String, Slice)> {
    let whole = whole(text);
    let calls = whole.json()["configuration"]["root_module"]["module_calls"].as_object().unwrap();
    let members: Vec<_> =
        calls.keys().map(|name| Member { name: name.clone(), ..Member::default() }).collect();
    Plan::parse(text.as_bytes())
        .unwrap()
        .into_slices(&members)
        .unwrap()
        .slices
        .into_iter()
        .collect()
}

fn digest(slice: &Slice) -> Digest {
    member_digest(&Basis::default(), Some(slice), None)
}

fn edited(plan: &str, edit: impl FnOnce(&mut Json)) -> Digest {
    let mut json = serde_json::from_str(plan).unwrap();
    edit(&mut json);
    digest(&whole(&json.to_string()))
}

fn change<'a>(plan: &'a mut Json, name: &str) -> &'a mut Json {
    plan["resource_changes"].as_array_mut().unwrap().iter_mut().find(|c| c["name"] == name).unwrap()
}

#[test]
fn another_checkout_and_another_grouping_give_the_same_digest() {
    for engine in ENGINES {
        let [here, elsewhere] =
            ["plan", "elsewhere"].map(|name| members(&read("changes", engine, name)));
        for ((name, here), (_, elsewhere)) in here.iter().zip(&elsewhere) {
            let alone = whole(&read("changes", engine, &format!("alone/{name}")));
            assert_eq!(digest(here), digest(elsewhere), "{engine} {name}");
            assert_eq!(digest(here), digest(&alone), "{engine} {name}");
        }
        // All differ, but for the two members without work.
        assert_eq!(
            here.iter().map(|(_, slice)| digest(slice)).collect::<BTreeSet<_>>().len(),
            here.len() - 1
        );
    }
}

#[test]
fn what_an_apply_does_not_act_on_is_left_out() {
    let plan = read("changes", "tofu", "plan");
    let quieter = edited(&plan, |plan| {
        for field in [
            "timestamp",
            "planned_values",
            "prior_state",
            "relevant_attributes",
            "checks",
            "resource_drift",
        ] {
            assert!(!plan[field].take().is_null());
        }
        change(plan, "same")["change"]["after"] = json!({});
        change(plan, "passing")["change"]["after"] = json!({});
        plan["output_changes"]["quiet__id"]["after"] = json!("other");
        plan["resource_changes"].as_array_mut().unwrap().reverse();
    });
    assert_eq!(quieter, digest(&whole(&plan)));
}

#[test]
fn every_part_of_a_change_is_covered() {
    let plan = read("changes", "tofu", "plan");
    let edits: [fn(&mut Json); 9] = [
        |_| (),
        |p| change(p, "updated")["change"]["after"]["input"]["big"] = json!(9007199254740992_u64),
        |p| change(p, "updated")["change"]["after_sensitive"]["input"] = json!(true),
        |p| change(p, "gone")["change"]["before"]["id"] = json!("other"),
        |p| change(p, "replaced")["change"]["actions"] = json!(["create", "delete"]),
        |p| change(p, "second")["previous_address"] = json!("x.other"),
        |p| change(p, "found")["change"]["importing"]["id"] = json!("other"),
        |p| p["output_changes"]["net__size"]["after"] = json!(3),
        |p| p["action_invocations"] = json!([{ "address": "action.x.y" }]),
    ];
    assert_eq!(BTreeSet::from(edits.map(|edit| edited(&plan, edit))).len(), edits.len());
}

/// An edited provisioner, provider block or local leaves the changes as they were.
#[test]
fn every_part_of_the_basis_is_covered_and_named() {
    let basis = Basis {
        id: "net".into(),
        destination: "s3://a/net".into(),
        engine: "tofu 1.11.5".into(),
        mode: "normal".into(),
        flags: Vec::new(),
        sources: [("net/main.tf".into(), "1".into())].into(),
        inputs: [("command".into(), json!("canary"))].into(),
        providers: [("aws".into(), "6.0.0".into())].into(),
        ..Basis::default()
    };
    let edits: [fn(&mut Basis); 10] = [
        |b| b.id = "net@prod".into(),
        |b| b.destination = "s3://b/net".into(),
        |b| b.engine = "tofu 1.12.0".into(),
        |b| b.mode = "destroy".into(),
        |b| b.flags.push("-refresh=false".into()),
        |b| drop(b.sources.insert("net/main.tf".into(), "2".into())),
        |b| drop(b.sources.insert("net/override.tf".into(), "1".into())),
        |b| drop(b.inputs.insert("command".into(), json!("canary again"))),
        |b| b.providers.clear(),
        |b| drop(b.origins.insert("var.vpc".into(), "net:id".into())),
    ];
    let mut named = Vec::new();
    for edit in edits {
        let mut later = basis.clone();
        edit(&mut later);
        assert_ne!(member_digest(&basis, None, None), member_digest(&later, None, None));
        named.extend(basis.differences(&later));
    }
    assert_eq!(basis.differences(&basis), [""; 0]);
    assert!(!format!("{basis:?}").contains("canary"));
    insta::assert_snapshot!(named.join("\n"), @r"
    root changed from net to net@prod
    state changed from s3://a/net to s3://b/net
    engine changed from tofu 1.11.5 to tofu 1.12.0
    mode changed from normal to destroy
    flags changed
    source net/main.tf changed
    source net/override.tf was added
    input command changed
    provider aws was removed
    the origin of var.vpc was added
    ");
}

#[test]
fn a_deferred_root_differs_from_one_without_changes() {
    assert_ne!(member_digest(&Basis::default(), None, None), digest(&Slice::empty()));
}

#[test]
fn without_a_key_the_digest_tells_nothing_about_a_secret_and_with_one_it_binds_it() {
    let digests = |text: &str, key: Option<&Key>| {
        let (members, mut secrets) = (members(text), Secrets::default());
        members.iter().for_each(|(_, slice)| secrets.add_from(slice));
        let redacted =
            members.iter().map(|(_, slice)| slice.redacted(&secrets, &|value| conceal(key, value)));
        redacted
            .map(|slice| member_digest(&Basis::default(), Some(&slice), key))
            .collect::<Vec<_>>()
    };
    for engine in ENGINES {
        let text = read("secrets", engine, "plan");
        // The secret is also an instance key, and the second guess sorts after the other keys.
        for guess in ["canary guess", "zzz"] {
            let other = text
                .replace("canary \\\"new", &format!("{guess} \\\"new"))
                .replace("canary \\\\\\\"new", &format!("{guess} \\\\\\\"new"));
            assert_ne!(other, text);
            assert_eq!(digests(&text, None), digests(&other, None));
            let key = Key::new(b"key");
            let keyed = [&text, &other].map(|text| digests(text, Some(&key)));
            assert!(keyed[0].iter().zip(&keyed[1]).all(|(a, b)| a != b));
        }
    }
}
