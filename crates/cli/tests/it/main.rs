//! The command, driven as users drive it, with real engines.

mod approval;
mod aws;
mod bad_input;
mod estates;
mod failures;
mod generated;
mod harness;
mod hazards;
mod hazards_config;
mod hazards_order;
mod hazards_paths;
mod hazards_values;
mod journey;
mod offers;
mod reference;
mod replay;
mod repositories;
mod review;
mod safety;
mod shortcuts;
mod state;
mod terminal;
mod usage;
mod values;
