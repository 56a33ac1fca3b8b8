//! What a provider finds around it, and who can reach it.

use std::fs;
use std::os::unix::fs::PermissionsExt;

use terrace_host::Error;
use terrace_testkit::Engine;

use crate::rig::{PLAN, Rig};

const EXTERNAL: &str = r#"data "external" "it" { program = ["sh", "-c", "env >seen; echo {}"] }"#;

fn plan_through_a_wrapper(rig: &Rig, first: &str) -> (terrace_testkit::Ran, Option<String>) {
    let script = format!("{first}; exec {} plan", rig.engine);
    let (ran, report) = rig.spawn("a", rig.repo.command("sh", ".").args(["-c", &script])).finish();
    (ran, report.unwrap().fault)
}

#[test]
fn a_provider_gets_what_a_wrapper_gave_the_engine_and_not_the_way_to_the_host() {
    let rig = Rig::new(Engine::Tofu, &["external"], &[("a/main.tf", EXTERNAL)]);
    plan_through_a_wrapper(&rig, "export PROFILE='a=b c'; cd a").0.success();
    let seen = rig.repo.read("a/seen");
    assert!(seen.lines().any(|line| line == "PROFILE=a=b c"), "{seen}");
    assert!(!seen.contains("TF_REATTACH") && !seen.contains("TF_LOG"), "{seen}");
}

#[test]
fn a_provider_does_not_get_what_is_only_for_the_engine() {
    let mut rig = Rig::new(Engine::Tofu, &["external"], &[("a/main.tf", EXTERNAL)]);
    rig.call.engine_only.push("GOGC".to_owned());
    plan_through_a_wrapper(&rig, "export GOGC=400 KEPT=yes; cd a").0.success();
    let seen = rig.repo.read("a/seen");
    assert!(seen.contains("KEPT=yes") && !seen.contains("GOGC"), "{seen}");
}

#[test]
fn an_engine_with_a_umask_of_its_own_is_refused() {
    let rig = Rig::new(Engine::Tofu, &["external"], &[("a/main.tf", EXTERNAL)]);
    let (ran, fault) = plan_through_a_wrapper(&rig, "umask 0073; cd a");
    ran.exits(1);
    assert!(fault.unwrap().contains("umask"));
    assert!(!rig.repo.path().join("a/seen").exists());
}

#[test]
fn each_configuration_has_a_process_of_its_own() {
    let root = r#"
provider "time" { alias = "other" }
resource "time_static" "a" {}
resource "time_static" "b" { provider = time.other }
"#;
    let rig = Rig::new(Engine::Tofu, &["time"], &[("a/main.tf", root)]);
    rig.run("a", PLAN);
    assert_eq!((rig.run("a", PLAN).1, rig.alive()), (2, 0));
}

#[test]
fn the_sockets_are_private_and_go_with_the_host() {
    let Rig { host, repo, .. } = Rig::new(Engine::Tofu, &[], &[]);
    let dirs = || fs::read_dir(&repo.env["TMPDIR"]).unwrap().flatten().collect::<Vec<_>>();
    assert_eq!(dirs()[0].metadata().unwrap().permissions().mode() & 0o777, 0o700);
    drop(host);
    assert!(dirs().is_empty());
}

#[test]
fn a_provider_that_cannot_start_or_that_others_could_reach_is_refused() {
    let exposed = "unset PLUGIN_UNIX_SOCKET_DIR; umask 0";
    for (first, why) in [("exit 1", "did not offer"), (exposed, "other users")] {
        let mut rig = Rig::new(Engine::Tofu, &[], &[]);
        rig.add_provider("time", "time", first);
        let refused = rig.host.attach(&rig.call);
        assert!(matches!(&refused, Err(Error::Refused(it)) if it.contains(why)), "{refused:?}");
        assert_eq!(rig.alive(), 0);
    }
}
