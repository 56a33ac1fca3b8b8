use std::collections::{BTreeMap, BTreeSet};
use std::fmt;

use terrace_address::{InstanceAddress, Mode};

use crate::check::Check;
use crate::fields::{Fields, write_array};
use crate::layout::Layout;
use crate::output::Outputs;
use crate::resource::Resource;
use crate::{Instance, Output};

/// One snapshot of a state. Clones share the text of attributes, so they are cheap.
#[derive(Clone)]
pub struct State {
    /// The top-level fields. Outputs, resources and checks only keep their place here.
    pub(crate) fields: Fields,
    pub(crate) layout: Layout,
    pub(crate) lineage: String,
    pub(crate) serial: u64,
    pub(crate) terraform_version: String,
    pub(crate) outputs: Outputs,
    pub(crate) resources: Vec<Resource>,
    pub(crate) checks: Vec<Check>,
}

/// A real object that a state tracks.
#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord)]
#[non_exhaustive]
pub struct Object {
    /// The address of its resource instance.
    pub address: String,
    /// Its key, if it was replaced and still has to be destroyed.
    pub deposed: Option<String>,
    /// Whether the next apply replaces it.
    pub tainted: bool,
    /// Its `id` attribute, if that is a string or a number and is not marked sensitive.
    pub id: Option<String>,
}

const ORDER: &[&str] =
    &["version", "terraform_version", "serial", "lineage", "outputs", "resources", "check_results"];

impl State {
    /// A state with no content, no lineage and serial 0.
    pub fn empty() -> State {
        let mut fields = Fields::default();
        for (key, json) in ORDER.iter().zip(["4", "\"\"", "0", "\"\"", "{}", "[]", "null"]) {
            fields.set_raw(key, json, ORDER);
        }
        State {
            fields,
            layout: Layout::default(),
            lineage: String::new(),
            serial: 0,
            terraform_version: String::new(),
            outputs: Outputs::default(),
            resources: Vec::new(),
            checks: Vec::new(),
        }
    }

    /// The file, in the layout that it was read in.
    pub fn to_bytes(&self) -> Vec<u8> {
        let mut fields = self.fields.clone();
        let filled = |key: &str| match key {
            "outputs" => !self.outputs.is_empty(),
            "resources" => !self.resources.is_empty(),
            "check_results" => !self.checks.is_empty(),
            _ => false,
        };
        ORDER.iter().filter(|key| filled(key)).for_each(|key| fields.set_raw(key, "null", ORDER));
        let mut out = String::new();
        fields.write_with(&mut out, |out, key, json| match key {
            _ if !filled(key) => out.push_str(json),
            "outputs" => self.outputs.write(out),
            "resources" => write_array(out, &self.resources, |out, resource| resource.write(out)),
            _ => write_array(out, &self.checks, |out, check| check.write(out)),
        });
        self.layout.apply(out).into_bytes()
    }

    /// What tells the snapshots of this state from those of any other. It may be empty.
    pub fn lineage(&self) -> &str {
        &self.lineage
    }

    /// The number of this snapshot within its lineage.
    pub fn serial(&self) -> u64 {
        self.serial
    }

    /// The version of the engine that last wrote the state. It does not say which engine.
    pub fn terraform_version(&self) -> &str {
        &self.terraform_version
    }

    /// Sets the lineage.
    pub fn set_lineage(&mut self, lineage: &str) {
        self.lineage = lineage.to_owned();
        self.fields.set("lineage", lineage, ORDER);
    }

    /// Sets the serial.
    pub fn set_serial(&mut self, serial: u64) {
        self.serial = serial;
        self.fields.set("serial", serial, ORDER);
    }

    /// Sets the version of the last writer.
    pub fn set_terraform_version(&mut self, version: &str) {
        self.terraform_version = version.to_owned();
        self.fields.set("terraform_version", version, ORDER);
    }

    /// The outputs of the root module.
    pub fn outputs(&self) -> BTreeMap<String, Output> {
        self.outputs.to_map()
    }

    /// Replaces all outputs. Those that did not change keep their bytes.
    pub fn set_outputs(&mut self, outputs: BTreeMap<String, Output>) {
        self.outputs.replace(outputs);
    }

    /// The last status of each block that has conditions, such as `pass`, by the block's address.
    pub fn check_statuses(&self) -> BTreeMap<String, String> {
        self.checks.iter().map(|check| (check.address(), check.fields.get("status"))).collect()
    }

    /// Whether the state tracks any real object. Data sources do not count.
    pub fn has_managed_objects(&self) -> bool {
        self.resources.iter().any(|r| r.address().mode == Mode::Managed && !r.instances.is_empty())
    }

    /// Whether there are no resources and no outputs.
    pub fn is_empty(&self) -> bool {
        self.resources.is_empty() && self.outputs.is_empty()
    }

    /// Every recorded instance in written order, data sources and deposed objects included.
    pub fn instances(&self) -> impl Iterator<Item = (InstanceAddress, &Instance)> {
        self.resources.iter().flat_map(|resource| {
            let instances = resource.instances.iter();
            instances
                .map(|instance| (resource.address().instance(instance.key().cloned()), instance))
        })
    }

    /// The real objects, in written order. Data sources are left out.
    pub fn objects(&self) -> Vec<Object> {
        let managed = self.instances().filter(|(at, _)| at.resource.mode == Mode::Managed);
        managed
            .map(|(address, instance)| Object {
                address: address.to_string(),
                deposed: instance.deposed().map(str::to_owned),
                tainted: instance.is_tainted(),
                id: instance.id(),
            })
            .collect()
    }

    /// The providers that resources belong to, as `host/namespace/type`.
    pub fn provider_sources(&self) -> BTreeSet<String> {
        self.resources
            .iter()
            .flat_map(Resource::providers)
            .map(|provider| provider.source)
            .collect()
    }

    /// Whether any instance names a provider of its own, as OpenTofu records it for a provider
    /// block with `for_each`. Terraform silently drops such resources.
    pub fn has_instance_providers(&self) -> bool {
        self.resources.iter().flat_map(|r| &r.instances).any(|i| i.fields.raw("provider").is_some())
    }
}

impl Default for State {
    fn default() -> Self {
        State::empty()
    }
}

impl fmt::Debug for State {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("State")
            .field("lineage", &self.lineage)
            .field("serial", &self.serial)
            .field("resources", &self.resources.len())
            .finish_non_exhaustive()
    }
}
