//! The names that a workspace may have.

use crate::Options;

/// Whether a workspace may have this name. The engines take those that the path of a URL leaves as
/// they are.
pub fn is_workspace_name(name: &str) -> bool {
    let is_plain = |c: char| c.is_ascii_alphanumeric() || "-_.~$&+:=@".contains(c);
    name.chars().all(is_plain) && !matches!(name, "." | "..")
}

/// Refuses a workspace whose name would lead to the place of another state, or to none.
pub fn check_workspace<O: Options + ?Sized>(options: &O) -> Result<(), O::Error> {
    match options.workspace() {
        name if is_workspace_name(name) => Ok(()),
        name => Err(options.invalid(format!("{name:?} is not a valid workspace name"))),
    }
}
