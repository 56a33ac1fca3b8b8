//! The state manager of Terraform and OpenTofu, over traits for storage and locking.
//!
//! A [`Client`] moves bytes, and a [`Locker`] tries a lock once. Everything about lineage, serial
//! and waiting is here, so that it is the same on every backend.
//!
//! - [`Manager`] numbers snapshots as the engines do. Where they would silently drop a change or
//!   overwrite another writer's, it reports [`Error::Conflict`].
//! - [`check_import`] alone decides whether one state may replace another.
//! - Every client passes the [`conformance`] suite, the [`MemoryClient`] included.
//!
//! ```
//! use terrace_statefile::State;
//! use terrace_statemgr::{LockInfo, Manager, MemoryClient};
//!
//! let mut manager = Manager::new(Box::new(MemoryClient::default()));
//! let lock = manager.lock(&LockInfo::new("apply", "ada@desk", ""))?;
//! manager.refresh()?;
//! manager.write_state(&State::empty());
//! manager.persist()?;
//! manager.unlock(&lock)?;
//! assert_eq!(manager.snapshot_meta().serial, 1);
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
