//! Plans and applies many Terraform or OpenTofu roots as one.
