//! The canonical form and digest of a Terraform or OpenTofu plan.
//!
//! A digest names what an apply would do, so that an approval can name it. A plan's changes do not
//! say all of that (a provisioner's command is not among them), so it also covers the [`Basis`]
//! that the plan was made from. [`member_digest`] gives that of one root's plan, and [`run_digest`]
//! joins several.
//!
//! - It is the same in every checkout and on every run: timestamps, no-ops, drift, prior state and
//!   the order of changes are left out.
//! - Numbers are exact at any size, which RFC 8785's are not.
//! - A plain hash would let anyone test guesses at a secret. So redact a plan with [`conceal`]
//!   first: with a [`Key`] its secrets stay bound, and without one they become a fixed marker.
//!   A [`Seal`] binds the values of a basis, and needs no key.
//! - Keyed and plain digests never compare equal, nor do digests of different kinds of document.
//!
//! ```
//! use terrace_plan_digest::{Basis, Digest, Key, conceal, member_digest};
//! use terrace_plan_slice::{Plan, Secrets};
//!
//! let basis = Basis { id: "db".into(), engine: "tofu 1.11.5".into(), ..Basis::default() };
//! let digest = |plan: &str, key: Option<&Key>| {
//!     let slice = Plan::parse(plan.as_bytes())?.into_whole();
//!     let slice = slice.redacted(&Secrets::default(), &|secret| conceal(key, secret));
//!     Ok::<_, terrace_plan_slice::Error>(member_digest(&basis, Some(&slice), key))
//! };
//! let plan = r#"{ "format_version": "1.2", "output_changes": {
//!   "password": { "actions": ["create"], "after": "hunter2", "after_sensitive": true }
//! } }"#;
//! let approved: Digest = digest(plan, None)?.to_string().parse()?;
//! assert_ne!(digest(&plan.replace("password", "token"), None)?, approved);
//!
//! // Only a keyed digest notices that a secret has changed.
//! let (other, key) = (plan.replace("hunter2", "hunter3"), Key::new(b"shared with the applier"));
//! assert_eq!(digest(&other, None)?, approved);
//! assert_ne!(digest(&other, Some(&key))?, digest(plan, Some(&key))?);
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```

mod basis;
mod canonical;
mod digest;
mod seal;
mod subject;

pub use basis::{Basis, StateVersion};
pub use canonical::canonical;
pub use digest::{Digest, Error, Key, conceal, document_digest};
pub use seal::Seal;
pub use subject::{member_digest, run_digest};

type Json = serde_json::Value;
