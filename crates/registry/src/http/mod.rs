//! The registry over HTTP.
//!
//! A call is `POST /v1/<route>` with a bearer token and a JSON object of arguments. The answer is
//! the reply as JSON, or `{"kind": .., "message": ..}` with a status of 400 or above.

mod calls;
pub(crate) mod client;
pub(crate) mod server;

/// On every answer of the server. Without it the answer is a proxy's, and says nothing about the
/// registry: its 404 must never be taken for a removed relation.
const MARK: &str = "terrace-registry";
const VERSION: &str = "1";
