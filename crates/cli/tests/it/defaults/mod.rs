//! What must hold with default settings, one rule to a module.

mod approval;
mod composition;
mod guards;
mod review;
mod secrets;
mod selection;
mod settings;
mod syntax;
