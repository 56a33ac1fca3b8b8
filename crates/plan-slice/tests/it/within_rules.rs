//! One test for each clause of *within*. In these values, `"?"` stands for an unknown.

use serde_json::{Value as Json, json};
use terrace_plan_slice::{Slice, within};

use crate::recorded::slice;

const CREATE: &[&str] = &["create"];
const UPDATE: &[&str] = &["update"];
const DELETE: &[&str] = &["delete"];
const REPLACE: &[&str] = &["delete", "create"];
const SWAP: &[&str] = &["create", "delete"];
const FORGET: &[&str] = &["forget"];
const NOTHING: &[&str] = &["no-op"];

/// A value and its mask, as the engines write them.
fn split(value: &Json) -> (Json, Json) {
    match value {
        Json::Array(items) => {
            let (values, masks): (Vec<_>, Vec<_>) = items.iter().map(split).unzip();
            (values.into(), masks.into())
        }
        Json::Object(map) => {
            let known = map.iter().filter(|(_, v)| *v != "?").map(|(k, v)| (k, split(v).0));
            let masks = map.iter().map(|(k, v)| (k, split(v).1)).filter(|(_, mask)| *mask != false);
            (known.collect(), masks.collect())
        }
        _ if value == "?" => (Json::Null, true.into()),
        _ => (value.clone(), false.into()),
    }
}

fn change(actions: &[&str], before: Json, after: Json) -> Json {
    let (after, unknown) = split(&after);
    json!({ "actions": actions, "before": before, "after": after, "after_unknown": unknown })
}

pub(crate) fn entry(actions: &[&str], before: Json, after: Json) -> Json {
    json!({ "address": "x.y", "mode": "managed", "change": change(actions, before, after) })
}

pub(crate) fn plan(entry: Json) -> Slice {
    slice(json!({ "resource_changes": [entry] }))
}

fn with(mut entry: Json, field: &str, value: &str) -> Json {
    entry[field] = value.into();
    entry
}

fn bare(actions: &[&str]) -> Json {
    entry(actions, json!({ "id": "old" }), json!({ "id": "?" }))
}

fn report(approved: &Slice, later: &Slice) -> Vec<String> {
    within(approved, later).iter().map(ToString::to_string).collect()
}

#[track_caller]
fn check(approved: Json, later: Json, expected: &[&str]) {
    assert_eq!(report(&plan(approved), &plan(later)), expected);
}

fn creates_within(then: Json, now: Json) -> bool {
    let create = |value| plan(entry(CREATE, Json::Null, json!({ "v": value })));
    within(&create(then), &create(now)).is_empty()
}

#[test]
fn an_action_is_within_if_it_is_the_same_milder_or_half_of_a_replace() {
    let all = [NOTHING, CREATE, UPDATE, DELETE, REPLACE, SWAP, FORGET];
    for (approved, allowed) in [
        (NOTHING, &[NOTHING][..]),
        (CREATE, &[NOTHING, CREATE]),
        (UPDATE, &[NOTHING, UPDATE]),
        (DELETE, &[NOTHING, DELETE]),
        (FORGET, &[NOTHING, FORGET]),
        (REPLACE, &[NOTHING, CREATE, UPDATE, DELETE, REPLACE]),
        (SWAP, &[NOTHING, CREATE, UPDATE, DELETE, SWAP]),
    ] {
        let is_within =
            |later: &&[&str]| within(&plan(bare(approved)), &plan(bare(later))).is_empty();
        assert_eq!(all.into_iter().filter(is_within).collect::<Vec<_>>(), allowed, "{approved:?}");
    }
}

#[test]
fn a_difference_names_the_address_and_the_action() {
    check(bare(UPDATE), bare(REPLACE), &["x.y: replace, where update was approved"]);
    check(bare(NOTHING), bare(DELETE), &["x.y: destroy was not in the approved plan"]);
    check(
        bare(CREATE),
        with(bare(CREATE), "address", "x.y[0]"),
        &["x.y[0]: create was not in the approved plan"],
    );
}

#[test]
fn the_tainted_result_of_a_create_may_be_replaced_with_the_same_values() {
    let create = entry(CREATE, Json::Null, json!({ "size": 1 }));
    let replace = |size: u8, reason| {
        with(entry(REPLACE, json!({}), json!({ "size": size })), "action_reason", reason)
    };
    check(create.clone(), replace(1, "replace_because_tainted"), &[]);
    check(
        create.clone(),
        replace(2, "replace_because_tainted"),
        &["x.y: size differs from the approved value"],
    );
    check(
        create,
        replace(1, "replace_because_cannot_update"),
        &["x.y: replace, where create was approved"],
    );
}

#[test]
fn a_deposed_object_may_be_destroyed_if_it_is_the_one_being_replaced() {
    let deposed = |id| with(entry(DELETE, json!({ "id": id }), Json::Null), "deposed", "00c0ffee");
    let refused = ["x.y (deposed object 00c0ffee): destroy was not in the approved plan"];
    check(bare(SWAP), deposed("old"), &[]);
    check(bare(SWAP), deposed("another"), &refused);
    check(bare(UPDATE), deposed("old"), &refused);
    check(deposed("old"), bare(DELETE), &["x.y: destroy was not in the approved plan"]);
}

#[test]
fn a_create_keeps_every_value_that_was_known() {
    let create = |after| entry(CREATE, Json::Null, after);
    let approved = || create(json!({ "id": "?", "kms": null, "tags": { "a b": "1", "c": "?" } }));
    check(
        approved(),
        create(json!({ "id": "i", "kms": null, "tags": { "a b": "1", "c": [1] } })),
        &[],
    );
    check(
        approved(),
        create(json!({ "id": "?", "kms": "k", "tags": { "a b": "?", "c": "2", "d": "3" } })),
        &[
            "x.y: kms differs from the approved value",
            "x.y: tags[\"a b\"] was known in the approved plan, and is unknown now",
            "x.y: tags.d differs from the approved value",
        ],
    );
}

#[test]
fn numbers_are_compared_to_the_last_digit() {
    assert!(!creates_within(json!(9007199254740992_u64), json!(9007199254740993_u64)));
}

#[test]
fn an_update_changes_only_what_was_changing_or_unknown() {
    let before = || json!({ "size": 1, "url": "a", "tags": { "env": "x", "team": "y" } });
    let approved = || {
        entry(
            UPDATE,
            before(),
            json!({ "size": 2, "url": "?", "tags": { "env": "z", "team": "y" } }),
        )
    };
    let later = |before, size: u8| {
        entry(
            UPDATE,
            before,
            json!({ "size": size, "url": "b", "tags": { "env": "z", "team": "y" } }),
        )
    };
    check(approved(), later(before(), 2), &[]);
    // Leaving a value as it is, is milder than changing it.
    check(approved(), later(before(), 1), &[]);
    check(approved(), later(before(), 3), &["x.y: size differs from the approved value"]);

    let drifted =
        json!({ "size": 1, "url": "a", "tags": { "env": "x", "team": "other", "new": "n" } });
    check(
        approved(),
        later(drifted, 2),
        &[
            "x.y: tags.new changes now, and did not in the approved plan",
            "x.y: tags.team changes now, and did not in the approved plan",
        ],
    );
}

/// The AWS provider plans unset attributes of a new `aws_subnet` as null, and stores zero values.
#[test]
fn nulls_in_a_previewed_replace_may_be_zero_values_in_a_later_update() {
    let object = |vpc: &str, name: &str, [text, number, flag]: [Json; 3]| {
        json!({ "vpc_id": vpc, "tags": { "Name": name }, "outpost_arn": text, "index": number,
                "dns64": flag, "options": [{ "name": name, "pool": text }] })
    };
    let zeros = || [json!(""), json!(0), json!(false)];
    let preview =
        || entry(REPLACE, object("v", "a", zeros()), object("?", "b", Default::default()));
    check(preview(), entry(UPDATE, object("v", "a", zeros()), object("v", "b", zeros())), &[]);
    check(
        preview(),
        entry(
            UPDATE,
            object("v", "a", zeros()),
            object("v", "b", [json!(""), json!(0), json!(true)]),
        ),
        &["x.y: dns64 differs from the approved value"],
    );
}

/// As the AWS provider plans the `ingress` of an `aws_security_group`.
#[test]
fn a_block_that_an_update_keeps_may_spell_an_unset_attribute_either_way() {
    let rule = |port: u16, cidr: &str, note: Option<&str>| json!({ "port": port, "cidr": cidr, "note": note });
    let stored = [rule(443, "a", Some("")), rule(22, "b", Some(""))];
    let change = |actions, after: [Json; 2]| {
        entry(actions, json!({ "ingress": stored }), json!({ "ingress": after }))
    };
    let refused = ["x.y: ingress has other elements than the approved ones"];
    for ssh_cidr in ["b", "?"] {
        let preview = || change(REPLACE, [rule(443, "?", Some("")), rule(22, ssh_cidr, Some(""))]);
        let later = |https_note, ssh_note| {
            change(UPDATE, [rule(22, "b", ssh_note), rule(443, "c", https_note)])
        };
        check(preview(), later(Some(""), None), &[]);
        check(preview(), later(Some(""), Some("new")), &refused);
        check(preview(), later(None, None), &refused);
    }
}

#[test]
fn a_set_with_an_unknown_in_it_matches_without_position() {
    assert!(creates_within(json!(["zzz", "?"]), json!(["aaa", "zzz"])));
    assert!(creates_within(json!(["zzz", "?"]), json!(["zzz"])));
    assert!(creates_within(json!(["zzz", "?"]), json!(["?", "zzz"])));
    assert!(!creates_within(json!(["zzz", "?"]), json!(["aaa", "bbb"])));
    assert!(!creates_within(json!(["zzz", "?"]), json!(["aaa", "bbb", "zzz"])));
    assert!(!creates_within(json!(["?"]), json!([])));
}

#[test]
fn each_element_of_a_set_needs_a_partner_of_its_own() {
    let rule = |port: Json, cidr: &str| json!({ "port": port, "cidr": cidr });
    let approved = || json!([rule(json!("?"), "?"), rule(json!(443), "?")]);
    // The first partner that fits the open rule is the only one that fits the other.
    assert!(creates_within(approved(), json!([rule(json!(443), "a"), rule(json!(22), "b")])));
    assert!(!creates_within(approved(), json!([rule(json!(80), "a"), rule(json!(22), "b")])));

    let approved = json!([rule(json!(443), "?"), rule(json!(22), "a")]);
    assert!(!creates_within(
        approved.clone(),
        json!([rule(json!(443), "a"), rule(json!(443), "b")])
    ));
    assert!(!creates_within(approved, json!([rule(json!(22), "a")])));
}

#[test]
fn a_wholly_known_list_keeps_its_order() {
    assert!(!creates_within(json!(["deny", "allow"]), json!(["allow", "deny"])));
}

#[test]
fn a_large_set_is_paired_and_a_huge_one_is_refused() {
    let shown = |n: usize| (0..n).map(|i| json!({ "name": i, "id": "?" })).collect::<Json>();
    let reversed =
        |n: usize| (0..n).rev().map(|i| json!({ "name": i, "id": "i" })).collect::<Json>();
    assert!(creates_within(shown(200), reversed(200)));
    assert!(!creates_within(shown(1001), reversed(1001)));
}

#[test]
fn moves_and_imports_must_have_been_shown() {
    let moved = |actions, from| with(bare(actions), "previous_address", from);
    check(moved(UPDATE, "x.old"), moved(NOTHING, "x.old"), &[]);
    check(moved(UPDATE, "x.old"), bare(UPDATE), &[]);
    check(
        moved(NOTHING, "x.old"),
        moved(NOTHING, "x.other"),
        &["x.y: this move was not in the approved plan"],
    );
    check(
        moved(NOTHING, "x.old"),
        moved(UPDATE, "x.old"),
        &["x.y: update, where move was approved"],
    );

    let import = |id: &str| {
        let mut entry = bare(NOTHING);
        entry["change"]["importing"] = json!({ "id": id });
        entry
    };
    check(import("a"), import("a"), &[]);
    check(import("a"), import("b"), &["x.y: this import was not in the approved plan"]);
    check(bare(CREATE), import("a"), &["x.y: this import was not in the approved plan"]);
}

#[test]
fn reading_a_data_source_is_no_change() {
    check(bare(NOTHING), with(bare(&["read"]), "mode", "data"), &[]);
}

#[test]
fn outputs_are_held_to_what_was_shown() {
    let output = |actions, after| {
        slice(json!({ "output_changes": { "o": change(actions, json!(1), after) } }))
    };
    let unknown = output(UPDATE, json!("?"));
    assert_eq!(report(&unknown, &output(UPDATE, json!(2))), [""; 0]);
    assert_eq!(report(&unknown, &output(DELETE, Json::Null)), [""; 0]);
    let two = output(UPDATE, json!(2));
    for later in [output(UPDATE, json!(3)), output(DELETE, Json::Null)] {
        assert_eq!(report(&two, &later), ["output.o: differs from the approved value"]);
    }
    assert_eq!(
        report(&output(NOTHING, json!(1)), &two),
        ["output.o: changes, which was not in the approved plan"]
    );
}

#[test]
fn an_action_is_invoked_no_more_often_and_no_other_way_than_shown() {
    let invoke =
        |command: &str| json!({ "address": "action.x.y", "config_values": { "command": command } });
    let plan = |invocations: &[Json]| slice(json!({ "action_invocations": invocations }));
    let approved = plan(&[invoke("a")]);
    assert_eq!(report(&approved, &approved), [""; 0]);
    assert_eq!(
        report(&approved, &plan(&[invoke("b")])),
        ["action.x.y: command differs from the approved value"]
    );
    assert_eq!(
        report(&approved, &plan(&[invoke("a"), invoke("a")])),
        ["action.x.y: this invocation was not in the approved plan"]
    );
}

#[test]
fn an_object_with_no_id_is_told_by_its_identity() {
    let destroy = |name: &str| {
        let mut entry = entry(&["delete"], json!({ "size": 1 }), Json::Null);
        entry["change"]["before_identity"] = json!({ "name": name });
        plan(entry)
    };
    assert_eq!(within(&destroy("a"), &destroy("a")), []);
    assert!(within(&destroy("a"), &destroy("b"))[0].reason.contains("another object"));
}

#[test]
fn a_field_that_is_not_known_must_be_as_it_was_shown() {
    let with_field = |value: &str| slice(json!({ "new_work": [value] }));
    assert_eq!(within(&with_field("a"), &with_field("a")), []);
    assert_eq!(within(&with_field("a"), &slice(json!({}))), []);
    for approved in [with_field("b"), slice(json!({}))] {
        assert_eq!(within(&approved, &with_field("a"))[0].address, "new_work");
    }
}
