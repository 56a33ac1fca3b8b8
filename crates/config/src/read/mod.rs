//! Reads: `terraform_remote_state` blocks, and the states that they point at.

mod resolve;
mod usage;

use std::collections::BTreeSet;
use std::fmt;

pub(crate) use resolve::Resolver;
pub(crate) use usage::{Declared, declared};

use crate::eval::Value;
use crate::{InstanceId, Location};

/// The key of a block's instance; `None` without `count` or `for_each`.
pub type InstanceKey = Option<terrace_address::Key>;

/// One `terraform_remote_state` block at one call path of an instance's tree.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Read {
    /// The names of the module calls that lead to the block; empty in the root module.
    pub call_path: Vec<String>,
    /// The block's name.
    pub name: String,
    /// The file that holds it, named as in [`Instance::sources`](crate::Instance::sources).
    pub file: String,
    /// The line on which it starts.
    pub line: usize,
    /// Whether any expression, `depends_on` included, refers to it.
    pub referenced: bool,
    /// The outputs that are used, or `None` if any might be.
    pub outputs_used: Option<BTreeSet<String>>,
    /// One entry per instance of the block and of the modules around it; none under `count = 0`.
    pub instances: Vec<ReadInstance>,
}

impl Read {
    /// The block's address in its root, such as `module.a.data.terraform_remote_state.net`.
    pub fn address(&self) -> String {
        let modules: String = self.call_path.iter().map(|name| format!("module.{name}.")).collect();
        format!("{modules}data.terraform_remote_state.{}", self.name)
    }
}

/// One instance of a `terraform_remote_state` block.
#[derive(Clone)]
pub struct ReadInstance {
    /// The key of each module on the call path.
    pub module_keys: Vec<InstanceKey>,
    /// The block's own key.
    pub key: InstanceKey,
    /// The backend's type, if it is known.
    pub kind: Option<String>,
    /// The `config` argument, which may be unknown in parts; null if there is none.
    pub config: Value,
    /// The workspace, if it is known; `default` if the block names none.
    pub workspace: Option<String>,
    /// The state that it reads.
    pub target: Target,
    /// Where that state is, or why that is not known.
    pub(crate) location: Result<Location, String>,
    /// Why the block's instances are not known. This entry then stands for all of them.
    pub(crate) unexpanded: Option<String>,
    /// Whether it is unknown only because the engine will fail on it.
    pub(crate) fails: bool,
}

impl ReadInstance {
    /// Where its state is, if that is known.
    pub fn location(&self) -> Option<&Location> {
        self.location.as_ref().ok()
    }
}

impl fmt::Debug for ReadInstance {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("ReadInstance")
            .field("module_keys", &self.module_keys)
            .field("key", &self.key)
            .field("target", &self.target)
            .finish_non_exhaustive()
    }
}

/// The state that a read points at.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Target {
    /// That of another instance, which comes first.
    Instance(InstanceId),
    /// That of an instance, as stored, ordering nothing: the read is listed under `last_applied`,
    /// reads its own root's state, or is unreferenced and would close a cycle.
    LastApplied(InstanceId),
    /// A state that belongs to no instance of the project.
    Outside(Location),
    /// Not worked out, for this reason. The read may be of any instance.
    Unknown(String),
}

impl Target {
    /// The instance whose state is read, whether or not the read orders it.
    pub fn instance(&self) -> Option<&InstanceId> {
        match self {
            Self::Instance(id) | Self::LastApplied(id) => Some(id),
            Self::Outside(_) | Self::Unknown(_) => None,
        }
    }
}
