//! Stock engines and real providers, with the host between them.

mod failures;
mod rig;
mod schemas;
mod sharing;
mod surroundings;
