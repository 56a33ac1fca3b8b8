//! The kinds of edge: where each comes from, and what it means to the rest of terrace.
//!
//! A new kind is a variant of [`EdgeKind`] with its row in [`EdgeKind::meaning`], and a function that
//! finds it. That goes in [`FEEDS`] if the edge gives an output to a variable, and else in [`SOURCES`].
//! Order, cycles, `--changed`, `list --why`, `graph` and the guards follow.

use std::collections::BTreeSet;
use std::path::Path;

use serde::Serialize;

use super::{FedVariable, Linker, Links, dependencies, fed, reads, settings};
use crate::settings::Recipe;
use crate::{Diagnostic, Instance, InstanceId};

/// Adds what one source says to the [`Links`] of an instance.
type Source = fn(&mut Linker<'_>, &Instance, &mut Links);

/// They run in this order. Lookups come after them all, since they are matched for all instances at once.
pub(super) const SOURCES: &[Source] = &[
    settings::add_after,
    fed::add,
    settings::add_last_applied,
    dependencies::add,
    reads::add_state_reads,
    reads::add_estate_reads,
];

/// Finds the variables that take outputs, for a root with these settings and this directory. It
/// adds any mistake in what it reads to the root's problems.
type Feed = fn(&Recipe, &Path, &mut Vec<Diagnostic>) -> Vec<FedVariable>;

/// Each variable that they find gets its edge, and its value in previews and own plans.
pub(super) const FEEDS: &[Feed] = &[settings::inputs];

/// A reason for an instance to come after another.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize)]
pub struct Edge {
    /// The instance that comes first.
    pub to: InstanceId,
    /// What calls for the order.
    pub kind: EdgeKind,
    /// The file that says so, from the top.
    pub file: String,
    /// The line in that file.
    pub line: usize,
    /// The outputs that are used, or `None` if any might be.
    pub outputs: Option<BTreeSet<String>>,
}

/// What calls for an [`Edge`].
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize)]
#[serde(rename_all = "lowercase")]
#[non_exhaustive]
pub enum EdgeKind {
    /// A read.
    Read,
    /// `after` in `terrace.toml`, or a dependency of a unit that takes no outputs.
    After,
    /// `inputs` in `terrace.toml`, or a `dependency` block of a unit.
    Input,
    /// A data source that names an object of this instance. [`Project::lookups`](crate::Project::lookups)
    /// has both ends.
    Lookup,
    /// A read that could not be worked out, and that may be of this instance.
    Possible,
}

struct Meaning {
    carries: Carries,
    /// Whether the user's files name the other instance or its state, so that nothing was inferred.
    is_stated: bool,
    /// What the root does to the other instance, as in "app reads network".
    verb: &'static str,
    /// What `list --why` says of it. With none, it lists the outputs that are used.
    why: Option<&'static str>,
}

/// What a root takes from the instance that it follows.
#[derive(PartialEq)]
enum Carries {
    Nothing,
    /// What that instance manages, which the root finds through a provider.
    Objects,
    /// The outputs in that instance's state.
    Outputs,
}

impl EdgeKind {
    fn meaning(self) -> Meaning {
        match self {
            Self::Read => {
                Meaning { carries: Carries::Outputs, is_stated: true, verb: "reads", why: None }
            }
            Self::After => Meaning {
                carries: Carries::Nothing,
                is_stated: true,
                verb: "comes after",
                why: Some("is ordered after it"),
            },
            Self::Input => Meaning {
                carries: Carries::Outputs,
                is_stated: true,
                verb: "takes an input from",
                why: None,
            },
            Self::Lookup => Meaning {
                carries: Carries::Objects,
                is_stated: false,
                verb: "looks up an object of",
                why: Some("looks up an object of it"),
            },
            Self::Possible => Meaning {
                carries: Carries::Outputs,
                is_stated: false,
                verb: "may read",
                why: Some("has a read that could be of it"),
            },
        }
    }

    /// Whether the root takes anything from the other instance, and does not merely follow it.
    pub fn carries_values(self) -> bool {
        self.meaning().carries != Carries::Nothing
    }

    /// Whether the outputs in the other instance's state reach the root along such an edge.
    pub fn carries_outputs(self) -> bool {
        self.meaning().carries == Carries::Outputs
    }

    /// Whether the root takes objects of the other instance, which no output tells of.
    pub fn carries_objects(self) -> bool {
        self.meaning().carries == Carries::Objects
    }

    /// What the root does to the other instance, as in "app reads network".
    pub fn verb(self) -> &'static str {
        self.meaning().verb
    }

    pub(crate) fn is_stated(self) -> bool {
        self.meaning().is_stated
    }
}

impl Edge {
    /// Why the root follows the other instance, as in "reads vpc_id".
    pub fn why(&self) -> String {
        match (self.kind.meaning().why, &self.outputs) {
            (Some(why), _) => why.to_owned(),
            (None, None) => "reads all its outputs".to_owned(),
            (None, Some(used)) if used.is_empty() => {
                "reads its state, but uses no output".to_owned()
            }
            (None, Some(used)) => {
                format!("reads {}", Vec::from_iter(used.iter().cloned()).join(", "))
            }
        }
    }
}
