use serde_json::json;
use terrace_plan_slice::{neutralise, split_text, whole_text};

use crate::recorded::{ENGINES, filtered, read, slice, slices, texts};

fn all(scenario: &str, engine: &str, plan: &str) -> String {
    let texts =
        texts(&read(scenario, engine, &format!("{plan}.txt")), &slices(scenario, engine, plan));
    texts.iter().map(|(name, text)| format!("==== {name}\n{text}")).collect()
}

/// Whether some object's block was made from the JSON, and not printed by the engine.
pub(crate) fn is_listed(text: &str) -> bool {
    let actions =
        [": create", ": read", ": update", ": destroy", ": replace", ": forget", ": no change"];
    let mut headers = text.lines().filter(|line| line.starts_with("  # "));
    headers.any(|header| actions.iter().any(|action| header.contains(action)))
}

#[test]
fn each_member_gets_its_own_blocks() {
    for engine in ENGINES {
        filtered(|| {
            insta::assert_snapshot!(format!("changes-{engine}"), all("changes", engine, "plan"))
        });
    }
}

#[test]
fn actions_stay_under_the_resource_that_triggers_them() {
    filtered(|| insta::assert_snapshot!(all("actions", "terraform", "plan")));
}

#[test]
fn every_recorded_text_agrees_with_its_plan() {
    for engine in ENGINES {
        for (scenario, plan) in [
            ("failures", "plan"),
            ("failures", "resume"),
            ("previews", "later"),
            ("secrets", "plan"),
        ] {
            let text = all(scenario, engine, plan);
            assert!(text.contains("Plan: ") && !is_listed(&text), "{text}");
        }
        let resume = all("failures", engine, "resume");
        assert!(resume.contains("  # terraform_data.r (deposed object "), "{resume}");
        assert!(resume.contains("  # (left over from a partially-failed replacement"), "{resume}");
    }
}

#[test]
fn the_output_of_plan_and_of_show_give_the_same_text() {
    for engine in ENGINES {
        let slices = slices("changes", engine, "plan");
        let [plan, show] = ["plan.txt", "show.txt"].map(|file| read("changes", engine, file));
        assert!(plan.contains("Refreshing state") && plan.contains("Warning: Check block"));
        assert_eq!(texts(&plan, &slices), texts(&show, &slices));
    }
}

#[test]
fn a_refresh_only_plan_shows_drift_under_its_owner_alone() {
    for engine in ENGINES {
        let slices = slices("changes", engine, "refresh");
        for (name, text) in texts(&read("changes", engine, "refresh.txt"), &slices) {
            if name == "drifted" {
                assert!(text.starts_with("Note: Objects have changed outside of "), "{text}");
                assert!(text.contains("\n  # local_file.lost has been deleted\n"), "{text}");
                assert!(!text.contains("Plan: ") && !is_listed(&text), "{text}");
            } else {
                assert_eq!(text, "", "{engine} {name}");
            }
        }
    }
}

#[test]
fn line_endings_and_a_byte_order_mark_change_nothing() {
    let slices = slices("changes", "tofu", "plan");
    let text = read("changes", "tofu", "show.txt");
    let converted = format!("\u{feff}{}", text.trim_start().replace('\n', "\r\n"));
    assert_eq!(texts(&converted, &slices), texts(&text, &slices));
}

#[test]
fn a_change_that_the_text_lacks_is_listed_and_the_others_keep_their_blocks() {
    let slices = slices("changes", "tofu", "plan");
    let text = read("changes", "tofu", "plan.txt");
    let damaged = text.replace("  # module.net.terraform_data.gone will", "  gone will");
    let (whole, damaged) = (texts(&text, &slices), texts(&damaged, &slices));
    let net = &damaged["net"];
    assert!(is_listed(net) && net.contains("  # terraform_data.gone: destroy\n      - id = \""));
    assert!(net.contains("~ big  = 9007199254740992 -> 9007199254740993"), "{net}");
    assert_eq!(damaged["fresh"], whole["fresh"]);
}

#[test]
fn with_no_text_everything_is_listed_with_its_values_and_without_its_secrets() {
    let change = json!({
        "actions": ["update"],
        "before": { "id": "i", "size": 1, "tags": { "a.b": "x" }, "key": "old", "ports": [1, 2], "s": "p" },
        "after": { "id": "i", "size": 2, "tags": {}, "key": "new", "ports": [1, 3], "s": { "t": "q" } },
        "after_unknown": { "arn": true },
        "before_sensitive": { "key": true },
        "after_sensitive": { "key": true, "s": { "t": true } },
    });
    let same = |value, sensitive| json!({ "actions": ["update"], "before": value, "after": value, "after_sensitive": sensitive });
    let later =
        json!({ "address": "x.z", "change": { "actions": ["create"], "after": { "n": 1 } } });
    let slice = slice(json!({
        "resource_changes": [{ "address": "x.y", "change": change }],
        "output_changes": { "zones": same(json!(["a"]), false), "token": same(json!("t"), true) },
        "action_invocations": [{
            "address": "action.a.b",
            "config_values": { "command": "wipe", "token": "t" },
            "config_sensitive": { "token": true },
        }],
        "deferred_changes": [{ "reason": "absent_prereq", "resource_change": later }],
        "purges": ["x.y"],
    }));
    insta::assert_snapshot!(whole_text("", &slice), @r#"
      # x.y: update
          + arn = (known after apply)
          ~ key = (sensitive value) -> (sensitive value)
          ~ ports[1] = 2 -> 3
          ~ s = (sensitive value) -> (sensitive value)
          ~ size = 1 -> 2
          - tags["a.b"] = "x" -> null

      # action.a.b will be invoked
          + command = "wipe"
          + token = (sensitive value)

      # x.z: create, left to a later plan (absent_prereq)
          + n = 1

      # a field that terrace does not know
          purges = ["x.y"]

    Plan: 0 to add, 1 to change, 0 to destroy. Actions: 1 to invoke.

    Changes to Outputs:
      ~ zones = ["a"] # only its type or its sensitivity changes
      ~ token = (sensitive value) # only its type or its sensitivity changes
    "#);
}

#[test]
fn notes_lose_the_members_prefix_except_inside_quotes() {
    let slice = slice(
        json!({ "resource_changes": [{ "address": "x.y", "change": { "actions": ["delete"] } }] }),
    );
    let text = r#"OpenTofu will perform the following actions:

  # module.a.x.y will be destroyed
  # (because module.a.x.z was moved to module.a.x.y, which is not in configuration)
  # (because key ["\" module.a.x.y"] is not in for_each map)
  # (imported from "module.a.x.y")
  - resource "x" "y" {
      - note = " module.a.x.y" -> null
    }

Plan: 0 to add, 0 to change, 1 to destroy.
"#;
    insta::assert_snapshot!(split_text(text, &[("a", &slice)])["a"], @r#"
      # x.y will be destroyed
      # (because x.z was moved to x.y, which is not in configuration)
      # (because key ["\" module.a.x.y"] is not in for_each map)
      # (imported from "module.a.x.y")
      - resource "x" "y" {
          - note = " module.a.x.y" -> null
        }

    Plan: 0 to add, 0 to change, 1 to destroy.
    "#);
}

#[test]
fn a_warning_that_imitates_a_plan_is_ignored() {
    let text = "No changes. Your infrastructure matches the configuration.\n\n\
        Warning: Check block assertion failed\n\nChanges to Outputs:\n  + forged = 1\n";
    assert_eq!(whole_text(text, &slice(json!({}))), "");
}

#[test]
fn control_characters_become_visible() {
    assert_eq!(neutralise("a\x1b[2J\r\tb\u{9b}\u{202e}é\n"), "a␛[2J␍\tb\u{fffd}\u{fffd}é\n");
}
