#![doc = include_str!("../README.md")]

mod approval;
mod bound;
mod event;
mod offers;
mod orphan;
mod outcome;
mod plan;
mod progress;
mod recovery;
mod request;
mod saved;
mod states;

pub use approval::{Approval, Decision, Obstacle, SecondApproval};
pub use bound::{Bound, UnapprovedRoot};
pub use event::{Event, Step, Upkeep};
pub use offers::OfferReview;
pub use orphan::Orphan;
pub use outcome::{Applied, Comparison, RootOutcome, Stop};
pub use plan::{Cause, Commit, Deferred, Mode, PlanStatus, PlannedMove, Review, RootReview};
pub use progress::Progress;
pub use recovery::{Created, Finding, LockFate, LockFinding, Recovery, Remedies, StateFate};
pub use request::{ChangeKind, Request, UnknownChangeKind};
pub use saved::SavedPlanError;
pub use states::{CutMove, Listed, Migration, Move, MoveReview, Transfer};
