//! A `choudoufu` for tests: a stand-in that wraps OpenTofu, or the real one if it is named.

use std::fs;
use std::path::PathBuf;

use serde_json::{Value, json};

use crate::{Engine, Env, Repo, text, tools};

/// Names a real choudoufu, for the same tests to run against.
const REAL: &str = "TERRACE_TEST_CHOUDOUFU";

/// A program named `choudoufu` on a repository's `PATH`. It logs its calls and fails on request.
///
/// The stand-in proves terrace's side of the contract, and nothing about choudoufu's.
pub struct Choudoufu {
    home: PathBuf,
}

/// One call of [`Choudoufu`].
#[derive(Clone, Debug)]
pub struct Call {
    /// The arguments.
    pub args: Vec<String>,
    /// The working directory.
    pub dir: PathBuf,
    /// The environment.
    pub env: Env,
}

impl Choudoufu {
    /// Puts the program first on the repository's `PATH`.
    pub fn install(repo: &mut Repo) -> Choudoufu {
        let home = repo.path().with_file_name("choudoufu");
        let (python, script) = (tools::MOTO.bin().join("python"), home.join("choudoufu.py"));
        repo.write(&script, include_str!("choudoufu.py"));
        let launch =
            format!("#!/bin/sh\nexec '{}' -I -S '{}' \"$@\"\n", text(&python), text(&script));
        repo.write_script(home.join("bin/choudoufu"), &launch);
        let path = format!("{}:{}", text(&home.join("bin")), repo.env["PATH"]);
        repo.env.insert("PATH".to_owned(), path);

        let real = std::env::var(REAL).ok().filter(|real| !real.is_empty());
        let real =
            real.map(|real| fs::canonicalize(real).expect("TERRACE_TEST_CHOUDOUFU is a path"));
        repo.write(
            home.join("settings.json"),
            json!({ "tofu": Engine::Tofu.path(), "real": real }).to_string(),
        );
        Choudoufu { home }
    }

    /// Has `version` give this release, or that of a development build if it is empty.
    pub fn claim_release(&self, release: &str) {
        self.set("release", release.into());
    }

    /// Fails the logged call with this number, counting from 1.
    pub fn fail_call(&self, number: usize) {
        self.set("fail", number.into());
    }

    /// Runs a shell command once, just before the next `apply`. Its own calls are not logged.
    pub fn before_apply(&self, command: &str) {
        self.set("before_apply", command.into());
    }

    /// Has the stand-in leave outputs out of a plan's `prior_state`.
    pub fn hide_prior_outputs(&self) {
        self.set("hide_prior_outputs", true.into());
    }

    /// The calls since the log was last taken. The log starts again, and so does its numbering.
    pub fn take_calls(&self) -> Vec<Call> {
        let path = self.home.join("calls.jsonl");
        let log = fs::read_to_string(&path).unwrap_or_default();
        fs::write(path, "").expect("the log is writable");
        let call = |line| {
            let (args, dir, env) = serde_json::from_str(line).expect("the log is JSON");
            Call { args, dir, env }
        };
        log.lines().map(call).collect()
    }

    fn set(&self, name: &str, value: Value) {
        let path = self.home.join("settings.json");
        let settings = fs::read(&path).expect("the settings are readable");
        let mut settings: Value = serde_json::from_slice(&settings).expect("the settings are JSON");
        settings[name] = value;
        fs::write(path, settings.to_string()).expect("the settings are writable");
    }
}
