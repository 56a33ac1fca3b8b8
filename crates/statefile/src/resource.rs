use terrace_address::{Mode, ModulePath, ProviderAddress, ResourceAddress};

use crate::fields::{Fields, parse_each, write_array};
use crate::{Error, Instance};

/// A resource block in one module instance, with its recorded instances.
#[derive(Clone)]
pub(crate) struct Resource {
    pub(crate) fields: Fields,
    address: ResourceAddress,
    /// The module's address as text, by which the engines sort.
    module: String,
    pub(crate) instances: Vec<Instance>,
}

pub(crate) const ORDER: &[&str] =
    &["module", "mode", "type", "name", "each", "provider", "instances"];

impl Resource {
    pub(crate) fn parse(json: &str) -> Result<Self, Error> {
        let (fields, instances) = Fields::parse_around(json, "instances")?;
        let module: ModulePath = (fields.decode::<String>("module")?.parse())
            .map_err(|error| Error::Malformed(format!("`module`: {error}")))?;
        let mode = match fields.decode::<String>("mode")?.as_str() {
            "managed" => Mode::Managed,
            "data" => Mode::Data,
            _ => return Err(Error::Malformed("`mode` is neither managed nor data".into())),
        };
        let (type_name, name) = (fields.decode("type")?, fields.decode("name")?);
        provider(&fields)?;
        Ok(Resource {
            module: module.to_string(),
            address: ResourceAddress { module, mode, type_name, name },
            instances: parse_each(instances, "instances", Instance::parse)?,
            fields,
        })
    }

    pub(crate) fn address(&self) -> &ResourceAddress {
        &self.address
    }

    pub(crate) fn set_module(&mut self, module: ModulePath) {
        self.module = module.to_string();
        self.address.module = module;
        if self.module.is_empty() {
            self.fields.remove("module");
        } else {
            self.fields.set("module", self.module.as_str(), ORDER);
        }
    }

    pub(crate) fn set_name(&mut self, name: &str) {
        name.clone_into(&mut self.address.name);
        self.fields.set("name", name, ORDER);
    }

    pub(crate) fn sort_key(&self) -> (&str, Mode, &str, &str) {
        (&self.module, self.address.mode, &self.address.type_name, &self.address.name)
    }

    pub(crate) fn providers(&self) -> impl Iterator<Item = ProviderAddress> {
        let own = self.instances.iter().map(|instance| &instance.fields);
        std::iter::once(&self.fields).chain(own).filter_map(|fields| provider(fields).ok()?)
    }

    pub(crate) fn map_providers(
        &mut self,
        map: &mut dyn FnMut(&ResourceAddress, ProviderAddress) -> ProviderAddress,
    ) {
        let own = self.instances.iter_mut().map(|instance| &mut instance.fields);
        for fields in std::iter::once(&mut self.fields).chain(own) {
            let Ok(Some(old)) = provider(fields) else { continue };
            let new = map(&self.address, old.clone());
            if new != old {
                fields.set("provider", new.to_string(), &[]);
            }
        }
    }

    pub(crate) fn write(&self, out: &mut String) {
        self.fields.write_with(out, |out, key, json| {
            if key == "instances" && !self.instances.is_empty() {
                write_array(out, &self.instances, |out, instance| instance.fields.write(out));
            } else {
                out.push_str(json);
            }
        });
    }
}

/// The provider that a resource or an instance names.
pub(crate) fn provider(fields: &Fields) -> Result<Option<ProviderAddress>, Error> {
    let text: String = fields.decode("provider")?;
    let parsed = (!text.is_empty()).then(|| text.parse()).transpose();
    parsed.map_err(|error| Error::Malformed(format!("`provider`: {error}")))
}
