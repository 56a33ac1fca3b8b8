//! A root module's state as that of a module call, and back.

use std::collections::BTreeMap;

use terrace_address::{ModulePath, ProviderAddress, owner, strip_owner};

use crate::output::Outputs;
use crate::{Error, State};

impl State {
    /// This state as it would be if its root module were called as `module.<name>`.
    ///
    /// Resources, dependencies, checks and provider addresses all gain the prefix. Outputs are
    /// dropped, since a state holds none for a called module.
    pub fn nested(&self, name: &str) -> Result<State, Error> {
        check_name(name)?;
        let prefixed = |address: &str| format!("module.{name}.{address}");
        let mut nested = State { outputs: Outputs::default(), ..self.clone() };
        for resource in &mut nested.resources {
            resource.set_module(resource.address().module.nested(name));
            resource.map_providers(&mut |_, provider| ProviderAddress {
                module: provider.module.nested(name),
                ..provider
            });
            for instance in &mut resource.instances {
                instance.map_dependencies(&mut |address| Some(prefixed(address)));
            }
        }
        nested.checks.iter_mut().for_each(|check| check.map_addresses(&prefixed));
        Ok(nested)
    }

    /// The inverse of [`nested`](Self::nested), for each of the named module calls.
    ///
    /// Every name gets a state, with this one's lineage, serial and layout, and no outputs. What
    /// lies outside the named calls is left out, and so are dependencies that leave a call. A
    /// provider that is configured outside the call keeps its address.
    pub fn unnested(&self, names: &[&str]) -> Result<BTreeMap<String, State>, Error> {
        let blank = State {
            fields: self.fields.clone(),
            layout: self.layout.clone(),
            lineage: self.lineage.clone(),
            serial: self.serial,
            terraform_version: self.terraform_version.clone(),
            ..State::empty()
        };
        let mut states = BTreeMap::new();
        for name in names {
            check_name(name)?;
            states.insert((*name).to_owned(), blank.clone());
        }
        for resource in &self.resources {
            let outer = &resource.address().module;
            let Some(name) = outer.owner() else { continue };
            let (Some(state), Some(module)) = (states.get_mut(name), outer.unnested(name)) else {
                continue;
            };
            let mut resource = resource.clone();
            resource.set_module(module);
            resource.map_providers(&mut |_, provider| ProviderAddress {
                module: provider.module.unnested(name).unwrap_or(provider.module),
                ..provider
            });
            for instance in &mut resource.instances {
                instance.map_dependencies(&mut |address| inside(name, address).map(str::to_owned));
            }
            state.resources.push(resource);
        }
        for check in &self.checks {
            let address = check.address();
            let Some(name) = owner(&address) else { continue };
            let Some(state) = states.get_mut(name) else { continue };
            let mut check = check.clone();
            check.map_addresses(&|address| inside(name, address).unwrap_or(address).to_owned());
            state.checks.push(check);
        }
        Ok(states)
    }
}

/// The rest of an address that lies in `module.<name>`.
fn inside<'a>(name: &str, address: &'a str) -> Option<&'a str> {
    (owner(address) == Some(name)).then(|| strip_owner(address))?
}

fn check_name(name: &str) -> Result<(), Error> {
    match format!("module.{name}").parse::<ModulePath>() {
        Ok(path) if path.owner() == Some(name) => Ok(()),
        _ => Err(Error::ModuleName(name.to_owned())),
    }
}
