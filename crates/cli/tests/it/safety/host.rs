//! The processes of the provider host: whom each serves, and that none outlives a run.

use std::fs;

use rustix::process::{Pid, Signal, kill_process};
use terrace_testkit::{Engine, HttpBackend, tools};

use super::rig::{Rig, Running, SLOW, ids, side_by_side, wait_until};
use crate::harness::{assert_mentions, read, source};

/// `a` is quick, and `b` takes this long over its second object.
fn rig(server: &HttpBackend, duration: &str) -> Rig {
    let slow = format!(
        "resource \"time_sleep\" \"slow\" {{\n  create_duration = \"{duration}\"\n  \
         depends_on = [time_static.first]\n}}\n"
    );
    Rig::new(Engine::Tofu, |root| {
        let first = server.backend(root) + "resource \"time_static\" \"first\" {}\n";
        first + if root == "b" { &slow } else { "" }
    })
}

/// The processes whose command line and `stat` pass a test.
fn processes(holds: impl Fn(&str, &str) -> bool) -> Vec<Pid> {
    let found = fs::read_dir("/proc").unwrap().flatten().filter_map(|entry| {
        let text = |name| fs::read(entry.path().join(name)).ok();
        let (command, stat) = (text("cmdline")?, text("stat")?);
        let matches = holds(&String::from_utf8_lossy(&command), &String::from_utf8_lossy(&stat));
        if matches { Pid::from_raw(entry.file_name().to_str()?.parse().ok()?) } else { None }
    });
    found.collect()
}

/// A field of a process's `stat` after its name: 1 is the parent, and 3 the session.
fn names(stat: &str, field: usize, pid: Pid) -> bool {
    let fields = stat.rsplit_once(") ").map_or("", |(_, rest)| rest);
    fields.split(' ').nth(field) == Some(&pid.as_raw_pid().to_string())
}

fn host_of(terrace: &Running) -> Option<Pid> {
    processes(|command, stat| command.contains("provider-host") && names(stat, 1, terrace.pid()))
        .pop()
}

/// The host and all that it has started. A process that has ended has no command line.
fn session_of(host: Pid) -> Vec<Pid> {
    processes(|command, stat| !command.is_empty() && names(stat, 3, host))
}

#[test]
fn after_a_signal_or_any_kill_what_was_finished_is_saved_and_no_process_stays() {
    side_by_side(["interrupt", "terrace", "host", "provider"], |harm| {
        let server = HttpBackend::start();
        let rig = rig(&server, "1h");
        let mut apply = rig.start("apply --auto-approve --json");
        apply.wait_for("b: time_sleep.slow: creating");
        apply.wait_until("a's state", || ids(&server, "a").len() == 1);
        let host = host_of(&apply).unwrap();
        match harm {
            "interrupt" => apply.signal_group(Signal::INT),
            "terrace" => apply.signal_group(Signal::KILL),
            "host" => kill_process(host, Signal::KILL).unwrap(),
            _ => {
                processes(|command, stat| command.contains("provider-time") && names(stat, 1, host))
                    .into_iter()
                    // That of `a` may just have ended by itself.
                    .for_each(|provider| _ = kill_process(provider, Signal::KILL))
            }
        }
        let ran = apply.finish();
        assert_ne!(ran.code, 0, "{harm}");
        if harm == "host" {
            assert_mentions(&ran.stderr, &["the provider host is gone"]);
        }
        wait_until("the end of the host", || session_of(host).is_empty());
        rig.assert_no_process_stays();
        assert!(!ids(&server, "b").is_empty(), "{harm}: {ran}");
        assert_eq!(server.locks(), [].into(), "{harm}");
    });
}

#[test]
fn after_success_or_failure_the_host_has_ended_before_terrace() {
    side_by_side(
        [("", 0), ("output \"late\" { value = tonumber(time_sleep.slow.id) }", 1)],
        |(more, code)| {
            let server = HttpBackend::start();
            let rig = rig(&server, "1s");
            rig.site.write("b/more.tf", more);
            let apply = rig.start("apply --auto-approve");
            let mut host = None;
            wait_until("the host's start", || {
                host = host_of(&apply);
                host.is_some()
            });
            apply.finish().exits(code);
            assert_eq!(session_of(host.unwrap()), []);
            assert_eq!(fs::read_dir(&rig.site.env["TMPDIR"]).unwrap().count(), 0);
        },
    );
}

/// Has the `time` provider pass for that of AWS, and note each start in the mark `starts`.
fn pose_as_aws(rig: &mut Rig) -> &'static str {
    let only = |dir| fs::read_dir(dir).unwrap().next().unwrap().unwrap().path();
    let time = tools::PROVIDERS.installed().join("plugins/registry.opentofu.org/hashicorp/time");
    let (package, mirror) = (only(only(time)), rig.mark("mirror"));
    let posing = mirror.join("registry.opentofu.org/hashicorp/aws/6.0.0");
    let program = posing.join(package.file_name().unwrap()).join("terraform-provider-aws");
    let script = format!("#!/bin/sh\necho >>$MARKS/starts\nexec {:?}\n", only(package));
    rig.site.write_script(program, &script);
    let settings =
        format!("provider_installation {{\n  filesystem_mirror {{ path = {mirror:?} }}\n}}\n");
    let file = rig.mark("cli.tfrc");
    rig.site.write(&file, settings);
    rig.site.env.insert("TF_CLI_CONFIG_FILE".into(), file.display().to_string());
    "terraform {\n  required_providers {\n    time = { source = \"hashicorp/aws\" }\n  }\n}\n"
}

#[test]
fn roots_share_an_aws_process_unless_they_are_alone_or_it_is_older_than_an_ancestors_work() {
    let mut rig = Rig::new(Engine::Tofu, |_| source("one") + SLOW);
    let aws = pose_as_aws(&mut rig);
    let sleep =
        |time| format!("{aws}resource \"time_sleep\" \"it\" {{ create_duration = \"{time}\" }}\n");
    rig.site.write("b/main.tf", sleep("0s") + &read("a"));
    rig.site.write("busy/main.tf", sleep("1h"));
    rig.site.write("other/main.tf", sleep("0s"));
    let new_starts = || {
        let count = rig.site.read(rig.mark("starts")).len();
        rig.site.write(rig.mark("starts"), "");
        count
    };
    rig.site.expect(0, "plan other");
    new_starts();
    for (line, starts) in [("plan busy other", 1), ("plan busy other --alone", 2)] {
        rig.site.expect(0, line);
        assert_eq!(new_starts(), starts, "{line}");
    }

    let mut apply = rig.start("apply --auto-approve a b busy");
    apply.wait_for("busy: time_sleep.it: creating");
    assert_eq!(new_starts(), 1);
    rig.release();
    apply.wait_for("b: time_sleep.it: created");
    assert_eq!(new_starts(), 1);
    apply.signal(Signal::INT);
    apply.finish().exits(1);
}
