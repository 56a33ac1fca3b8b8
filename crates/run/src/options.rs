//! The settings of one run.

use std::collections::{BTreeMap, BTreeSet};
use std::time::Duration;

use terrace_config::{Instance, InstanceId};
use terrace_plan_digest::Key;
use terrace_review::{Mode, Request};

use crate::{Part, Stateless};

/// What happens to the other roots when one fails. Its descendants are always held back.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum OnFailure {
    /// Start no further engine.
    Stop,
    /// Start no root of a later wave.
    #[default]
    FinishWave,
    /// Apply every root that does not depend on it, even if it could not be planned.
    Continue,
}

/// The settings of one run.
pub struct Options {
    /// What the plan sets out to do.
    pub mode: Mode,
    /// Whether to compose nothing.
    pub alone: bool,
    /// The instances that are likely to have changes, which are not composed to find that out.
    pub edited: BTreeSet<InstanceId>,
    /// The most engines at a time. With none, the cores limit how many plan, and only memory
    /// limits how many apply.
    pub jobs: Option<usize>,
    /// The bytes of memory that engines and providers may use together.
    pub memory: u64,
    /// Whether states are locked. With `None` they are, unless `TF_CLI_ARGS*` has `-lock=false`.
    pub lock: Option<bool>,
    /// How long to wait for a held lock. With `None`, as long as `TF_CLI_ARGS*` says, or not at all.
    pub lock_timeout: Option<Duration>,
    /// Who is named as the holder of a lock.
    pub who: String,
    /// Further arguments for the engine's `plan`.
    pub engine_args: Vec<String>,
    /// What is asked of single instances, such as to replace an object.
    pub requests: BTreeMap<InstanceId, Request>,
    /// The part of a saved plan that the run is of.
    pub part: Option<Part>,
    /// Binds secret values to the digest.
    pub key: Option<Key>,
    /// Whether an apply may break the consumers of an offer.
    pub allow_breaking: bool,
    /// What happens after a failure.
    pub on_failure: OnFailure,
    /// Whether what `protect` matches may be destroyed or replaced.
    pub allow_protected: bool,
    /// Runs the instances that have no state. Without it they are errors.
    pub stateless: Option<Box<dyn Stateless>>,
    /// Whether the plan may be applied. Only then are the engine's plan files kept.
    pub will_apply: bool,
    /// Whether a root with no changes needs its whole slice, as in a saved plan. That costs time.
    pub whole_slices: bool,
}

impl Default for Options {
    fn default() -> Self {
        Self {
            mode: Mode::default(),
            alone: false,
            edited: BTreeSet::new(),
            jobs: None,
            memory: terrace_engine::available_memory().map_or(4 << 30, |bytes| bytes / 4 * 3),
            lock: None,
            lock_timeout: None,
            who: "terrace".to_owned(),
            engine_args: Vec::new(),
            requests: BTreeMap::new(),
            part: None,
            key: None,
            allow_breaking: false,
            on_failure: OnFailure::default(),
            allow_protected: false,
            stateless: None,
            will_apply: true,
            whole_slices: true,
        }
    }
}

impl Options {
    /// What an instance's plan sets out to do. In an ordinary run, `destroy = true` makes it a destroy.
    pub(crate) fn mode_of(&self, instance: &Instance) -> Mode {
        if self.retires(instance) { Mode::Destroy } else { self.mode }
    }

    /// Whether an instance is destroyed in a run that keeps the others.
    pub(crate) fn retires(&self, instance: &Instance) -> bool {
        instance.destroy && self.mode == Mode::Normal
    }

    /// The arguments that its request adds to an instance's plan.
    pub(crate) fn requested_flags(&self, instance: &Instance) -> Vec<String> {
        self.requests.get(&instance.id).map(Request::engine_flags).unwrap_or_default()
    }

    /// How many pieces of work that keep a core busy are done at a time.
    pub(crate) fn busy_jobs(&self) -> usize {
        let cores = || crate::pool::cores().min(8);
        self.jobs.unwrap_or_else(cores).max(1)
    }
}
