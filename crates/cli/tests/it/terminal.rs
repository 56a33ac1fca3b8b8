//! What a person at a terminal sees, and is asked.

use std::fs::File;
use std::io::{Read, Write};
use std::process::Child;

use rustix::fs::{Mode, OFlags};
use rustix::process::{Pid, Signal, kill_process};
use rustix::pty::{self, OpenptFlags};
use rustix::termios::{Winsize, tcsetwinsize};
use terrace_testkit::Engine;

use crate::harness::{Site, TERRACE, assert_mentions, source};

const QUESTION: &str = "Only 'yes' approves: ";

/// A terminal of 80 columns: the person's end, and the program's.
pub(crate) fn open() -> (File, File) {
    let ours = pty::openpt(OpenptFlags::RDWR | OpenptFlags::NOCTTY | OpenptFlags::CLOEXEC).unwrap();
    pty::grantpt(&ours).and_then(|()| pty::unlockpt(&ours)).unwrap();
    let flags = OFlags::RDWR | OFlags::NOCTTY | OFlags::CLOEXEC;
    let theirs = rustix::fs::open(pty::ptsname(&ours, []).unwrap(), flags, Mode::empty()).unwrap();
    tcsetwinsize(&theirs, Winsize { ws_row: 24, ws_col: 80, ws_xpixel: 0, ws_ypixel: 0 }).unwrap();
    (ours.into(), theirs.into())
}

/// terrace, running at a terminal.
struct Screen {
    terminal: File,
    child: Child,
}

impl Screen {
    fn of(site: &Site, line: &str) -> Self {
        Self::with_stdout(site, line, None)
    }

    fn with_stdout(site: &Site, line: &str, file: Option<File>) -> Self {
        let (terminal, theirs) = open();
        let end = || theirs.try_clone().unwrap();
        let mut command = site.command(TERRACE, ".");
        command.args(line.split(' ')).stdin(end()).stdout(file.unwrap_or_else(end)).stderr(end());
        Self { terminal, child: command.spawn().unwrap() }
    }

    /// Reads up to the next question, and returns what was shown before it.
    #[track_caller]
    fn question(&mut self) -> String {
        let (mut seen, mut byte) = (Vec::new(), [0]);
        while ![QUESTION, "to stop: "].iter().any(|end| seen.ends_with(end.as_bytes())) {
            let read = self.terminal.read_exact(&mut byte);
            assert!(read.is_ok(), "no question in:\n{}", String::from_utf8_lossy(&seen));
            seen.extend(byte);
        }
        String::from_utf8_lossy(&seen).into_owned()
    }

    /// Answers the next question, which must have these words.
    #[track_caller]
    fn answer(mut self, words: &str, keys: &str) -> Self {
        assert_mentions(&self.question(), &[words]);
        self.terminal.write_all(keys.as_bytes()).unwrap();
        self
    }

    /// The rest of what is shown.
    #[track_caller]
    fn exits(mut self, code: i32) -> String {
        let mut rest = Vec::new();
        // Linux reports the end of a terminal as an error.
        let _ = self.terminal.read_to_end(&mut rest);
        let rest = String::from_utf8_lossy(&rest).replace("\r\n", "\n");
        assert_eq!(self.child.wait().unwrap().code(), Some(code), "{rest}");
        rest
    }
}

fn one_root() -> Site {
    Site::new(Engine::Tofu, &[("a/main.tf", &source("one"))])
}

#[test]
fn only_yes_approves_but_a_near_miss_is_asked_again() {
    let site = one_root();
    let answer = |keys| Screen::of(&site, "apply").answer("Apply this plan?", keys);
    assert_mentions(&answer("no\n").exits(3), &["not approved"]);
    answer("y\n").answer("Type 'yes'", "y\n").exits(3);
    assert!(!site.has_state("a"));
    answer("Y\n").answer("Type 'yes'", "yes\n").exits(0);
    assert_eq!(site.output("a", "value"), "one");
}

#[test]
fn the_totals_stand_above_the_question_when_the_plan_goes_to_a_file() {
    let site = one_root();
    let log = File::create(site.path().join("log")).unwrap();
    Screen::with_stdout(&site, "apply", Some(log)).answer("Plan: 1 to add", "no\n").exits(3);
    assert_mentions(&site.read("log"), &["terraform_data.it will be created"]);
}

#[test]
fn an_interrupt_or_the_end_of_input_at_a_question_is_a_plain_no() {
    const REFUSAL: &str = "\nerror: not approved; nothing was applied\n";
    let site = one_root();
    let start = || Screen::of(&site, "apply --no-color");
    assert_eq!(start().answer(QUESTION, "\x04").exits(3), REFUSAL);
    let mut screen = start();
    screen.question();
    kill_process(Pid::from_child(&screen.child), Signal::INT).unwrap();
    assert_eq!(screen.exits(3), REFUSAL);
    assert!(!site.has_state("a"));
}

#[test]
fn a_stale_saved_plan_is_applied_only_if_the_person_says_so() {
    let site = one_root();
    site.expect(0, "plan --out plan.json");
    site.write("a/main.tf", source("two"));
    let answer = |keys| Screen::of(&site, "apply plan.json").answer("This was not approved.", keys);
    answer("\n").exits(3);
    assert!(!site.has_state("a"));
    answer("yes\n").exits(0);
    assert_eq!(site.output("a", "value"), "two");
}

#[test]
fn prose_is_broken_between_words_but_values_and_logs_are_not() {
    let value = "a value with  many words ".repeat(5);
    let mut site = Site::chain(Engine::Tofu);
    site.env.insert("NO_COLOR".into(), "1".into());
    site.write("a/main.tf", source(&value));
    site.write("d/main.tf", "variable \"size\" {}\n");

    let shown = Screen::of(&site, "plan a d").exits(1);
    assert_mentions(&shown, &["Add them with\n  --include-dependents.", "`var_files`"]);
    let long: Vec<_> = shown.lines().filter(|line| line.len() > 80).collect();
    assert!(!long.is_empty() && long.iter().all(|line| line.contains(&value)), "{shown}");
    assert!(site.expect(1, "plan d").stderr.lines().any(|line| line.len() > 80));

    site.write("terrace.toml", "[roots.a]\nafter_apply = 'false'\n");
    site.write("a/main.tf", source("short"));
    for line in ["plan --lock-timeout 5", "apply a b --auto-approve --alone"] {
        let shown = Screen::of(&site, line).exits(1);
        assert!(shown.lines().all(|line| line.chars().count() <= 80), "{shown}");
    }
}

#[test]
fn colour_can_be_turned_off_by_flag_or_variable() {
    let mut site = one_root();
    site.env.insert("TERM".into(), "xterm".into());
    site.env.remove("NO_COLOR");
    let coloured = |site: &Site, flag: &str| {
        [("list", 0), ("list nothing", 1), ("lits", 1)].map(|(line, code)| {
            Screen::of(site, &format!("{line}{flag}")).exits(code).contains('\x1b')
        })
    };
    assert_eq!(coloured(&site, ""), [true; 3]);
    assert_eq!(coloured(&site, " -no-color"), [false; 3]);
    site.env.insert("NO_COLOR".into(), "1".into());
    assert_eq!(coloured(&site, ""), [false; 3]);
}
