//! Starts and stops Terraform and OpenTofu processes safely.
