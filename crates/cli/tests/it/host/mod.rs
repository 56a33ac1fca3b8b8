//! The provider host changes no result, and spares no check.

mod checks;
mod servers;
mod surroundings;

use std::path::PathBuf;

use serde_json::Value;
use terrace_testkit::Engine;

use crate::harness::{Site, column, read};

const TIME: &str = r#"
resource "time_offset" "it" {
  base_rfc3339 = "2020-01-01T00:00:00Z"
  offset_days  = 1
}
output "value" { value = time_offset.it.rfc3339 }
"#;

/// A site whose engine notes each call, with `hosted` or `stock` before its arguments. It first
/// runs the script `first` in the home directory, if there is one.
fn watched(engine: Engine, files: &[(&str, &str)]) -> Site {
    let mut site = Site::new(engine, files);
    let script = format!(
        r#"#!/bin/sh
how=${{TF_REATTACH_PROVIDERS:+hosted}}
echo "${{how:-stock}} $*" >>"$HOME/calls"
[ ! -e "$HOME/first" ] || . "$HOME/first"
exec "{}" "$@"
"#,
        engine.path().display()
    );
    site.write_script(home(&site).join("bin").join(engine.name()), &script);
    site.put_on_path(&home(&site).join("bin"));
    site
}

fn home(site: &Site) -> PathBuf {
    site.env["HOME"].clone().into()
}

/// The engine's calls since the last look, in full.
fn take_calls(site: &Site) -> String {
    let text = site.read(home(site).join("calls"));
    site.write(home(site).join("calls"), "");
    text
}

/// The same in short, as in `stock init, hosted plan`.
fn calls(site: &Site) -> String {
    let short = |line: &str| line.split(' ').take(2).collect::<Vec<_>>().join(" ");
    let calls: Vec<_> = take_calls(site).lines().map(short).collect();
    calls.into_iter().filter(|call| !call.ends_with("version")).collect::<Vec<_>>().join(", ")
}

/// Plans with and without the host, compares the two, and applies with it.
#[track_caller]
fn compare_and_apply(site: &Site) -> Value {
    let stock = site.json(0, "plan --no-provider-host");
    assert!(!calls(site).contains("hosted"));
    let hosted = site.json(0, "plan");
    assert_eq!((&hosted["digest"], &hosted["roots"]), (&stock["digest"], &stock["roots"]));
    site.approve(0, &stock);
    let calls = calls(site);
    assert!(calls.contains("hosted apply"), "{calls}");
    assert!(calls.split(", ").all(|it| it.starts_with("hosted") || it == "stock init"), "{calls}");
    hosted
}

#[test]
fn plans_digests_and_states_are_the_same_and_no_stored_or_removed_type_is_pruned() {
    let reader = read("a")
        + TIME
        + r#"resource "time_static" "it" { rfc3339 = data.terraform_remote_state.a.outputs.value }"#;
    for engine in Engine::BOTH {
        let files = [("a/main.tf", TIME), ("b/main.tf", &reader)];
        let (site, stock) = (watched(engine, &files), Site::new(engine, &files));
        compare_and_apply(&site);
        for root in ["a", "b"] {
            stock.stock_apply(engine, root);
            assert_eq!(site.state(root)["resources"], stock.state(root)["resources"]);
        }

        let removed = "removed {\n  from = time_static.it\n  lifecycle { destroy = false }\n}\n";
        site.write("b/main.tf", removed);
        assert_eq!(column(&compare_and_apply(&site), "status"), "a=no-changes b=changes");
        assert_eq!(site.state("b")["resources"], serde_json::json!([]));
    }
}

#[test]
fn a_composed_plan_runs_as_many_operations_as_its_members_would_within_a_limit() {
    let site = watched(Engine::Tofu, &[]);
    let empty = r#"{"version":4,"terraform_version":"1.9.0","serial":1,"lineage":"any"}"#;
    for root in 10..22 {
        site.write(format!("r{root}/main.tf"), "terraform {}\n");
        site.write(format!("r{root}/terraform.tfstate"), empty);
    }
    let cases = [("r10 r11 r12", 30), ("", 100), ("-j 2", 20), ("-- -parallelism=3", 3)];
    for (arguments, operations) in cases {
        site.expect(0, &format!("plan {arguments}"));
        let calls = take_calls(&site);
        let flags: Vec<_> = calls.split_whitespace().filter(|it| it.starts_with("-para")).collect();
        assert_eq!(flags, [format!("-parallelism={operations}")], "{calls}");
    }
}
