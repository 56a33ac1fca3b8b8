//! Plans, applies and projects rendered for people and for programs.
//!
//! - Every function is pure, and gives the same text for the same input.
//! - Terminal text carries ANSI styles for the caller to keep or strip. No other control character
//!   gets through, whatever a user's names and values hold.
//! - In Markdown and HTML, a user's text stays text.
//! - JSON documents have a `format_version`, and only ever gain fields within one.
//!
//! ```
//! let document = terrace_report::json::failure("there are no roots here");
//! assert_eq!(document["format_version"], 1);
//! ```

mod diff;
pub mod graph;
pub mod html;
pub mod json;
mod listing;
pub mod markdown;
mod matrix;
pub mod stored;
pub mod text;
mod view;

pub use listing::Listing;
pub use matrix::matrix;
