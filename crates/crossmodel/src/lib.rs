//! Offers and relations between projects: the types, the traits and the rules.
//!
//! A root *offers* chosen outputs, another project *consumes* the offer, and a registry records who
//! binds which key. This crate does no I/O: a [`store::Store`] holds the rows, a [`Transport`]
//! carries the calls, and a [`Clock`] tells the time.
//!
//! - Each call is one serializable transaction, and its access is checked inside it.
//! - Each project stores its own half of a relation. No transaction spans both, and the consuming
//!   side starts every exchange.
//! - An output that no offer lists never leaves the client. A secret is in no error, event or
//!   `Debug` output, and the consuming half never stores one.
//!
//! The types are named after Juju's cross-model relations, whose interfaces the traits follow:
//!
//! | Here | In terrace |
//! |---|---|
//! | controller | A registry |
//! | model | A project: the repository that one `terrace.toml` describes |
//! | application, unit | A root, and one instance of it |
//! | remote application, stand-in | The far side: a *saas* for the consumer, a *proxy* for the producer |
//! | settings | The provider's published values, or the requirer's bindings and requests |
//! | in scope | A unit whose state may hold objects built from a relation |
//!
//! | To | Use |
//! |---|---|
//! | take part in a plan or an apply | [`Participant`] |
//! | work with one project's entities | [`Project`], through [`Backend`] and the other traits |
//! | manage users, or make any single call | [`Registry`] |
//! | host a registry | [`Service`] |
//!
//! ```
//! use std::sync::Arc;
//! use terrace_crossmodel::store::MemoryStore;
//! use terrace_crossmodel::*;
//!
//! let service = Service::open(Arc::new(MemoryStore::default()), Arc::new(ManualClock::default()), None)?;
//! let registry = service.connect(UserName::admin());
//!
//! let mut network = Declaration::new("acme/network".parse()?);
//! network.roots.insert("core".parse()?, toml::from_str("provides.net = { interface = 'vpc', outputs = ['vpc_id'] }")?);
//! network.offers.insert("platform".parse()?, toml::from_str("root = 'core'\nendpoints = ['net']")?);
//! let core = RootCode {
//!     name: "core".parse()?,
//!     path: RepoPath("core".into()),
//!     instances: [InstanceName::default()].into(),
//!     variables: [].into(),
//!     source: None,
//! };
//! Participant::new(registry.clone(), network).declare(&core)?;
//!
//! let offer = registry.show_offer("acme/network.platform".parse::<OfferUrl>()?)?;
//! assert!(offer.endpoints["net"].keys.contains_key("vpc_id"));
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```

// These three define macros for the rest.
#[macro_use]
mod error;
#[macro_use]
mod names;
#[macro_use]
mod status;

mod access;
mod client;
mod clock;
#[cfg(any(test, feature = "conformance"))]
pub mod conformance;
mod declaration;
mod impact;
mod macaroon;
mod memory;
mod messages;
mod module;
mod network;
mod operation;
mod routes;
mod rules;
mod service;
mod settings;
pub mod store;
mod tag;
mod traits;
mod url;
mod views;
mod watcher;

pub use access::*;
pub use client::*;
pub use clock::*;
pub use declaration::*;
pub use error::{Error, ErrorKind, Result, found};
pub use impact::*;
pub use macaroon::Macaroon;
pub use messages::*;
pub use module::*;
pub use names::*;
pub use network::*;
pub use operation::{Operation, Outcome, Removal};
pub use routes::{ROUTES, Route};
pub use service::Service;
pub use settings::*;
pub use status::*;
pub use tag::*;
pub use traits::*;
pub use url::*;
pub use views::*;
pub use watcher::*;
