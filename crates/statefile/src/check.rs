use crate::Error;
use crate::fields::{Fields, parse_each, write_array};

/// The last results of the conditions of one block.
#[derive(Clone)]
pub(crate) struct Check {
    pub(crate) fields: Fields,
    pub(crate) objects: Vec<Fields>,
}

impl Check {
    pub(crate) fn parse(json: &str) -> Result<Self, Error> {
        let (fields, objects) = Fields::parse_around(json, "objects")?;
        fields.decode::<String>("config_addr")?;
        let objects = parse_each(objects, "objects", |json| {
            let object = Fields::parse(json)?;
            object.decode::<String>("object_addr").map(|_| object)
        })?;
        Ok(Check { fields, objects })
    }

    /// The address of the block.
    pub(crate) fn address(&self) -> String {
        self.fields.get("config_addr")
    }

    /// Rewrites the address of the block and those of its instances.
    pub(crate) fn map_addresses(&mut self, map: &dyn Fn(&str) -> String) {
        let objects = self.objects.iter_mut().map(|object| (object, "object_addr"));
        for (fields, key) in std::iter::once((&mut self.fields, "config_addr")).chain(objects) {
            if let Some(address) = fields.get::<Option<String>>(key) {
                fields.set(key, map(&address), &[]);
            }
        }
    }

    pub(crate) fn write(&self, out: &mut String) {
        self.fields.write_with(out, |out, key, json| {
            if key == "objects" && !self.objects.is_empty() {
                write_array(out, &self.objects, |out, object| object.write(out));
            } else {
                out.push_str(json);
            }
        });
    }
}
