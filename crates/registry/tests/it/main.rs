//! The registry on real databases and a real socket.

mod conformance;
mod databases;
mod routes;
mod secrets;
mod server;
mod support;
