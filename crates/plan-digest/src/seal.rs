//! Binding values that may be secret, so that a plan's reader cannot test guesses at them.

use std::collections::BTreeMap;

use argon2::Argon2;

use crate::{Json, Key, document_digest};

/// How a value that stands for several together begins.
pub(crate) const JOINT: &str = "argon2id:";

/// The engines make a lineage from 122 random bits. A shorter one was written by hand.
const SHORTEST_RANDOM_LINEAGE: usize = 32;

/// Hashes the values of one root that an approval binds and must not show.
///
/// It needs no set-up: the key is the lineage of the root's state, which only those know who can
/// read the state's secrets too. Where there is no such key, the hash is a slow one.
#[derive(Clone, Debug)]
pub struct Seal {
    key: Key,
    /// Whether a reader of the plan can work the key out, so that only time hinders guessing.
    is_public: bool,
}

impl Seal {
    /// The seal of the root `id` with its state at `destination`.
    ///
    /// `key` is the strongest choice. Give `lineage` only if it cannot be read without the rest
    /// of the state, as that of an encrypted state can.
    pub fn new(id: &str, destination: &str, key: Option<&Key>, lineage: Option<&str>) -> Self {
        let lineage = lineage.filter(|lineage| lineage.len() >= SHORTEST_RANDOM_LINEAGE);
        match (key, lineage) {
            (Some(key), _) => Self { key: key.clone(), is_public: false },
            (None, Some(lineage)) => Self { key: Key::new(lineage.as_bytes()), is_public: false },
            (None, None) => {
                let salt = Json::from([id, destination]).to_string();
                Self { key: Key::new(salt.as_bytes()), is_public: true }
            }
        }
    }

    /// A hash in the place of each value.
    ///
    /// A slow seal hashes them all as one: that takes one wait, and a guess must hit all at once.
    pub fn values(&self, values: &BTreeMap<String, Json>) -> BTreeMap<String, Json> {
        if self.is_public && !values.is_empty() {
            let joint = format!("{JOINT}{}", self.secret(&Json::from_iter(values.clone())));
            return values.keys().map(|name| (name.clone(), joint.as_str().into())).collect();
        }
        let hash = |name: &str, value: &Json| self.secret(&[name.into(), value.clone()].into());
        values.iter().map(|(name, value)| (name.clone(), hash(name, value).into())).collect()
    }

    /// The hash of a value that may be secret.
    pub fn secret(&self, value: &Json) -> String {
        let mut hash = self.quick(value);
        if self.is_public {
            let (password, salt) = (hash, self.quick(&"salt".into()));
            Argon2::default()
                .hash_password_into(&password, &salt, &mut hash)
                .expect("Argon2 takes a salt and gives a hash of 32 bytes");
        }
        hex::encode(&hash[..16])
    }

    /// The hash of a value that the plan shows anyway. It is always quick.
    pub fn shown(&self, value: &Json) -> String {
        hex::encode(&self.quick(value)[..16])
    }

    fn quick(&self, value: &Json) -> [u8; 32] {
        document_digest("terrace-sealed", value, Some(&self.key)).bytes
    }
}
