#![doc = include_str!("../README.md")]

mod address;
mod discover;
mod engine_flag;
mod environment_words;
mod error;
mod instance;
mod loader;
mod location;
mod lookup;
mod options;
mod parallel;
mod paths;
mod pattern;
mod project;
mod read;
mod release;
pub mod secrecy;
mod settings;
mod starter;
pub mod terragrunt;
mod tree;

pub use address::Address;
pub use discover::Skipped;
pub use engine_flag::{EngineFlag, UnreadableFlags};
pub use error::Error;
pub use instance::{
    Backend, EngineArgs, EngineChoice, Estate, EstateRead, Input, Instance, InstanceId, LOCK_FILE,
    LockedProvider, Origin, TimedPlace, TimedValue,
};
pub use location::Location;
pub use lookup::{
    Abandoned, Declaration, Foreseen, ForeseenValue, Identity, Lookup, ObjectChange, Standing,
    StoredObject,
};
pub use options::{Env, Options, VarArg};
pub use parallel::map_in_parallel;
pub use paths::{clean, relative};
pub use project::DeclaredMove;
pub use project::{
    Certainty, Cycle, Edge, EdgeKind, LeftOut, Project, Reading, RecordedRead, Selection,
};
pub use read::{InstanceKey, Read, ReadInstance, Target};
pub use release::names_one_release;
pub use settings::{SETTINGS_FILE, offers_around, offers_in, settings_schema};
pub use starter::{Starter, starter};
pub use terrace_hcl::Diagnostic;
pub use terrace_hcl::syntax::Dialect;
use terrace_hcl::{eval, module, syntax};
pub use tree::{ModuleRequest, ModuleSource, Node, Tree};
