//! The values of a plan that follow from `plantimestamp()`, which an approval takes as unknown.

use std::cell::RefCell;
use std::collections::BTreeMap;

use terrace_address::InstanceAddress;
use terrace_config::{Instance, InstanceId, TimedPlace, TimedValue};
use terrace_plan_slice::{Slice, Volatile};

use crate::Run;

/// Where those values are in an instance's plan.
pub(crate) fn values(run: &Run<'_>, instance: &Instance, plan: &Slice) -> Volatile {
    let mut volatile = Volatile::default();
    let upstream = run.position(&instance.id).into_iter().flat_map(|it| &run.roots[it].upstream);
    let mut sources = upstream.map(|&other| run.roots[other].instance).chain([instance]);
    if !plan.has_work() || !sources.any(Instance::names_the_plan_time) {
        return volatile;
    }
    let found = Search { run, outputs: RefCell::default() }.in_instance(instance);
    for TimedValue { place, path } in &found {
        if let TimedPlace::Output(name) = place {
            volatile.add(&format!("output.{name}"), path);
        }
    }
    for change in plan.changes().iter().filter(|change| change.managed) {
        let Ok(address) = change.address.parse::<InstanceAddress>() else { continue };
        for TimedValue { path, .. } in found.iter().filter(|it| it.place.holds(&address.resource)) {
            volatile.add(change.address, path);
        }
    }
    volatile
}

/// Follows the time through the outputs of the run's roots. Any other root's are stored, and stay.
struct Search<'a> {
    run: &'a Run<'a>,
    /// The outputs that follow from the time, for each root that has been looked at.
    outputs: RefCell<BTreeMap<InstanceId, Vec<String>>>,
}

impl Search<'_> {
    fn in_instance(&self, instance: &Instance) -> Vec<TimedValue> {
        instance.values_from_the_plan_time(&|upstream| self.outputs_of(upstream))
    }

    fn outputs_of(&self, id: &InstanceId) -> Vec<String> {
        let Some(root) = self.run.position(id) else { return Vec::new() };
        if let Some(known) = self.outputs.borrow().get(id) {
            return known.clone();
        }
        let output = |value: TimedValue| match value.place {
            TimedPlace::Output(name) => Some(name),
            _ => None,
        };
        let found = self.in_instance(self.run.roots[root].instance);
        let names: Vec<_> = found.into_iter().filter_map(output).collect();
        self.outputs.borrow_mut().insert(id.clone(), names.clone());
        names
    }
}
