//! Where and how the engine is called: in a generated root, or in one estate's own directory.

use std::collections::BTreeMap;
use std::fmt::Write as _;
use std::path::PathBuf;

use terrace_apply_output::{Diagnostic, Event};
use terrace_compose::member_name;
use terrace_config::eval::Value;
use terrace_config::{InstanceId, LOCK_FILE};
use terrace_engine::{Command, Output};
use terrace_run::calls::{self, Cache, VarFile};
use terrace_run::{Job, PlanFailure, Step};

use crate::{Launcher, root};

/// Dropping it removes all that was made for it.
pub(crate) struct Workplace {
    /// The engine, its working directory and its environment.
    base: Command,
    /// Holds the generated root and the plan files.
    private: PathBuf,
    has_lock_file: bool,
    /// The members' module names, by position. Empty for an estate that runs alone.
    pub(crate) names: Vec<String>,
    pub(crate) values: VarFile,
}

impl Workplace {
    pub(crate) fn new(job: &Job<'_>) -> Result<Self, terrace_run::Error> {
        let first = job.members[0];
        let private = job.tools.private_dir()?;
        let mut env = calls::environment(&job.project.environment(first));
        // Any other value would enrol each call in a run that choudoufu joins by itself.
        env.insert("CHOUDOUFU_JOINT_RUN".to_owned(), "off".to_owned());
        let mut place = Self {
            base: job.engine.command(&first.dir, &env, [""; 0]),
            values: VarFile::write(&private, "")?,
            private,
            has_lock_file: false,
            names: Vec::new(),
        };
        if job.alone { place.prepare_alone(job) } else { place.generate(job) }.map(|()| place)
    }

    fn prepare_alone(&mut self, job: &Job<'_>) -> Result<(), terrace_run::Error> {
        let instance = job.members[0];
        if !calls::needs_own_data_dir(instance) {
            self.base.env.insert("TF_DATA_DIR".to_owned(), self.file("data"));
        }
        if instance.workspace != "default" {
            self.base.env.insert("TF_WORKSPACE".to_owned(), instance.workspace.clone());
        }
        self.has_lock_file = job.tools.restore_later(&instance.dir.join(LOCK_FILE))?;
        let mut values = calls::given_values(instance);
        for (name, value) in &job.fed {
            let _ = writeln!(
                values,
                "{name} = {}",
                Value::from_json(value).to_hcl().unwrap_or_default()
            );
        }
        self.values = VarFile::write(&self.private, &values)?;
        Ok(())
    }

    fn generate(&mut self, job: &Job<'_>) -> Result<(), terrace_run::Error> {
        let dir = self.private.join("root");
        let lock = root::lock_file(&job.members);
        let write = || {
            std::fs::create_dir(&dir)?;
            std::fs::write(dir.join("main.tf"), root::main(&dir, &job.members))?;
            if lock.is_empty() { Ok(()) } else { std::fs::write(dir.join(LOCK_FILE), &lock) }
        };
        write().map_err(|source| terrace_run::Error::Io { path: dir.clone(), source })?;
        self.names = job.members.iter().map(|member| member_name(&member.id)).collect();
        (self.base.dir, self.has_lock_file) = (dir, !lock.is_empty());
        Ok(())
    }

    /// The engine's working directory.
    pub(crate) fn dir(&self) -> &std::path::Path {
        &self.base.dir
    }

    /// The path of a file that only the user can read.
    pub(crate) fn file(&self, name: &str) -> String {
        self.private.join(name).display().to_string()
    }

    pub(crate) fn command(&self, args: impl IntoIterator<Item = String>) -> Command {
        Command { args: args.into_iter().collect(), ..self.base.clone() }
    }

    pub(crate) fn init(
        &self,
        job: &Job<'_>,
        launcher: &dyn Launcher,
    ) -> Result<(), Vec<Diagnostic>> {
        let first = job.members[0];
        let mut command = self.command(["init", "-input=false", "-no-color"].map(String::from));
        command.args.extend(users(&first.engine_args.init));
        if job.alone {
            command.args.extend(first.backend.init_args.iter().cloned().chain(self.values.flag()));
            command.env.remove("TF_WORKSPACE");
        }
        let cache = Cache::of_user(&command.env, &first.dir);
        let _filling = cache.as_ref().map(Cache::lock);
        cache.iter().for_each(|cache| cache.point(&mut command.env, self.has_lock_file));
        job.tools.step(Step::Init, &ids(job), || succeed(job, launcher, &command)).map(drop)
    }

    /// A `plan` or an `apply`. choudoufu plans afresh when it applies, and takes nothing but the
    /// approval from the plan file, so both get the mode, the user's flags and the values.
    pub(crate) fn planning(&self, job: &Job<'_>, verb: &str, last: String) -> Command {
        let own = &job.members[0].engine_args;
        let mut command = self.command([verb, "-input=false", "-no-color"].map(String::from));
        command.args.extend(users(&own.plan).into_iter().chain(users(&job.options.engine_args)));
        if verb == "apply" {
            command.args.extend(users(&own.apply));
        }
        let mode = job.options.mode.flag().map(String::from);
        command.args.extend(mode.into_iter().chain(self.values.flag()).chain([last]));
        command
    }

    pub(crate) fn show(&self, format: &str, file: &str) -> Command {
        let args = ["show", format].map(String::from).into_iter();
        self.command(args.chain(self.values.flag()).chain([self.file(file)]))
    }

    /// The position of the member that an event is about, and the event in that member's addresses.
    pub(crate) fn owner(&self, event: Event) -> Option<(usize, Event)> {
        if self.names.is_empty() {
            return event.address().is_some().then_some((0, event));
        }
        let (name, event) = event.into_member()?;
        Some((self.names.iter().position(|other| *other == name)?, event))
    }

    /// Gives each diagnostic to the member whose address it names, or that alone has its file.
    pub(crate) fn attribute(&self, job: &Job<'_>, diagnostics: Vec<Diagnostic>) -> PlanFailure {
        let (mut blamed, mut general) = (BTreeMap::<_, Vec<_>>::new(), Vec::new());
        for mut diagnostic in diagnostics {
            let file = diagnostic.file.take().map(|file| calls::file_from(self.dir(), &file));
            let file = file.filter(|file| !file.starts_with(&self.private));
            diagnostic.file = file.map(|file| job.project.name_of(&file));
            diagnostic.line = diagnostic.line.filter(|_| diagnostic.file.is_some());
            let has_file = |at: &usize| {
                diagnostic
                    .file
                    .as_ref()
                    .is_some_and(|file| job.members[*at].sources.contains_key(file))
            };
            let holders: Vec<_> = (0..job.members.len()).filter(has_file).collect();
            match (self.owner(Event::Diagnostic(diagnostic.clone())), &holders[..]) {
                (Some((at, Event::Diagnostic(own))), _) => blamed.entry(at).or_default().push(own),
                (_, &[at]) => blamed.entry(at).or_default().push(diagnostic),
                _ => general.push(diagnostic),
            }
        }
        PlanFailure { blamed, general }
    }
}

impl Drop for Workplace {
    fn drop(&mut self) {
        let _ = std::fs::remove_dir_all(&self.private);
    }
}

pub(crate) fn ids(job: &Job<'_>) -> Vec<InstanceId> {
    job.members.iter().map(|member| member.id.clone()).collect()
}

/// Runs a command, and gives its errors if it fails.
pub(crate) fn succeed(
    job: &Job<'_>,
    launcher: &dyn Launcher,
    command: &Command,
) -> Result<Output, Vec<Diagnostic>> {
    let output =
        launcher.launch(command, job.tools.interrupt(), &mut |_| {}).map_err(calls::failed)?;
    if output.success() { Ok(output) } else { Err(calls::errors(&output)) }
}

/// The user's arguments, without those about locks: an estate has none.
fn users(args: &[String]) -> Vec<String> {
    let mut args = calls::passed_on(args);
    let mut kept = Vec::new();
    while let Some(arg) = args.next() {
        match calls::flag_name(&arg) {
            Some("lock-timeout") if !arg.contains('=') => drop(args.next()),
            Some("lock" | "lock-timeout" | "input" | "auto-approve") => {}
            _ => kept.push(arg),
        }
    }
    kept
}
