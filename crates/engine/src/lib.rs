//! Finds, starts and stops OpenTofu and Terraform without ever costing them a state.
//!
//! An engine saves its state when it is interrupted once. It loses work when it is interrupted
//! twice, hung up on, killed, or writes to a closed pipe. So:
//!
//! - Each engine has a process group of its own, which no signal for the caller reaches.
//! - That group gets at most one SIGINT, as from a terminal: when [`Interrupt::request`] is called
//!   or the calling process dies, whichever is first. Only [`Interrupt::force`] sends more.
//! - The engine's output stays open even if the caller is killed, and touches the disk only as
//!   [`Command::last_words`] says.
//! - After an engine was interrupted, was killed or crashed, nothing of its group lives on.
//! - The environment is exactly the one passed in.
//!
//! It needs Unix and `/bin/sh`. Calls block, and it installs no signal handler: call
//! [`Interrupt::request`] when yours fires.
//!
//! ```
//! use std::path::Path;
//!
//! use terrace_engine::{Engines, Env, Interrupt, Kind};
//!
//! let root = Path::new(".");
//! let env: Env = std::env::vars().collect();
//! # let repo = terrace_testkit::Repo::new();
//! # let (root, env) = (repo.path(), repo.env.clone());
//! let engine = Engines::default().find("tofu", root, &env)?;
//! assert_eq!(engine.kind, Kind::Tofu);
//!
//! let interrupt = Interrupt::default();
//! let output = engine.command(root, &env, ["workspace", "show"]).run(&interrupt)?;
//! assert!(output.success());
//! assert_eq!(output.stdout, "default\n");
//! # Ok::<(), terrace_engine::Error>(())
//! ```

mod command;
mod error;
mod find;
mod git;
mod interrupt;
mod launcher;
mod memory;
mod paths;
mod pipe;
mod shim;
mod version;
mod watcher;

use std::collections::BTreeMap;
use std::fmt;
use std::path::{Path, PathBuf};

pub use command::{Command, Event, Output};
pub use error::Error;
pub use find::Engines;
pub use git::without_git_repository;
pub use interrupt::Interrupt;
pub use launcher::{Launcher, Processes};
pub use memory::{available_memory, memory_of_descendants};
pub use paths::{
    anchor_paths, cli_configuration_files, cli_configuration_has_relative_paths,
    named_cli_configuration, relative_paths,
};
pub use pipe::MAX_OUTPUT_BYTES;

/// A complete environment.
pub type Env = BTreeMap<String, String>;

/// An engine's program, and what it says that it is.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Engine {
    /// The program or wrapper script. Never a version manager's shim.
    pub path: PathBuf,
    /// Which engine it is, whatever its file is called.
    pub kind: Kind,
    /// Its version.
    pub version: semver::Version,
}

impl Engine {
    /// A call of this engine in `dir`.
    pub fn command(
        &self,
        dir: &Path,
        env: &Env,
        args: impl IntoIterator<Item: Into<String>>,
    ) -> Command {
        Command::new(&self.path, dir, env, args)
    }
}

/// As in `tofu 1.11.5`.
impl fmt::Display for Engine {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{} {}", self.kind, self.version)
    }
}

/// The engines that terrace knows. Each displays as its usual program name.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Kind {
    /// OpenTofu.
    Tofu,
    /// Terraform.
    Terraform,
    /// choudoufu, a fork of OpenTofu.
    Choudoufu,
}

impl fmt::Display for Kind {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(match self {
            Kind::Tofu => "tofu",
            Kind::Terraform => "terraform",
            Kind::Choudoufu => "choudoufu",
        })
    }
}
