//! Engines are found, run and stopped, with real processes and signals.

mod finding;
mod paths;
mod running;
mod signals;

use std::time::{Duration, Instant};

use terrace_engine::Command;
use terrace_testkit::Repo;

fn shell(repo: &Repo, script: &str) -> Command {
    heed_interrupts();
    Command::new("/bin/sh".as_ref(), repo.path(), &repo.env, ["-c", script])
}

/// A script's background job starts with SIGINT ignored. A shell that inherits that cannot trap
/// it, but a handler is not inherited.
fn heed_interrupts() {
    static ONCE: std::sync::Once = std::sync::Once::new();
    let always = std::sync::Arc::new(true.into());
    ONCE.call_once(|| {
        signal_hook::flag::register_conditional_default(signal_hook::consts::SIGINT, always)
            .unwrap();
    });
}

/// The deadline only turns a hang into a failure.
#[track_caller]
fn eventually(what: &str, holds: impl Fn() -> bool) {
    let start = Instant::now();
    while !holds() {
        assert!(start.elapsed() < Duration::from_secs(120), "never happened: {what}");
        std::thread::sleep(Duration::from_millis(20));
    }
}

/// The command lines of a process group's living members.
fn members(group: &str) -> Vec<String> {
    let table = Repo::new().run("ps", ".", &["-A", "-ww", "-o", "pgid=,stat=,args="]).success();
    let rows = table.stdout.lines().map(|line| line.split_whitespace().collect::<Vec<_>>());
    rows.filter(|row| row.len() > 2 && row[0] == group.trim() && !row[1].starts_with('Z'))
        .map(|row| row[2..].join(" "))
        .collect()
}

/// A shell command that records its process group in the file `group`.
const RECORD_GROUP: &str = "ps -o pgid= -p $$ >group";
