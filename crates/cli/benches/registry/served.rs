//! `terrace serve` as a child process.

use std::io::{BufRead, BufReader};
use std::process::{Child, Command, Stdio};

use terrace_testkit::Repo;

/// Killed on drop, with no chance to finish anything.
pub(crate) struct Served {
    pub(crate) child: Child,
    pub(crate) url: String,
}

impl Served {
    /// Starts it in `repo`, with its log in `serve.log`, and waits until it listens.
    pub(crate) fn start(repo: &Repo, args: &[&str]) -> Self {
        let mut command = repo.command(env!("CARGO_BIN_EXE_terrace"), ".");
        command.arg("serve").args(args);
        Self::spawn(repo, command)
    }

    /// The same for any command that becomes `terrace serve`.
    pub(crate) fn spawn(repo: &Repo, mut command: Command) -> Self {
        let log = std::fs::File::options()
            .create(true)
            .append(true)
            .open(repo.path().join("serve.log"))
            .unwrap();
        let mut child = command.stdout(Stdio::piped()).stderr(log).spawn().unwrap();
        let mut line = String::new();
        BufReader::new(child.stdout.take().unwrap()).read_line(&mut line).unwrap();
        let served = Self { child, url: line.trim().rsplit(' ').next().unwrap().to_owned() };
        assert!(served.url.starts_with("http://"), "it did not start: {}", repo.read("serve.log"));
        served
    }
}

impl Drop for Served {
    fn drop(&mut self) {
        let _ = self.child.kill();
        let _ = self.child.wait();
    }
}
