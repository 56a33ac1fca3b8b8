//! Events and outcomes from the output of a Terraform or OpenTofu apply.
