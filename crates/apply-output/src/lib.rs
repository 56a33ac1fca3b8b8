#![doc = include_str!("../README.md")]

mod diagnostic;
mod event;
mod json;
mod outcome;
mod outline;
mod sections;
mod signs;
mod text;

pub use diagnostic::{Diagnostic, diagnostics};
pub use event::{Event, Operation};
pub use json::parse_json_line;
pub use outcome::{Exit, Outcome, StateView, Status, outcome};
pub use outline::{Outline, outline, outline_with_text};
pub use sections::{above_the_plan, before_the_outputs};
pub use signs::{
    announces_errors, blames_a_plugin, dumped_state, says_apply_complete, says_no_changes,
    says_providers_are_overridden, workspace_names,
};
pub use text::TextReader;

type Json = serde_json::Value;
