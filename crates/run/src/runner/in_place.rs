//! The stock engine in a root's own directory, leaving that directory as it was.

use std::path::PathBuf;
use std::sync::Arc;

use terrace_apply_output::Diagnostic;
use terrace_config::{Instance, LOCK_FILE};
use terrace_engine::{Command, Engine, Env, Interrupt};
use terrace_statemgr::{Client, Locker};

use crate::calls::{self, VarFile};
use crate::loans::Loans;
use crate::scratch::private_dir;
use crate::{Error, Run};

/// How to call the engine for one instance.
pub(super) struct InPlace {
    pub(super) engine: Engine,
    root: PathBuf,
    /// A private directory of the run.
    pub(super) dir: PathBuf,
    env: Env,
    workspace: Option<String>,
    init_args: Vec<String>,
    /// Whether `init` itself needs the workspace, and so cannot be run in the default one.
    init_in_workspace: bool,
    pub(super) has_lock_file: bool,
    /// Whether it uses the root's own `.terraform`, which its other instances share.
    pub(super) shares_data: bool,
    /// The values that the engine would not find by itself, as a variable file.
    pub(super) values: String,
    /// For variable and plan files. A plan holds the state and a variable may hold the key, so
    /// those of an encrypted root stay in memory.
    pub(super) files: tempfile::TempDir,
    loans: Arc<Loans>,
}

impl InPlace {
    pub(super) fn new(run: &Run<'_>, instance: &Instance, engine: &Engine) -> Result<Self, Error> {
        let scratch = &run.tools.scratch;
        let dir = scratch.fresh_dir()?;
        let mut env = calls::environment(&run.project.environment(instance));
        let shares_data = calls::needs_own_data_dir(instance);
        let mut init_args = instance.backend.init_args.clone();
        init_args.extend(calls::passed_on(&instance.engine_args.init));
        if shares_data {
            scratch.borrow(&instance.dir.join(".terraform/terraform.tfstate"))?;
            init_args.push("-reconfigure".to_owned());
        } else {
            env.insert("TF_DATA_DIR".to_owned(), dir.join("data").display().to_string());
        }
        let values = calls::given_values(instance);
        let files =
            if instance.encrypted { scratch.memory_dir()? } else { private_dir(&dir, "files-")? };
        Ok(Self {
            files,
            loans: scratch.loans.clone(),
            engine: engine.clone(),
            root: instance.dir.clone(),
            dir,
            env,
            workspace: Some(instance.workspace.clone()).filter(|name| name != "default"),
            init_args,
            init_in_workspace: matches!(instance.backend.kind.as_str(), "cloud" | "remote"),
            has_lock_file: scratch.borrow(&instance.dir.join(LOCK_FILE))?,
            shares_data,
            values,
        })
    }

    pub(super) fn command(&self, args: impl IntoIterator<Item = String>) -> Command {
        let mut command = self.engine.command(&self.root, &self.env, args);
        command.env.extend(self.workspace.clone().map(|name| ("TF_WORKSPACE".to_owned(), name)));
        command
    }

    pub(super) fn init(
        &self,
        cache: &calls::Cache,
        interrupt: &Interrupt,
        values: &VarFile,
    ) -> Result<(), Vec<Diagnostic>> {
        let fixed = ["init", "-input=false", "-no-color"].map(String::from);
        let mut command =
            self.command(fixed.into_iter().chain(self.init_args.clone()).chain(self.early(values)));
        if !self.init_in_workspace {
            // `init` refuses a workspace that does not exist yet, and `plan` does not.
            command.env.remove("TF_WORKSPACE");
        }
        let output = cache.init(interrupt, command, self.has_lock_file);
        self.loans.note(&self.root);
        output.map(drop)
    }

    /// The variable file for a command other than `plan` or `apply`, where the engine takes one.
    pub(super) fn early(&self, values: &VarFile) -> Option<String> {
        values.flag().filter(|_| calls::evaluates_early(&self.engine))
    }
}

/// Reads a state that only the stock engine can reach or decrypt. The plain text stays in memory.
pub(crate) struct Puller {
    place: InPlace,
    cache: calls::Cache,
    interrupt: Interrupt,
    ready: bool,
}

impl Puller {
    pub(crate) fn new(run: &Run<'_>, instance: &Instance, engine: &Engine) -> Result<Self, Error> {
        let mut place = InPlace::new(run, instance, engine)?;
        place.env.insert("TF_DATA_DIR".to_owned(), place.dir.join("data").display().to_string());
        let cache = calls::Cache::new(run.tools, &place.env, &instance.dir)?;
        // Not the run's own: a state is read after an interrupt too.
        Ok(Self { place, cache, interrupt: Interrupt::default(), ready: false })
    }

    fn pull(&mut self) -> Result<String, Vec<Diagnostic>> {
        let values =
            VarFile::write(self.place.files.path(), &self.place.values).map_err(calls::failed)?;
        if !self.ready {
            self.place.init(&self.cache, &self.interrupt, &values)?;
            self.ready = true;
        }
        let args = ["state", "pull"].map(String::from).into_iter().chain(self.place.early(&values));
        Ok(calls::succeed(&self.interrupt, self.place.command(args))?.stdout)
    }
}

impl Client for Puller {
    fn get(&mut self) -> Result<Option<Vec<u8>>, terrace_statemgr::Error> {
        let text = self
            .pull()
            .map_err(|errors| terrace_statemgr::Error::Unavailable(calls::lines(&errors)))?;
        // With no state the engine prints nothing, or one that was never written.
        let unwritten = |state: terrace_statefile::State| state.serial() == 0 && state.is_empty();
        let absent = text.trim().is_empty()
            || terrace_statefile::State::parse(text.as_bytes()).is_ok_and(unwritten);
        Ok((!absent).then(|| text.into_bytes()))
    }

    fn put(&mut self, _: &[u8]) -> Result<(), terrace_statemgr::Error> {
        Err(terrace_statemgr::Error::Denied("only the stock engine writes this state".to_owned()))
    }

    fn delete(&mut self) -> Result<(), terrace_statemgr::Error> {
        self.put(&[])
    }

    fn locker(&mut self) -> Option<&mut dyn Locker> {
        None
    }
}
