//! Why an engine could not be found or run.

use std::io;
use std::path::PathBuf;

use semver::Version;

use crate::{Kind, MAX_OUTPUT_BYTES};

/// A failure to find or run an engine. An engine that runs and fails is an [`crate::Output`].
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// No program of this name is on `PATH`.
    #[error("the engine `{0}` is not on PATH; install it, or name another with --engine")]
    NotFound(String),
    /// The engine was named by a path that cannot be run.
    #[error("the engine {} is not an executable file; name another with --engine", .0.display())]
    NotExecutable(PathBuf),
    /// The program does not answer `version` as an engine does.
    #[error("{} is not OpenTofu or Terraform: to `version` it answered: {answer}", path.display())]
    NotAnEngine {
        /// The program.
        path: PathBuf,
        /// The start of what it printed.
        answer: String,
    },
    /// The engine lacks features that terrace needs.
    #[error(
        "{} is {kind} {version}, and terrace needs {oldest} or later; upgrade it, or name another \
         with --engine",
        path.display()
    )]
    TooOld {
        /// The program.
        path: PathBuf,
        /// Which engine it is.
        kind: Kind,
        /// Its version.
        version: Version,
        /// The oldest version that works.
        oldest: Version,
    },
    /// A version manager did not lead to a program.
    #[error(
        "{manager} has no engine for {}: {reason}; install the version that this root asks for, \
         or give the engine's own path to --engine",
        dir.display()
    )]
    Shim {
        /// The version manager.
        manager: &'static str,
        /// The root's directory.
        dir: PathBuf,
        /// What went wrong.
        reason: String,
    },
    /// The program was not started.
    #[error("cannot start {} in {}: {cause}", program.display(), dir.display())]
    Start {
        /// The program.
        program: PathBuf,
        /// Its working directory.
        dir: PathBuf,
        /// What the system said.
        cause: io::Error,
    },
    /// The program was not started, because an interrupt had been requested.
    #[error("interrupted")]
    Interrupted,
    /// The program ran, but its output or exit status could not be read.
    #[error("lost contact with the engine: {0}")]
    Lost(io::Error),
    /// The program ran to its end, and printed more than [`MAX_OUTPUT_BYTES`].
    #[error("the engine printed more than {} MiB; select fewer roots", MAX_OUTPUT_BYTES >> 20)]
    TooMuchOutput,
}
