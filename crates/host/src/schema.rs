//! A provider's schema, and the pruned form that an engine gets.

use std::collections::BTreeSet;

use bytes::Bytes;

use crate::wire::{self, Value};

/// The fields of a schema's message that map names to resources, data sources, ephemeral
/// resources, lists and actions.
const TYPE_MAPS: [u64; 5] = [2, 3, 8, 9, ACTIONS];
const ACTIONS: u64 = 11;
const DIAGNOSTICS: u64 = 4;
const CAPABILITIES: u64 = 6;

/// A provider's answers to the two requests for schemas. Protocols 5 and 6 number them alike.
#[derive(Clone, PartialEq, Eq)]
pub(crate) struct Schema {
    pub(crate) types: Bytes,
    /// `None` where the provider does not know that request.
    pub(crate) identities: Option<Bytes>,
}

/// A schema with only the types that one call needs.
pub(crate) struct Pruned {
    pub(crate) schema: Schema,
    /// The types of which only the name and version are left. They let the engine suggest a name
    /// for a misspelt one.
    pub(crate) stubs: BTreeSet<Vec<u8>>,
}

impl Schema {
    /// Whether it is fit to be kept. A warning may be about the moment at which it was given.
    pub(crate) fn has_no_diagnostics(&self) -> bool {
        wire::all_bytes(&self.types, DIAGNOSTICS).next().is_none()
            && self.identities.iter().all(|it| wire::all_bytes(it, 2).next().is_none())
    }

    /// Whether a new process works only once it has been asked for its schema.
    pub(crate) fn must_be_asked_for(&self) -> bool {
        wire::integer(wire::bytes(&self.types, CAPABILITIES), 2) == 0
    }

    /// Leaves only stubs of the types that are not `wanted`. What cannot be read stays whole.
    pub(crate) fn prune(&self, wanted: Option<&BTreeSet<String>>) -> Pruned {
        let pruned = wanted.and_then(|wanted| self.keeping(wanted));
        pruned.unwrap_or_else(|| Pruned { schema: self.clone(), stubs: BTreeSet::new() })
    }

    fn keeping(&self, wanted: &BTreeSet<String>) -> Option<Pruned> {
        let is_unwanted =
            |entry| str::from_utf8(wire::bytes(entry, 1)).is_ok_and(|name| !wanted.contains(name));
        let (mut types, mut stubs) = (Vec::new(), BTreeSet::new());
        for field in wire::fields(&self.types)? {
            match field.value {
                Value::Bytes(entry) if TYPE_MAPS.contains(&field.number) && is_unwanted(entry) => {
                    wire::put_bytes(&mut types, field.number, &stub(field.number, entry));
                    stubs.insert(wire::bytes(entry, 1).to_vec());
                }
                _ => types.extend_from_slice(field.encoded),
            }
        }
        let mut identities = Vec::new();
        for field in wire::fields(self.identities.as_deref().unwrap_or_default())? {
            if !matches!(field.value, Value::Bytes(it) if field.number == 1 && is_unwanted(it)) {
                identities.extend_from_slice(field.encoded);
            }
        }
        let identities = self.identities.as_ref().map(|_| identities.into());
        Some(Pruned { schema: Schema { types: types.into(), identities }, stubs })
    }

    pub(crate) fn to_bytes(&self) -> Vec<u8> {
        let mut bytes = Vec::new();
        wire::put_bytes(&mut bytes, 1, &self.types);
        self.identities.iter().for_each(|identities| wire::put_bytes(&mut bytes, 2, identities));
        bytes
    }

    pub(crate) fn from_bytes(bytes: &Bytes) -> Option<Self> {
        let part = |number| wire::all_bytes(bytes, number).next().map(|it| bytes.slice_ref(it));
        Some(Self { types: part(1)?, identities: part(2) })
    }
}

/// An entry of a map of types, with an empty block. The version stays, so that the engine asks the
/// host about a stored object of the type, and does not blame a newer provider for it.
fn stub(map: u64, entry: &[u8]) -> Vec<u8> {
    let (mut schema, mut stub) = (Vec::new(), Vec::new());
    wire::put_integer(&mut schema, 1, wire::integer(wire::bytes(entry, 2), 1));
    wire::put_bytes(&mut schema, 2, &[]);
    if map == ACTIONS {
        let inner = std::mem::take(&mut schema);
        wire::put_bytes(&mut schema, 1, &inner);
    }
    wire::put_bytes(&mut stub, 1, wire::bytes(entry, 1));
    wire::put_bytes(&mut stub, 2, &schema);
    stub
}

#[cfg(test)]
mod tests {
    use super::*;

    fn map_of(entries: &[(u64, &str, &str)]) -> Bytes {
        let mut message = Vec::new();
        for (map, name, block) in entries {
            let (mut schema, mut entry) = (Vec::new(), Vec::new());
            wire::put_integer(&mut schema, 1, 3);
            wire::put_bytes(&mut schema, 2, block.as_bytes());
            wire::put_bytes(&mut entry, 1, name.as_bytes());
            wire::put_bytes(&mut entry, 2, &schema);
            wire::put_bytes(&mut message, *map, &entry);
        }
        message.into()
    }

    #[test]
    fn unwanted_types_become_stubs_and_functions_and_unknown_fields_stay() {
        let entries = |other| {
            [(2, "used", "a"), (2, "other", other), (3, "used", "c"), (7, "f", "d"), (40, "g", "e")]
        };
        let whole = Schema {
            types: map_of(&entries("b")),
            identities: Some(map_of(&[(1, "used", "i"), (1, "other", "j")])),
        };
        let pruned = whole.prune(Some(&["used".to_owned()].into()));
        assert_eq!(pruned.schema.types, map_of(&entries("")));
        assert_eq!(pruned.schema.identities, Some(map_of(&[(1, "used", "i")])));
        assert_eq!(pruned.stubs, [b"other".to_vec()].into());
        assert!(whole.prune(None).schema == whole);
    }

    #[test]
    fn a_stored_schema_tells_no_identities_from_an_empty_answer() {
        for identities in [None, Some(Bytes::new())] {
            let schema = Schema { types: map_of(&[(2, "used", "a")]), identities };
            assert!(Schema::from_bytes(&schema.to_bytes().into()) == Some(schema));
        }
    }
}
