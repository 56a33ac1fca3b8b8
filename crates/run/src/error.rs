//! What can stop a whole run. A fault of one root is that root's status instead.

use terrace_apply_output::Diagnostic;
use terrace_config::InstanceId;
use terrace_review::{Obstacle, SavedPlanError};

use crate::guards::Refusal;
use crate::states::StateError;
use crate::workdir::{FileError, FlagError, as_lines};

/// Why a run could not start or go on.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// The project could not be read, or the selection names nothing.
    #[error(transparent)]
    Config(#[from] terrace_config::Error),
    /// The registry of offers refused, or could not be reached.
    #[error(transparent)]
    Registry(#[from] terrace_crossmodel::Error),
    /// The registry refused what one root does, or could not be told of it.
    #[error("{root}: {cause}")]
    Offer {
        /// The root.
        root: InstanceId,
        /// What the registry said.
        cause: terrace_crossmodel::Error,
    },
    /// The selected roots read each other.
    #[error("{0}")]
    Cycle(String),
    /// A file of terrace's own could not be used.
    #[error(transparent)]
    File(#[from] FileError),
    /// A root's state could not be used.
    #[error(transparent)]
    State(#[from] StateError),
    /// A root's engine could not be found or run, and the command cannot go on without it.
    #[error("{root}: {}", as_lines(errors))]
    Engine {
        /// The root.
        root: InstanceId,
        /// The engine's errors, or terrace's own about it.
        errors: Vec<Diagnostic>,
    },
    /// A guard refused the run.
    #[error(transparent)]
    Refused(#[from] Refusal),
    /// These states changed between the plan and the apply.
    #[error("the state of {} changed after it was planned; run the command again", .0.join(", "))]
    Stale(Vec<String>),
    /// A file that a root's functions read changed between the plan and the apply.
    #[error("{root} is not as it was planned: {difference}; run the command again")]
    Edited {
        /// The root that reads the file.
        root: InstanceId,
        /// Which file it is.
        difference: String,
    },
    /// An earlier run may have left state that has not reached its backend.
    #[error(
        "an earlier run did not finish, and may have left unsaved state for {}; \
         run `terrace recover` first",
        .0.join(", ")
    )]
    Unsettled(Vec<InstanceId>),
    /// The plan has errors or breaks consumers, and the options do not allow that.
    #[error(transparent)]
    Forbidden(#[from] Obstacle),
    /// A part of a saved plan comes after roots of another part, which still have work.
    #[error(
        "this part comes after {}, which {} still to be applied; apply that part first",
        .0.join(", "),
        if .0.len() == 1 { "is" } else { "are" }
    )]
    EarlierPartHasWork(Vec<InstanceId>),
    /// The same roots could not be planned, so it is not known whether they have work.
    #[error(
        "this part comes after {}, which could not be planned to see that nothing is left there\n\
         Apply that part with `--out NEXT`, and this one from NEXT. That needs only its own credentials.",
        .0.join(", ")
    )]
    EarlierPartIsUnknown(Vec<InstanceId>),
    /// A part of a saved plan has only one end of a move.
    #[error("a move joins {0} with {1}, which is in another part; give --instance for both")]
    MoveJoinsParts(InstanceId, InstanceId),
    /// A part is asked for by the name of a short-lived instance that the saved plan lacks.
    #[error("the saved plan has no instance `{0}`")]
    NoSuchPart(String),
    /// A root of an earlier stage depends on one of a later stage, and both have changes.
    #[error(
        "{earlier} comes after {later}, which belongs to a later stage, and both have changes\n\
         Apply {later} in a run of its own, and then the rest."
    )]
    StagesConflict {
        /// The root of the earlier stage.
        earlier: InstanceId,
        /// Its ancestor of the later stage.
        later: InstanceId,
    },
    /// Drift is to be accepted in an estate, whose every apply changes objects.
    #[error("{0} is an estate, and has no state to refresh; leave it out with --exclude")]
    NothingToRefresh(InstanceId),
    /// The plan was made with [`Options::will_apply`](crate::Options) unset, or is a refresh-only
    /// plan of format 1.
    #[error("this plan was made only for reading")]
    OnlyForReading,
    /// Git cannot say what has changed.
    #[error("cannot tell what changed: {0}")]
    Git(String),
    /// An argument for the engine cannot be passed on.
    #[error(transparent)]
    Flag(#[from] FlagError),
    /// A saved plan cannot be used.
    #[error(transparent)]
    SavedPlan(#[from] SavedPlanError),
    /// The caller asked the run to stop.
    #[error("interrupted")]
    Interrupted,
}
