//! Resource, module and provider addresses of Terraform and OpenTofu.
