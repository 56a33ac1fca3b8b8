use std::collections::BTreeSet;

use terrace_address::{InstanceAddress, ProviderAddress, ResourceAddress};

use crate::{Instance, State};

impl State {
    /// Adds the resources, outputs and checks of `other`, which replace any at the same address.
    pub fn absorb(&mut self, other: State) {
        let replaced: BTreeSet<_> = other.resources.iter().map(|r| r.sort_key()).collect();
        self.resources.retain(|resource| !replaced.contains(&resource.sort_key()));
        self.resources.extend(other.resources);
        self.sort_resources();

        let replaced: BTreeSet<_> =
            other.checks.iter().map(|c| c.fields.raw("config_addr")).collect();
        self.checks.retain(|check| !replaced.contains(&check.fields.raw("config_addr")));
        self.checks.extend(other.checks);
        self.outputs.absorb(other.outputs);
    }

    /// Rewrites the provider of every resource, and of every instance that names its own.
    pub fn map_providers(
        &mut self,
        map: &mut dyn FnMut(&ResourceAddress, ProviderAddress) -> ProviderAddress,
    ) {
        self.resources.iter_mut().for_each(|resource| resource.map_providers(map));
    }

    /// Drops the resources for which `keep` is false. Dependencies on them stay.
    pub fn retain_resources(&mut self, keep: &mut dyn FnMut(&ResourceAddress) -> bool) {
        self.resources.retain(|resource| keep(resource.address()));
    }

    /// Drops, from every instance, the dependencies on resources for which `keep` is false.
    pub fn retain_dependencies(&mut self, keep: &mut dyn FnMut(&ResourceAddress) -> bool) {
        for instance in self.resources.iter_mut().flat_map(|resource| &mut resource.instances) {
            instance.map_dependencies(&mut |text| {
                let kept = text.parse::<InstanceAddress>().map_or(true, |at| keep(&at.resource));
                kept.then(|| text.to_owned())
            });
        }
    }

    /// Calls `edit` on every instance, data sources and deposed objects included.
    pub fn edit_instances(&mut self, edit: &mut dyn FnMut(&InstanceAddress, &mut Instance)) {
        for resource in &mut self.resources {
            let mut address = resource.address().instance(None);
            for instance in &mut resource.instances {
                address.key = instance.key().cloned();
                edit(&address, instance);
            }
        }
    }

    /// Replaces all resources with those of `other`.
    pub fn take_resources_from(&mut self, other: &State) {
        self.resources.clone_from(&other.resources);
    }

    /// Replaces all check results with those of `other`.
    pub fn take_checks_from(&mut self, other: &State) {
        self.checks.clone_from(&other.checks);
    }

    pub(crate) fn sort_resources(&mut self) {
        self.resources.sort_by(|a, b| a.sort_key().cmp(&b.sort_key()));
    }
}
