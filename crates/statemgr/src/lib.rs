//! The state manager of Terraform and OpenTofu, over traits for storage and locking.
//!
//! A [`Client`] moves bytes, and a [`Locker`] tries a lock once. Everything about lineage, serial
//! and waiting is here, so that it is the same on every backend. The crate `terrace-backends` has
//! the clients for real backends. To write another, implement those two traits, keep a [`Seen`] to
//! notice other writers, and run the [`conformance`] suite on it.
//!
//! - [`Manager`] numbers snapshots as the engines do. Where they would silently drop a change or
//!   overwrite another writer's, it reports [`Error::Conflict`].
//! - [`check_import`] alone decides whether one state may replace another.
//! - A write takes no lock by itself. [`Manager::lock`] tries once, and [`lock_waiting`] waits.
//!
//! ```
//! use terrace_statefile::Output;
//! use terrace_statemgr::{LockInfo, Manager, MemoryClient};
//!
//! let mut manager = Manager::new(Box::new(MemoryClient::default()));
//! let lock = manager.lock(&LockInfo::new("apply", "ada@desk", ""))?;
//! manager.refresh()?;
//!
//! let mut state = manager.export();
//! state.set_outputs([("zone".into(), Output::new("b".into(), "string".into(), false))].into());
//! manager.write_state(&state);
//! let persisted = manager.persist();
//! manager.unlock(&lock)?;
//! persisted?;
//!
//! assert_eq!(manager.snapshot_meta().serial, 1);
//! assert_eq!(manager.root_outputs()?["zone"].value, "b");
//! # Ok::<(), terrace_statemgr::Error>(())
//! ```

mod client;
pub mod conformance;
mod error;
mod import;
mod lock;
mod manager;
mod memory;
mod seen;

pub use client::{Client, Locker};
pub use error::Error;
pub use import::{ImportError, check_import};
pub use lock::{LockId, LockInfo, lock_waiting};
pub use manager::{Force, Manager, SnapshotMeta};
pub use memory::MemoryClient;
pub use seen::Seen;
