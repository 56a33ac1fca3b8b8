//! When a process of the AWS provider serves more than one call. Small providers stand in for it,
//! under its address.

use std::time::Duration;

use rustix::process::Signal;
use terrace_testkit::Engine;

use crate::rig::{APPLY, PLAN, Rig, Running, eventually, kill, waiting};

/// A rig in which the provider `real` passes for the AWS provider. Its protocol is known already.
fn posing_as_aws(real: &str, roots: &[(&str, &str)]) -> Rig {
    let mut rig = Rig::new(Engine::Tofu, &[], &[]);
    rig.add_provider("aws", real, "");
    let requirement = format!(
        "terraform {{\n  required_providers {{\n    {real} = {{ source = \"hashicorp/aws\" }}\n  }}\n}}\n"
    );
    for (root, text) in roots {
        rig.repo.write(format!("{root}/main.tf"), requirement.clone() + text);
    }
    rig.host.attach(&rig.call).unwrap().finish().unwrap();
    rig
}

fn with_proxy(port: &str) -> String {
    format!(
        "provider \"tls\" {{\n  proxy {{ url = \"http://127.0.0.1:{port}\" }}\n}}\n\
         resource \"tls_private_key\" \"it\" {{ algorithm = \"ED25519\" }}\n"
    )
}

#[test]
fn a_process_serves_only_calls_with_its_settings_and_environment() {
    let (one, two) = (with_proxy("1"), with_proxy("2"));
    let mut rig = posing_as_aws("tls", &[("a", &one), ("b", &one), ("c", &two)]);
    let started = |rig: &Rig, root| rig.run(root, PLAN).1;
    assert_eq!(["a", "b", "c", "a", "c"].map(|root| started(&rig, root)), [1, 0, 1, 0, 0]);

    rig.repo.env.insert("AWS_PROFILE".into(), "other".into());
    assert_eq!(started(&rig, "a"), 1);
    rig.call.alone = true;
    assert_eq!(["a", "b", "a"].map(|root| started(&rig, root)), [1, 1, 0]);
    assert_eq!(rig.alive(), 2);

    rig.restart_host();
    assert_eq!(rig.alive(), 0);
}

#[test]
fn settings_with_an_unknown_part_get_a_fresh_process() {
    let root = with_proxy("${length(terraform_data.port.id)}")
        + "resource \"terraform_data\" \"port\" {}\n";
    let rig = posing_as_aws("tls", &[("a", &root)]);
    rig.run("a", PLAN);
    assert_eq!(rig.run("a", PLAN).1, 1);
}

#[test]
fn a_process_that_has_died_is_replaced() {
    let rig = posing_as_aws("tls", &[("a", &with_proxy("1"))]);
    rig.run("a", PLAN);
    kill(*rig.started().last().unwrap(), Signal::KILL);
    eventually("the provider's end", || rig.alive() == 0);
    assert_eq!(rig.run("a", PLAN).1, 1);
}

#[test]
fn a_relative_path_is_opened_from_the_root_even_if_it_is_computed_and_written_later() {
    let root = r#"
resource "terraform_data" "name" {
  input = "made"
  provisioner "local-exec" { command = "basename $(pwd) >made.txt" }
}
data "local_file" "it" { filename = "${terraform_data.name.output}.txt" }
output "content" { value = trimspace(data.local_file.it.content) }
"#;
    let rig = posing_as_aws("local", &[("a", root), ("b", root)]);
    for root in ["a", "b"] {
        assert!(rig.run(root, APPLY).0.contains(&format!("content = \"{root}\"")));
    }
}

#[test]
fn a_relative_path_in_the_environment_keeps_roots_apart() {
    let mut rig = posing_as_aws("tls", &[("a", &with_proxy("1")), ("b", &with_proxy("1"))]);
    rig.repo.write("b/config", "");
    rig.repo.env.insert("AWS_CONFIG_FILE".into(), "config".into());
    assert_eq!(["a", "b"].map(|root| rig.run(root, PLAN).1), [1, 1]);
}

fn interrupt(apply: Running) -> usize {
    apply.signal(Signal::INT);
    let (ran, report) = apply.finish();
    ran.exits(1);
    report.unwrap().started
}

#[test]
fn a_busy_process_is_joined_only_if_it_was_configured_after_the_roots_ancestors() {
    let slow = waiting("1h");
    let mut rig = posing_as_aws("time", &[("a", &slow), ("b", &slow), ("c", &slow)]);
    let a = rig.apply_until_slow("a");
    rig.call.since_ancestors = Some(Duration::ZERO);
    assert_eq!(interrupt(rig.apply_until_slow("b")), 1);

    rig.call.since_ancestors = Some(Duration::from_secs(600));
    let c = rig.apply_until_slow("c");
    // Neither stops until both do, and then the process is not used again.
    a.signal(Signal::INT);
    assert_eq!(interrupt(c), 0);
    a.finish().0.exits(1);
    assert_eq!(rig.alive(), 0);
}

#[test]
fn an_interrupt_of_one_engine_cancels_nothing_of_another() {
    let rig = posing_as_aws("time", &[("a", &waiting("1h")), ("b", &waiting("8s"))]);
    let (a, b) = (rig.apply_until_slow("a"), rig.apply_until_slow("b"));
    a.signal(Signal::INT);
    let (ran, report) = b.finish();
    assert_eq!((ran.code, report.unwrap().started), (0, 0), "{ran}");
    assert_eq!(rig.stored("b"), ["first", "slow"]);
    // With nobody else left, the interrupt takes effect.
    a.finish().0.exits(1);
}
