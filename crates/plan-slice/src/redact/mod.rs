//! Keeps secrets out of what is saved and shown.
//!
//! A value is hidden for one of four reasons: the plan marks it, the configuration computes it from
//! a secret ([`References`]), it holds the text of one ([`Secrets`]), or it is an old value that
//! may have been computed from one.

mod addresses;
mod approved;
mod change;
mod document;
mod forms;
mod gather;
mod known;
mod matcher;
mod references;
mod render;
mod secrets;
mod text;
mod values;
mod words;

pub use self::references::{DeclaredBlock, References, SecretParts};
pub use self::secrets::{MASK, Secrets};
pub use self::words::names_a_credential;
