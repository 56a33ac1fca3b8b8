//! No state is lost, whatever happens to a run.

mod faults;
mod privacy;
mod rig;
mod sharing;
mod signals;
