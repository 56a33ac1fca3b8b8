//! Finds the roots of a Terraform or OpenTofu repository and the reads between them.

pub mod eval;
pub mod module;
pub mod syntax;
