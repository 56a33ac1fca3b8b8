//! What the commands on stored states report.

use std::collections::BTreeSet;
use std::fmt;
use std::path::PathBuf;

use serde::{Deserialize, Serialize};
use terrace_config::{InstanceId, Location};

/// One entry of a state. It holds no value but the id.
#[derive(Clone, Debug, Serialize, schemars::JsonSchema)]
pub struct Listed {
    /// The address in its root.
    pub address: String,
    /// The object's id, unless that is sensitive.
    pub id: Option<String>,
    /// Whether the next apply replaces it.
    pub tainted: bool,
    /// Its key, if it was replaced and still has to be destroyed.
    pub deposed: Option<String>,
}

/// The copy of one instance's state.
#[derive(Clone, Debug)]
pub struct Migration {
    /// The instance.
    pub id: InstanceId,
    /// Where the copy goes, if that can be worked out.
    pub to: Option<Location>,
    /// How many objects its state has.
    pub objects: usize,
    /// What is to be done.
    pub transfer: Transfer,
    /// Once done, a copy of the state that was replaced by force.
    pub kept: Option<PathBuf>,
}

/// How a state relates to what its destination holds.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Transfer {
    /// The root has no state.
    NoState,
    /// The destination has it already.
    Present,
    /// The destination has nothing, or an earlier snapshot.
    Copy,
    /// The destination has a state that only force replaces.
    Replace,
}

impl Migration {
    /// Whether anything is written.
    pub fn writes(&self) -> bool {
        matches!(self.transfer, Transfer::Copy | Transfer::Replace)
    }
}

/// A move of a module, resource or instance between two roots.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, schemars::JsonSchema)]
pub struct Move {
    /// The root that it leaves.
    pub source: InstanceId,
    /// Its address there.
    pub from: String,
    /// The root that it joins.
    pub destination: InstanceId,
    /// Its address there.
    pub to: String,
}

/// What a move would do.
#[derive(Clone, Debug, Default)]
pub struct MoveReview {
    /// The old and the new address of each instance.
    pub instances: Vec<(String, String)>,
    /// Whether the destination has them already, so that they only leave the source.
    pub arrived: bool,
    /// Blocks that the source still declares, and so would create again.
    pub still_declared: BTreeSet<String>,
    /// Blocks that the destination does not declare, and so would destroy.
    pub undeclared: BTreeSet<String>,
}

/// A move that was cut short.
#[derive(Clone, Debug, Serialize, schemars::JsonSchema)]
pub struct CutMove {
    /// The move.
    #[serde(flatten)]
    pub what: Move,
    /// Once it is settled: whether it was finished, as against called off.
    pub finished: Option<bool>,
}

impl fmt::Display for Move {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{} in {} to {} in {}", self.from, self.source, self.to, self.destination)
    }
}
