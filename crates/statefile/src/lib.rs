//! The state format of Terraform and OpenTofu (version 4), read and written without loss.
//!
//! - A file that an engine wrote comes back byte for byte: unknown fields, key order, the spelling
//!   of numbers, the indent and the final newline are all kept.
//! - Nesting a state under a module and taking it out again is the identity.
//! - There is no I/O, no input causes a panic, and no value appears in an error or in `Debug`.
//! - Time and memory grow in proportion to the input, up to [`MAX_BYTES`] and [`MAX_DEPTH`].
//!
//! ```
//! use terrace_statefile::State;
//!
//! let bytes = br#"{"version":4,"serial":7,"lineage":"a","outputs":{},"resources":[{"mode":"managed","type":"t","name":"n","instances":[{"attributes":{"id":"i-1"}}]}]}"#;
//! let state = State::parse(bytes)?;
//! assert_eq!(state.to_bytes(), bytes);
//!
//! let nested = state.nested("net")?;
//! assert_eq!(nested.objects()[0].address, "module.net.t.n");
//! assert_eq!(nested.unnested(&["net"])?["net"].to_bytes(), bytes);
//! # Ok::<(), terrace_statefile::Error>(())
//! ```

mod check;
mod content;
mod edit;
mod error;
mod fields;
mod instance;
mod layout;
mod moving;
mod nest;
mod output;
mod read;
mod resource;
mod state;

pub use error::Error;
pub use instance::Instance;
pub use moving::{MoveError, Moved};
pub use output::Output;
pub use read::envelope;
pub use state::{Object, State};

/// The size of the largest state that is accepted: 1 GiB.
pub const MAX_BYTES: usize = 1 << 30;

/// The deepest nesting of JSON arrays and objects that is accepted.
pub const MAX_DEPTH: usize = 128;
