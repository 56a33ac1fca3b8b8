//! Whether refreshing has changed the state of a member that has no changes.
//!
//! An apply with nothing to do still stores the refreshed state, and costs as much as the plan.
//! The plan file holds that state, so it shows when there would be nothing to store.

use std::collections::{BTreeMap, BTreeSet};
use std::fs::File;
use std::io::{BufReader, Read};

use terrace_compose::same_state;
use terrace_config::InstanceId;
use terrace_plan_slice::Slice;
use terrace_statefile::State;

use super::composed::Generated;
use crate::Mode;

impl Generated<'_> {
    /// The members that an apply would leave exactly as they are. `slices` are by module name.
    pub(super) fn idle_members(&self, slices: &BTreeMap<String, Slice>) -> BTreeSet<InstanceId> {
        if !self.run.options.will_apply || self.run.options.mode != Mode::Normal {
            return BTreeSet::new();
        }
        let is_empty = |slice: &Slice| !slice.has_work() && slice.changes().is_empty();
        let quiet: Vec<_> = (self.composition.members.iter().zip(&self.members))
            // Only an apply settles and stores the results of conditions.
            .filter(|(_, at)| !self.run.selection[**at].assessment.has_conditions)
            .map(|(member, _)| member)
            .filter(|member| slices.get(&member.name).is_some_and(is_empty))
            .filter_map(|member| self.before.get_key_value(&member.id))
            .collect();
        if quiet.is_empty() {
            return BTreeSet::new();
        }
        // Where it cannot be read, the engine applies the plan and so settles the question.
        let refreshed = self.refreshed().unwrap_or_default();
        let same = |(id, stored): &(&InstanceId, &State)| {
            refreshed.get(*id).is_some_and(|state| same_state(stored, state))
        };
        quiet.into_iter().filter(same).map(|(id, _)| id.clone()).collect()
    }

    /// Each member's refreshed state. Both engines keep it as `tfstate` in the plan's archive.
    fn refreshed(&self) -> Option<BTreeMap<InstanceId, State>> {
        let file = BufReader::new(File::open(self.plan_file()).ok()?);
        let mut bytes = Vec::new();
        zip::ZipArchive::new(file).ok()?.by_name("tfstate").ok()?.read_to_end(&mut bytes).ok()?;
        self.composition.states.split(&State::parse(&bytes).ok()?, &self.before).ok()
    }
}
