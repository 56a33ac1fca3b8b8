//! Redacting with what the configuration says about `x.y`, whose argument is `input`.

use serde_json::{Value as Json, json};
use terrace_plan_slice::{
    DeclaredBlock, MASK, References, SecretParts, Secrets, Slice, whole_text, within,
};

use crate::redaction::{keyed, known, marker};
use crate::within_rules::{entry, plan};

const PASSWORD: &str = "Kq7vTz2w#Lm9xRb4c";

fn all() -> SecretParts {
    SecretParts { all: true, ..SecretParts::default() }
}

fn named(name: &str, parts: SecretParts) -> SecretParts {
    SecretParts { named: [(name.to_owned(), parts)].into(), ..SecretParts::default() }
}

fn block(input: SecretParts) -> DeclaredBlock {
    let (arguments, literals) = (["input".to_owned()].into(), ["literal".to_owned()].into());
    DeclaredBlock { parts: named("input", input), arguments, literals, has_secret_keys: false }
}

/// The secrets of a root that reads a database's name and password, and did so before.
fn secrets(block: Option<DeclaredBlock>, plan: &Slice) -> Secrets {
    let mut secrets = known(json!({ "database": "orders", "password": PASSWORD }));
    let references = References {
        blocks: block.map(|block| ("x.y".to_owned(), block)).into_iter().collect(),
        once_dependent: ["x.y".to_owned()].into(),
        public: ["vpc-0a1b2c3d".to_owned()].into(),
        ..References::default()
    };
    secrets.follow(references, Some(plan));
    secrets
}

fn change(before: Json, after: Json) -> Slice {
    let action = match (before.is_null(), after.is_null()) {
        (true, _) => "create",
        (_, true) => "delete",
        _ => "update",
    };
    let object = |input: Json| if input.is_null() { input } else { json!({ "input": input }) };
    plan(entry(&[action], object(before), object(after)))
}

/// Both sides of `input` once they are redacted.
fn redacted(block: Option<DeclaredBlock>, before: Json, after: Json) -> [Json; 2] {
    let plan = change(before, after);
    let plan = plan.redacted(&secrets(block, &plan), &marker);
    [plan.changes()[0].before["input"].clone(), plan.changes()[0].after["input"].clone()]
}

#[test]
fn only_the_parts_that_references_lead_to_are_concealed() {
    let input = json!({ "a": { "key": "abc" }, "b": "orders" });
    let [_, after] = redacted(Some(block(named("a", all()))), Json::Null, input);
    assert_eq!(after, json!({ "a": { MASK: MASK }, "b": "orders" }));

    let list = SecretParts { elements: Some(all().into()), ..SecretParts::default() };
    let [_, after] = redacted(Some(block(list)), Json::Null, json!(["abc", "literal"]));
    assert_eq!(after, json!([MASK, "literal"]));
}

#[test]
fn a_providers_copy_of_a_secret_is_concealed() {
    let plan =
        plan(entry(&["create"], Json::Null, json!({ "input": "computed", "arn": "a:computed" })));
    let redacted = plan.redacted(&secrets(Some(block(all())), &plan), &marker);
    assert_eq!(*redacted.changes()[0].after, json!({ "input": MASK, "arn": MASK }));
}

#[test]
fn an_old_value_is_concealed_if_it_could_come_from_a_secret() {
    for old in [
        "Kq7vTz2w%23Lm9xRb4c",
        "UEFTU1dPUkQ9S3E3dlR6MncjTG05eFJiNGM=",
        "c4bRx9mL#w2zTv7qK",
        "KQ7VTZ2W",
        "kq7v",
        "5f4dcc3b",
        "orders",
    ] {
        assert_eq!(redacted(None, json!(old), Json::Null)[0], MASK, "{old}");
        let rewired = redacted(Some(block(SecretParts::default())), json!(old), json!("none"));
        assert_eq!(rewired, [json!(MASK), json!("none")], "{old}");
    }
    for old in ["t3.large", "vpc-0a1b2c3d", "arn:aws:iam::123456789012:role/AppRole", "10.0.0.0/16"]
    {
        assert_eq!(redacted(None, json!(old), Json::Null)[0], old);
    }
    let images = [json!("app:5f4dcc3b"), json!("app:9e107d9d")];
    let [old, new] = images.clone();
    assert_eq!(redacted(Some(block(SecretParts::default())), old, new), images);
}

#[test]
fn an_address_keeps_a_word_and_loses_a_secret() {
    let address = |block: Option<DeclaredBlock>, key: &str| {
        let mut entry = entry(&["delete"], json!({}), Json::Null);
        entry["address"] = format!("x.y[\"{key}\"]").into();
        let (plan, event) = (plan(entry), format!("x.y[\"{key}\"]: destroyed"));
        let secrets = secrets(block, &plan);
        let address = plan.redacted(&secrets, &marker).changes()[0].address.to_owned();
        assert_eq!(secrets.mask(&event), format!("{address}: destroyed"));
        address
    };
    let plain = || Some(block(SecretParts::default()));
    let computed = plain().map(|block| DeclaredBlock { has_secret_keys: true, ..block });
    assert_eq!(address(plain(), "orders"), "x.y[\"orders\"]");
    assert_eq!(address(None, "orders"), "x.y[\"orders\"]");
    assert_eq!(address(plain(), "subnet-0f1e2d3c"), "x.y[\"subnet-0f1e2d3c\"]");
    assert_eq!(address(computed, "orders"), "x.y[\"(sensitive)\"]");
    assert_eq!(address(None, "Lm9xRb4c"), "x.y[\"(sensitive)\"]");
}

#[test]
fn a_computed_secret_is_bound_unless_it_comes_from_a_data_source() {
    let differences = |parts: SecretParts| {
        let [first, second] = ["one", "two"].map(|value| {
            let mut entry = entry(&["create"], Json::Null, json!({ "input": value }));
            entry["change"]["after_sensitive"] = json!({ "input": !parts.all });
            plan(entry)
        });
        let secrets = |plan| secrets(Some(block(parts.clone())), plan);
        let approved = first.redacted(&secrets(&first), &keyed);
        within(&approved, &second.redacted_like(&approved, &secrets(&second), &keyed)).len()
    };
    assert_eq!(differences(all()), 1);
    assert_eq!(differences(SecretParts::default()), 1);
    assert_eq!(differences(SecretParts { is_fetched: true, ..SecretParts::default() }), 0);
}

#[test]
fn a_plan_that_was_masked_by_text_alone_still_holds_the_same_change() {
    let url = |host: &str| {
        change(Json::Null, json!([format!("app:{PASSWORD}@{host}/orders"), "b3RoZXI="]))
    };
    let by_text = known(json!({ "database": "orders", "password": PASSWORD }));
    for conceal in [marker as fn(&Json) -> String, keyed] {
        let approved = url("a").redacted(&by_text, &conceal);
        let differences = |later: Slice| {
            let secrets = secrets(Some(block(all())), &later);
            within(&approved, &later.redacted_like(&approved, &secrets, &conceal)).len()
        };
        assert_eq!([differences(url("a")), differences(url("b"))], [0, 1]);
    }
}

#[test]
fn an_attribute_with_a_secret_is_written_anew() {
    let side = |secret: &str, size: u8| json!({ "a": secret, "same": 1, "size": size, "text": format!("x\n{size}") });
    let plan = change(side("old", 1), side("new", 2));
    let text = "  # x.y must be replaced\n-/+ resource \"x\" \"y\" {\n      ~ input = {\n          \
                ~ a = <<-EOT\n              - old\n              + new\n            EOT # forces replacement\n        \
                }\n        # (1 unchanged attribute hidden)\n    }\n";
    let secrets = secrets(Some(block(named("a", all()))), &plan);
    insta::assert_snapshot!(plan.redacted_text(text, &secrets, &marker), @r#"
      # x.y must be replaced
    -/+ resource "x" "y" {
          ~ input = { # forces replacement
              ~ a    = (sensitive) -> (sensitive)
              ~ size = 1 -> 2
              ~ text = <<-EOT
                    x
                  - 1
                  + 2
                EOT
                # (1 unchanged attribute hidden)
            }
            # (1 unchanged attribute hidden)
        }
    "#);
}

#[test]
fn a_message_loses_encoded_and_cut_secrets() {
    let secrets = secrets(None, &Slice::empty());
    let said = "got \"S3E3dlR6MncjTG05eFJiNGM=\", Lm9xRb4c and KQ7VTZ2W from eu-west-1";
    assert_eq!(
        secrets.mask(said),
        "got \"(sensitive)=\", (sensitive) and (sensitive) from eu-west-1"
    );
}

#[test]
fn what_the_engine_did_not_print_is_listed_without_its_secrets() {
    let mut json = change(json!(["5f4dcc3b", "a"]), json!(["none", "b"])).json().clone();
    let output = json!({ "actions": ["delete"], "before": { "a": PASSWORD, "b": "plain" } });
    json["output_changes"] = json!({ "o": output });
    let plan: Slice = serde_json::from_value(json).unwrap();
    let secrets = secrets(Some(block(SecretParts::default())), &plan);
    let text = plan.redacted_text(&whole_text("", &plan), &secrets, &marker);
    assert!(text.contains("~ input[0] = \"(sensitive)\" -> \"none\"\n"), "{text}");
    assert!(text.contains("~ input[1] = \"a\" -> \"b\"\n") && text.contains("plain"), "{text}");
    assert!(!text.contains("5f4dcc3b") && !text.contains(PASSWORD), "{text}");
}

#[test]
fn the_text_around_copies_of_secrets_is_shown_only_if_all_are_found() {
    let after = |copies: usize, url: &str| {
        let plan = change(json!("an old url"), json!(url));
        let mut secrets = Secrets::default();
        secrets.include(&known(json!({ "database": "orders", "password": PASSWORD })));
        let blocks = [("x.y".to_owned(), block(SecretParts { copies, ..all() }))].into();
        secrets.follow(References { blocks, ..References::default() }, Some(&plan));
        let redacted = plan.redacted(&secrets, &marker);
        assert!(redacted.changes()[0].before["input"].as_str().unwrap().starts_with(MASK));
        redacted.changes()[0].after["input"].clone()
    };
    let url = format!("app:{PASSWORD}@db/orders");
    assert_eq!(after(2, &url), "app:(sensitive)@db/(sensitive)");
    assert_eq!([after(0, &url), after(3, &url), after(1, "app:unknown@db")], [MASK; 3]);
}

#[test]
fn a_removed_block_keeps_short_secrets_and_keys_that_read_like_names() {
    let removed = |key: &str| {
        let mut entry = entry(&["delete"], json!({ "input": "pin=w9k" }), Json::Null);
        entry["address"] = format!("x.y[\"{key}\"]").into();
        entry
    };
    let changes = json!({ "resource_changes": [removed(PASSWORD), removed("letmein")] });
    let plan: Slice = serde_json::from_value(changes).unwrap();
    let mut secrets = known(json!({ PASSWORD: "alice", "letmein": "bob" }));
    secrets.add(&json!("w9k"));
    let once_dependent = ["x.y".to_owned()].into();
    secrets.follow(References { once_dependent, ..References::default() }, Some(&plan));
    let saved = plan.redacted(&secrets, &marker).json().to_string();
    assert!([PASSWORD, "letmein", "w9k"].iter().all(|it| !saved.contains(it)), "{saved}");
}
