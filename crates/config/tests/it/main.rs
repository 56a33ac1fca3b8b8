//! Integration tests of the configuration crate.

mod eval;
mod eval_engine;
