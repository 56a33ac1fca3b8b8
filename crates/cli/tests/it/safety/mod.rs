//! No state is lost, whatever happens to a run.

mod faults;
mod host;
mod privacy;
mod rig;
mod sharing;
mod signals;
