//! Addresses of modules, resources and providers, spelled as Terraform and OpenTofu spell them.
//!
//! A quoted key may hold dots, brackets, spaces and whole other addresses, so an address is never
//! split on a character: everything here goes through one quote-aware scanner.
//!
//! Each kind of address is a type with `FromStr` and `Display`: [`ModulePath`],
//! [`ResourceAddress`], [`InstanceAddress`] and [`ProviderAddress`]. The *owner* of an address is
//! the name of its outermost module call.
//!
//! - Parsing and printing are inverses, and the keys `0` and `"0"` differ.
//! - Parsing takes one pass, does not recurse, and cannot panic.
//! - [`owner`], [`strip_owner`] and [`scan`] work on text and keep the bytes that they return.
//!
//! ```
//! use terrace_address::{InstanceAddress, Key, owner, strip_owner};
//!
//! let text = r#"module.net.aws_subnet.this["a.b"]"#;
//! let address: InstanceAddress = text.parse()?;
//! assert_eq!(address.key, Some(Key::String("a.b".into())));
//! assert_eq!(address.to_string(), text);
//! assert_eq!(owner(text), Some("net"));
//! assert_eq!(strip_owner(text), Some(r#"aws_subnet.this["a.b"]"#));
//! # Ok::<(), terrace_address::ParseError>(())
//! ```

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
pub use text::{owner, scan, strip_owner};
