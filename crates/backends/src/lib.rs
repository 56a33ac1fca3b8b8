//! State clients for Terraform and OpenTofu backends.
