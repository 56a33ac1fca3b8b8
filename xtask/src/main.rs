//! Installs tools, runs tests and benchmarks, and records fixtures.

fn main() {}
