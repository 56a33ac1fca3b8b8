use terrace_engine::{Command, Env, Error, Event, Interrupt};
use terrace_testkit::Repo;

use crate::{RECORD_GROUP, eventually, members, shell};

#[test]
fn lines_arrive_while_the_program_runs() {
    let repo = Repo::new();
    let script = "echo $$; until [ -e seen ]; do sleep 0.02; done; printf 'no end' >&2; exit 2";
    let (mut started, mut lines) = (None, Vec::new());
    let output = shell(&repo, script).stream(&Interrupt::default(), &mut |event| match event {
        Event::Started(pid) => started = Some(pid),
        Event::Stdout(line) => repo.write("seen", line),
        Event::Stderr(line) => lines.push(line.to_owned()),
    });
    let (output, pid) = (output.unwrap(), started.unwrap());
    assert_eq!(repo.read("seen"), pid.to_string());
    assert_eq!(lines, ["no end"]);
    assert_eq!(output.code, Some(2));
    assert_eq!((output.stdout, output.stderr), (format!("{pid}\n"), "no end".into()));
}

#[test]
fn the_environment_is_exactly_the_given_one() {
    let env = Env::from([("TF_VAR_odd-name".into(), "a b\nc".into())]);
    let command = Command::new("/usr/bin/env".as_ref(), "/".as_ref(), &env, [""; 0]);
    assert_eq!(command.run(&Interrupt::default()).unwrap().stdout, "TF_VAR_odd-name=a b\nc\n");
}

#[test]
fn input_is_empty_unless_given_and_large_streams_do_not_block_each_other() {
    let repo = Repo::new();
    let mut command = shell(&repo, "tee copy; cat copy >&2");
    assert_eq!(command.run(&Interrupt::default()).unwrap().stdout, "");
    command.input = "0123456789\n".repeat(300_000).into_bytes();
    let output = command.run(&Interrupt::default()).unwrap();
    assert!(output.stdout.as_bytes() == command.input && output.stderr == output.stdout);
}

#[test]
fn a_daemon_that_holds_the_output_neither_delays_the_result_nor_is_killed() {
    let repo = Repo::new();
    let daemon = "{ until [ -e stop ]; do sleep 0.02; done; touch survived; } &";
    let command = shell(&repo, &format!("{RECORD_GROUP}; {daemon} echo done"));
    assert_eq!(command.run(&Interrupt::default()).unwrap().stdout, "done\n");
    repo.write("stop", "");
    eventually("the group is empty", || members(&repo.read("group")).is_empty());
    assert!(repo.path().join("survived").exists());
}

#[test]
fn what_a_crashed_or_killed_engine_leaves_behind_is_killed() {
    for (end, code) in [("exit 11", Some(11)), ("kill -s KILL $$", None)] {
        let repo = Repo::new();
        let command = shell(&repo, &format!("{RECORD_GROUP}; sleep 600 & {end}"));
        assert_eq!(command.run(&Interrupt::default()).unwrap().code, code);
        eventually("the group is empty", || members(&repo.read("group")).is_empty());
    }
}

#[test]
fn a_program_that_cannot_start_is_named() {
    let command = Command::new("/no/tofu".as_ref(), "/".as_ref(), &Env::new(), ["plan"]);
    let error = command.run(&Interrupt::default()).unwrap_err();
    assert!(matches!(error, Error::Start { .. }));
    assert!(error.to_string().starts_with("cannot start /no/tofu in /: "), "{error}");
}

#[test]
fn debug_shows_no_secret() {
    let mut repo = Repo::new();
    repo.env.insert("TOKEN".into(), "hunter2".into());
    let command = shell(&repo, "echo hunter2; echo hunter2 >&2");
    let output = command.run(&Interrupt::default()).unwrap();
    assert!(!format!("{command:?} {output:?}").contains("hunter2"));
}
