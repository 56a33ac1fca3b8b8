#![doc = include_str!("../README.md")]

mod key;
mod module;
mod provider;
mod resource;
mod scanner;
mod text;

pub use key::Key;
pub use module::{ModulePath, ModuleStep};
pub use provider::ProviderAddress;
pub use resource::{InstanceAddress, Mode, ResourceAddress};
pub use scanner::ParseError;
pub use text::{owner, scan, split_keys, strip_owner, without_keys};
