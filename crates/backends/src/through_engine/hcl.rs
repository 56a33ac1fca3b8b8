//! A backend's options as HCL.

use serde_json::{Map, Value as Json};
use terrace_place::BackendType;
use terrace_statemgr::Error;

pub(super) fn backend_block(kind: &str, options: &Map<String, Json>) -> Result<String, Error> {
    Ok(format!("backend {} {{\n{}}}", literal(&kind.into()), body(kind, options)?))
}

fn body(kind: &str, options: &Map<String, Json>) -> Result<String, Error> {
    let mut text = String::new();
    for (name, value) in options.iter().filter(|(_, value)| !value.is_null()) {
        if !name.bytes().all(|byte| byte.is_ascii_alphanumeric() || byte == b'_') {
            return Err(Error::Settings(format!("{name:?} is not the name of an option")));
        }
        let items = value.as_array().map_or(std::slice::from_ref(value), Vec::as_slice);
        let objects: Vec<_> = items.iter().filter_map(Json::as_object).collect();
        let is_block = BackendType::of(kind).block_options.contains(&name.as_str());
        if is_block || value.is_array() && !objects.is_empty() {
            for block in objects {
                text += &format!("{name} {{\n{}}}\n", body(kind, block)?);
            }
        } else {
            text += &format!("{name} = {}\n", literal(value));
        }
    }
    Ok(text)
}

/// JSON is an HCL expression, once nothing in its strings can start a template.
fn literal(value: &Json) -> String {
    value.to_string().replace('$', r"\u0024").replace('%', r"\u0025")
}
