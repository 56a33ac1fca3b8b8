//! What a resulting state says about an apply.

use std::collections::{BTreeMap, BTreeSet};

use terrace_apply_output::StateView;
use terrace_statefile::State;

/// A resulting state, as evidence of the changes that have no event.
pub(super) struct Evidence {
    objects: BTreeSet<String>,
    deposed: BTreeSet<String>,
    outputs: BTreeMap<String, terrace_statefile::Output>,
}

impl Evidence {
    pub(super) fn of(state: &State) -> Self {
        let objects = state.objects();
        let deposed = objects.iter().filter(|object| object.deposed.is_some());
        Self {
            deposed: deposed.map(|object| object.address.clone()).collect(),
            objects: objects.into_iter().map(|object| object.address).collect(),
            outputs: state.outputs(),
        }
    }
}

impl StateView for Evidence {
    fn has_object(&self, address: &str) -> bool {
        self.objects.contains(address)
    }

    fn has_deposed(&self, address: &str) -> bool {
        self.deposed.contains(address)
    }

    fn output(&self, name: &str) -> Option<serde_json::Value> {
        self.outputs.get(name).map(|output| output.value.clone())
    }
}
