//! Why estates cannot be composed, planned or applied.

use std::collections::BTreeMap;

use terrace_apply_output::Diagnostic;
use terrace_config::InstanceId;

/// Why estates cannot be composed, planned or applied. Nothing has been changed.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// They cannot be run at all, for this reason.
    #[error("{0}")]
    Refused(String),
    /// They cannot share a plan, but can be run one at a time, as [`terrace_run::Run`] does.
    #[error("{root} must run alone: {reason}")]
    Alone {
        /// The first that cannot join.
        root: InstanceId,
        /// What stands in the way.
        reason: String,
    },
    /// The plan failed. Its errors are the engine's, and may hold secrets.
    #[error("the plan failed: {}", first(blamed, general))]
    Plan {
        /// The errors that could be traced to an estate.
        blamed: BTreeMap<InstanceId, Vec<Diagnostic>>,
        /// The others.
        general: Vec<Diagnostic>,
    },
    /// There is no plan, or it has been applied or released.
    #[error("there is no plan to apply; plan again")]
    NoPlan,
    /// The approval is for another plan.
    #[error("the approved digest is not that of this plan")]
    WrongDigest,
    /// The caller asked the run to stop.
    #[error("interrupted")]
    Interrupted,
}

fn first(blamed: &BTreeMap<InstanceId, Vec<Diagnostic>>, general: &[Diagnostic]) -> String {
    let first = blamed.values().flatten().chain(general).next();
    first.map_or_else(String::new, |error| error.summary.clone())
}
