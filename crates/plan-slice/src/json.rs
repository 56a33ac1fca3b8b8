//! Access to plan JSON that treats a missing or misshapen part as empty.

pub(crate) type Json = serde_json::Value;
pub(crate) type Map = serde_json::Map<String, Json>;

pub(crate) fn items(value: &Json) -> &[Json] {
    value.as_array().map_or(&[], Vec::as_slice)
}

pub(crate) fn entries(value: &Json) -> impl Iterator<Item = (&String, &Json)> {
    value.as_object().into_iter().flatten()
}

pub(crate) fn items_mut(value: Option<&mut Json>) -> impl Iterator<Item = &mut Json> {
    value.and_then(Json::as_array_mut).into_iter().flatten()
}

pub(crate) fn entries_mut(value: Option<&mut Json>) -> impl Iterator<Item = (&String, &mut Json)> {
    value.and_then(Json::as_object_mut).into_iter().flatten()
}

pub(crate) fn into_items(value: Json) -> Vec<Json> {
    if let Json::Array(items) = value { items } else { Vec::new() }
}

pub(crate) fn into_entries(value: Json) -> Map {
    if let Json::Object(map) = value { map } else { Map::new() }
}

/// Removes a field and keeps the others in order.
pub(crate) fn take(value: &mut Json, field: &str) -> Json {
    value.as_object_mut().and_then(|map| map.shift_remove(field)).unwrap_or_default()
}

pub(crate) fn set(value: &mut Json, field: &str, new: impl Into<Json>) {
    if let Some(map) = value.as_object_mut() {
        map.insert(field.to_owned(), new.into());
    }
}

pub(crate) fn text<'a>(value: &'a Json, field: &str) -> &'a str {
    value[field].as_str().unwrap_or_default()
}

pub(crate) fn is_empty(value: &Json) -> bool {
    match value {
        Json::Null => true,
        Json::Array(items) => items.is_empty(),
        Json::Object(map) => map.is_empty(),
        _ => false,
    }
}

/// The engines leave out a collection that has nothing in it.
pub(crate) fn drop_if_empty(value: &mut Json, field: &str) {
    if is_empty(&value[field]) {
        take(value, field);
    }
}

/// Whether a mask, such as `after_unknown`, is set at any depth.
pub(crate) fn any_set(mask: &Json) -> bool {
    match mask {
        Json::Bool(set) => *set,
        Json::Array(items) => items.iter().any(any_set),
        Json::Object(map) => map.values().any(any_set),
        _ => false,
    }
}
