//! An instance: a root with one workspace, backend setting and set of variables.

mod analyse;
mod arguments;
mod backend;
mod edits;
pub(crate) mod engine;
pub(crate) mod estate;
mod estate_name;
mod flow;
mod lock;
mod opened;
mod record;
mod variables;
mod workspace;

use std::borrow::Borrow;
use std::cell::RefCell;
use std::collections::{BTreeMap, BTreeSet};
use std::fmt;
use std::path::{Path, PathBuf};
use std::sync::{Mutex, PoisonError};

use serde::{Deserialize, Serialize};

pub(crate) use analyse::Analyser;
pub(crate) use backend::may_hide_a_backend;
pub use estate::{Estate, EstateRead};
pub use flow::{TimedPlace, TimedValue};
pub use lock::{LOCK_FILE, LockedProvider};
pub(crate) use opened::PathPattern;
pub(crate) use variables::is_automatic;

use crate::eval::Value;
use crate::settings::Recipe;
use crate::syntax::{Block, Expr};
use crate::terragrunt::Unit;
use crate::tree::{self, Evaluator, Globals, Memo};
use crate::{Diagnostic, Dialect, Location, Read, Tree};

/// A root with one workspace, backend setting and set of variables: one state.
pub struct Instance {
    /// The root's path, or `path@name` where the root has several instances.
    pub id: InstanceId,
    /// The root's path from the top, with `/`; `.` for the top itself.
    pub path: String,
    /// The real directory of its configuration. For a unit, that is a temporary copy.
    pub dir: PathBuf,
    /// What is particular to it, if it is a Terragrunt unit.
    pub unit: Option<Unit>,
    /// The name that `instances` in `terrace.toml` gives it.
    pub name: Option<String>,
    /// Whether only a pattern under `instances` gives it, as for a pull request's own environment.
    pub is_short_lived: bool,
    /// The place of its name in `stages`, from 1.
    pub stage: Option<usize>,
    /// Whether `terrace.toml` says that its plan is a destroy.
    pub destroy: bool,
    /// The engine's workspace, `default` unless something selects another.
    pub workspace: String,
    /// Whether `terrace.toml` names that workspace.
    pub workspace_is_fixed: bool,
    /// What the engine's `workspace select` chose in the root, unless that is `default` or
    /// `TF_WORKSPACE` overrides it.
    pub selected_workspace: Option<String>,
    /// The problem that `TF_WORKSPACE` names another workspace than `terrace.toml` does.
    pub(crate) workspace_conflict: Option<Diagnostic>,
    /// The engine that runs it.
    pub engine: EngineChoice,
    /// What `terrace.toml` adds to the caller's environment.
    pub env: BTreeMap<String, String>,
    /// What is left of `TF_CLI_ARGS*` once variables and backend settings are taken out.
    pub engine_args: EngineArgs,
    /// Where its state lives.
    pub backend: Backend,
    /// What it declares, if it is a choudoufu estate. It then has no state.
    pub estate: Option<Estate>,
    /// The declared variables that some source sets. Those left at their default are absent.
    pub inputs: BTreeMap<String, Input>,
    /// Variables fed by another instance's output, as `variable -> (instance, output)`.
    /// They are not in `inputs`, and evaluate as unknown.
    pub fed_inputs: BTreeMap<String, (InstanceId, String)>,
    /// The same as they are written, before the roots that they name are found.
    pub(crate) fed_variables: Vec<crate::project::FedVariable>,
    /// The lock file's entries, by full source address.
    pub locked_providers: BTreeMap<String, LockedProvider>,
    /// The SHA-256, in hex, of every configuration file of the root and its modules. A local file
    /// is named from the top, a downloaded one as `source@version/file`.
    pub sources: BTreeMap<String, String>,
    /// Further files that matter, named from the top: variable, backend, lock and version files,
    /// link targets, and files that functions read during the analysis.
    pub watched: BTreeSet<String>,
    /// Whether OpenTofu encrypts its state, by an `encryption` block or `TF_ENCRYPTION`.
    pub encrypted: bool,
    /// Whether `terrace.toml` says to run it alone.
    pub alone: bool,
    /// Whether it runs only when named.
    pub manual: bool,
    /// Globs over the addresses that must not be deleted or replaced.
    pub protect: Vec<String>,
    /// Entries of `terrace.toml` that fit nothing, and may be meant for it. They forbid any change of it.
    pub lapsed_settings: Vec<Diagnostic>,
    /// The instances that its `last_applied` names.
    pub last_applied: BTreeSet<InstanceId>,
    /// Commands to run after it is planned.
    pub after_plan: Vec<String>,
    /// Commands to run after it is applied.
    pub after_apply: Vec<String>,
    /// The root module and the modules that it calls.
    pub tree: Tree,
    /// Its `terraform_remote_state` blocks, in the order of the tree.
    pub reads: Vec<Read>,
    /// Errors that stop it from being planned.
    pub problems: Vec<Diagnostic>,
    /// How many of the problems come from the instance itself, and not from linking it to others.
    pub(crate) own_problems: usize,
    pub(crate) warnings: Vec<Diagnostic>,
    /// The required variables that nothing sets.
    pub(crate) missing: Vec<String>,
    pub(crate) recipe: Recipe,
    globals: Globals,
    memo: Mutex<RefCell<Memo>>,
}

impl Instance {
    /// Its directory in the repository.
    pub fn own_dir(&self) -> &Path {
        self.unit.as_ref().map_or(&self.dir, |unit| &unit.dir)
    }

    /// Where the engine runs when it is applied, which is what `path.cwd` gives.
    pub fn working_dir(&self) -> &Path {
        &self.globals.cwd
    }

    /// Whether its state is a file that is found from [`Instance::working_dir`].
    pub fn has_state_in_working_dir(&self) -> bool {
        let setting = if self.workspace == "default" { "path" } else { "workspace_dir" };
        let path = self.backend.config.get(setting).and_then(|path| path.as_str());
        self.backend.kind == "local" && !path.is_some_and(|path| path.starts_with('/'))
    }

    /// The outputs of other instances that may reach a variable. `None` stands for any output.
    pub fn outputs_feeding<'a>(
        &'a self,
        variable: &'a str,
    ) -> impl Iterator<Item = (&'a InstanceId, Option<&'a String>)> {
        let fed = self.fed_inputs.get(variable).map(|(id, output)| (id, Some(output)));
        let uses = self.unit.iter().flat_map(|unit| &unit.uses);
        let uses = uses.filter(move |used| used.variable.as_deref() == Some(variable));
        fed.into_iter().chain(uses.map(|used| (&used.from, used.path.first())))
    }

    /// The value of an expression in the scope of a node of [`Instance::tree`].
    ///
    /// It is unknown where it could differ between the instances of that module.
    pub fn evaluate(&self, node: usize, expr: &Expr) -> Value {
        let memo = self.memo.lock().unwrap_or_else(PoisonError::into_inner);
        Evaluator::new(&self.tree, &self.globals, &memo).in_node(node, expr)
    }

    /// An evaluator that keeps what it works out in `memo`.
    pub(crate) fn evaluator<'a>(&'a self, memo: &'a RefCell<Memo>) -> Evaluator<'a> {
        Evaluator::new(&self.tree, &self.globals, memo)
    }

    /// Whether an expression may depend on a sensitive, ephemeral or `credentials` variable.
    pub fn is_secret(&self, node: usize, expr: &Expr) -> bool {
        tree::is_secret(&self.tree, &self.recipe.credentials, node, expr)
    }

    /// The known values of its variables, defaults included. Some may be secret.
    pub fn variables(&self) -> serde_json::Map<String, serde_json::Value> {
        let known = |(name, value): (&String, &Value)| Some((name.clone(), value.to_json()?));
        self.globals.variables.iter().filter_map(known).collect()
    }

    /// Whether it has the sources and the values of an `earlier` analysis, and no problem.
    pub fn has_the_files_of(&self, earlier: &Self) -> bool {
        fn values(instance: &Instance) -> impl Iterator<Item = (&String, &String)> {
            instance.inputs.iter().map(|(name, input)| (name, &input.hcl))
        }
        let [now, then] =
            [self, earlier].map(|it| it.unit.as_ref().map(|unit| (&unit.bound, &unit.made_from)));
        self.problems.is_empty()
            && now == then
            && self.sources == earlier.sources
            && values(self).eq(values(earlier))
    }

    /// Whether it has a check, a validation or a condition, which even an empty apply evaluates.
    pub fn has_conditions(&self) -> bool {
        fn is_or_has_one(block: &Block) -> bool {
            ["check", "validation", "precondition", "postcondition"].contains(&block.kind.as_str())
                || block.blocks.iter().any(is_or_has_one)
        }
        self.tree.modules().any(|(_, module)| module.written.iter().any(is_or_has_one))
    }
}

impl fmt::Debug for Instance {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Instance").field("id", &self.id).finish_non_exhaustive()
    }
}

/// The name of an instance: `path` or `path@name`.
#[derive(
    Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize, schemars::JsonSchema,
)]
#[serde(transparent)]
pub struct InstanceId(String);

impl InstanceId {
    /// The id as text.
    pub fn as_str(&self) -> &str {
        &self.0
    }
}

impl From<&str> for InstanceId {
    fn from(id: &str) -> Self {
        Self(id.to_owned())
    }
}

impl From<String> for InstanceId {
    fn from(id: String) -> Self {
        Self(id)
    }
}

impl Borrow<str> for InstanceId {
    fn borrow(&self) -> &str {
        &self.0
    }
}

impl fmt::Display for InstanceId {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(&self.0)
    }
}

/// The engine of an instance, and why.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct EngineChoice {
    /// A name to look up in `PATH`, or an absolute path.
    pub program: String,
    /// Which files that engine reads.
    pub dialect: Dialect,
    /// Whether the user named it, by flag or in `terrace.toml`.
    pub named: bool,
    /// What chose it: `--engine`, `terrace.toml`, a version or lock file, or `default`.
    pub chosen_by: String,
    /// What a version manager's file asks for, if there is one for this engine.
    pub pinned_version: Option<String>,
}

/// The user's own arguments for each engine command.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct EngineArgs {
    /// From `TF_CLI_ARGS` and `TF_CLI_ARGS_init`.
    pub init: Vec<String>,
    /// From `TF_CLI_ARGS` and `TF_CLI_ARGS_plan`.
    pub plan: Vec<String>,
    /// From `TF_CLI_ARGS` and `TF_CLI_ARGS_apply`.
    pub apply: Vec<String>,
}

/// The backend of an instance, with partial configuration folded in.
#[derive(Clone)]
#[non_exhaustive]
pub struct Backend {
    /// The backend's type: `local` with no block, `cloud` for a `cloud` block, or `estate`.
    pub kind: String,
    /// The settings that are known and not null. Defaults from the environment are left out.
    pub config: serde_json::Map<String, serde_json::Value>,
    /// Where the state is. `None` if that is not fully known, which is also one of the problems.
    pub location: Option<Location>,
    /// Where the state would be by the settings that the last stock `init` recorded in the root.
    pub initialised: Option<Location>,
    /// The `-backend-config` arguments of a stock `init` in the root. They may hold secrets.
    pub init_args: Vec<String>,
}

impl Backend {
    /// What is known of its type.
    pub fn traits(&self) -> &'static terrace_place::BackendType {
        terrace_place::BackendType::of(&self.kind)
    }
}

impl fmt::Debug for Backend {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Backend")
            .field("kind", &self.kind)
            .field("location", &self.location)
            .finish_non_exhaustive()
    }
}

/// The value that a root's variable is given.
#[derive(Clone)]
#[non_exhaustive]
pub struct Input {
    /// The expression, valid on the right of `=` in a `.tfvars` file.
    pub hcl: String,
    /// The value, converted to the variable's type.
    pub value: Value,
    /// Whether the variable is declared sensitive.
    pub sensitive: bool,
    /// Whether the variable is declared ephemeral.
    pub ephemeral: bool,
    /// Whether `credentials` in `terrace.toml` lists the variable.
    pub credential: bool,
    /// The source that won.
    pub origin: Origin,
}

impl fmt::Debug for Input {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Input").field("origin", &self.origin).finish_non_exhaustive()
    }
}

/// Where the value of a variable comes from. Files are named from the top.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Origin {
    /// `TF_VAR_<name>`, from the caller or from `env` in `terrace.toml`.
    Environment,
    /// `terraform.tfvars` or another file that the engine loads by itself.
    AutoFile(String),
    /// A file named by `var_files`, `--var-file` or `TF_CLI_ARGS`.
    VarFile(String),
    /// `vars` in `terrace.toml`.
    Settings,
    /// `--var`, or `-var` in `TF_CLI_ARGS`.
    Flag,
    /// A relation, which wins over every other source.
    Offer,
    /// A unit's `inputs` or `extra_arguments`, which Terragrunt passes on.
    Terragrunt,
}

impl Origin {
    /// Whether a stock engine in the root's directory finds the value without an argument.
    pub fn is_automatic(&self) -> bool {
        matches!(self, Self::Environment | Self::AutoFile(_))
    }
}
