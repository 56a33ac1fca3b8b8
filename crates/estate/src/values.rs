//! An estate's objects and outputs after an apply.

use std::collections::BTreeMap;
use std::fmt;

use serde_json::Value as Json;
use terrace_plan_slice::{PlannedOutput, Slice};

/// One managed object. `Debug` leaves out its values.
#[derive(Clone, PartialEq)]
#[non_exhaustive]
pub struct Resource {
    /// Its address in its own estate.
    pub address: String,
    /// Its known attributes, secret ones in clear.
    pub values: Json,
    /// A mask that is `true` wherever a value is sensitive.
    pub sensitive: Json,
    /// A mask that is `true` wherever a value is unknown, for want of a second plan.
    pub unknown: Json,
}

impl fmt::Debug for Resource {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "Resource({})", self.address)
    }
}

pub(crate) type Values = (Vec<Resource>, BTreeMap<String, PlannedOutput>);

/// What a plan made after the apply has found.
pub(crate) fn found(after: &Slice) -> Values {
    let prior = &after.json()["prior_state"]["values"];
    let listed = prior["outputs"].as_object().into_iter().flatten().map(|(name, output)| {
        let (value, ty) = (output["value"].clone(), output.get("type").cloned());
        (
            name.clone(),
            PlannedOutput {
                value,
                ty,
                unknown: false.into(),
                sensitive: output["sensitive"] == true,
            },
        )
    });
    let mut outputs = after.planned_outputs();
    outputs.extend(listed);
    (resources(&prior["root_module"]), outputs)
}

/// What the approved plan foresaw.
pub(crate) fn planned(approved: &Slice) -> Values {
    let changes = approved.changes();
    let current = changes.iter().filter(|change| change.deposed.is_none());
    let unknown: BTreeMap<_, _> =
        current.map(|change| (change.address, change.after_unknown)).collect();
    let mut resources = resources(&approved.json()["planned_values"]["root_module"]);
    for resource in &mut resources {
        if let Some(&mask) = unknown.get(resource.address.as_str()) {
            resource.unknown = mask.clone();
        }
    }
    (resources, approved.planned_outputs())
}

fn resources(module: &Json) -> Vec<Resource> {
    let items = |field: &str| module[field].as_array().into_iter().flatten();
    let current =
        items("resources").filter(|it| it["mode"] == "managed" && it["deposed_key"].is_null());
    let own = current.map(|it| Resource {
        address: it["address"].as_str().unwrap_or_default().to_owned(),
        values: it["values"].clone(),
        sensitive: it["sensitive_values"].clone(),
        unknown: false.into(),
    });
    own.chain(items("child_modules").flat_map(resources)).collect()
}
