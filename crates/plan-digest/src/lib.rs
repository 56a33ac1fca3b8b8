//! The canonical form and digest of a Terraform or OpenTofu plan.
//!
//! A digest names what an apply would do. A plan's changes do not say all of that (a provisioner's
//! command is not among them), so it also covers the [`Basis`] that the plan was made from.
//!
//! - It is the same in every checkout and on every run: timestamps, no-ops, drift, prior state and
//!   the order of lists are left out.
//! - Numbers are exact at any size, which RFC 8785's are not.
//! - A plain hash would let anyone test guesses at a secret. So secrets are [`conceal`]ed first:
//!   with a [`Key`] they stay bound, and without one they become a fixed marker and are not.
//! - Keyed and plain digests never compare equal, nor do digests of different kinds of document.
//!
//! ```
//! use terrace_plan_digest::{Basis, Digest, member_digest, run_digest};
//! use terrace_plan_slice::Slice;
//!
//! let basis = Basis { id: "net".into(), engine: "tofu 1.11.5".into(), ..Basis::default() };
//! let digest = run_digest(&[member_digest(&basis, Some(&Slice::empty()), None)], None);
//! assert_eq!(digest.to_string().parse::<Digest>()?, digest);
//!
//! let mut later = basis.clone();
//! later.inputs.insert("size".into(), 2.into());
//! assert_eq!(basis.differences(&later), ["input size was added"]);
//! # Ok::<(), terrace_plan_digest::Error>(())
//! ```

mod basis;
mod canonical;
mod digest;
mod subject;

pub use basis::Basis;
pub use canonical::canonical;
pub use digest::{Digest, Error, Key, conceal, document_digest};
pub use subject::{member_digest, run_digest};

type Json = serde_json::Value;
