//! What a run reports while it works. No event holds a secret.

use serde::Serialize;
use terrace_apply_output::Status;
use terrace_config::InstanceId;

/// Something that happened in a run.
#[derive(Clone, Debug, Serialize, schemars::JsonSchema)]
#[serde(tag = "type", rename_all = "kebab-case")]
#[non_exhaustive]
pub enum Event {
    /// A step began.
    StepStarted {
        /// Tells this step from others that overlap it.
        id: usize,
        /// What is being done.
        step: Step,
        /// For which roots.
        roots: Vec<InstanceId>,
    },
    /// A step ended, well or badly.
    StepFinished {
        /// The id that it started with.
        id: usize,
        /// What was done.
        step: Step,
        /// How long it took.
        seconds: f64,
    },
    /// The engine started, finished or failed an operation, or a provisioner printed a line.
    Resource {
        /// The root that owns the object.
        root: InstanceId,
        /// The object, by the root's own address.
        address: String,
        /// What happened, such as `created`.
        message: String,
    },
    /// A root has no changes, and is applied all the same, since a stock apply would do something.
    Upkeep {
        /// The root.
        root: InstanceId,
        /// What the apply is for.
        purpose: Upkeep,
    },
    /// A root's apply is over, and its state is saved or reported as unsaved.
    RootFinished {
        /// The root.
        root: InstanceId,
        /// How it went.
        status: Status,
    },
    /// An `after_plan` or `after_apply` command succeeded. One that fails is an error of its root.
    Guard {
        /// The root.
        root: InstanceId,
        /// The command.
        command: String,
        /// The end of what it printed.
        output: String,
    },
    /// Something that the user should know, which stops nothing.
    Warning {
        /// The text.
        message: String,
    },
}

/// A kind of work that takes time.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, schemars::JsonSchema)]
#[serde(rename_all = "kebab-case")]
#[non_exhaustive]
pub enum Step {
    /// The engine downloads a module.
    Fetch,
    /// States are read from their backends.
    Read,
    /// The copy and the generated root are written.
    Compose,
    /// The engine's `init`.
    Init,
    /// The engine's `plan`.
    Plan,
    /// The engine's `show -json`.
    Show,
    /// A root's `after_plan` or `after_apply` commands.
    Guard,
    /// States are compared with what was planned.
    Lock,
    /// The engine's `apply`.
    Apply,
}

/// What an apply does for a root that has no changes.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, schemars::JsonSchema)]
#[serde(rename_all = "kebab-case")]
#[non_exhaustive]
pub enum Upkeep {
    /// It stores the root's first state, which others may read.
    FirstState,
    /// It stores what was refreshed or read, or metadata that has changed.
    Refreshed,
    /// It checks a condition that is not known yet, or stores a condition's new result.
    Conditions,
    /// It records the outputs of an estate.
    EstateOutputs,
    /// It stores whatever was refreshed, which terrace cannot see in an encrypted or remote plan.
    Unseen,
}

impl std::fmt::Display for Upkeep {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.pad(match self {
            Self::FirstState => "store its first state",
            Self::Refreshed => "store its refreshed state",
            Self::Conditions => "check its conditions",
            Self::EstateOutputs => "record its outputs",
            Self::Unseen => "store anything that was refreshed",
        })
    }
}
