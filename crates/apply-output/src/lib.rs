//! Events and outcomes from the output of a Terraform or OpenTofu apply.
//!
//! [`parse_json_line`] reads `apply -json`, which is the better source. [`TextReader`] and
//! [`diagnostics`] read the text for people. [`outcome`] then says how far one root got.
//!
//! - Every reader takes any input, in time linear in its length. A JSON line nested more than 127
//!   levels deep is kept as text.
//! - A root is never called applied on the word of its events alone: only planned operations
//!   count, each once, and any error of its own overrules them.
//! - Events quote the engine, so they may hold secrets. Their `Debug` output leaves the text out.
//!
//! ```
//! use terrace_apply_output::{Exit, Status, outcome, parse_json_line};
//! use terrace_plan_slice::Plan;
//!
//! let slice = Plan::parse(br#"{ "format_version": "1.2", "resource_changes": [
//!   { "address": "aws_vpc.main", "change": { "actions": ["delete", "create"] } }
//! ] }"#)?.into_whole();
//! let line = r#"{ "type": "apply_complete",
//!   "hook": { "resource": { "addr": "module.net.aws_vpc.main" }, "action": "delete" } }"#;
//! let (member, event) = parse_json_line(line).and_then(|event| event.into_member()).unwrap();
//!
//! assert_eq!(member, "net");
//! assert_eq!(outcome(&slice, &[event], Exit::Failure, None).status, Status::Partial);
//! # Ok::<(), terrace_plan_slice::Error>(())
//! ```

mod diagnostic;
mod event;
mod json;
mod outcome;
mod text;

pub use diagnostic::{Diagnostic, diagnostics};
pub use event::{Event, Operation};
pub use json::parse_json_line;
pub use outcome::{Exit, Outcome, StateView, Status, outcome};
pub use text::TextReader;

type Json = serde_json::Value;
