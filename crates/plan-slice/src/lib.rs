//! Cuts a composed Terraform or OpenTofu plan into one plan per root.
//!
//! A *member* is a root that a generated root calls as `module.<name>`, re-exporting its outputs
//! as `<name>__<output>`. Its [`Slice`] is its share of the `show -json` document, in the form that
//! its own plan would have. [`split_text`] does the same for the text that people read,
//! [`Slice::redacted`] takes the secrets out, and [`within`] tells whether a later slice stays
//! inside an approved one.
//!
//! - No change is lost: each is in exactly one slice, or slicing fails.
//! - Fields that this crate does not know pass through, and numbers keep every digit.
//! - Errors, differences and `Debug` output never hold a value from the plan.
//! - A plan may have [`MAX_PLAN_BYTES`] bytes and 127 levels of nesting; more is refused.
//!
//! ```
//! use terrace_plan_slice::{Member, Plan, within};
//!
//! let plan = Plan::parse(br#"{
//!   "format_version": "1.2",
//!   "resource_changes": [{
//!     "address": "module.net.aws_vpc.main", "module_address": "module.net", "mode": "managed",
//!     "change": { "actions": ["create"], "after": { "cidr_block": "10.0.0.0/16" } }
//!   }]
//! }"#)?;
//! let net = Member { name: "net".into(), ..Member::default() };
//! let slice = &plan.into_slices(&[net])?.slices["net"];
//! assert_eq!(slice.changes()[0].address, "aws_vpc.main");
//! assert_eq!(slice.counts().to_string(), "1 to add, 0 to change, 0 to destroy");
//! assert!(within(slice, slice).is_empty());
//! # Ok::<(), terrace_plan_slice::Error>(())
//! ```

mod change;
mod counts;
mod cut;
mod json;
mod plan;
mod redact;
mod slice;
mod text;
mod within;

pub use change::{Action, Change, OutputChange};
pub use counts::Counts;
pub use cut::{Member, SharedProvider, Sliced};
pub use plan::{Error, MAX_PLAN_BYTES, Plan};
pub use redact::{MASK, Secrets};
pub use slice::{PlannedOutput, Slice};
pub use text::{neutralise, split_text, whole_text};
pub use within::{Difference, within};
