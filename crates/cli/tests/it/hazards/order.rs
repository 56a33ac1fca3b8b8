//! Hazards of planning everything before anything is applied.

use serde_json::json;

use super::{on_both, reading, running};
use crate::harness::{assert_mentions, column, read, source};

#[test]
fn the_gate_orders_behind_constant_outputs_and_empty_roots() {
    on_both("a, b, c, d", |twins| {
        let slow = running("slow", "sleep 0.4; touch ../made", "");
        let day = twins.day(&[
            ("modules/slow/main.tf", &slow),
            (
                "a/main.tf",
                "module \"m\" { source = \"../modules/slow\" }\noutput \"v\" { value = 1 }",
            ),
            ("b/main.tf", &reading("a", "output \"v\" { value = @a.v }")),
            ("c/main.tf", &reading("b", "output \"v\" { value = @b.v }")),
            ("modules/needs/main.tf", &running("needs", "test -f ../made", "")),
            ("d/main.tf", &(read("c") + "module \"m\" { source = \"../modules/needs\" }")),
        ]);
        day.assert_nothing_deferred();
    });
}

#[test]
fn an_unknown_value_that_stays_the_same_replaces_nothing() {
    on_both("up, down", |twins| {
        let up = |note: u8| {
            format!(
                "resource \"terraform_data\" \"d\" {{ input = [\"same\", {note}] }}\noutput \"v\" {{ value = terraform_data.d.output[0] }}"
            )
        };
        let down = reading("up", "resource \"terraform_data\" \"d\" { triggers_replace = @up.v }");
        twins.day(&[("up/main.tf", &up(1)), ("down/main.tf", &down)]);
        let before = twins.state("down");
        twins.day(&[("up/main.tf", &up(2))]);
        assert_eq!(twins.state("down"), before);
    });
}

#[test]
fn an_unknown_for_each_waits_for_a_later_wave() {
    on_both("up, down", |twins| {
        let up = "resource \"terraform_data\" \"d\" { input = [\"x\", \"y\"] }\noutput \"v\" { value = terraform_data.d.output }";
        let down = reading("up", "resource \"terraform_data\" \"d\" { for_each = toset(@up.v) }");
        let day = twins.day(&[("up/main.tf", up), ("down/main.tf", &down)]);
        assert_eq!(column(&day.plan, "status"), "down=deferred up=changes");
    });
}

#[test]
fn an_unknown_value_never_reaches_a_provider() {
    on_both("up, down", |twins| {
        let up = "resource \"terraform_data\" \"d\" { input = false }\noutput \"v\" { value = terraform_data.d.output }";
        let down = r#"
            locals { from_env = @up.v }
            provider "tls" {
              proxy { from_env = local.from_env }
            }
            data "tls_certificate" "none" {
              count   = 0
              content = ""
            }"#;
        twins.lay(&[("up/main.tf", up), ("down/main.tf", &reading("up", down))]);
        assert_mentions(&twins.expect(0, "plan").stdout, &["provider's settings", "down/main.tf"]);
        assert_eq!(column(&twins.day(&[]).plan, "status"), "down=deferred up=changes");
    });
}

#[test]
fn what_upstream_writes_is_read_after_it_is_written() {
    on_both("up, data, function", |twins| {
        let up = |text: &str| {
            running(
                "w",
                &format!("printf {text} > note"),
                &format!("triggers_replace = \"{text}\""),
            )
        };
        let data = "data \"local_file\" \"f\" { filename = \"../up/note\" }\noutput \"v\" { value = data.local_file.f.content }";
        let function = "output \"v\" { value = try(file(\"../up/note\"), \"missing\") }";
        let day = twins.day(&[
            ("up/main.tf", &up("one")),
            ("data/main.tf", &reading("up", data)),
            ("function/main.tf", &reading("up", function)),
        ]);
        assert_eq!(column(&day.plan, "wave"), "data=2 function=2 up=1");
        twins.day(&[("up/main.tf", &up("two"))]);
        assert_eq!([twins.output("data", "v"), twins.output("function", "v")], ["two", "two"]);
    });
}

#[test]
fn an_object_that_upstream_wipes_is_restored() {
    on_both("up, down", |twins| {
        let up = |day: u8| running("wipe", "rm -f ../kept", &format!("triggers_replace = {day}"));
        let down =
            "resource \"local_file\" \"f\" {\nfilename = abspath(\"../kept\")\ncontent = \"x\"\n}";
        twins.day(&[("up/main.tf", &up(1)), ("down/main.tf", &reading("up", down))]);
        twins.day(&[("up/main.tf", &up(2))]);
        assert_eq!(twins.same_file("kept"), "x");
    });
}

/// A resource that appends to `log` at the top when it is created, and slowly when it is destroyed.
fn logging(name: &str, pause: &str, more: &str) -> String {
    let destroy = format!(
        "provisioner \"local-exec\" {{\nwhen = destroy\ncommand = \"sleep {pause}; echo -{name} >> ../log\"\n}}"
    );
    running(name, &format!("echo +{name} >> ../log"), &format!("{more}\n{destroy}"))
}

#[test]
fn a_new_root_creates_after_upstream_has_deleted() {
    on_both("up", |twins| {
        twins.day(&[("up/main.tf", &logging("old", "0.4", "count = 1"))]);
        twins.lay(&[("up/main.tf", &logging("old", "0.4", "count = 0"))]);
        twins.write("down/main.tf", read("up") + &logging("new", "0", ""));
        twins.apply();
        assert_eq!(twins.read("log"), "+old\n-old\n+new\n");
    });
}

#[test]
fn downstream_deletes_after_upstream_has_changed() {
    on_both("up, down", |twins| {
        let down = |count: u8| read("up") + &logging("down", "0", &format!("count = {count}"));
        twins.day(&[("up/main.tf", "output \"v\" { value = 1 }"), ("down/main.tf", &down(1))]);
        let up = running("up", "sleep 0.4; echo +up >> ../log", "");
        twins.day(&[("up/more.tf", &up), ("down/main.tf", &down(0))]);
        assert_eq!(twins.same_file("log"), "+down\n+up\n-down\n");
    });
}

#[test]
fn create_before_destroy_stays_in_its_own_root() {
    on_both("up, down", |twins| {
        let up = |day: u8| {
            logging("up", "0", &format!("triggers_replace = {day}"))
                + "output \"v\" { value = terraform_data.up.triggers_replace }"
        };
        let down = r#"
            resource "terraform_data" "base" {}
            resource "terraform_data" "d" {
              triggers_replace = @up.v
              depends_on       = [terraform_data.base]
              lifecycle { create_before_destroy = true }
            }"#;
        twins.day(&[("up/main.tf", &up(1)), ("down/main.tf", &reading("up", down))]);
        twins.day(&[("up/main.tf", &up(2))]);
        assert_eq!(twins.same_file("log"), "+up\n-up\n+up\n");
    });
}

#[test]
fn destroying_goes_in_reverse() {
    on_both("up, down", |twins| {
        twins.day(&[
            ("up/main.tf", &logging("up", "0", "")),
            ("down/main.tf", &(read("up") + &logging("down", "0.4", ""))),
        ]);
        twins.expect(0, "destroy --all --auto-approve");
        assert_eq!(twins.read("log"), "+up\n+down\n-down\n-up\n");
    });
}

#[test]
fn a_cycle_that_the_engine_would_accept_is_refused() {
    on_both("a, b", |twins| {
        let text = |other: &str| {
            reading(
                other,
                &format!("output \"own\" {{ value = 1 }}\noutput \"v\" {{ value = @{other}.own }}"),
            )
        };
        twins.lay(&[("a/main.tf", &text("b")), ("b/main.tf", &text("a"))]);
        assert_mentions(&twins.expect(1, "apply --auto-approve").stderr, &["cycle"]);
        assert!(!twins.has_state("a") && !twins.has_state("b"));
    });
}

#[test]
fn nothing_moves_on_behind_a_failure() {
    on_both("up, down", |twins| {
        let down = read("up") + &source("constant") + "output \"plain\" { value = 1 }";
        twins.lay(&[
            ("up/main.tf", &running("it", "test -f ../ready", "")),
            ("down/main.tf", &down),
        ]);
        let failed = twins.json(1, "apply --auto-approve");
        assert_eq!(crate::harness::root(&failed, "down")["status"], "not-started");
        assert_eq!(twins.state("up")["resources"][0]["instances"][0]["status"], "tainted");
        assert!(!twins.has_state("down") || twins.state("down")["outputs"] == json!({}));

        twins.write("ready", "");
        twins.apply();
        twins.assert_stock_plans_empty(&["up", "down"]);
    });
}

#[test]
fn a_deposed_object_is_recorded_and_then_destroyed() {
    on_both("a, b", |twins| {
        let a = |day: u8| {
            let more =
                format!("triggers_replace = {day}\nlifecycle {{ create_before_destroy = true }}");
            running("it", "test ! -f ../broken", &more)
        };
        twins.day(&[("a/main.tf", &a(1)), ("b/main.tf", &source("b"))]);
        twins.lay(&[("a/main.tf", &a(2)), ("broken", "")]);
        twins.expect(1, "apply --auto-approve");
        let objects = || twins.state("a")["resources"][0]["instances"].as_array().unwrap().clone();
        assert_eq!(
            objects().iter().map(|o| o["deposed"].is_string()).collect::<Vec<_>>(),
            [false, true]
        );
        twins.remove("broken");
        twins.apply();
        assert_eq!(objects().len(), 1);
        twins.assert_stock_plans_empty(&["a"]);
    });
}
