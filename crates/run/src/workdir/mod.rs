//! The one place that starts an engine's `init`, `plan`, `show` and `apply`.
//!
//! A [`Workdir`] is a root's own directory, or a generated root in a temporary one. In a root's
//! directory the engine has the user's environment, and the directory is left as it was found.

pub(crate) mod borrowed;
mod calls;
mod diagnostics;
pub(crate) mod files;
mod flags;
pub(crate) mod holder;
mod host_use;
mod launch;
mod locking;
pub(crate) mod logs;
pub(crate) mod packages;
mod refusals;
pub(crate) mod scratch;
mod stand_in;
mod terragrunt;
mod turns;
mod validating;
mod values;

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use serde_json::json;
use tempfile::TempDir;
use terrace_config::{Instance, InstanceId, Project};
use terrace_engine::{Engine, Env, Interrupt, Launcher, Processes};

use self::borrowed::Turn;
pub(crate) use self::diagnostics::{as_lines, from_config, placed};
pub use self::diagnostics::{
    engine_errors, engine_warnings, error_of, errors_of, file_from, warning_of,
};
pub use self::files::FileError;
use self::flags::Arguments;
pub use self::flags::command_of;
pub(crate) use self::flags::{flag_name, suits_a_group, takes_variables};
use self::host_use::HostUse;
pub use self::locking::Locking;
pub use self::logs::LogReader;
use self::logs::Logs;
use self::packages::Wanted;
pub use self::packages::{LockOptions, Locked};
pub use self::refusals::{FlagError, check_own_command};
pub(crate) use self::refusals::{check_flags, check_init};
use self::scratch::Scratch;
pub(crate) use self::terragrunt::errors_as_printed;
pub use self::values::without_credentials;
pub(crate) use self::values::{VarFile, without_variables};
use crate::events::Events;
use crate::{Options, Tools};

/// A directory that an engine works in, with all that its calls need. Dropping it removes its
/// files, and puts back what it has borrowed.
pub struct Workdir {
    /// Dropped first, since it moves files into `private`.
    turn: Option<Turn>,
    /// `None` if the engine runs its own providers.
    host_use: Option<HostUse>,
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
    /// What the engine reads in place of the root's files, for a preview.
    stand_in: Option<stand_in::Places>,
    private: TempDir,
    /// The place of plans and variable files, if that is not `private`. A plan holds the state and a
    /// variable may hold the key, so an encrypted root's stay in memory.
    files: Option<TempDir>,
}

/// What is particular to a root's own directory.
struct OwnDirectory {
    /// The root's own data directory, if the engine must use that and not a private one.
    data_dir: Option<PathBuf>,
    /// What `init` made of the lock file, if it changed it.
    lock_file: Option<Vec<u8>>,
    /// Whether `init` can be run in the default workspace, if the root's does not exist yet.
    has_default_workspace: bool,
    /// What an earlier `init` would have recorded, for a `local` block over stored workspaces.
    backend_record: Option<String>,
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
            workdir.files = Some(workdir.scratch.memory_dir()?);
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
            backend_record: local_backend_record(instance),
            is_patient: true,
            evaluates_early: takes_variables(engine, instance, "init"),
            runs_programs: runs_programs(instance),
            has_default_workspace: !instance.backend.traits().runs_on_server,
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
            host_use: None,
            engine: engine.clone(),
            launcher: Arc::new(Processes),
            interrupt: tools.interrupt().clone(),
            events: tools.events().clone(),
            logs: tools.logs().clone(),
            roots: members.iter().map(|member| member.id.clone()).collect(),
            root_dirs: members.iter().map(|member| member.own_dir().to_owned()).collect(),
            dir: private.path().join("root"),
            wanted: Wanted::providers_of(tools.packages(project)?, members, &env),
            scratch,
            env,
            arguments: Arguments::default(),
            values: String::new(),
            apply_values: String::new(),
            own: None,
            stand_in: None,
            private,
            files: None,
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

    /// Keeps plans and variable files in a private directory under `home`, unless they must stay
    /// in memory.
    pub fn keep_files_in(&mut self, home: &Path) -> Result<(), FileError> {
        if self.files.is_none() {
            self.files = Some(files::private_dir(home, "terrace-")?);
        }
        Ok(())
    }

    /// The data directory that the engine has in place of the root's own, if it has one.
    pub fn private_data_dir(&self) -> Option<PathBuf> {
        self.own.as_ref()?.data_dir.is_none().then(|| self.data_stash())
    }

    /// The engine's working directory.
    pub fn dir(&self) -> &Path {
        &self.dir
    }

    /// The path of a file that only the user can read, such as a plan.
    pub fn file(&self, name: &str) -> PathBuf {
        self.files.as_ref().unwrap_or(&self.private).path().join(name)
    }

    /// Whether a path leads to one of terrace's own files, and not to one of the user's.
    pub fn is_private(&self, path: &Path) -> bool {
        path.starts_with(self.private.path())
    }

    /// The private data directory, or the place of the engine's entries between two turns.
    fn data_stash(&self) -> PathBuf {
        self.private.path().join("data")
    }
}

/// A first `init` with a `local` block asks to migrate the workspaces under `terraform.tfstate.d`
/// onto themselves, and fails with no input. Each of terrace's is a first one, unless given this.
fn local_backend_record(instance: &Instance) -> Option<String> {
    let (backend, has_block) = (&instance.backend, instance.tree.root().backend.is_some());
    let has_workspaces = instance.dir.join("terraform.tfstate.d").is_dir();
    let setting = |name: &str| backend.config.get(name);
    let config = json!({ "path": setting("path"), "workspace_dir": setting("workspace_dir") });
    let record =
        json!({ "version": 3, "backend": { "type": "local", "config": config, "hash": 0 } });
    (backend.kind == "local" && has_block && has_workspaces).then(|| record.to_string())
}

/// The data directory of an engine that runs in `root`.
pub fn data_dir(root: &Path, env: &Env) -> PathBuf {
    let named = env.get("TF_DATA_DIR").filter(|dir| !dir.is_empty());
    root.join(named.map_or(".terraform", String::as_str))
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
/// would spell it. A `source` may name the root's own. A provisioner runs only in an apply.
pub(crate) fn needs_own_data_dir(instance: &Instance, options: &Options) -> bool {
    let mut blocks = instance.tree.modules().flat_map(|(_, module)| &module.written);
    let downloaded = instance.tree.nodes.iter().filter(|node| node.remote);
    let modules = downloaded.filter_map(|node| node.module.as_ref());
    let mut attributes = modules.flat_map(|it| &it.written).flat_map(|it| it.all_attributes());
    let uses_its_path = |expr: &terrace_hcl::syntax::Expr| {
        let found = terrace_hcl::eval::references(expr);
        found.iter().any(|it| it.root == "path" && it.name(0) == Some("module"))
    };
    let is_planned = |block: &terrace_hcl::syntax::Block| matches!(&*block.kind, "data" | "check");
    blocks.any(|block| block.runs_a_program() && (options.will_apply || is_planned(block)))
        || attributes.any(|it| it.expr.text().contains("path") && uses_its_path(&it.expr))
        || instance.tree.calls_into_a_download()
}
