//! The command, driven as users drive it, with real engines.

mod approval;
mod bad_input;
mod failures;
mod generated;
mod harness;
mod journey;
mod offers;
mod repositories;
mod values;
