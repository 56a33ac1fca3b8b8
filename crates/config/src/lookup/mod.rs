//! Lookups: data sources that name an object which another root manages.
//!
//! | Module | Job |
//! |---|---|
//! | `table` | Which arguments identify each type |
//! | `reader` | Evaluates one instance's blocks into terms |
//! | `place` | The account, region or cluster that a block's provider reaches |
//! | `query`, `object` | The two ends: what a data source asks for, and what a resource has |
//! | `matching` | Which instance a query leads to, and how sure that is |
//! | `planned` | What a writer's plan means for the data source |
//! | `moves` | Whether an object that one root deletes is the one that another creates |
//! | `abandoned` | The data sources that would find nothing once a plan is applied |

mod abandoned;
mod environments;
mod matching;
mod moves;
mod object;
mod place;
mod planned;
mod query;
mod reader;
mod repository;
mod table;
mod term;

use std::collections::BTreeSet;
use std::fmt;
use std::path::PathBuf;
use std::sync::Arc;

use terrace_address::InstanceAddress;

pub use self::abandoned::Abandoned;
pub(crate) use self::matching::find;
pub use self::moves::{Identity, StoredObject};
pub use self::planned::{Foreseen, ForeseenValue, ObjectChange};
use self::query::Query;
use crate::InstanceId;

/// One instance of a data source, and another instance of the project that manages what it names.
#[derive(Clone)]
#[non_exhaustive]
pub struct Lookup {
    /// The data source.
    pub data_source: Declaration,
    /// The instance that manages the objects.
    pub writer: InstanceId,
    /// The objects that it names. A `tfe_outputs` has none, since it reads the writer's outputs.
    pub objects: Vec<Declaration>,
    /// What follows from it.
    pub standing: Standing,
    /// The outputs that it uses, or `None` if any might be.
    pub(crate) outputs: Option<BTreeSet<String>>,
    query: Arc<Query>,
    /// Where the writer's relative paths start.
    writer_dir: PathBuf,
}

/// One instance of a `resource`, `data` or `ephemeral` block.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Declaration {
    /// Its address in its root. A key may be made from a secret.
    pub address: InstanceAddress,
    /// The file of the block, named as in [`Instance::sources`](crate::Instance::sources).
    pub file: String,
    /// The line on which the block starts.
    pub line: usize,
}

impl Declaration {
    /// The address of the block, without any key.
    pub fn block(&self) -> String {
        self.address.resource.without_keys().to_string()
    }
}

/// What follows from a [`Lookup`].
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Standing {
    /// The reader comes after the writer.
    Orders,
    /// It orders nothing, since that would close a cycle.
    ClosesCycle,
    /// It orders nothing, since it is only likely. This is the doubt.
    Likely(String),
}

impl Lookup {
    /// Whether the data source surely names what the writer manages.
    pub fn is_certain(&self) -> bool {
        !matches!(self.standing, Standing::Likely(_))
    }

    /// Whether it reads the writer's outputs, and no object.
    pub fn reads_outputs(&self) -> bool {
        self.objects.is_empty()
    }

    /// The blocks of the objects, each once.
    pub fn object_blocks(&self) -> Vec<String> {
        let blocks: BTreeSet<_> = self.objects.iter().map(Declaration::block).collect();
        blocks.into_iter().collect()
    }
}

/// Both ends, as in `data.aws_vpc.main looks up aws_vpc.this of net`.
impl fmt::Display for Lookup {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let verb = if self.is_certain() { "looks up" } else { "may look up" };
        let objects = if self.reads_outputs() {
            "the outputs".into()
        } else {
            self.object_blocks().join(", ")
        };
        write!(f, "{} {verb} {objects} of {}", self.data_source.block(), self.writer)
    }
}

impl fmt::Debug for Lookup {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "Lookup({self})")
    }
}
