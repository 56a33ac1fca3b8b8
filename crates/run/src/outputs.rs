//! The outputs that instances had after their last apply.

use std::collections::{BTreeMap, BTreeSet};

use terrace_config::Instance;
use terrace_plan_slice::Secrets;
use terrace_statefile::Output;

use crate::masks::Masks;
use crate::states::require_location;
use crate::{Error, States, estates, pool};

/// The stored outputs of any instances of the project, secrets included. No lock is taken.
///
/// One that holds a sensitive output of an ancestor counts as sensitive too.
pub fn outputs(
    states: &States<'_>,
    instances: &[&Instance],
) -> Vec<Result<BTreeMap<String, Output>, Error>> {
    let masks = Masks::new(states.project, &BTreeSet::new());
    pool::map(instances, pool::REQUESTS, |instance| {
        if instance.estate.is_some() {
            return estates::recorded_outputs(states, instance);
        }
        require_location(instance)?;
        let mut outputs = states.read(instance)?.map(|state| state.outputs()).unwrap_or_default();
        let mut secrets = Secrets::default();
        masks.of_unselected_ancestors(states, &instance.id).iter().for_each(|it| secrets.add(it));
        for output in outputs.values_mut() {
            let text = output.value.to_string();
            output.sensitive |= secrets.mask(&text) != text;
        }
        Ok(outputs)
    })
}
