//! The provider host: a process that runs providers for stock engines.
//!
//! An engine starts each provider several times in every call, hashes it, and parses its whole
//! schema. One that is attached to the host, through `TF_REATTACH_PROVIDERS`, does none of that.
//!
//! - The host answers a request for a schema itself, with stubs for the types that are not in use.
//!   It passes on all else as bytes, and never invents an answer about infrastructure.
//! - A provider gets the environment and directory of the engine's own process. Each configuration
//!   gets a fresh process in each call. Only the AWS provider's processes are kept and shared.
//! - The host outlives a kill of its caller until the last engine has ended, and no provider
//!   outlives the host.
//! - **An attached engine checks no version and no checksum.** The caller must.
//!
//! It needs Linux and `/bin/sh`. Name a command that runs [`serve`] to [`Host::start`]: this
//! package's program, `terrace-host`, or your own:
//!
//! ```no_run
//! use std::path::Path;
//! use std::process::Command;
//!
//! use terrace_host::{Call, Host, Program, REATTACH};
//!
//! if std::env::args().nth(1).as_deref() == Some("host") {
//!     return Ok(terrace_host::serve()?);
//! }
//! let program = Program { path: std::env::current_exe()?, args: vec!["host".to_owned()] };
//! let host = Host::start(&program, Path::new("/var/cache/schemas"), Path::new("/tmp"))?;
//!
//! # let providers = Vec::new();
//! let attachment = host.attach(&Call { providers, ..Call::default() })?;
//! Command::new("tofu").arg("plan").env(REATTACH, attachment.variable()).status()?;
//! assert_eq!(attachment.finish()?.fault, None);
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```

mod cache;
mod client;
mod control;
mod known;
mod paths;
mod schema;
mod server;
mod values;
mod wire;

pub use client::{Attachment, Error, Host, Program, variable_for_init};
pub use control::{Call, Provider, Report};
pub use known::has_fixed_schema;
pub use server::serve;

/// The variable that tells an engine where to find providers that are running already.
pub const REATTACH: &str = "TF_REATTACH_PROVIDERS";
