//! One workload's repositories and servers, and what each contender runs there.

use std::fmt;
use std::fs::{self, File};
use std::path::{Path, PathBuf};
use std::process::Command;

use anyhow::{Context, Result, ensure};
use tempfile::TempDir;
use terrace_testkit::{Engine, Env, Moto, tools};

use super::generate::{self, BUCKET, EDITED, SLOW_OBJECTS};
use super::measure::{Measurement, measure};
use super::workload::{Content, Work, Workload};

#[derive(Clone, Copy, Debug, PartialEq, clap::ValueEnum)]
pub(super) enum Contender {
    Terrace,
    Terragrunt,
    /// The stock engine, in a single root
    OneRoot,
}

impl fmt::Display for Contender {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Contender::Terrace => "terrace",
            Contender::Terragrunt => "terragrunt",
            Contender::OneRoot => "one-root",
        })
    }
}

/// Each contender has its own copy of the roots. All share the states, so each plan that finds
/// nothing to do also confirms what terrace applied.
pub(super) struct Stage {
    workload: Workload,
    terrace: PathBuf,
    /// Terragrunt's limit, if it has one.
    parallelism: Option<usize>,
    env: Env,
    moto: Option<Moto>,
    scratch: TempDir,
}

impl Stage {
    /// Generates the roots, and applies them unless the work starts from empty states.
    pub(super) fn set(
        workload: Workload,
        terrace: &Path,
        parallelism: Option<usize>,
        keep: bool,
    ) -> Result<Stage> {
        eprintln!("{workload}: setting up");
        let mut scratch = TempDir::with_prefix("terrace-bench-")?;
        scratch.disable_cleanup(keep);
        if keep {
            eprintln!("{workload}: kept in {}", scratch.path().display());
        }
        let moto = workload.content.is_on_aws().then(Moto::start);
        let mut env = moto.as_ref().map_or_else(terrace_testkit::env, Moto::env);
        for (variable, dir) in [
            ("HOME", "home"),
            ("TF_PLUGIN_CACHE_DIR", "providers"),
            ("TERRACE_CACHE_DIR", "terrace-cache"),
        ] {
            let dir = scratch.path().join(dir);
            fs::create_dir(&dir)?;
            env.insert(variable.into(), dir.display().to_string());
        }
        let stage = Stage { workload, terrace: terrace.into(), parallelism, env, moto, scratch };

        stage.empty_states()?;
        for contender in [Contender::Terrace, Contender::Terragrunt, Contender::OneRoot] {
            generate::roots(workload, &stage.dir(contender), &stage.states())?;
        }
        generate::terragrunt_units(workload, &stage.dir(Contender::Terragrunt))?;
        if matches!(workload.work, Work::Plan | Work::Change) {
            stage.call(Contender::Terrace, &["apply", "--auto-approve"])?;
        }
        Ok(stage)
    }

    /// Fills a contender's caches. Returns false if the work means nothing for it.
    pub(super) fn warm_up(&self, contender: Contender) -> Result<bool> {
        let args: &[&str] = match (contender, self.workload.work) {
            (Contender::OneRoot, Work::List) => return Ok(false),
            (_, Work::List) => &["list"],
            (Contender::Terrace, _) => &["plan"],
            // The shared provider cache is not safe for many `init`s at once.
            (Contender::Terragrunt, _) if self.parallelism.is_none() => {
                &["run", "--all", "--parallelism", "1", "--", "init"]
            }
            (Contender::Terragrunt, _) => &["run", "--all", "--", "init"],
            (Contender::OneRoot, _) => &["init"],
        };
        self.call(contender, args).map(|_| true)
    }

    /// One timed run, with a check that it did the work. `turn` is different each time.
    pub(super) fn run(&self, contender: Contender, turn: u32) -> Result<Measurement> {
        let revision = format!("revision-{turn}-of-the-edit");
        match self.workload.work {
            Work::FirstApply => self.empty_states()?,
            Work::Change => generate::set_revision(&self.dir(contender), EDITED, &revision)?,
            Work::Plan | Work::List => {}
        }
        let measurement = self.call(contender, &self.arguments(contender))?;

        let all = contender != Contender::OneRoot;
        match (self.workload.work, &self.moto) {
            (Work::FirstApply, Some(moto)) => {
                let (found, due) = (moto.list(BUCKET), if all { self.workload.roots } else { 1 });
                ensure!(found.len() == due, "{contender} left {found:?}, and not {due} states");
            }
            (Work::FirstApply, None) => {
                for root in 0..if all { self.workload.roots } else { 1 } {
                    let state = fs::read_to_string(generate::state_file(&self.states(), root))?;
                    let complete = SLOW_OBJECTS.iter().all(|name| state.contains(name));
                    ensure!(complete, "{contender} left root {root} incomplete");
                }
            }
            (Work::Change, _) => {
                let parent = |root| generate::parent(self.workload.content, root);
                let follows = |&root: &usize| all && parent(root) == Some(EDITED);
                for root in (0..self.workload.roots).filter(follows).chain([EDITED]) {
                    let state = fs::read_to_string(generate::state_file(&self.states(), root))?;
                    ensure!(state.contains(&revision), "{contender} left root {root} unchanged");
                }
            }
            (Work::List, _) => {
                let last = generate::name(self.workload.roots - 1);
                let listed = fs::read_to_string(self.log(contender))?.contains(&last);
                ensure!(listed, "{contender} did not list {last}");
            }
            // A plan that finds something to do exits 2.
            _ => {}
        }
        Ok(measurement)
    }

    fn arguments(&self, contender: Contender) -> Vec<&'static str> {
        let work: &[&str] = match self.workload.work {
            Work::Plan => &["plan", "-detailed-exitcode"],
            Work::FirstApply | Work::Change => &["apply", "-auto-approve"],
            Work::List if contender == Contender::Terragrunt => return vec!["list", "--dag"],
            Work::List => &["list"],
        };
        match contender {
            // The warm-up ran `init`, which Terragrunt would repeat in roots without a provider.
            Contender::Terragrunt => [&["run", "--all", "--no-auto-init", "--"], work].concat(),
            Contender::Terrace | Contender::OneRoot => work.to_vec(),
        }
    }

    fn call(&self, contender: Contender, args: &[&str]) -> Result<Measurement> {
        let mut dir = self.dir(contender);
        let mut command = Command::new(match contender {
            Contender::Terrace => self.terrace.clone(),
            Contender::Terragrunt => tools::TERRAGRUNT.bin().join("terragrunt"),
            Contender::OneRoot => {
                dir.push(generate::name(if self.workload.work == Work::Change {
                    EDITED
                } else {
                    0
                }));
                Engine::Tofu.path()
            }
        });
        command.args(args).current_dir(dir).env_clear().envs(&self.env);
        if contender == Contender::Terragrunt {
            command.env("TG_NON_INTERACTIVE", "true").env("TG_TF_PATH", Engine::Tofu.path());
            if let Some(parallelism) = self.parallelism {
                command.env("TG_PARALLELISM", parallelism.to_string());
            }
        }
        if self.workload.content == Content::AwsOwnTags {
            // Less than one group of them would need, so that the budget has work to do.
            command.env("TERRACE_MEMORY", "2048");
        }
        let log = File::create(self.log(contender))?;
        measure(command.stdout(log.try_clone()?).stderr(log)).with_context(|| {
            let said = fs::read_to_string(self.log(contender)).unwrap_or_default();
            let lines: Vec<_> = said.lines().collect();
            let end = lines[lines.len().saturating_sub(40)..].join("\n");
            format!("{contender} {} failed on {}:\n{end}", args.join(" "), self.workload)
        })
    }

    fn empty_states(&self) -> Result<()> {
        if let Some(moto) = &self.moto {
            moto.reset();
            moto.create_bucket(BUCKET);
        }
        if self.states().exists() {
            fs::remove_dir_all(self.states())?;
        }
        Ok(fs::create_dir(self.states())?)
    }

    fn dir(&self, contender: Contender) -> PathBuf {
        self.scratch.path().join(contender.to_string())
    }

    fn log(&self, contender: Contender) -> PathBuf {
        self.dir(contender).with_extension("log")
    }

    fn states(&self) -> PathBuf {
        self.scratch.path().join("states")
    }
}
