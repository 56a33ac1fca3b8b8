use std::fmt;
use std::str::FromStr;

use hmac::{Hmac, KeyInit, Mac};
use serde::{Deserialize, Serialize};
use sha2::{Digest as _, Sha256};
use terrace_plan_slice::MASK;

use crate::{Json, canonical};

/// Raise this whenever the canonical form or what a digest covers changes.
const SCHEME: u32 = 1;
const PLAIN: &str = "sha256:";
const KEYED: &str = "hmac-sha256:";

/// The hash that an approval names: `sha256:` or `hmac-sha256:`, and 64 hexadecimal digits.
#[derive(Clone, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
#[serde(into = "String", try_from = "String")]
pub struct Digest {
    keyed: bool,
    pub(crate) bytes: [u8; 32],
}

/// The text is not a digest.
#[derive(Debug, Clone, PartialEq, Eq, thiserror::Error)]
#[error(
    "not a digest: expected `{PLAIN}` or `{KEYED}` and 64 hexadecimal digits; copy all of it from \
     the plan"
)]
#[non_exhaustive]
pub struct Error;

/// A secret shared by those who plan and those who apply, which lets a digest bind secret values.
#[derive(Clone)]
pub struct Key(Hmac<Sha256>);

impl Key {
    /// A key of any length. It protects the secrets only as far as it is hard to guess.
    pub fn new(bytes: &[u8]) -> Key {
        Key(Hmac::new_from_slice(bytes).expect("HMAC takes a key of any length"))
    }
}

/// The digest of any JSON document. `kind` keeps documents of different purposes apart.
pub fn document_digest(kind: &str, document: &Json, key: Option<&Key>) -> Digest {
    let (kind, subject) = (canonical(&kind.into()), canonical(document));
    let text = format!(r#"{{"kind":{kind},"scheme":{SCHEME},"subject":{subject}}}"#);
    let bytes = match key {
        Some(Key(mac)) => mac.clone().chain_update(text).finalize().into_bytes().into(),
        None => Sha256::digest(text).into(),
    };
    Digest { keyed: key.is_some(), bytes }
}

/// What stands for a secret value in a saved plan.
///
/// With a key, it differs between values and tells nothing about them. Without, it is one marker.
pub fn conceal(key: Option<&Key>, value: &Json) -> String {
    if key.is_none() {
        return MASK.to_owned();
    }
    let digest = document_digest("terrace-secret", value, key);
    format!("(sensitive:{})", hex::encode(&digest.bytes[..16]))
}

impl Digest {
    /// Whether it was made with a key, and so binds secret values.
    pub fn is_keyed(&self) -> bool {
        self.keyed
    }
}

impl fmt::Display for Digest {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}{}", if self.keyed { KEYED } else { PLAIN }, hex::encode(self.bytes))
    }
}

impl FromStr for Digest {
    type Err = Error;

    /// White space around the digest is ignored, as it comes with copying and with files.
    fn from_str(text: &str) -> Result<Digest, Error> {
        let text = text.trim_start_matches('\u{feff}').trim();
        let digits = text.strip_prefix(KEYED).or_else(|| text.strip_prefix(PLAIN)).ok_or(Error)?;
        let mut bytes = [0; 32];
        hex::decode_to_slice(digits, &mut bytes).map_err(|_| Error)?;
        Ok(Digest { keyed: text.starts_with(KEYED), bytes })
    }
}

impl From<Digest> for String {
    fn from(digest: Digest) -> String {
        digest.to_string()
    }
}

impl TryFrom<String> for Digest {
    type Error = Error;

    fn try_from(text: String) -> Result<Digest, Error> {
        text.parse()
    }
}

impl fmt::Debug for Digest {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Display::fmt(self, f)
    }
}

impl fmt::Debug for Key {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("Key(..)")
    }
}
