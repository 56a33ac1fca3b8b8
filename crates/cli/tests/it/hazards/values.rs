//! Hazards of taking values from a module instead of a state.

use super::{Day, Twins, on_both, reading, running};
use crate::harness::{assert_mentions, column, read, source};

/// Makes its root new and changed, and gives it an output that is unknown in the plan.
const LATE: &str = "resource \"terraform_data\" \"late\" { input = \"late\" }\noutput \"late\" { value = terraform_data.late.output }\n";

/// Applies `up` with [`LATE`] beside it, and `down`, which reads it.
#[track_caller]
fn day_with_late(twins: &Twins, up: &str, down: &str) -> Day {
    twins.day(&[("up/main.tf", up), ("up/late.tf", LATE), ("down/main.tf", &reading("up", down))])
}

#[test]
fn sensitive_marks_do_not_cross_at_any_depth() {
    on_both("up, down", |twins| {
        let up = r#"
            output "names" {
              value     = toset(["x", "y"])
              sensitive = true
            }
            output "nested" {
              value     = { plain = 1, deep = [{ secret = sensitive("s") }] }
              sensitive = true
            }"#;
        let down = r#"
            resource "terraform_data" "d" {
              for_each = @up.names
              input    = @up.nested
            }
            output "plain" { value = @up.nested.deep[0].secret }"#;
        let day = day_with_late(twins, up, down);
        day.assert_nothing_deferred();
    });
}

#[test]
fn null_outputs_are_absent_and_defaults_fill_in() {
    on_both("up, down", |twins| {
        let down = r#"
            data "terraform_remote_state" "filled" {
              backend  = "local"
              config   = { path = "../up/terraform.tfstate" }
              defaults = { none = "default", undeclared = 2, late = "unused" }
            }
            locals { filled = data.terraform_remote_state.filled }
            output "plain" { value = [try(@up.none, "absent"), can(@up.none), lookup(@up, "none", 1), keys(@up)] }
            output "filled" { value = [local.filled.outputs.none, local.filled.outputs.undeclared] }
            output "whole" { value = [local.filled, data.terraform_remote_state.up] }
            resource "terraform_data" "d" {}"#;
        let up = "output \"none\" { value = null }";
        day_with_late(twins, up, down);
        // From the stored state, the data source must look the same.
        twins.day(&[("up/more.tf", "output \"more\" { value = 1 }")]);
    });
}

#[test]
fn a_known_output_stays_known_beside_an_unknown_one() {
    on_both("up, down", |twins| {
        let down = r#"
            locals { up = @up }
            resource "terraform_data" "a" { for_each = local.up.names }
            resource "terraform_data" "b" { for_each = lookup(@up, "names", []) }
            resource "terraform_data" "c" {
              for_each = @up["names"]
              input    = local.up.late
            }"#;
        let up = "output \"names\" { value = toset([\"x\"]) }";
        let day = day_with_late(twins, up, down);
        day.assert_nothing_deferred();
    });
}

#[test]
fn types_cross_exactly_inside_a_group_and_between_groups() {
    on_both("up, near, far", |twins| {
        let up = |n: u8| {
            format!(
                "output \"v\" {{ value = [tolist([{n}]), toset([\"b\", \"a\"]), tomap({{ k = true }}), tostring(null), 1 / 3] }}"
            )
        };
        let down = reading(
            "up",
            "resource \"terraform_data\" \"d\" { input = @up.v }\noutput \"v\" { value = @up.v }",
        );
        let settings = ("terrace.toml", "[roots.far]\nenv = { GROUP = \"other\" }");
        twins.day(&[
            ("up/main.tf", &up(1)),
            ("near/main.tf", &down),
            ("far/main.tf", &down),
            settings,
        ]);
        twins.lay(&[("up/main.tf", &up(2))]);
        // The later plan is within the preview only if the preview had the types right.
        let plan = twins.json(0, "plan");
        assert_eq!(column(&plan, "status"), "far=preview near=preview up=changes");
        twins.approve(0, &plan);
        twins.assert_stock_plans_empty(&["near", "far"]);
    });
}

#[test]
fn outputs_keep_their_flags_and_can_go_away() {
    on_both("only", |twins| {
        let secret = "output \"a__b\" {\nvalue = 1\nsensitive = true\n}\n";
        twins.day(&[("only/main.tf", &format!("{secret}output \"gone\" {{ value = 2 }}"))]);
        twins.day(&[("only/main.tf", &secret.replace("true", "false"))]);
    });
}

#[test]
fn a_marked_output_that_is_not_declared_sensitive_is_still_an_error() {
    on_both("app", |twins| {
        twins.lay(&[("app/main.tf", "\noutput \"leak\" { value = sensitive(1) }")]);
        let ran = twins.expect(1, "plan");
        assert_mentions(&(ran.stdout + &ran.stderr), &["sensitive", "app/main.tf"]);
    });
}

#[test]
fn depends_on_of_a_read_and_on_a_read_still_order() {
    on_both("up, down", |twins| {
        let later = r#"
            data "terraform_remote_state" "later" {
              backend    = "local"
              config     = { path = "../up/terraform.tfstate" }
              depends_on = [terraform_data.first]
            }
            "#;
        let first = running(
            "first",
            "sleep 0.3; touch first",
            "depends_on = [data.terraform_remote_state.up]",
        );
        let second = running(
            "second",
            "test -f first",
            "input = data.terraform_remote_state.later.outputs.late",
        );
        let day = twins.day(&[
            ("up/main.tf", LATE),
            ("down/main.tf", &(read("up") + later + &first + &second)),
        ]);
        day.assert_nothing_deferred();
    });
}

#[test]
fn repeated_and_nested_reads_each_get_their_own_root() {
    on_both("east, west, hub", |twins| {
        let lookup = r#"
            variable "of" {}
            data "terraform_remote_state" "it" {
              count   = length(var.of)
              backend = "local"
              config  = { path = format("%s/../%s/terraform.tfstate", path.root, var.of[count.index]) }
            }
            output "values" { value = data.terraform_remote_state.it[*].outputs.value }"#;
        let outer = r#"
            variable "of" {}
            module "lookup" {
              source = "../lookup"
              count  = 2
              of     = count.index == 0 ? var.of : reverse(var.of)
            }
            output "values" { value = module.lookup[*].values }"#;
        let hub = r#"
            module "outer" {
              source   = "../modules/outer"
              for_each = { both = ["east", "west"], one = ["west"], none = [] }
              of       = each.value
            }
            data "terraform_remote_state" "by_name" {
              for_each = { e = "east", w = "west" }
              backend  = "local"
              config   = { path = "../${each.value}/terraform.tfstate" }
            }
            resource "terraform_data" "d" {
              for_each = data.terraform_remote_state.by_name
              input    = [each.value.outputs.value, each.value.config.path]
            }
            output "nested" { value = module.outer }
            output "one" { value = data.terraform_remote_state.by_name["w"].outputs.value }"#;
        let day = twins.day(&[
            ("modules/lookup/main.tf", lookup),
            ("modules/outer/main.tf", outer),
            ("east/main.tf", &source("e1")),
            ("west/main.tf", &source("w1")),
            ("hub/main.tf", hub),
        ]);
        day.assert_nothing_deferred();
        // With one upstream root left out, a read is partly wired and partly stored.
        twins.lay(&[("west/main.tf", &source("w2"))]);
        twins.expect(0, "apply west hub --auto-approve");
        assert_eq!(
            twins.output("hub", "nested")["both"]["values"][1],
            serde_json::json!(["w2", "e1"])
        );
        twins.assert_stock_plans_empty(&["hub"]);
    });
}

#[test]
fn a_state_outside_the_project_is_found_from_the_real_directory() {
    on_both("app", |twins| {
        let state = r#"{"version": 4, "outputs": {"v": {"value": "outside", "type": "string"}}}"#;
        let app = reading(
            "other",
            "output \"v\" { value = [@other.v, data.terraform_remote_state.other.config] }",
        );
        twins.day(&[("other/terraform.tfstate", state), ("app/main.tf", &app)]);
    });
}

#[test]
fn an_upstream_change_that_is_not_read_leaves_downstream_quiet() {
    on_both("up, down", |twins| {
        let down = r#"
            data "local_file" "lookup" {
              filename   = "main.tf"
              depends_on = [data.terraform_remote_state.up]
            }
            resource "terraform_data" "d" { triggers_replace = [data.local_file.lookup.id, @up.late] }"#;
        twins.stock_day(&[
            ("up/main.tf", LATE),
            ("up/note.tf", &source("1")),
            ("down/main.tf", &reading("up", down)),
        ]);
        let object = || twins.state("down")["resources"][2].clone();
        let before = object();
        let day = twins.day(&[("up/note.tf", &source("2"))]);
        assert_eq!(column(&day.plan, "status"), "down=no-changes up=changes");
        assert_eq!((&before["mode"], object()), (&"managed".into(), before.clone()));
        // As after a stock apply, its record of the read is up to date.
        let record = &twins.state("down")["resources"][1]["instances"][0]["attributes"];
        assert_eq!(record["outputs"]["value"]["value"], "2");
    });
}

#[test]
fn a_variable_can_be_fed_by_an_output() {
    on_both("up, down", |twins| {
        twins.lay(&[
            ("up/main.tf", LATE),
            ("down/main.tf", "variable \"v\" {}\nresource \"terraform_data\" \"d\" { input = var.v }\noutput \"v\" { value = terraform_data.d.output }"),
            ("terrace.toml", "[roots.down]\ninputs = { v = \"up:late\" }"),
        ]);
        assert_eq!(column(&twins.json(0, "plan"), "wave"), "down=2 up=1");
        twins.apply();
        assert_eq!(twins.output("down", "v"), "late");
        twins.expect(0, "plan down --detailed-exitcode");
    });
}
