//! The canonical form and digest of a Terraform or OpenTofu plan.
