//! Plans and applies many roots as one change.
//!
//! - Nothing is applied that is not within what was approved.
//! - Whatever the engine records reaches each root's own backend, and never over a newer state.
//! - No source file is edited; work happens under `.terrace`.
//! - What leaves this crate holds no secret, unless its documentation says so.
//!
//! ```
//! use terrace_config::{Project, Selection};
//! use terrace_run::{Interrupt, Options, Run, Tools};
//!
//! # let repo = terrace_testkit::Repo::with(&[("app/main.tf", r#"resource "terraform_data" "it" {}"#)]);
//! # let (cwd, env) = (repo.path().to_owned(), repo.env.clone());
//! // `cwd` is in a repository of roots, and `env` has an engine on its PATH.
//! let mut project = Project::load(&terrace_config::Options { cwd, env, ..Default::default() })?;
//! let tools = Tools::new(&project.top, Interrupt::default(), Box::new(|_event| {}))?;
//! let ids = tools.select(&mut project, &Selection::default())?.into_keys().collect();
//!
//! let options = Options::default();
//! let run = Run::new(&tools, &project, &ids, &options)?;
//! let planned = run.plan()?;
//! assert_eq!(planned.review().counts().add, 1);
//!
//! // Refuse any later wave that goes beyond this plan.
//! let applied = planned.apply(&mut |_outside| false);
//! assert!(applied.is_ok());
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```

mod apply;
mod approval;
mod arrange;
mod basis;
pub mod calls;
mod carried;
mod clients;
mod error;
mod event;
mod exec;
mod feeds;
mod git;
mod guards;
mod holder;
mod journal;
mod loans;
mod modules;
mod offers;
mod options;
mod orphans;
mod outcome;
mod pieces;
mod planned;
mod pool;
mod protect;
mod recover;
mod review;
mod reviewing;
mod round;
mod run;
mod runner;
mod saved;
mod scratch;
mod secrets;
mod stateless;
mod states;
mod stock;
mod store;
mod stored;
mod tools;
mod waves;
mod writer;

pub use approval::Outside;
pub use arrange::{Arrangement, NO_COMPANY};
pub use basis::basis;
pub use error::Error;
pub use event::{Event, Observer, Step};
pub use exec::{Caller, StockCall};
pub use git::GitChange;
pub use journal::Created;
pub use offers::{OfferReview, instance_name, root_code};
pub use options::{Mode, OnFailure, Options};
pub use orphans::{Departures, Orphan};
pub use outcome::{Applied, RootOutcome, Stop};
pub use planned::Planned;
pub use recover::{Finding, LockFate, LockFinding, Recovery, Remedies, StateFate};
pub use review::{Cause, PlanStatus, Review, RootReview};
pub use run::Run;
pub use runner::{MemberOutcome, MemberPlan, PlanFailure, Runner};
pub use stateless::{Job, Relay, Stateless};
pub use stock::Comparison;
pub use stored::{CutMove, Destination, Listed, Migration, Move, MoveReview, Pushed, Transfer};
pub use terrace_engine::Interrupt;
pub use terrace_statefile::MAX_BYTES as MAX_STATE_BYTES;
pub use terrace_statemgr::Force;
pub use tools::Tools;
