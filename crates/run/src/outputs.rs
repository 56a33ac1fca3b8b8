//! The outputs that instances had after their last apply.

use std::collections::BTreeMap;

use serde_json::Value;
use terrace_config::Instance;
use terrace_statefile::Output;

use crate::masks::Upstream;
use crate::states::require_location;
use crate::{Error, States, estates, pool};

/// The stored outputs of any instances of the project, secrets included. No lock is taken.
///
/// One that is computed from a secret counts as sensitive, whatever it is declared to be.
pub fn outputs(
    states: &States<'_>,
    instances: &[&Instance],
) -> Vec<Result<BTreeMap<String, Output>, Error>> {
    let mut all = pool::map(instances, pool::REQUESTS, |instance| {
        if instance.estate.is_some() {
            return estates::recorded_outputs(states, instance);
        }
        require_location(instance)?;
        Ok(states.read(instance)?.map(|state| state.outputs()).unwrap_or_default())
    });
    let upstream = Upstream::of(states, instances.iter().map(|instance| &instance.id));
    for (instance, outputs) in instances.iter().zip(&mut all) {
        let is_secret = upstream.output_test(states, instance);
        for (name, output) in outputs.iter_mut().flatten() {
            output.sensitive |= is_secret(name, &output.value);
        }
    }
    all
}

/// Tells whether an output of an instance whose state has been read, given by its name and value,
/// holds a secret although it is not declared sensitive.
pub(crate) fn secret_test(
    states: &States<'_>,
    instance: &Instance,
) -> impl Fn(&str, &Value) -> bool + use<> {
    Upstream::of(states, [&instance.id].into_iter()).output_test(states, instance)
}
