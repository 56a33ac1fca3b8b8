//! A repository with a host, and engines that are attached to it.

use std::fs;
use std::path::{Path, PathBuf};
use std::process::{Child, Command, Stdio};
use std::time::{Duration, Instant};

use rustix::process::{Pid, Signal, kill_process};
use serde_json::Value;
use terrace_host::{Attachment, Call, Host, Program, Provider, REATTACH, Report};
use terrace_testkit::{Engine, Ran, Repo, tools};

pub(crate) const APPLY: &str = "apply -auto-approve -no-color";
pub(crate) const PLAN: &str = "plan -no-color";

pub(crate) struct Rig {
    pub(crate) host: Host,
    pub(crate) repo: Repo,
    pub(crate) engine: Engine,
    /// What each engine call asks of the host.
    pub(crate) call: Call,
}

/// An engine in the background.
pub(crate) struct Running {
    child: Child,
    pub(crate) attachment: Option<Attachment>,
}

impl Rig {
    pub(crate) fn new(engine: Engine, providers: &[&str], files: &[(&str, &str)]) -> Self {
        let repo = Repo::with(files);
        let call = Call { dir: repo.path().into(), env: repo.env.clone(), ..Call::default() };
        let mut rig = Self { host: start_host(&repo), repo, engine, call };
        providers.iter().for_each(|name| rig.add_provider(name, name, ""));
        rig
    }

    /// Hosts the provider `real` under `name`. It notes its process id in the file `started`, and
    /// then runs the shell commands `first`.
    pub(crate) fn add_provider(&mut self, name: &str, real: &str, first: &str) {
        let only = |dir: &Path| fs::read_dir(dir).unwrap().next().unwrap().unwrap().path();
        let tool = if real == "kubernetes" { tools::SERVER_PROVIDERS } else { tools::PROVIDERS };
        let versions = tool.installed().join("plugins/registry.opentofu.org/hashicorp").join(real);
        let (real, program) = (only(&only(&only(&versions))), self.home().join(name));
        let (started, real) = (self.home().join("started"), real.display());
        let script =
            format!("#!/bin/sh\necho $$ >>'{}'\n{first}\nexec '{real}'\n", started.display());
        self.repo.write_script(&program, &script);
        let registry = match self.engine {
            Engine::Tofu => "registry.opentofu.org",
            Engine::Terraform => "registry.terraform.io",
        };
        self.call.providers.push(Provider {
            source: format!("{registry}/hashicorp/{name}"),
            version: "6.0.0".to_owned(),
            program,
            hash: name.bytes().map(|byte| format!("{byte:02x}")).collect(),
        });
    }

    pub(crate) fn home(&self) -> PathBuf {
        self.repo.env["HOME"].clone().into()
    }

    pub(crate) fn restart_host(&mut self) {
        self.host = start_host(&self.repo);
    }

    pub(crate) fn keep_only(&mut self, types: &[&str]) {
        self.call.types = Some(types.iter().map(|&name| name.to_owned()).collect());
    }

    /// The ids of the providers' processes, oldest first.
    pub(crate) fn started(&self) -> Vec<u32> {
        let text = fs::read_to_string(self.home().join("started")).unwrap_or_default();
        text.lines().map(|line| line.parse().unwrap()).collect()
    }

    /// How many of them are alive.
    pub(crate) fn alive(&self) -> usize {
        self.started().into_iter().filter(|&pid| is_alive(pid)).count()
    }

    pub(crate) fn spawn(&self, root: &str, command: &mut Command) -> Running {
        let attachment =
            self.host.attach(&Call { root: root.into(), ..self.call.clone() }).unwrap();
        command.env(REATTACH, attachment.variable()).stdout(Stdio::piped()).stderr(Stdio::piped());
        Running { child: command.spawn().unwrap(), attachment: Some(attachment) }
    }

    pub(crate) fn start(&self, root: &str, line: &str) -> Running {
        self.spawn(root, self.repo.command(self.engine.path(), root).args(line.split(' ')))
    }

    /// Runs an engine that must succeed, and gives its output and how many processes it cost.
    #[track_caller]
    pub(crate) fn run(&self, root: &str, line: &str) -> (String, usize) {
        let (ran, report) = self.start(root, line).finish();
        let report = report.unwrap();
        assert_eq!(report.fault, None, "{ran}");
        (ran.success().stdout, report.started)
    }

    /// Starts an apply of [`waiting`], and returns once the provider is in its long step.
    pub(crate) fn apply_until_slow(&self, root: &str) -> Running {
        let mut command = self.repo.command(self.engine.path(), root);
        // The engine's output tells of a step well before the call is made, and its log just then.
        command.args(APPLY.split(' ')).env("TF_LOG_CORE", "trace");
        command.env("TF_LOG_PATH", "/proc/self/cwd/log");
        let (running, log) =
            (self.spawn(root, &mut command), self.repo.path().join(root).join("log"));
        eventually("the slow step", || {
            let text = fs::read_to_string(&log).unwrap_or_default();
            text.matches("GRPCProvider: ApplyResourceChange").count() == 2
        });
        running
    }

    /// The names of the resources that have an object in a root's state.
    pub(crate) fn stored(&self, root: &str) -> Vec<String> {
        let state: Value =
            serde_json::from_str(&self.repo.read(format!("{root}/terraform.tfstate"))).unwrap();
        let resources = state["resources"].as_array().unwrap().iter();
        let resources = resources.filter(|it| it["instances"][0]["attributes"]["id"].is_string());
        let mut names = Vec::from_iter(resources.map(|it| it["name"].as_str().unwrap().to_owned()));
        names.sort();
        names
    }
}

impl Running {
    pub(crate) fn signal(&self, signal: Signal) {
        kill(self.child.id(), signal);
    }

    /// The report is `None` if the host cannot give one.
    pub(crate) fn finish(self) -> (Ran, Option<Report>) {
        let ran = self.child.wait_with_output().unwrap().into();
        (ran, self.attachment.and_then(|attachment| attachment.finish().ok()))
    }
}

fn start_host(repo: &Repo) -> Host {
    let program = Program { path: env!("CARGO_BIN_EXE_terrace-host").into(), args: Vec::new() };
    let cache = Path::new(&repo.env["HOME"]).join("schemas");
    Host::start(&program, &cache, Path::new(&repo.env["TMPDIR"])).unwrap()
}

/// A root that creates `first`, and then takes this long over `slow`.
pub(crate) fn waiting(duration: &str) -> String {
    format!(
        "resource \"time_static\" \"first\" {{}}\n\
         resource \"time_sleep\" \"slow\" {{\n  create_duration = \"{duration}\"\n  \
         depends_on = [time_static.first]\n}}\n"
    )
}

pub(crate) fn kill(pid: u32, signal: Signal) {
    kill_process(Pid::from_raw(pid as i32).unwrap(), signal).unwrap();
}

pub(crate) fn is_alive(pid: u32) -> bool {
    fs::read_to_string(format!("/proc/{pid}/stat")).is_ok_and(|stat| !stat.contains(") Z "))
}

/// The deadline only turns a hang into a failure.
#[track_caller]
pub(crate) fn eventually(what: &str, holds: impl Fn() -> bool) {
    let start = Instant::now();
    while !holds() {
        assert!(start.elapsed() < Duration::from_secs(120), "never happened: {what}");
        std::thread::sleep(Duration::from_millis(50));
    }
}

#[track_caller]
pub(crate) fn assert_mentions(ran: &Ran, part: &str) {
    let text = format!("{}{}", ran.stdout, ran.stderr).replace('\n', " ");
    assert!(text.contains(part), "no {part:?} in:\n{ran}");
}
