//! The saved plan: a [`Review`] as one JSON file, with a format version and a checksum.

use serde_json::{Value, json};
use terrace_plan_digest::{Key, document_digest};

use crate::{Error, Review, review};

const FORMAT_VERSION: u64 = 1;
const KIND: &str = "terrace-saved-plan";

impl Review {
    /// The largest saved plan that is read.
    pub const MAX_BYTES: u64 = 1 << 30;

    /// The content of a saved plan.
    pub fn to_saved(&self) -> Result<Vec<u8>, Error> {
        let plan =
            serde_json::to_value(self).map_err(|error| Error::SavedPlan(error.to_string()))?;
        let checksum = document_digest(KIND, &plan, None);
        let mut file =
            json!({ "kind": KIND, "format_version": FORMAT_VERSION, "checksum": checksum });
        file["plan"] = plan;
        Ok(format!("{file}\n").into_bytes())
    }

    /// Reads a saved plan, and refuses one that is damaged or edited.
    ///
    /// A keyed digest is checked only by [`Review::check_digest`].
    pub fn from_saved(bytes: &[u8]) -> Result<Self, Error> {
        let refuse = |why: String| {
            Error::SavedPlan(format!("{why}; make it again with `terrace plan --out FILE`"))
        };
        let bytes = bytes.strip_prefix(b"\xef\xbb\xbf").unwrap_or(bytes);
        if bytes.starts_with(b"PK\x03\x04") {
            return Err(refuse("it is a zip archive, like a plan file of the engine".to_owned()));
        }
        // The parser's own message could quote the file, and so a secret.
        let damaged = |error: serde_json::Error| {
            refuse(format!(
                "it is not a whole saved plan (line {}, column {})",
                error.line(),
                error.column()
            ))
        };
        let mut file: Value = serde_json::from_slice(bytes).map_err(damaged)?;
        if file["kind"] != KIND {
            return Err(refuse("it is not a saved plan of terrace".to_owned()));
        }
        if file["format_version"].as_u64() != Some(FORMAT_VERSION) {
            return Err(refuse(format!(
                "it has format version {}, and this release reads {FORMAT_VERSION}",
                file["format_version"]
            )));
        }
        let plan = file["plan"].take();
        if file["checksum"] != document_digest(KIND, &plan, None).to_string() {
            return Err(refuse("it was damaged or edited".to_owned()));
        }
        let review: Self = serde_json::from_value(plan).map_err(damaged)?;
        if !review.digest.is_keyed() {
            review.check_digest(None)?;
        }
        Ok(review)
    }

    /// Fails unless the digest is that of the content, under this key or under none.
    pub fn check_digest(&self, key: Option<&Key>) -> Result<(), Error> {
        let why = match (self.digest.is_keyed(), key) {
            (true, None) => "it was made with a digest key, and none is given",
            (false, Some(_)) => "a digest key is given, and it was made without one",
            _ if review::digest(&self.roots, key) == self.digest => return Ok(()),
            (true, _) => "it was edited, or made with another digest key",
            (false, _) => "its digest is not that of its content, so it was edited",
        };
        Err(Error::SavedPlan(why.to_owned()))
    }
}
