//! An apply that waits in the middle, so that a test can do it harm.

use std::collections::BTreeSet;
use std::fs::File;
use std::os::unix::process::CommandExt;
use std::path::{Path, PathBuf};
use std::process::{Child, Command};
use std::time::{Duration, Instant};

use rustix::process::{Pid, Signal, kill_process, kill_process_group};
use serde_json::Value;
use terrace_testkit::{Engine, HttpBackend, Ran};

use crate::harness::{Site, TERRACE};

/// A root with one object, which notes its id in the mark `made`, and the output `id`.
pub(crate) const QUICK: &str = r#"
resource "terraform_data" "it" {
  provisioner "local-exec" { command = "echo ${self.id} >> $MARKS/made" }
}
output "id" { value = terraform_data.it.id }
"#;

/// More for that root: a second object, which is not done until the mark `release` exists.
pub(crate) const SLOW: &str = r#"
resource "terraform_data" "slow" {
  depends_on = [terraform_data.it]
  provisioner "local-exec" {
    command = "touch $MARKS/started; while [ -d $MARKS -a ! -e $MARKS/release ]; do sleep 0.2; done"
  }
}
"#;

/// Far longer than anything takes. It only keeps a broken test from hanging.
const PATIENCE: Duration = Duration::from_secs(180);

/// A repository, and a place outside it for the files by which provisioners and tests signal.
pub(crate) struct Rig {
    pub(crate) site: Site,
    marks: tempfile::TempDir,
}

impl Rig {
    /// The roots `a` and `b`, each with the text that `root` gives.
    pub(crate) fn new(engine: Engine, root: impl Fn(&str) -> String) -> Self {
        let mut site = Site::new(engine, &[("a/main.tf", &root("a")), ("b/main.tf", &root("b"))]);
        let marks = tempfile::tempdir().unwrap();
        site.env.insert("MARKS".to_owned(), marks.path().display().to_string());
        Self { site, marks }
    }

    /// `a` is quick and `b` is slow.
    pub(crate) fn with_backend(engine: Engine, backend: impl Fn(&str) -> String) -> Self {
        Self::new(engine, |root| backend(root) + QUICK + if root == "b" { SLOW } else { "" })
    }

    pub(crate) fn on(engine: Engine, server: &HttpBackend) -> Self {
        Self::with_backend(engine, |root| server.backend(root))
    }

    pub(crate) fn mark(&self, name: &str) -> PathBuf {
        self.marks.path().join(name)
    }

    pub(crate) fn release(&self) {
        File::create(self.mark("release")).unwrap();
    }

    /// The ids of the objects that were really made, in order.
    pub(crate) fn made(&self) -> Vec<String> {
        let text = std::fs::read_to_string(self.mark("made")).unwrap_or_default();
        text.lines().map(str::to_owned).collect()
    }

    /// Starts terrace in a process group of its own, as a shell does.
    pub(crate) fn start(&self, line: &str) -> Running {
        Running::of(self.site.command(TERRACE, ".").args(line.split(' ')))
    }

    /// Starts an apply, and returns once `a` is done and `b` is in its slow step.
    pub(crate) fn apply_until_slow(&self) -> Running {
        let mut apply = self.start("apply --auto-approve --json");
        apply.wait_for("a: terraform_data.it: created");
        apply.wait_until("the end of a's apply", || {
            self.records().iter().all(|it| it[0]["id"] == "b")
        });
        apply.wait_for("b: terraform_data.it: created");
        apply.wait_until("the slow step", || self.mark("started").exists());
        apply
    }

    /// The lines of each record of an apply that is going on, or that was cut short.
    pub(crate) fn records(&self) -> Vec<Vec<Value>> {
        let mut files = files_under(&self.site.path().join(".terrace/runs"));
        files.retain(|file| file.extension().is_some_and(|it| it == "jsonl"));
        let lines = |text: String| text.lines().flat_map(serde_json::from_str).collect::<Vec<_>>();
        files
            .iter()
            .flat_map(std::fs::read_to_string)
            .map(lines)
            .filter(|it| !it.is_empty())
            .collect()
    }

    /// The engine that applies `b`.
    pub(crate) fn engine_pid(&self) -> Pid {
        let record = self.records().into_iter().find(|record| record[0]["id"] == "b").unwrap();
        Pid::from_raw(record[1]["engine"]["pid"].as_i64().unwrap() as i32).unwrap()
    }

    /// Waits until no engine, provider or provisioner works in the repository.
    #[track_caller]
    pub(crate) fn assert_no_process_stays(&self) {
        let inside = |process: std::fs::DirEntry| {
            process
                .path()
                .join("cwd")
                .read_link()
                .is_ok_and(|dir| dir.starts_with(self.site.path()))
        };
        wait_until("the end of every process", || {
            !std::fs::read_dir("/proc").into_iter().flatten().flatten().any(inside)
        });
    }

    /// Checks that every object that was made is in a state on `server`, and that no lock is held.
    #[track_caller]
    pub(crate) fn assert_nothing_lost(&self, server: &HttpBackend) {
        let stored: BTreeSet<_> = ["a", "b"].iter().flat_map(|root| ids(server, root)).collect();
        assert!(self.made().iter().all(|id| stored.contains(id)), "{:?} {stored:?}", self.made());
        assert_eq!(server.locks(), [].into());
    }
}

/// The ids in a state on `server`.
pub(crate) fn ids(server: &HttpBackend, root: &str) -> Vec<String> {
    let state = stored(server, root);
    let resources = state["resources"].as_array().into_iter().flatten();
    let instances = resources.flat_map(|resource| resource["instances"].as_array().unwrap());
    instances.filter_map(|it| it["attributes"]["id"].as_str().map(str::to_owned)).collect()
}

/// A state on `server`, or null.
pub(crate) fn stored(server: &HttpBackend, root: &str) -> Value {
    server.state(root).map_or(Value::Null, |bytes| serde_json::from_slice(&bytes).unwrap())
}

/// A state that another writer could have stored.
pub(crate) const STRANGERS: &str = r#"{"version":4,"terraform_version":"1.9.0","serial":9,
  "lineage":"strangers","outputs":{},"resources":[{"mode":"managed","type":"terraform_data",
  "name":"stranger","provider":"provider[\"terraform.io/builtin/terraform\"]",
  "instances":[{"schema_version":0,"attributes":{"id":"stranger"}}]}]}"#;

/// Every plain file below `dir`.
pub(crate) fn files_under(dir: &Path) -> Vec<PathBuf> {
    let entries = std::fs::read_dir(dir).into_iter().flatten().flatten();
    let files = |entry: std::fs::DirEntry| match entry.file_type() {
        Ok(kind) if kind.is_dir() => files_under(&entry.path()),
        Ok(kind) if kind.is_file() => vec![entry.path()],
        _ => Vec::new(),
    };
    entries.flat_map(files).collect()
}

#[track_caller]
pub(crate) fn wait_until(what: &str, mut happened: impl FnMut() -> bool) {
    let start = Instant::now();
    while !happened() {
        assert!(start.elapsed() < PATIENCE, "gave up waiting for {what}");
        std::thread::sleep(Duration::from_millis(50));
    }
}

/// Runs `check` on all cases at once. They spend their time waiting.
pub(crate) fn side_by_side<T: Send>(cases: impl IntoIterator<Item = T>, check: impl Fn(T) + Sync) {
    std::thread::scope(|scope| {
        let check = &check;
        cases.into_iter().for_each(|case| drop(scope.spawn(move || check(case))));
    });
}

/// A program in the background. It is killed if the test ends first.
pub(crate) struct Running {
    child: Child,
    output: tempfile::TempDir,
}

impl Running {
    pub(crate) fn of(command: &mut Command) -> Self {
        let output = tempfile::tempdir().unwrap();
        let file = |name| File::create(output.path().join(name)).unwrap();
        let child =
            command.stdout(file("out")).stderr(file("err")).process_group(0).spawn().unwrap();
        Self { child, output }
    }

    pub(crate) fn pid(&self) -> Pid {
        Pid::from_child(&self.child)
    }

    pub(crate) fn signal(&self, signal: Signal) {
        kill_process(self.pid(), signal).unwrap();
    }

    pub(crate) fn signal_group(&self, signal: Signal) {
        kill_process_group(self.pid(), signal).unwrap();
    }

    pub(crate) fn stderr(&self) -> String {
        std::fs::read_to_string(self.output.path().join("err")).unwrap()
    }

    #[track_caller]
    pub(crate) fn wait_for(&mut self, text: &str) {
        let file = self.output.path().join("err");
        self.wait_until(text, || std::fs::read_to_string(&file).unwrap().contains(text));
    }

    /// Fails if the program ends first.
    #[track_caller]
    pub(crate) fn wait_until(&mut self, what: &str, happened: impl Fn() -> bool) {
        wait_until(what, || {
            let (ended, happened) = (self.has_ended(), happened());
            assert!(happened || !ended, "it ended before {what}:\n{}", self.stderr());
            happened
        });
    }

    pub(crate) fn has_ended(&mut self) -> bool {
        self.child.try_wait().unwrap().is_some()
    }

    #[track_caller]
    pub(crate) fn finish(mut self) -> Ran {
        wait_until("the program's end", || self.has_ended());
        let [stdout, stderr] =
            ["out", "err"].map(|name| std::fs::read(self.output.path().join(name)).unwrap());
        std::process::Output { status: self.child.wait().unwrap(), stdout, stderr }.into()
    }

    #[track_caller]
    pub(crate) fn kill(self) {
        self.signal(Signal::KILL);
        self.finish().exits(128 + Signal::KILL.as_raw());
    }
}

impl Drop for Running {
    fn drop(&mut self) {
        let _ = self.child.kill();
        let _ = self.child.wait();
    }
}
