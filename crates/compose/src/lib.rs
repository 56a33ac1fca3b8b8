#![doc = include_str!("../README.md")]

mod assess;
mod composition;
mod copy;
mod error;
mod groups;
mod hcl;
mod lines;
mod lookup_uses;
mod names;
mod providers;
mod reach;
mod root;
mod stand_in;
mod states;
mod trace;
mod tree;
mod uses;
mod versions;
mod waves;
mod wiring;

pub use assess::{Assessment, Reason, assess, assess_in_place, assess_state, assess_stored_paths};
pub use composition::{
    ComposedMember, Composition, Feed, MemberSpec, PlannedValue, compose, compose_with_lookups,
};
pub use error::Error;
pub use groups::{Arrangement, Candidate, Group, Limits, groups};
pub use lines::Place;
pub use names::member as member_name;
pub use reach::unseen_outputs;
pub use root::lookups::ForeseenLookups;
pub use stand_in::{GENERATED_SOURCE, StandIn, StoredLogins, stand_in};
pub use states::{StateMap, same_state};
pub use trace::{StoredOutputs, UnknownUse, unknown_use};
pub use versions::Constraints;
pub use waves::{WaveNode, waves};
pub use wiring::is_relative_read;
