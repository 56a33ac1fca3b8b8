//! Plan and apply a repository of Terraform or OpenTofu roots as one change.

fn main() {}
