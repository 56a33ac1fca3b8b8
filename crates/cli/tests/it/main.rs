//! The command, driven as users drive it, with real engines.

mod approval;
mod aws;
mod backends;
mod bad_input;
mod defaults;
mod estates;
mod failures;
mod generated;
mod harness;
mod hazards;
mod journey;
mod manual;
mod offers;
mod own_engine;
mod packages;
mod reference;
mod released;
mod replay;
mod repositories;
mod review;
mod safety;
mod shortcuts;
mod state;
mod terminal;
mod usage;
mod values;
