//! The state manager of Terraform and OpenTofu, over client traits.
