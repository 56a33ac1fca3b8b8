//! Results are those of a stock run, whatever is pruned or cached.

use std::fs;

use serde_json::Value;
use terrace_testkit::{Engine, server_providers};

use crate::rig::{APPLY, PLAN, Rig, assert_mentions};

const TIME: &str = r#"
terraform {
  required_providers {
    time = { source = "hashicorp/time" }
  }
}
resource "time_offset" "it" {
  base_rfc3339 = "2020-01-01T00:00:00Z"
  offset_days  = 1
}
"#;

const KUBERNETES: &str = r#"
terraform {
  required_providers {
    kubernetes = { source = "hashicorp/kubernetes" }
  }
}
provider "kubernetes" { host = "http://127.0.0.1:9" }
resource "kubernetes_secret_v1" "it" {
  metadata { name = "it" }
  data = { word = "hidden" }
}
output "kind" { value = provider::kubernetes::manifest_decode("apiVersion: v1\nkind: A\nmetadata: {}").kind }
"#;

fn without(document: &str, field: &str) -> Value {
    let mut document: Value = serde_json::from_str(document).unwrap();
    document.as_object_mut().unwrap().remove(field).unwrap();
    document
}

/// Plans the root `hosted` with the host and its copy `stock` without, and compares the plans.
/// Returns how many processes the hosted plan and `show` cost.
#[track_caller]
fn compare_plans(rig: &Rig) -> (usize, usize) {
    let stock = |line: &str| {
        rig.repo.stock(rig.engine, "stock", &line.split(' ').collect::<Vec<_>>()).success().stdout
    };
    stock("init");
    let (text, for_plan) = rig.run("hosted", "plan -no-color -out=plan");
    assert_eq!(text, stock("plan -no-color -out=plan"));
    let (json, for_show) = rig.run("hosted", "show -json plan");
    assert_eq!(without(&json, "timestamp"), without(&stock("show -json plan"), "timestamp"));
    (for_plan, for_show)
}

#[test]
fn plans_and_states_are_those_of_a_stock_run_and_each_call_starts_one_process_or_none() {
    for engine in Engine::BOTH {
        let mut rig =
            Rig::new(engine, &["time"], &[("hosted/main.tf", TIME), ("stock/main.tf", TIME)]);
        rig.keep_only(&["time_offset"]);
        // A package that was never seen is also started to learn its protocol.
        assert_eq!(compare_plans(&rig), (2, 0));

        rig.restart_host();
        assert_eq!(rig.run("hosted", "show -json plan").1, 0);
        assert_eq!(rig.run("hosted", "apply plan").1, 1);
        rig.repo.stock(engine, "stock", &["apply", "plan"]).success();
        let state = |root| without(&rig.repo.read(format!("{root}/terraform.tfstate")), "lineage");
        assert_eq!(state("hosted"), state("stock"));
        assert_eq!(rig.alive(), 0);
    }
}

#[test]
fn a_provider_of_protocol_6_plans_as_in_a_stock_run_and_its_schema_is_not_stored() {
    for engine in Engine::BOTH {
        let files = [("hosted/main.tf", KUBERNETES), ("stock/main.tf", KUBERNETES)];
        let mut rig = Rig::new(engine, &["kubernetes"], &files);
        rig.repo.env.extend(server_providers());
        rig.keep_only(&["kubernetes_secret_v1"]);
        assert_eq!(compare_plans(&rig).1, 0);
        let attachment = rig.host.attach(&rig.call).unwrap();
        assert!(attachment.variable().contains("\"ProtocolVersion\":6"));
        attachment.finish().unwrap();

        // Its schema might depend on the environment, so another one has to ask for it again.
        rig.repo.env.insert("ANY".into(), "value".into());
        assert_eq!(rig.run("hosted", "show -json plan").1, 1);
        let mut stored = fs::read_dir(rig.home().join("schemas")).unwrap().flatten();
        assert!(stored.all(|file| file.path().extension().unwrap() == "protocol"));
    }
}

#[test]
fn a_damaged_cache_is_rebuilt() {
    let mut rig = Rig::new(Engine::Tofu, &["time"], &[("a/main.tf", TIME)]);
    rig.run("a", "plan -out=plan");
    let (sound, _) = rig.run("a", "show -json plan");
    let damages: [fn(&mut Vec<u8>); 2] = [|bytes| *bytes.last_mut().unwrap() ^= 3, Vec::clear];
    for damage in damages {
        for file in fs::read_dir(rig.home().join("schemas")).unwrap().flatten() {
            let mut bytes = fs::read(file.path()).unwrap();
            damage(&mut bytes);
            fs::write(file.path(), bytes).unwrap();
        }
        for started in [2, 0] {
            rig.restart_host();
            assert_eq!(rig.run("a", "show -json plan"), (sound.clone(), started));
        }
    }
}

#[test]
fn a_stub_helps_with_a_misspelt_type_and_is_never_taken_for_a_stored_object() {
    for engine in Engine::BOTH {
        let mut rig = Rig::new(engine, &["time"], &[("a/main.tf", TIME)]);
        rig.run("a", APPLY);
        let state = rig.repo.read("a/terraform.tfstate");

        rig.keep_only(&["time_statik"]);
        rig.repo.write("a/main.tf", "resource \"time_statik\" \"it\" {}\n");
        assert_mentions(&rig.start("a", PLAN).finish().0, "Did you mean \"time_static\"?");

        rig.repo.write("a/main.tf", "");
        let (ran, report) = rig.start("a", PLAN).finish();
        ran.exits(1);
        assert!(report.unwrap().fault.unwrap().contains("left out the type time_offset"));
        assert_eq!(rig.repo.read("a/terraform.tfstate"), state);
    }
}
