//! Tests over plans recorded from both engines, and laws of the canonical form.

mod canonical;
mod coverage;
mod digests;
mod seals;
