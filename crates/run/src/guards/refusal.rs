//! The reasons for which guards refuse a whole run.

use terrace_config::InstanceId;

/// Why a guard refused a run.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum Refusal {
    /// A root to be destroyed has readers that stay.
    #[error(
        "{root} is still read by {details}\nDestroy those first, or with --include-dependents, or remove their reads. \
         If none of them reads it, `terrace exec {root} -- destroy` makes no such check."
    )]
    StillRead {
        /// The root to be destroyed.
        root: InstanceId,
        /// What has objects, is not selected, and reads it or may.
        readers: Vec<InstanceId>,
        /// The same as text, with each doubt.
        details: String,
    },
    /// A root is to be destroyed, and a directory that may hold its readers could not be searched.
    #[error("{root} is not destroyed, since its readers are not all known\n{cause}")]
    ReadersUnknown {
        /// The root to be destroyed.
        root: InstanceId,
        /// Which directory it is, and what to do.
        cause: Box<terrace_config::Diagnostic>,
    },
    /// A root has changes, and comes after an unselected one whose `after_apply` has not passed.
    #[error(
        "{root} comes after {ancestor}, whose after_apply has not passed since its last changes; \
         run `terrace apply {ancestor}` first"
    )]
    AfterApplyIsDue {
        /// The root with changes.
        root: InstanceId,
        /// The root whose commands failed.
        ancestor: InstanceId,
    },
}
