//! The registry of offers on SQLite and PostgreSQL, with its HTTP server and client.
//!
//! The rules are those of [`terrace_crossmodel`]; this crate gives them a database, a network and
//! a key. Everything public is synchronous.
//!
//! - A write is acknowledged only after its commit. Writers take turns, and readers block nobody.
//! - Whoever can open the database can do anything. Grants are a boundary only behind a [`Server`].
//! - No token, key, password or value is in an error, a log entry or `Debug` output.
//!
//! ```
//! use terrace_registry::{Address, Credentials, Server, ServerOptions};
//! # let dir = tempfile::tempdir()?;
//! # let file = dir.path().join("registry.db");
//!
//! // The file is created on first use, and whoever opens it is the superuser `admin`.
//! let service = Address::File(file).open(&Credentials::default())?;
//! let admin = terrace_crossmodel::UserName::admin();
//! let token = service.connect(admin.clone()).issue_token(&admin, std::time::Duration::from_secs(60))?;
//!
//! let server = Server::start(service, "127.0.0.1:0", ServerOptions::default())?;
//! let credentials = Credentials { token: Some(token.secret), ..Credentials::default() };
//! let registry = Address::parse(&server.url(), dir.path())?.connect(&credentials)?;
//! assert_eq!(registry.whoami()?.name, admin);
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```

mod address;
mod cipher;
mod clock;
mod http;
mod sql;

pub use address::{Address, Credentials};
pub use cipher::Keys;
pub use clock::SystemClock;
pub use http::server::{Limits, Logged, Server, ServerOptions};

use terrace_crossmodel::{Error, ErrorKind};

fn invalid(message: impl Into<String>) -> Error {
    Error::new(ErrorKind::NotValid, message)
}

fn unavailable(message: impl Into<String>) -> Error {
    Error::new(ErrorKind::Unavailable, message)
}

/// An error with its causes, which is where network libraries say what happened.
fn with_causes(error: &(dyn std::error::Error + 'static)) -> String {
    let chain = std::iter::successors(Some(error), |error| error.source());
    chain.map(ToString::to_string).collect::<Vec<_>>().join(": ")
}
