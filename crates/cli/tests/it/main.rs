//! The command, driven as users drive it, with real engines.

mod harness;
mod journey;
