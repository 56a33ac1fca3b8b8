//! Cuts a composed Terraform or OpenTofu plan into one plan per root.
