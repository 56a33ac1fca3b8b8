//! The rules that need no registry. The rest is the conformance suite, which runs in the library.

mod contention;
mod spelling;
mod tables;
