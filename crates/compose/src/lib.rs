//! Composes Terraform or OpenTofu roots into one generated root.
