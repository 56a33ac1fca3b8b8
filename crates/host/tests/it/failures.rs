//! Interrupts and kills, of the engine, a provider, the host and its caller.

use std::fs;

use rustix::process::Signal;
use terrace_host::Error;
use terrace_testkit::Engine;

use crate::rig::{APPLY, PLAN, Rig, assert_mentions, eventually, is_alive, kill, waiting};

fn slow_rig(engine: Engine) -> Rig {
    Rig::new(engine, &["time"], &[("a/main.tf", &waiting("1h"))])
}

#[test]
fn an_interrupt_stops_the_provider_and_what_was_finished_is_saved() {
    for engine in Engine::BOTH {
        let rig = slow_rig(engine);
        let apply = rig.apply_until_slow("a");
        apply.signal(Signal::INT);
        apply.finish().0.exits(1);
        assert_eq!((rig.stored("a"), rig.alive()), (vec!["first".to_owned()], 0));
    }
}

#[test]
fn an_interrupt_ends_the_programs_of_a_provider() {
    let root = r#"
data "external" "it" {
  program = ["sh", "-c", "(trap '' INT; exec sleep 3600) >/dev/null 2>&1 & echo $! >new; mv new pid; wait"]
}
"#;
    let rig = Rig::new(Engine::Tofu, &["external"], &[("a/main.tf", root)]);
    let plan = rig.start("a", PLAN);
    eventually("the program's start", || rig.repo.path().join("a/pid").exists());
    plan.signal(Signal::INT);
    plan.finish().0.exits(1);
    eventually("the program's end", || !is_alive(rig.repo.read("a/pid").trim().parse().unwrap()));
}

#[test]
fn a_killed_provider_fails_its_call_which_is_not_repeated() {
    let rig = slow_rig(Engine::Tofu);
    let apply = rig.apply_until_slow("a");
    let started = rig.started();
    kill(*started.last().unwrap(), Signal::KILL);
    assert_mentions(&apply.finish().0.exits(1), "Plugin did not respond");
    assert_eq!((rig.stored("a"), rig.started()), (vec!["first".to_owned()], started));
}

#[test]
fn the_report_of_a_crash_is_shown_and_the_log_before_it_is_not() {
    let mut rig = Rig::new(Engine::Tofu, &[], &[("a/main.tf", &waiting("1h"))]);
    rig.add_provider("time", "time", "echo 'a-logged-secret' >&2; echo 'panic: out-of-range' >&2");
    let apply = rig.apply_until_slow("a");
    kill(*rig.started().last().unwrap(), Signal::KILL);
    let ran = apply.finish().0.exits(1);
    assert_mentions(&ran, "out-of-range");
    assert!(!ran.to_string().contains("a-logged-secret"));
}

#[test]
fn a_killed_engine_leaves_no_provider() {
    let rig = slow_rig(Engine::Tofu);
    let apply = rig.apply_until_slow("a");
    apply.signal(Signal::KILL);
    apply.finish();
    assert_eq!(rig.alive(), 0);
}

#[test]
fn a_killed_host_takes_its_providers_along_and_the_engine_saves_what_was_finished() {
    let rig = slow_rig(Engine::Tofu);
    let apply = rig.apply_until_slow("a");
    kill(rig.host.id(), Signal::KILL);
    let (ran, report) = apply.finish();
    assert_eq!((ran.code, report, rig.stored("a")), (1, None, vec!["first".to_owned()]));
    eventually("the providers' end", || rig.alive() == 0);
    let files = || fs::read_dir(&rig.repo.env["TMPDIR"]).unwrap().count();
    eventually("the removal of the sockets", || files() == 0);
    assert!(matches!(rig.host.attach(&rig.call), Err(Error::Gone(_))));
}

#[test]
fn the_host_outlives_signals_and_its_caller_until_the_engine_has_ended() {
    let root = r#"
data "external" "it" {
  program = ["sh", "-c", "touch started; until [ -e go ]; do sleep 0.05; done; echo {}"]
}
resource "time_static" "later" { triggers = data.external.it.result }
"#;
    let rig = Rig::new(Engine::Tofu, &["external", "time"], &[("a/main.tf", root)]);
    let mut apply = rig.start("a", APPLY);
    eventually("the program's start", || rig.repo.path().join("a/started").exists());
    for signal in [Signal::INT, Signal::TERM, Signal::HUP] {
        kill(rig.host.id(), signal);
    }
    // The caller's death closes these two.
    apply.attachment = None;
    let Rig { host, repo, .. } = rig;
    let ended = std::thread::spawn(move || drop(host));
    repo.write("a/go", "");
    assert_mentions(&apply.finish().0.success(), "1 added");
    ended.join().unwrap();
    let started = repo.read(format!("{}/started", repo.env["HOME"]));
    assert!(!started.lines().any(|pid| is_alive(pid.parse().unwrap())));
}
