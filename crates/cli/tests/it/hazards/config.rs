//! Hazards in variables, blocks, providers and files.

use terrace_testkit::Engine;

use super::{Twins, on_both, reading};
use crate::harness::{ENCRYPTION, column, read, reader, source, storing};

#[test]
fn each_root_gets_its_own_variables_in_the_engines_order() {
    on_both("a, b", |twins| {
        twins.set_env("TF_VAR_list", "[\"x\"]");
        twins.set_env("TF_VAR_for", "environment");
        let a = r#"
            variable "list" { type = list(string) }
            variable "for" {}
            variable "json" {}
            variable "text" {}
            output "v" { value = [var.list, var.for, var.json, var.text] }"#;
        twins.day(&[
            ("a/main.tf", a),
            ("a/terraform.tfvars", "json = 1\ntext = <<EOT\n  $${kept}\nEOT\nfor = \"file\""),
            ("a/z.auto.tfvars.json", r#"{"json": "${not_a_template}"}"#),
            ("b/main.tf", "variable \"list\" {}\nvariable \"for\" {}\noutput \"v\" { value = [var.list, var.for] }"),
        ]);
    });
}

#[test]
fn variable_flags_keep_their_meaning() {
    on_both("app", |twins| {
        twins.set_env("TF_VAR_token", "once");
        let main = r#"
            variable "strict" {
              default  = "default"
              nullable = false
            }
            variable "loose" { default = "default" }
            variable "secret" {
              sensitive = true
              validation {
                condition     = var.secret != var.strict
                error_message = "Too plain."
              }
            }
            variable "token" { ephemeral = true }
            resource "terraform_data" "d" {
              input = [var.strict, var.loose, var.secret]
              provisioner "local-exec" { command = "test ${var.token} = once" }
            }"#;
        twins.day(&[
            ("app/main.tf", main),
            ("app/terraform.tfvars", "strict = null\nloose = null\nsecret = \"s\""),
        ]);
    });
}

#[test]
fn a_named_workspace_is_seen_and_read() {
    on_both("up, down", |twins| {
        twins.set_env("TF_WORKSPACE", "blue");
        let down = r#"
            data "terraform_remote_state" "up" {
              backend   = "local"
              workspace = terraform.workspace
              config    = { workspace_dir = "../up/terraform.tfstate.d" }
            }
            resource "terraform_data" "d" {
              input = data.terraform_remote_state.up.outputs.value
              lifecycle {
                precondition {
                  condition     = terraform.workspace == "blue"
                  error_message = "Wrong workspace."
                }
              }
            }"#;
        twins.day(&[("up/main.tf", &storing("terraform.workspace")), ("down/main.tf", down)]);
        twins.day(&[("up/main.tf", &storing("upper(terraform.workspace)"))]);
    });
}

#[test]
fn an_encrypted_state_stays_encrypted() {
    let twins = Twins::new(Engine::Tofu, "vault, other");
    let files = [
        ("vault/main.tf", &*source("plain text")),
        ("vault/key.tf", ENCRYPTION),
        ("other/main.tf", &source("x")),
    ];
    twins.day_with_alone(&["vault"], &files);
    assert!(!twins.read("vault/terraform.tfstate").contains("plain text"));
}

#[test]
fn imports_are_carried_out() {
    on_both("up, down", |twins| {
        let down = r#"
            import {
              to = module.m["a"].terraform_data.inner["k"]
              id = "${@up.value}-inner"
            }
            module "m" {
              source   = "../modules/m"
              for_each = toset(["a"])
            }
            import {
              for_each = ["first", "second"]
              to       = terraform_data.listed[each.key]
              id       = each.value
            }
            resource "terraform_data" "listed" { count = 2 }
            output "ids" { value = [terraform_data.listed[*].id, module.m["a"].ids] }"#;
        let module = "resource \"terraform_data\" \"inner\" { for_each = toset([\"k\"]) }\noutput \"ids\" { value = terraform_data.inner[\"k\"].id }";
        twins.day(&[
            ("up/main.tf", &source("up")),
            ("down/main.tf", &reading("up", down)),
            ("modules/m/main.tf", module),
        ]);
        assert_eq!(
            twins.output("down", "ids"),
            serde_json::json!([["first", "second"], "up-inner"])
        );
        twins.expect(0, "plan --detailed-exitcode");
    });
}

#[test]
fn moved_removed_and_checks_work_as_in_a_root() {
    on_both("app, other", |twins| {
        let first =
            "resource \"terraform_data\" \"old\" {}\nresource \"terraform_data\" \"kept\" {}";
        twins.day(&[("app/main.tf", first), ("other/main.tf", &source("x"))]);
        let second = r#"
            resource "terraform_data" "new" {
              lifecycle {
                postcondition {
                  condition     = self.id != ""
                  error_message = "No id."
                }
              }
            }
            moved {
              from = terraform_data.old
              to   = terraform_data.new
            }
            removed {
              from = terraform_data.kept
              lifecycle { destroy = false }
            }
            check "warns" {
              assert {
                condition     = terraform_data.new.id == ""
                error_message = "Only a warning."
              }
            }"#;
        twins.day(&[("app/main.tf", second)]);
    });
}

#[test]
fn a_data_source_inside_a_check_is_read() {
    on_both("app", |twins| {
        let main = r#"
            check "scoped" {
              data "external" "probe" { program = ["cat", "answer.json"] }
              assert {
                condition     = data.external.probe.result.ok == "yes"
                error_message = "Not ok."
              }
            }"#;
        twins.lay(&[
            ("app/main.tf", &(source("x") + main)),
            ("app/answer.json", r#"{"ok": "yes"}"#),
        ]);
        twins.apply();
        assert_eq!(twins.state("app")["check_results"][0]["status"], "pass");
    });
}

/// A resource of the `random` provider with a foreseeable result.
fn seven(name: &str, more: &str) -> String {
    format!("resource \"random_integer\" \"{name}\" {{\nmin = 7\nmax = 7\n{more}\n}}\n")
}

#[test]
fn provider_addresses_survive_sharing_and_removal() {
    on_both("a, b", |twins| {
        let aliases =
            "provider \"random\" { alias = \"one\" }\nprovider \"random\" { alias = \"two\" }\n";
        let a = [
            aliases,
            &seven("one", "provider = random.one"),
            &seven("two", "provider = random.two"),
            &seven("plain", ""),
        ]
        .concat();
        let b = r#"
            terraform {
              required_providers {
                dice = { source = "hashicorp/random" }
              }
            }
            provider "dice" {}
            provider "dice" { alias = "own" }
            module "inherits" { source = "../modules/m" }
            module "is_passed" {
              source    = "../modules/m"
              providers = { random = dice.own }
            }"#;
        let module =
            "terraform {\nrequired_providers {\nrandom = { source = \"hashicorp/random\" }\n}\n}\n"
                .to_owned()
                + &seven("inner", "");
        twins.day(&[("a/main.tf", &a), ("b/main.tf", b), ("modules/m/main.tf", &module)]);
        twins
            .day(&[("a/main.tf", aliases), ("b/main.tf", &b.replace("module \"inherits\"", "# "))]);
    });
}

#[test]
fn a_provider_that_only_the_state_names_destroys_its_objects() {
    on_both("a, b", |twins| {
        twins.stock_day(&[
            ("a/main.tf", &format!("provider \"random\" {{}}\n{}", seven("last", ""))),
            ("b/main.tf", &source("b")),
        ]);
        twins.each(|site| site.remove("a/.terraform.lock.hcl"));
        twins.day(&[("a/main.tf", "")]);
    });
}

#[test]
fn a_provider_with_for_each_keeps_an_address_on_each_object() {
    let twins = Twins::new(Engine::Tofu, "app, other");
    let app = |used: &str| {
        "variable \"zones\" { type = set(string) }\nprovider \"random\" {\nalias = \"by\"\nfor_each = var.zones\n}\n".to_owned()
            + &seven("r", &format!("for_each = toset({used})\nprovider = random.by[each.key]"))
    };
    let zones = ("app/terraform.tfvars", "zones = [\"x\", \"y\"]");
    twins.day(&[
        ("app/main.tf", &app("[\"x\", \"y\"]")),
        zones,
        ("other/main.tf", &seven("r", "")),
    ]);
    twins.day(&[("app/main.tf", &app("[\"x\"]"))]);
}

#[test]
fn roots_that_would_pick_different_versions_are_in_different_groups() {
    on_both("a, b", |twins| {
        let needs = |version: &str| {
            format!(
                "terraform {{\nrequired_providers {{\nrandom = {{ version = \"{version}\" }}\n}}\n}}\n"
            )
        };
        let files = [
            ("a/main.tf", &*(needs("< 4") + &source("a"))),
            ("b/main.tf", &(needs(">= 3") + &reader("a"))),
        ];
        assert_eq!(column(&twins.day(&files).plan, "status"), "a=changes b=preview");
    });
}

#[test]
fn json_and_override_files_are_merged_as_the_engine_does() {
    on_both("blue, green, app", |twins| {
        let app = r#"{
          "terraform": [{ "backend": { "local": { "path": "overridden.tfstate" } } }],
          "provider": { "random": [{}, { "alias": "x" }] },
          "data": { "terraform_remote_state": { "it": { "backend": "local", "config": { "path": "../blue/terraform.tfstate" } } } },
          "module": { "m": { "source": "../modules/none" } },
          "resource": {
            "random_integer": { "r": { "provider": "random.x", "min": 7, "max": 7, "depends_on": ["data.terraform_remote_state.it"] } },
            "terraform_data": { "d": {
              "input": { "${path.module}": "\"${data.terraform_remote_state.it.outputs.value}\"\n${file(\"note\")} $${kept}" },
              "provisioner": [{ "local-exec": { "command": "test -f note" } }, { "local-exec": { "command": "test -d app", "working_dir": ".." } }]
            } }
          }
        }"#;
        let overrides = r#"
            terraform {
              backend "local" {}
            }
            data "terraform_remote_state" "it" { config = { path = "../green/terraform.tfstate" } }
            module "m" { source = "../modules/m" }
            resource "terraform_data" "d" { triggers_replace = path.root }"#;
        let day = twins.day(&[
            ("blue/main.tf", &source("blue")),
            ("green/main.tf", &source("green")),
            ("modules/m/main.tf", &storing("path.module")),
            ("app/main.tf.json", app),
            ("app/x_override.tf", overrides),
            ("app/note", "note"),
        ]);
        day.assert_nothing_deferred();
    });
}

#[test]
fn each_engine_reads_its_own_files() {
    on_both("up, down", |twins| {
        let tofu = reading("up", "output \"v\" { value = \"tofu ${@up.value}\" }");
        twins.day(&[
            ("up/main.tf", &source("up")),
            ("down/main.tf", &reader("up")),
            ("down/main.tofu", &tofu),
            ("down/terrace.tf", ""),
        ]);
    });
}

#[test]
fn linked_files_are_copied_and_never_written() {
    on_both("up, a, b", |twins| {
        let shared = read("up")
            + &storing("[data.terraform_remote_state.up.outputs.value, abspath(path.module)]");
        twins.lay(&[
            ("up/main.tf", &source("up")),
            ("shared.txt", &shared),
            ("a/own.tf", ""),
            ("b/own.tf", ""),
        ]);
        for link in ["a/main.tf", "b/main.tf"] {
            twins.each(|site| {
                std::os::unix::fs::symlink("../shared.txt", site.path().join(link)).unwrap()
            });
        }
        twins.day(&[]);
        assert_eq!(twins.read("shared.txt"), shared);
    });
}

#[test]
fn odd_names_and_nested_roots_stay_apart() {
    let roots = ["a", "a/b", "a_b", "A.b", "9 é", "terrace"];
    on_both(&roots.join(", "), |twins| {
        roots.iter().for_each(|root| twins.lay(&[(&format!("{root}/main.tf"), &source(root))]));
        twins.day(&[]).assert_nothing_deferred();
    });
}

#[test]
fn lookalikes_line_ends_and_byte_order_marks_are_left_alone() {
    on_both("up, down", |twins| {
        let down = r#"
# data.terraform_remote_state.up.outputs.value file("x") }
resource "terraform_data" "d" /* { */ {
  input = [
    "path.module $${path.root} file(\"x\")", [for path in [{ module = 1 }] : path.module], { path = "é" }.path,
    [for data in [{ terraform_remote_state = { up = 2 } }] : data.terraform_remote_state.up],
    <<-EOT
      ${@up.value} in ${path.module}
      }
    EOT
  ] # }
}"#;
        let saved = format!("\u{feff}{}", reading("up", down).replace('\n', "\r\n"));
        twins
            .day(&[("up/main.tf", &source("up")), ("down/main.tf", &saved)])
            .assert_nothing_deferred();
    });
}
