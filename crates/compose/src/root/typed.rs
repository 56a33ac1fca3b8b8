//! Values from a plan or a state as expressions of exactly their type.
//!
//! A variable file can only spell tuples and objects, and a type constraint cannot spell every
//! attribute name. So the value travels in a variable, and the expression converts its parts.

use serde_json::Value as Json;
use terrace_config::eval::quote;

use crate::hcl;

/// A value of any type that is unknown in a plan, and an error if it is ever applied.
pub(super) const UNKNOWN: &str = "jsondecode(timestamp())";

/// The expression for `value`, whose literal is what `reference` gives.
pub(super) fn expression(reference: &str, value: &Json, unknown: &Json, ty: &Json) -> String {
    converted(reference, value, unknown, ty).unwrap_or_else(|| reference.to_owned())
}

/// `None` if the literal is right as it is.
fn converted(reference: &str, value: &Json, unknown: &Json, ty: &Json) -> Option<String> {
    if unknown == &Json::Bool(true) {
        return Some(UNKNOWN.to_owned());
    }
    let (kind, inner) = (ty[0].as_str().unwrap_or_default(), &ty[1]);
    let is_collection = matches!(kind, "list" | "set" | "map");
    let parts = match value {
        Json::Null => return sample(ty).map(|sample| format!("(true ? null : {sample})")),
        Json::Array(items) if items.is_empty() && is_collection => {
            return Some(format!("to{kind}(slice(tolist([{}]), 0, 0))", null_of(inner)));
        }
        Json::Object(entries) if entries.is_empty() && is_collection => {
            return Some(format!("(true ? {{}} : tomap({{ k = {} }}))", null_of(inner)));
        }
        Json::Array(items) => {
            let parts = items.iter().enumerate().map(|(index, item)| {
                let ty = if is_collection { inner } else { &inner[index] };
                part(format!("{reference}[{index}]"), item, &unknown[index], ty)
            });
            let (parts, changed): (Vec<_>, Vec<_>) = parts.unzip();
            changed.contains(&true).then(|| hcl::tuple(parts))
        }
        Json::Object(entries) => {
            // A plan leaves unknown attributes out of the value.
            let masked = unknown.as_object().into_iter().flat_map(|mask| mask.keys());
            let keys = entries.keys().chain(masked.filter(|key| !entries.contains_key(*key)));
            let parts = keys.map(|key| {
                let ty = if is_collection { inner } else { &inner[key] };
                let (text, changed) =
                    part(format!("{reference}[{}]", quote(key)), &value[key], &unknown[key], ty);
                ((key, text), changed)
            });
            let (parts, changed): (Vec<_>, Vec<_>) = parts.unzip();
            changed.contains(&true).then(|| hcl::object(parts))
        }
        _ => None,
    };
    if is_collection {
        Some(format!("to{kind}({})", parts.as_deref().unwrap_or(reference)))
    } else {
        parts
    }
}

fn part(reference: String, value: &Json, unknown: &Json, ty: &Json) -> (String, bool) {
    converted(&reference, value, unknown, ty).map_or((reference, false), |text| (text, true))
}

fn null_of(ty: &Json) -> String {
    sample(ty).map_or("null".to_owned(), |sample| format!("(true ? null : {sample})"))
}

/// Some value of a type, unless the type is left open.
fn sample(ty: &Json) -> Option<String> {
    let of = |ty: &Json| sample(ty).unwrap_or_else(|| "null".to_owned());
    Some(match (ty.as_str().or(ty[0].as_str())?, &ty[1]) {
        ("string", _) => "\"\"".to_owned(),
        ("number", _) => "0".to_owned(),
        ("bool", _) => "false".to_owned(),
        (kind @ ("list" | "set"), element) => format!("to{kind}([{}])", of(element)),
        ("map", element) => format!("tomap({{ k = {} }})", of(element)),
        ("tuple", Json::Array(elements)) => hcl::tuple(elements.iter().map(of)),
        ("object", Json::Object(fields)) => {
            hcl::object(fields.iter().map(|(name, ty)| (name, of(ty))))
        }
        _ => return None,
    })
}
