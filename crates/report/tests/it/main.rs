//! The reports, made from recorded plans.

mod browser;
mod html;
mod markdown;
mod plans;
mod text;
