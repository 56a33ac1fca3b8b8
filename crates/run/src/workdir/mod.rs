//! The one place that starts an engine's `init`, `plan`, `show` and `apply`.
//!
//! A [`Workdir`] is a root's own directory, or a generated root in a temporary one. In a root's
//! directory the engine has the user's environment, and the directory is left as it was found.

pub(crate) mod borrowed;
mod diagnostics;
pub(crate) mod files;
mod flags;
mod guest;
pub(crate) mod holder;
mod locking;
pub(crate) mod logs;
pub(crate) mod packages;
mod refusals;
pub(crate) mod scratch;
mod values;

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use tempfile::TempDir;
use terrace_apply_output::{Diagnostic, Exit};
use terrace_config::{EngineFlag, Instance, InstanceId, LOCK_FILE, LockedProvider, Project};
use terrace_engine::{Command, Engine, Env, Interrupt, Launcher, Output, Processes};
use terrace_plan_slice::Plan;
use terrace_review::Step;

use self::borrowed::Turn;
pub(crate) use self::diagnostics::as_lines;
pub use self::diagnostics::{
    engine_errors, engine_warnings, error_of, errors_of, file_from, from_config, warning_of,
};
pub use self::files::FileError;
use self::flags::Arguments;
pub use self::flags::command_of;
pub(crate) use self::flags::{flag_name, suits_a_group, takes_variables};
use self::guest::Guest;
pub use self::locking::Locking;
pub use self::logs::LogReader;
use self::logs::Logs;
use self::packages::Wanted;
pub use self::packages::{LockOptions, Locked};
pub use self::refusals::{FlagError, check_own_command};
pub(crate) use self::refusals::{check_flags, check_init};
use self::scratch::Scratch;
pub(crate) use self::values::VarFile;
pub use self::values::without_credentials;
use crate::events::Events;
use crate::{Options, Tools};

/// A directory that an engine works in, with all that its calls need. Dropping it removes its
/// files, and puts back what it has borrowed.
pub struct Workdir {
    /// Dropped first, since it moves files into `private`.
    turn: Option<Turn>,
    /// `None` if the engine runs its own providers.
    guest: Option<Guest>,
    engine: Engine,
    launcher: Arc<dyn Launcher>,
    interrupt: Interrupt,
    events: Arc<Events>,
    logs: Arc<Logs>,
    scratch: Arc<Scratch>,
    /// The instances that it works for, and their own directories.
    roots: Vec<InstanceId>,
    root_dirs: Vec<PathBuf>,
    dir: PathBuf,
    env: Env,
    arguments: Arguments,
    wanted: Wanted,
    /// The values that the engine would not find by itself, as a variable file.
    values: String,
    /// The part of `values` that `apply` needs again.
    apply_values: String,
    /// `None` for a generated root.
    own: Option<OwnDirectory>,
    private: TempDir,
    /// A plan holds the state and a variable may hold the key, so an encrypted root's stay in memory.
    memory: Option<TempDir>,
}

/// What is particular to a root's own directory.
struct OwnDirectory {
    /// The root's own data directory, if the engine must use that and not a private one.
    data_dir: Option<PathBuf>,
    /// What `init` made of the lock file, if it changed it.
    lock_file: Option<Vec<u8>>,
    /// Whether `init` can be run in the default workspace, if the root's does not exist yet.
    has_default_workspace: bool,
    /// Whether a turn is waited for however long it takes.
    is_patient: bool,
    /// Whether `init` and the commands that only read need the values of variables.
    evaluates_early: bool,
    /// Whether the engine may start a program of the user's, which expects the user's environment.
    runs_programs: bool,
}

impl Workdir {
    /// A root's own directory. `fed` has the values of the variables that other roots feed.
    pub fn in_root(
        tools: &Tools,
        project: &Project,
        options: &Options,
        engine: &Engine,
        instance: &Instance,
        fed: &BTreeMap<String, serde_json::Value>,
    ) -> Result<Self, FileError> {
        let mut workdir = Self::new(tools, project, engine, &[instance])?;
        workdir.dir.clone_from(&instance.dir);
        workdir.arguments = Arguments::in_root(options, instance, &workdir.env);
        workdir.wanted.add_modules_of(instance);
        workdir.values = values::given(instance, fed);
        workdir.apply_values = values::needed_again(instance, engine, fed, &workdir.env);
        if instance.encrypted {
            workdir.memory = Some(workdir.scratch.memory_dir()?);
        }

        let data_dir = data_dir(&instance.dir, &workdir.env);
        if instance.workspace != "default"
            || workdir.env.contains_key("TF_WORKSPACE")
            || data_dir.join("environment").exists()
        {
            workdir.set_env("TF_WORKSPACE", &instance.workspace);
        }
        workdir.own = Some(OwnDirectory {
            data_dir: Some(data_dir),
            lock_file: None,
            is_patient: true,
            evaluates_early: takes_variables(engine, instance, "init"),
            runs_programs: runs_programs(instance),
            has_default_workspace: !matches!(&*instance.backend.kind, "cloud" | "remote"),
        });
        if !needs_own_data_dir(instance, options) {
            workdir.use_private_data_dir();
        }
        files::make_dir(&workdir.data_stash())?;
        Ok(workdir)
    }

    /// An empty directory, for the caller to write a root that calls these members into.
    pub fn generated(
        tools: &Tools,
        project: &Project,
        options: &Options,
        engine: &Engine,
        members: &[&Instance],
    ) -> Result<Self, FileError> {
        let mut workdir = Self::new(tools, project, engine, members)?;
        files::make_dir(&workdir.dir)?;
        workdir.arguments = Arguments::generated(options, members[0], &workdir.env);
        // Estates are applied as they were planned, so their pace stays choudoufu's.
        if members[0].estate.is_none() {
            workdir.arguments.widen(options, members.len());
        }
        terrace_engine::anchor_paths(&mut workdir.env, &members[0].dir);
        workdir.env.retain(|name, _| name != "TF_WORKSPACE" && name != "TF_DATA_DIR");
        Ok(workdir)
    }

    /// Members share their environment, so that of the first serves for all.
    fn new(
        tools: &Tools,
        project: &Project,
        engine: &Engine,
        members: &[&Instance],
    ) -> Result<Self, FileError> {
        let scratch = tools.scratch(project)?;
        let (env, private) = (project.environment(members[0]), scratch.brief_dir()?);
        Ok(Self {
            turn: None,
            guest: None,
            engine: engine.clone(),
            launcher: Arc::new(Processes),
            interrupt: tools.interrupt().clone(),
            events: tools.events().clone(),
            logs: tools.logs().clone(),
            roots: members.iter().map(|member| member.id.clone()).collect(),
            root_dirs: members.iter().map(|member| member.dir.clone()).collect(),
            dir: private.path().join("root"),
            wanted: Wanted::providers_of(tools.packages(project)?, members, &env),
            scratch,
            env,
            arguments: Arguments::default(),
            values: String::new(),
            apply_values: String::new(),
            own: None,
            private,
            memory: None,
        })
    }

    /// Starts every process through `launcher`.
    pub fn set_launcher(&mut self, launcher: Arc<dyn Launcher>) {
        self.launcher = launcher;
    }

    /// Sets a variable of the engine's environment.
    pub fn set_env(&mut self, name: &str, value: &str) {
        self.env.insert(name.to_owned(), value.to_owned());
    }

    /// Gives a generated root the content of its variable file.
    pub(crate) fn set_values(&mut self, values: String) {
        self.values = values;
    }

    /// Keeps the engine out of the root's own data directory, where it starts no program.
    pub(crate) fn use_private_data_dir(&mut self) {
        self.own.iter_mut().for_each(|own| own.data_dir = None);
        self.set_env("TF_DATA_DIR", &self.data_stash().to_string_lossy());
    }

    /// Has a call fail rather than wait long for its turn, which may be with the engine whose
    /// provisioner started this very terrace.
    pub(crate) fn lose_patience(&mut self) {
        self.own.iter_mut().for_each(|own| own.is_patient = false);
    }

    /// Has calls go on after an interrupt, and report no steps.
    pub(crate) fn detach(&mut self) {
        (self.interrupt, self.events) = (Interrupt::default(), Arc::new(Events::silent()));
    }

    /// The engine's working directory.
    pub fn dir(&self) -> &Path {
        &self.dir
    }

    /// The path of a file that only the user can read, such as a plan.
    pub fn file(&self, name: &str) -> PathBuf {
        self.memory.as_ref().unwrap_or(&self.private).path().join(name)
    }

    /// Whether a path leads to one of terrace's own files, and not to one of the user's.
    pub fn is_private(&self, path: &Path) -> bool {
        path.starts_with(self.private.path())
    }

    /// The private data directory, or the place of the engine's entries between two turns.
    fn data_stash(&self) -> PathBuf {
        self.private.path().join("data")
    }

    /// Runs `init`.
    pub fn init(&mut self) -> Result<(), Vec<Diagnostic>> {
        check_init(&self.env).map_err(errors_of)?;
        self.take_turn().map_err(errors_of)?;
        let values = self.var_file(&self.values).map_err(errors_of)?;
        let mut command = self.command(self.arguments.init(self.early(&values)));
        let (events, roots) = (self.events.clone(), self.roots.clone());
        let mut output = events.step(Step::Init, &roots, || self.install(&command));
        // `init` refuses a workspace that does not exist yet, and `plan` does not.
        if output.is_err()
            && self.own.as_ref().is_some_and(|own| own.has_default_workspace)
            && let Some(workspace) = command.env.get_mut("TF_WORKSPACE")
            && workspace != "default"
        {
            "default".clone_into(workspace);
            output = events.step(Step::Init, &roots, || self.install(&command));
        }
        if let (Some(own), Some(turn)) = (&mut self.own, &mut self.turn) {
            own.lock_file = turn.note_init().map_err(errors_of)?;
        }
        self.turn.take_if(|turn| !turn.has_borrowed());
        output?;
        drop(values);
        match &self.guest {
            Some(Guest { packages: None, .. }) => self.leave_host(None),
            _ => Ok(()),
        }
    }

    /// Replaces the lock file. A root gets its own back when the turn ends.
    fn place_lock_file(&mut self, bytes: &[u8]) -> Result<(), FileError> {
        match &mut self.turn {
            Some(turn) => turn.place_lock_file(bytes),
            None => files::write_private(&self.dir.join(LOCK_FILE), bytes),
        }
    }

    /// The version of each provider that `init` selected, by source address.
    pub fn selected_providers(&mut self) -> Result<BTreeMap<String, String>, Vec<Diagnostic>> {
        self.resume().map_err(errors_of)?;
        let entries = LockedProvider::read_all(&self.dir).unwrap_or_default();
        Ok(entries.into_iter().map(|(source, locked)| (source, locked.version)).collect())
    }

    /// Plans into the private file `name`, and gives what the engine printed.
    pub fn plan(&mut self, name: &str) -> Result<Output, Vec<Diagnostic>> {
        self.plan_with(name, &[])
    }

    /// The same with more flags, which win over the user's.
    pub(crate) fn plan_with(
        &mut self,
        name: &str,
        flags: &[&str],
    ) -> Result<Output, Vec<Diagnostic>> {
        self.resume().map_err(errors_of)?;
        let (events, roots, file) = (self.events.clone(), self.roots.clone(), self.file(name));
        let args = |workdir: &Self, values: &VarFile| {
            let usual = workdir.arguments.plan(values.flag(), &file).into_iter();
            usual.chain(flags.iter().map(|flag| (*flag).to_owned())).collect()
        };
        events.step(Step::Plan, &roots, || self.call(args))
    }

    /// Reads the plan in the private file `name`, and refuses one that is marked as failed.
    pub fn show(&mut self, name: &str) -> Result<Plan, Vec<Diagnostic>> {
        let (events, roots, file) = (self.events.clone(), self.roots.clone(), self.file(name));
        let json =
            events.step(Step::Show, &roots, || self.read(&["show", "-json"], Some(&file)))?;
        let plan = Plan::parse(json.as_bytes()).map_err(errors_of)?;
        if plan.errored() {
            return Err(errors_of("the engine marked its plan as failed"));
        }
        Ok(plan)
    }

    /// Runs a command that changes nothing, such as `state pull`, and gives what it printed.
    pub fn read(&mut self, args: &[&str], file: Option<&Path>) -> Result<String, Vec<Diagnostic>> {
        let output = self.call(|workdir, values| {
            let words = args.iter().map(|arg| (*arg).to_owned()).chain(workdir.early(values));
            words.chain(file.map(|file| file.display().to_string())).collect()
        });
        Ok(output?.stdout)
    }

    /// Applies the plan in the private file `name`, and has `hear` follow the engine's output.
    ///
    /// An error means that the engine never started, and so changed nothing. A state that the
    /// engine prints after terrace has died goes to the file `last_words`.
    pub fn apply(
        &mut self,
        name: &str,
        last_words: Option<PathBuf>,
        hear: &mut dyn FnMut(terrace_engine::Event<'_>),
    ) -> Result<(Output, Exit), Diagnostic> {
        let attachment = self.attach_for_apply().map_err(|errors| error_of(as_lines(&errors)))?;
        self.resume().map_err(error_of)?;
        let values = self.var_file(&self.apply_values).map_err(error_of)?;
        let args = self.arguments.apply(values.flag(), &self.file(name));
        let command = guest::attached(self.command(args), attachment.as_ref());
        let command = Command { last_words, ..command };
        // An engine reads the lock file only as it starts, so the root's other instances need not
        // wait for the whole apply.
        let has_own_data = self.own.as_ref().is_some_and(|own| own.data_dir.is_some());
        let mut brief_turn = if has_own_data { None } else { self.turn.take() };
        let mut hear = |heard: terrace_engine::Event<'_>| {
            brief_turn.take_if(|_| starts_an_operation(heard));
            hear(heard);
        };
        let launch = || self.launch(&command, &mut hear);
        let output = match self.events.step(Step::Apply, &self.roots, launch) {
            Ok(output) => output,
            Err(
                error @ (terrace_engine::Error::Lost(_) | terrace_engine::Error::TooMuchOutput),
            ) => Output { code: None, stdout: String::new(), stderr: error.to_string() },
            Err(error) => return Err(error_of(error)),
        };
        self.finish_apply(attachment, &output);
        let exit = match output.code {
            Some(0) => Exit::Success,
            Some(1) => Exit::Failure,
            // A crash saves no final state, just as a kill does.
            _ => Exit::Killed,
        };
        Ok((output, exit))
    }

    /// A call for someone else to make, for as long as this lasts. It reads `TF_CLI_ARGS*` by
    /// itself. `args` is given the argument that names the variable file, if there is one.
    pub(crate) fn hand_over(
        &mut self,
        args: impl FnOnce(Option<String>) -> Vec<String>,
    ) -> Result<(Command, VarFile), FileError> {
        self.resume()?;
        let values = self.var_file(&self.values)?;
        Ok((self.stock_command(args(values.flag())), values))
    }

    /// Leaves the root's lock file as the engine has written it, since the user asked for that.
    pub(crate) fn keep_lock_file(&mut self) -> Result<(), FileError> {
        self.own.iter_mut().for_each(|own| own.lock_file = None);
        self.turn.iter_mut().try_for_each(Turn::keep_lock_file)
    }

    /// Leaves a root's directory as it was found, until the next call needs it.
    pub fn leave(&mut self) {
        self.turn = None;
    }

    /// Takes a turn again, if the engine needs something borrowed.
    fn resume(&mut self) -> Result<(), FileError> {
        let borrows = |own: &OwnDirectory| own.lock_file.is_some() || own.data_dir.is_some();
        if self.own.as_ref().is_some_and(borrows) { self.take_turn() } else { Ok(()) }
    }

    pub(crate) fn take_turn(&mut self) -> Result<(), FileError> {
        let (Some(own), None) = (&self.own, &self.turn) else { return Ok(()) };
        let on_wait = || {
            if own.is_patient {
                let root = &self.roots[0];
                self.events.warn(format!("{root} waits for another engine to leave its directory"));
            }
            own.is_patient
        };
        let data_dir = own.data_dir.as_deref();
        let mut turn = Turn::take(&self.scratch, &self.dir, data_dir, &self.interrupt, &on_wait)?;
        if let Some(bytes) = &own.lock_file {
            turn.place_lock_file(bytes)?;
        }
        if let Some(data_dir) = data_dir {
            turn.borrow_data_dir(data_dir, &self.data_stash())?;
        }
        self.turn = Some(turn);
        Ok(())
    }

    fn var_file(&self, text: &str) -> Result<VarFile, FileError> {
        VarFile::write(self.file("values.tfvars"), text)
    }

    /// The variable file for a command other than `plan` or `apply`, where the engine takes one.
    fn early(&self, values: &VarFile) -> Option<String> {
        if self.own.as_ref().is_some_and(|own| own.evaluates_early) { values.flag() } else { None }
    }

    fn runs_programs(&self) -> bool {
        self.own.as_ref().is_some_and(|own| own.runs_programs)
    }

    fn stock_command(&self, args: Vec<String>) -> Command {
        let mut command = self.engine.command(&self.dir, &self.env, args);
        command.env.insert("PWD".to_owned(), self.dir.display().to_string());
        command
    }

    /// A call whose arguments already say all that it should take from `TF_CLI_ARGS*`.
    fn command(&self, args: Vec<String>) -> Command {
        let (name, mut command) = (command_of(&args), self.stock_command(args));
        let stays = |flag: &EngineFlag| match name.as_str() {
            // Its own variable names platforms and mirrors, which terrace knows nothing of.
            "providers lock" => flag.variable != "TF_CLI_ARGS",
            _ => self.runs_programs() && self.arguments.may_be_repeated(flag, &name, &self.engine),
        };
        flags::withhold(&mut command.env, &name, stays);
        command
    }

    /// Runs a command, and keeps its log apart from its output.
    fn launch(
        &self,
        command: &Command,
        hear: &mut dyn FnMut(terrace_engine::Event<'_>),
    ) -> Result<Output, terrace_engine::Error> {
        let (mut command, name) = (command.clone(), command_of(&command.args));
        let others = if self.roots.len() > 1 { " and others" } else { "" };
        let label = format!("{name} in {}{others}", self.roots[0]);
        // A provisioner must not inherit a log file of terrace's. With -json the engine's errors
        // are on standard output, so all of standard error can count as the log.
        if name == "apply"
            && self.runs_programs()
            && logs::is_printed(&command.env)
            && command.args.iter().any(|arg| arg == "-json")
        {
            let mut hear = |heard: terrace_engine::Event<'_>| match heard {
                terrace_engine::Event::Stderr(line) => {
                    self.logs.print(&label, &format!("{line}\n"))
                }
                _ => hear(heard),
            };
            let output = self.launcher.launch(&command, &self.interrupt, &mut hear)?;
            return Ok(Output { stderr: "Its last words are in its log.".to_owned(), ..output });
        }
        let (dir, roots) = (&self.dir, &self.root_dirs);
        let call = logs::Call { label, dir, roots, spool: self.file("log") };
        let _relay = self.logs.route(&mut command.env, call).map_err(|error| {
            let (program, dir) = (command.program.clone(), dir.clone());
            terrace_engine::Error::Start { program, dir, cause: std::io::Error::other(error) }
        })?;
        self.launcher.launch(&command, &self.interrupt, hear)
    }

    fn succeed(&self, command: &Command) -> Result<Output, Vec<Diagnostic>> {
        let output = self.launch(command, &mut |_| {}).map_err(errors_of)?;
        if output.success() { Ok(output) } else { Err(engine_errors(&output)) }
    }
}

/// The data directory of an engine that runs in `root`.
fn data_dir(root: &Path, env: &Env) -> PathBuf {
    let named = env.get("TF_DATA_DIR").filter(|dir| !dir.is_empty());
    root.join(named.map_or(".terraform", String::as_str))
}

fn starts_an_operation(heard: terrace_engine::Event<'_>) -> bool {
    let terrace_engine::Event::Stdout(line) = heard else { return false };
    let event = terrace_apply_output::parse_json_line(line);
    matches!(event, Some(terrace_apply_output::Event::Started { .. }))
}

/// The user's environment for a call that concerns no root, such as `version`.
pub fn neutral_environment(user: &Env) -> Env {
    let mut env = user.clone();
    let about_a_root = ["TF_WORKSPACE", "TF_DATA_DIR", "TF_CLI_ARGS"];
    env.retain(|name, _| !about_a_root.iter().any(|start| name.starts_with(start)));
    env
}

/// Whether a root has a provisioner or an `external` data source. An estate's `apply` plans afresh,
/// and would take each flag that it finds in its environment twice.
fn runs_programs(instance: &Instance) -> bool {
    let mut blocks = instance.tree.modules().flat_map(|(_, module)| &module.written);
    instance.estate.is_none() && blocks.any(|block| block.runs_a_program())
}

/// A program would inherit a private data directory, and the `path.module` of a downloaded module
/// would spell it. A provisioner runs only in an apply.
pub(crate) fn needs_own_data_dir(instance: &Instance, options: &Options) -> bool {
    let mut blocks = instance.tree.modules().flat_map(|(_, module)| &module.written);
    let downloaded = instance.tree.nodes.iter().filter(|node| node.remote);
    let modules = downloaded.filter_map(|node| node.module.as_ref());
    let mut attributes = modules.flat_map(|it| &it.written).flat_map(|it| it.all_attributes());
    let uses_its_path = |expr: &terrace_config::syntax::Expr| {
        let found = terrace_config::eval::references(expr);
        found.iter().any(|it| it.root == "path" && it.name(0) == Some("module"))
    };
    let is_planned =
        |block: &terrace_config::syntax::Block| matches!(&*block.kind, "data" | "check");
    blocks.any(|block| block.runs_a_program() && (options.will_apply || is_planned(block)))
        || attributes.any(|it| it.expr.text().contains("path") && uses_its_path(&it.expr))
}
