//! A state that a Git change leaves without a root.

use std::fmt;

use serde::{Deserialize, Serialize};
use terrace_config::InstanceId;

/// A state that a root had before a change, that none has now, and that may still hold objects.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, schemars::JsonSchema)]
pub struct Orphan {
    /// The instance that had it.
    pub id: InstanceId,
    /// Whether that instance is gone. Otherwise it now has another state.
    pub removed: bool,
    /// Where the state is, if that is known.
    pub state: Option<String>,
    /// How many objects it holds; `None` if it could not be read.
    pub objects: Option<usize>,
}

impl fmt::Display for Orphan {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let what = if self.removed {
            "is removed, but its"
        } else {
            "has another state now, but its earlier"
        };
        let place = self.state.as_ref().map(|state| format!(" at {state}")).unwrap_or_default();
        let holds = match self.objects {
            Some(1) => "still holds 1 object".to_owned(),
            Some(count) => format!("still holds {count} objects"),
            None => "may still hold objects".to_owned(),
        };
        let next = if self.removed {
            "Nothing in it is destroyed: for that, restore the root and run `terrace destroy` on it"
        } else {
            "Unless it was migrated, move it with the engine's `init -migrate-state`"
        };
        write!(f, "{} {what} state{place} {holds}. {next}.", self.id)
    }
}
