//! Keeps secrets out of what is saved and shown.

mod document;
mod forms;
mod gather;
mod secrets;
mod values;

pub use self::secrets::{MASK, Secrets};
