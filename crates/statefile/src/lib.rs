//! Lossless reading and writing of Terraform and OpenTofu state.
