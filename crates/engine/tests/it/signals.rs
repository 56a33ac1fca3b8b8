use std::os::unix::process::CommandExt;
use std::path::Path;
use std::process::{Child, Stdio};

use rustix::process::{Pid, Signal, kill_process_group};
use terrace_engine::{Command, Error, Event, Interrupt, Output};
use terrace_testkit::{Engine, Repo};

use crate::{RECORD_GROUP, eventually, heed_interrupts, members, shell};

/// Logs each signal, and runs until `release` exists. Then it prints more than a pipe holds, and
/// leaves a child behind that ignores SIGINT, as a provider does.
const COUNTER: &str = r#"
for signal in INT TERM HUP PIPE; do trap "echo $signal >>signals; echo signalled" $signal; done
: >signals
sleep 600 &
ps -o pgid= -p $$ >group
touch ready
echo ready
until [ -e release ]; do sleep 0.02; done
head -c 300000 /dev/zero && head -c 300000 /dev/zero >&2 && touch finished
"#;

/// One resource is done and unsaved while the next hangs, with a provider running.
const SLOW_ROOT: &str = r#"
resource "random_pet" "done" {}
resource "null_resource" "slow" {
  triggers = { after = random_pet.done.id }
  provisioner "local-exec" {
    command = "ps -o pgid= -p $PPID >group; touch ready; echo waiting; sleep 600"
  }
}
"#;

const APPLY: [&str; 4] = ["apply", "-auto-approve", "-input=false", "-no-color"];

fn on_stdout(command: &Command, interrupt: &Interrupt, mut act: impl FnMut(&str)) -> Output {
    let mut on_event = |event: Event<'_>| {
        if let Event::Stdout(line) = event {
            act(line);
        }
    };
    command.stream(interrupt, &mut on_event).unwrap()
}

#[track_caller]
fn assert_nothing_lives_on(repo: &Repo) {
    eventually("the group is empty", || members(&repo.read("group")).is_empty());
}

#[track_caller]
fn assert_state_saved(repo: &Repo, engine: Engine) {
    assert!(!repo.path().join(".terraform.tfstate.lock.info").exists());
    assert!(
        repo.stock(engine, ".", &["state", "list"]).success().stdout.contains("random_pet.done")
    );
}

#[test]
fn many_requests_are_one_interrupt_for_each_engine() {
    let (repos, interrupt) = ([Repo::new(), Repo::new()], Interrupt::default());
    std::thread::scope(|scope| {
        for repo in &repos {
            scope.spawn(|| assert!(shell(repo, COUNTER).run(&interrupt).unwrap().success()));
            eventually("ready", || repo.path().join("ready").exists());
        }
        for repo in &repos {
            interrupt.clone().request();
            eventually("interrupted", || !repo.read("signals").is_empty());
        }
        interrupt.request();
        repos.iter().for_each(|repo| repo.write("release", ""));
    });
    for repo in &repos {
        assert_eq!(repo.read("signals"), "INT\n");
        assert_nothing_lives_on(repo);
    }
}

#[test]
fn nothing_starts_after_a_request() {
    let (repo, interrupt) = (Repo::new(), Interrupt::default());
    assert!(!interrupt.requested());
    interrupt.request();
    assert!(interrupt.requested());
    assert!(matches!(shell(&repo, "touch ran").run(&interrupt), Err(Error::Interrupted)));
    assert!(!repo.path().join("ran").exists());
}

#[test]
fn a_request_at_the_very_start_is_not_missed() {
    let repo = Repo::new();
    for _ in 0..20 {
        let interrupt = Interrupt::default();
        let command = Command::new("/bin/sleep".as_ref(), repo.path(), &repo.env, ["60"]);
        assert_eq!(command.stream(&interrupt, &mut |_| interrupt.request()).unwrap().code, None);
    }
}

#[test]
fn the_interrupt_reaches_an_engine_under_a_wrapper_that_passes_nothing_on() {
    let (repo, interrupt) = (Repo::with(&[("engine", COUNTER)]), Interrupt::default());
    on_stdout(&shell(&repo, "sh engine; echo after"), &interrupt, |line| match line {
        "ready" => interrupt.request(),
        _ => repo.write("release", ""),
    });
    assert_eq!(repo.read("signals"), "INT\n");
    assert!(repo.path().join("finished").exists());
}

#[test]
fn force_kills_the_whole_group() {
    let (repo, interrupt) = (Repo::new(), Interrupt::default());
    assert_eq!(on_stdout(&shell(&repo, COUNTER), &interrupt, |_| interrupt.force()).code, None);
    assert_nothing_lives_on(&repo);
}

#[test]
fn an_engine_that_wants_the_terminal_is_interrupted_and_not_left_hanging() {
    let (repo, interrupt) = (Repo::new(), Interrupt::default());
    // The signal is what the system sends to a background group that reads its terminal.
    let script = format!("{RECORD_GROUP}; trap 'exit 1' INT; sleep 1; kill -s TTIN 0; exit 0");
    let output = shell(&repo, &script).run(&interrupt).unwrap();
    assert_eq!(output.code, Some(1));
    assert!(output.stderr.contains("Error: A prompt cannot be answered"));
    assert!(!interrupt.requested());
}

#[test]
fn an_interrupted_apply_saves_its_state() {
    for engine in Engine::BOTH {
        let (repo, interrupt) = (Repo::with(&[("main.tf", SLOW_ROOT)]), Interrupt::default());
        repo.stock_init(engine, ".");
        let apply = Command::new(&engine.path(), repo.path(), &repo.env, APPLY);
        let output = on_stdout(&apply, &interrupt, |line| {
            if line.ends_with("(local-exec): waiting") || interrupt.requested() {
                interrupt.request();
            }
        });
        let text = output.stdout + &output.stderr;
        assert_eq!(output.code, Some(1), "{text}");
        assert!(text.contains("Interrupt received") && !text.contains("Two interrupts"), "{text}");
        assert_state_saved(&repo, engine);
        assert_nothing_lives_on(&repo);
    }
}

/// Starts a process that runs `call` through this crate, and waits for the file `ready`. It
/// requests an interrupt once the file `request` exists.
///
/// That process is this very test, run again.
fn start_caller(repo: &Repo, call: &[&str]) -> Child {
    heed_interrupts();
    let name = std::thread::current().name().expect("a test's thread has its name").to_owned();
    let mut command = repo.command(std::env::current_exe().unwrap(), ".");
    command.args(["--exact", &name]).env("CALL", call.join("\x1f"));
    let caller = command.stdout(Stdio::null()).process_group(0).spawn().unwrap();
    eventually("ready", || repo.path().join("ready").exists());
    caller
}

/// The first line of each test that uses [`start_caller`].
fn be_the_caller_if_asked() {
    let Ok(call) = std::env::var("CALL") else { return };
    let mut words = call.split('\x1f');
    let program = Path::new(words.next().unwrap());
    let command = Command::new(program, ".".as_ref(), &std::env::vars().collect(), words);
    let interrupt = Interrupt::default();
    let clone = interrupt.clone();
    std::thread::spawn(move || {
        eventually("request", || Path::new("request").exists());
        clone.request();
    });
    std::process::exit(command.run(&interrupt).unwrap().code.unwrap_or(1));
}

fn kill(mut caller: Child, signal: Signal) {
    kill_process_group(Pid::from_child(&caller), signal).unwrap();
    assert_eq!(caller.wait().unwrap().code(), None);
}

#[test]
fn the_death_of_the_caller_is_one_interrupt_and_the_output_stays_open() {
    be_the_caller_if_asked();
    for (signal, requested) in [(Signal::KILL, false), (Signal::KILL, true), (Signal::TERM, false)]
    {
        let repo = Repo::new();
        let caller = start_caller(&repo, &["/bin/sh", "-c", COUNTER]);
        if requested {
            repo.write("request", "");
            eventually("interrupted", || !repo.read("signals").is_empty());
        }
        kill(caller, signal);
        eventually("interrupted", || !repo.read("signals").is_empty());
        repo.write("release", "");
        assert_nothing_lives_on(&repo);
        assert!(repo.path().join("finished").exists());
        assert_eq!(repo.read("signals"), "INT\n");
    }
}

#[test]
fn an_apply_saves_its_state_when_the_caller_is_killed() {
    be_the_caller_if_asked();
    for engine in Engine::BOTH {
        let repo = Repo::with(&[("main.tf", SLOW_ROOT)]);
        repo.stock_init(engine, ".");
        let path = engine.path();
        let caller = start_caller(&repo, &[&[path.to_str().unwrap()], &APPLY[..]].concat());
        let running = members(&repo.read("group"));
        for part in ["terraform-provider-null", "sleep 600"] {
            assert!(running.iter().any(|it| it.contains(part)), "{engine}: {running:?}");
        }
        kill(caller, Signal::KILL);
        assert_nothing_lives_on(&repo);
        assert_state_saved(&repo, engine);
    }
}
