use std::collections::{BTreeMap, BTreeSet};
use std::hash::{DefaultHasher, Hash, Hasher};

use proptest::prelude::*;
use serde_json::{Value as Json, json};
use terrace_address::{InstanceAddress, Key};
use terrace_plan_slice::{MASK, Plan, Secrets, Slice, within};

use crate::generated::seeded;
use crate::recorded::{ENGINES, filtered, plan, read, slice, slices, texts};
use crate::within_rules::{self, entry};

type Conceal = fn(&Json) -> String;

pub(crate) fn marker(_: &Json) -> String {
    MASK.to_owned()
}

pub(crate) fn keyed(value: &Json) -> String {
    let mut hasher = DefaultHasher::new();
    value.to_string().hash(&mut hasher);
    format!("(sensitive:{:016x})", hasher.finish())
}

pub(crate) fn known(values: Json) -> Secrets {
    let mut secrets = Secrets::default();
    secrets.add(&values);
    secrets
}

fn recorded(engine: &str) -> (BTreeMap<String, Slice>, Secrets) {
    let slices = slices("secrets", engine, "plan");
    let mut secrets = Secrets::default();
    slices.values().for_each(|slice| secrets.add_from(slice));
    (slices, secrets)
}

#[track_caller]
pub(crate) fn assert_clean(text: &str) {
    for secret in ["canary", "73914862", "<pass>", "u003cpass"] {
        let at =
            text.find(secret).map(|at| &text[text.floor_char_boundary(at.saturating_sub(200))..]);
        assert!(at.is_none(), "{secret} survives in {at:.300?}");
    }
}

fn create(after: Json) -> Slice {
    within_rules::plan(entry(&["create"], Json::Null, after))
}

/// An update of a marked `password`, and of a `size`.
fn update(old: &str, new: &str) -> Slice {
    let mut entry = entry(
        &["update"],
        json!({ "password": old, "size": 1 }),
        json!({ "password": new, "size": 2 }),
    );
    entry["change"]["before_sensitive"] = json!({ "password": true });
    entry["change"]["after_sensitive"] = json!({ "password": true });
    within_rules::plan(entry)
}

#[test]
fn no_canary_survives_in_a_redacted_slice() {
    for engine in ENGINES {
        let (slices, secrets) = recorded(engine);
        for conceal in [marker as Conceal, keyed] {
            for slice in slices.values() {
                assert!(slice.json().to_string().contains("canary"));
                assert_clean(&slice.redacted(&secrets, &conceal).json().to_string());
            }
            let whole = plan("secrets", engine, "plan").into_whole();
            assert_clean(&whole.redacted(&Secrets::default(), &conceal).json().to_string());
        }
    }
}

#[test]
fn no_canary_survives_in_masked_text() {
    for engine in ENGINES {
        let (slices, secrets) = recorded(engine);
        let printed = read("secrets", engine, "plan.txt");
        assert_clean(&secrets.mask(&printed));
        let mask =
            |(name, text): (String, String)| slices[&name].redacted_text(&text, &secrets, &marker);
        let masked: String = texts(&printed, &slices).into_iter().map(mask).collect();
        assert_clean(&masked);
        filtered(|| insta::assert_snapshot!(format!("masked-{engine}"), masked));
    }
}

#[test]
fn a_redacted_slice_is_still_a_plan_with_the_same_changes() {
    for engine in ENGINES {
        let (slices, secrets) = recorded(engine);
        let saved = serde_json::to_vec(&slices["down"].redacted(&secrets, &marker)).unwrap();
        let redacted = Plan::parse(&saved).unwrap().into_whole();
        assert_eq!(redacted.counts(), slices["down"].counts());
        assert_eq!(within(&redacted, &redacted), []);

        let changes = redacted.changes();
        let addresses: BTreeSet<_> = changes.iter().map(|change| change.address).collect();
        assert_eq!(addresses.len(), changes.len());
        for change in &changes {
            let key = change.address.parse::<InstanceAddress>().unwrap().key;
            assert_eq!(key, change.entry["index"].as_str().map(|key| Key::String(key.into())));
        }
        let listed =
            redacted.json()["planned_values"]["root_module"]["resources"].as_array().unwrap();
        assert_eq!(addresses, listed.iter().map(|r| r["address"].as_str().unwrap()).collect());
        filtered(|| {
            insta::assert_snapshot!(
                format!("redacted-{engine}"),
                format!("{:#}", redacted.json()["resource_changes"])
            )
        });
    }
}

/// The entries that a reviewer is shown.
fn shown(slice: &Slice) -> Vec<&Json> {
    let changes = slice.changes().into_iter().chain(slice.drift()).map(|change| change.entry);
    changes.chain(slice.output_changes().into_iter().map(|output| output.entry)).collect()
}

#[test]
fn a_plan_without_secrets_keeps_its_changes_and_its_text_and_loses_the_rest() {
    for engine in ENGINES {
        let (slices, none) = (slices("changes", engine, "plan"), Secrets::default());
        for (name, text) in texts(&read("changes", engine, "plan.txt"), &slices) {
            let (slice, redacted) = (&slices[&name], slices[&name].redacted(&none, &marker));
            assert_eq!(shown(&redacted), shown(slice), "{name}");
            let kept = redacted.json()["resource_changes"].as_array().map_or(0, Vec::len);
            assert_eq!(kept, slice.changes().len());
            for field in ["variables", "configuration", "prior_state"] {
                assert!(redacted.json().get(field).is_none(), "{name}: {field}");
            }
            assert_eq!(slice.redacted_text(&text, &none, &marker), text);
            let unrelated = known(json!("canary-unrelated"));
            assert_eq!(slice.redacted_text(&text, &unrelated, &marker), text);
        }
    }
}

#[test]
fn secrets_that_are_also_the_formats_words_leave_its_structure_alone() {
    let secrets =
        known(json!(["create", "managed", "terraform_data", "counted", "input", "1.2", "address"]));
    let fresh = &slices("changes", "tofu", "plan")["fresh"];
    assert_eq!(shown(&fresh.redacted(&secrets, &marker)), shown(fresh));
}

#[test]
fn an_argument_is_concealed_whatever_it_is_called() {
    for name in [
        "type",
        "name",
        "address",
        "references",
        "constant_value",
        "module",
        "outputs",
        "change",
        "index",
    ] {
        let constant = json!({ "constant_value": { name: "canary-value" } });
        let plan = slice(json!({
            "configuration": { "root_module": { "resources": [{ "expressions": { name: constant, "block": [{ name: constant }] } }] } },
            "resource_changes": [entry(&["create"], Json::Null, json!({ name: "canary-value" }))],
            "output_changes": { name: { "after": "canary-value" } },
            "planned_values": { "outputs": { name: { "value": { name: "canary-value" } } } },
            "variables": { name: { "value": "canary-value" } },
            "novelty": { name: "canary-value" },
        }));
        assert_clean(&plan.redacted(&known(json!("canary-value")), &marker).json().to_string());
    }
}

#[test]
fn the_credentials_of_a_provider_are_secrets() {
    let plan = slice(json!({
        "variables": { "key": { "value": "canary-key" }, "stage": { "value": "prod" } },
        "configuration": {
            "provider_config": { "aws": { "name": "aws", "expressions": {
                "region": { "constant_value": "eu-west-1" },
                "profile": { "references": ["var.stage"] },
                "secret_key": { "references": ["var.key"] },
                "assume_role": [{ "external_id": { "constant_value": "canary-id" } }],
            } } },
            "root_module": {
                "variables": { "key": { "default": "canary-default" } },
                "resources": [{ "expressions": { "password_wo": { "constant_value": "canary-wo" } } }],
            },
        },
    }));
    assert_clean(&plan.redacted(&Secrets::default(), &marker).json().to_string());
    let mut secrets = Secrets::default();
    secrets.add_from(&plan);
    assert_eq!(secrets.mask("eu-west-1 prod canary-key"), "eu-west-1 prod (sensitive)");
}

#[test]
fn a_secret_that_changes_shows_as_a_change_even_under_one_marker() {
    let redact = |slice: Slice| slice.redacted(&Secrets::default(), &marker);
    let (stays, changes) = (redact(update("a", "a")), redact(update("a", "b")));
    let found: Vec<_> = within(&stays, &changes).iter().map(ToString::to_string).collect();
    assert_eq!(found, ["x.y: password changes now, and did not in the approved plan"]);
    assert_eq!(within(&changes, &stays), []);
}

#[test]
fn only_a_key_binds_the_new_value_of_a_secret() {
    for (conceal, differences) in [(marker as Conceal, 0), (keyed, 1)] {
        let [b, c] = ["b", "c"].map(|new| update("a", new).redacted(&Secrets::default(), &conceal));
        assert_eq!(within(&b, &c).len(), differences);
    }
}

#[test]
fn the_rest_of_a_string_with_a_secret_in_it_is_still_compared() {
    let secrets = known(json!("canary-password"));
    let [a, b] = ["a", "b"].map(|host| {
        create(json!({ "url": format!("u:canary-password@{host}") })).redacted(&secrets, &marker)
    });
    assert_eq!(a.changes()[0].after["url"], "u:(sensitive)@a");
    assert_eq!(within(&a, &b).len(), 1);
}

#[test]
fn a_partly_unknown_secret_is_compared_by_its_known_part() {
    let marked = |value: Json, conceal: Conceal| {
        let mut entry = entry(&["create"], Json::Null, json!({ "db": value }));
        entry["change"]["after_sensitive"] = json!({ "db": true });
        within_rules::plan(entry).redacted(&Secrets::default(), &conceal)
    };
    for conceal in [marker as Conceal, keyed] {
        let preview = marked(json!({ "canary-host": "?", "canary-pin": 7 }), conceal);
        assert_clean(&preview.json().to_string());
        assert_eq!(
            within(&preview, &marked(json!({ "canary-host": "h", "canary-pin": 7 }), conceal)),
            []
        );
    }
    let preview = marked(json!({ "host": "?", "pin": 7 }), keyed);
    assert_eq!(within(&preview, &marked(json!({ "host": "h", "pin": 8 }), keyed)).len(), 1);
}

#[test]
fn a_secret_learnt_or_forgotten_after_the_approval_makes_no_difference() {
    let (first, both) = (
        known(json!("canary-first")),
        known(json!(["canary-first", "eu-west-1", "sensitive", "hidden"])),
    );
    let plan = create(json!({ "url": "canary-first@eu-west-1", "region": "eu-west-1" }));
    for conceal in [marker as Conceal, keyed] {
        let (approved, later) = (plan.redacted(&first, &conceal), plan.redacted(&both, &conceal));
        assert_ne!(within(&approved, &later), []);
        assert_eq!(within(&approved, &plan.redacted_like(&approved, &both, &conceal)), []);
        assert_eq!(within(&later, &plan.redacted_like(&later, &first, &conceal)).len(), {
            // A marker binds nothing, so it stands only for what is still known to be secret.
            usize::from(conceal(&Json::Null) == MASK)
        });
    }
    let approved = plan.redacted(&both, &keyed);
    let other = create(json!({ "url": "canary-first@eu-west-2", "region": "eu-west-2" }));
    assert_eq!(within(&approved, &other.redacted_like(&approved, &first, &keyed)).len(), 2);
}

#[test]
fn short_secrets_leave_a_plans_text_readable() {
    let secrets = known(json!(["1", "main", "size", 2, true, ""]));
    let text = "  # aws_db.main[\"main\"] will be created\n  + resource \"aws_db\" \"main\" {\n      \
        + size = 1\n      + pin  = \"1\"\n      + url  = \"domain/main\"\n    }\n\nPlan: 1 to add.\n";
    insta::assert_snapshot!(secrets.mask(text), @r#"
      # aws_db.main["(sensitive)"] will be created
      + resource "aws_db" "main" {
          + size = 1
          + pin  = "(sensitive)"
          + url  = "domain/(sensitive)"
        }

    Plan: 1 to add.
    "#);
}

#[test]
fn a_short_secret_is_masked_where_text_only_resembles_a_name() {
    for text in
        ["# hunter2", "Plan: hunter2", "          + hunter2 = 1", "hunter2 = 1", "a_hunter2"]
    {
        assert_eq!(known(json!("hunter2")).mask(text), text.replace("hunter2", MASK));
    }
}

#[test]
fn wrapped_overlapping_and_escaped_secrets_are_masked_whole() {
    let secrets =
        known(json!(["correct horse battery", "battery staple", "bell\u{7}\u{1b}canary"]));
    assert_eq!(secrets.mask("a  b: correct\n   horse battery staple  c"), "a  b: (sensitive)  c");
    assert_eq!(secrets.mask(r#""bell\a\x1bcanary" bell␇␛canary"#), "\"(sensitive)\" (sensitive)");
}

#[test]
fn debug_output_holds_no_values() {
    let (slices, secrets) = recorded("tofu");
    let (plan, up) = (plan("secrets", "tofu", "plan"), &slices["up"]);
    let members = crate::recorded::members("secrets", "tofu");
    let parts = (up.changes(), up.output_changes(), up.planned_outputs());
    assert_clean(&format!("{plan:?} {slices:?} {secrets:?} {members:?} {parts:?}"));
}

proptest! {
    #![proptest_config(seeded(256))]

    #[test]
    fn a_secret_is_found_wherever_it_lands(
        odd in r#"[ -~\n\r\t\x07\x1bé\u{a0}😀]{0,8}"#, before in "[ -~é]{0,4}", after in "[ -~é]{0,4}",
    ) {
        let secret = format!("canary-a{odd}canary-b");
        let (secrets, landed) = (known(json!(secret)), format!("{before}{secret}{after}"));
        let address = format!("x.y{}", Key::String(landed.clone()));
        let mut entry = entry(&["create"], Json::Null, json!({
            "text": landed, "map": { &landed: "?" }, "list": [landed], "encoded": json!([landed]).to_string(),
        }));
        entry["address"] = address.clone().into();
        entry["index"] = landed.clone().into();
        let plan = within_rules::plan(entry);
        assert_clean(&plan.redacted(&secrets, &marker).json().to_string());
        assert_clean(&secrets.mask(&plan.json()["resource_changes"][0]["change"].to_string()));
        assert_clean(&secrets.mask(&format!("  # {address} will be created")));
        assert_clean(&secrets.mask(&terrace_plan_slice::neutralise(&landed.replace('\n', "\n   + "))));
    }
}
