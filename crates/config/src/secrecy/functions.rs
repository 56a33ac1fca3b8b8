//! What a function's result has of its arguments' secrets.

use super::{Level, Secrecy};
use crate::syntax::ast::FunctionCall;

/// Any function that is not known to keep its arguments' parts apart mixes them all.
pub(super) fn result(call: &FunctionCall, mut args: Vec<Secrecy>) -> Secrecy {
    if call.expands
        && let Some(last) = args.last_mut()
    {
        *last = last.any_part();
    }
    let mixed = |args: &[Secrecy]| Secrecy::union(args.iter().map(Secrecy::mixed));
    match (call.name.as_str(), args.as_slice()) {
        ("sensitive", [value]) => value.clone().with(Secrecy::whole(Level::Marked)),
        ("nonsensitive", [value]) => value.made_plain(),
        ("can" | "issensitive", _) => Secrecy::default(),
        (
            "coalesce" | "coalescelist" | "compact" | "concat" | "distinct" | "ephemeralasnull"
            | "merge" | "reverse" | "setintersection" | "setunion" | "sort" | "tolist" | "tomap"
            | "toset" | "try",
            _,
        ) => Secrecy::union(args),
        _ if call.expands => mixed(&args),
        ("setsubtract" | "slice", [list, ..]) => list.clone(),
        ("element" | "one", [list, index @ ..]) => list.any_part().with(mixed(index)),
        ("flatten", [list]) => Secrecy::list(innermost(list)),
        ("length", [value]) => Secrecy::whole(value.level),
        ("keys", [map]) => Secrecy::list(Secrecy::whole(map.level.max(map.keys))),
        ("values", [map]) => Secrecy::list(map.any_part()),
        ("zipmap", [keys, values]) => Secrecy::map(keys.highest(), values.any_part()),
        ("lookup", [map, key, default @ ..]) => {
            let found = match call.args[1].as_str() {
                Some(name) => map.attribute(name),
                None => map.any_part().with(key.mixed()),
            };
            found.with(Secrecy::union(default.iter().cloned()))
        }
        _ => mixed(&args),
    }
}

/// What is in a list, and in the lists inside it.
fn innermost(list: &Secrecy) -> Secrecy {
    let own = Secrecy { elements: None, ..list.clone() };
    own.with(list.elements.as_deref().map(innermost).unwrap_or_default())
}
