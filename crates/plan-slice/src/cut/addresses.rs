use terrace_address::{InstanceAddress, Mode, owner, strip_owner};

use crate::json::{Json, take};

/// How every name that terrace generates begins.
pub(super) const GENERATED: &str = "terrace_";

/// Takes the member's step off the address at `pointer`. If nothing is left, the field goes too.
pub(super) fn strip_field(entry: &mut Json, pointer: &str) {
    let Some(Json::String(address)) = entry.pointer_mut(pointer) else { return };
    let Some(rest) = strip_owner(address) else { return };
    if !rest.is_empty() {
        *address = rest.to_owned();
    } else if let Some((parent, field)) = pointer.rsplit_once('/')
        && let Some(parent) = entry.pointer_mut(parent)
    {
        take(parent, field);
    }
}

/// Whether an address inside a member names something that terrace put there. It never adds
/// managed resources or actions, so those are the user's whatever they are called.
pub(crate) fn is_generated(address: &str) -> bool {
    if !address.contains(GENERATED) {
        return false;
    }
    let mut rest = address;
    while let Some(inner) = strip_owner(rest) {
        if inner.is_empty() {
            return owner(rest).is_some_and(|name| name.starts_with(GENERATED));
        }
        rest = inner;
    }
    let mut names = rest.split('.');
    match names.next() {
        Some("data" | "ephemeral") => names.nth(1),
        Some("var" | "local" | "output" | "check") => names.next(),
        _ => None,
    }
    .is_some_and(|name| name.starts_with(GENERATED))
}

/// Whether an address outside every member is one of the generated root's own.
pub(super) fn is_generated_at_top(address: &str) -> bool {
    let named = |address: InstanceAddress| {
        address.resource.mode != Mode::Action && address.resource.name.starts_with(GENERATED)
    };
    match owner(address) {
        Some(module) => module.starts_with(GENERATED),
        None => address.parse().is_ok_and(named),
    }
}
