//! The strings and unknown parts of the values in a request, found without a schema.

use crate::wire::{self, Value};

/// Whether `test` holds for some string of a request: a field such as an id to import, or any part
/// of a configuration, plan or state.
pub(crate) fn any_string(request: &[u8], test: &dyn Fn(&[u8]) -> bool) -> bool {
    let in_value = |value: &[u8]| {
        // A value has MessagePack in field 1 or JSON in 2. A stored state has JSON in 1.
        let mut encodings = wire::all_bytes(value, 1).chain(wire::all_bytes(value, 2));
        encodings.any(|encoded| match serde_json::from_slice(encoded) {
            Ok(json) => any_in_json(&json, test),
            Err(_) => items(encoded).any(|item| matches!(item, Item::String(text) if test(text))),
        })
    };
    let mut fields = wire::fields(request).into_iter().flatten();
    fields.any(|field| matches!(field.value, Value::Bytes(it) if test(it) || in_value(it)))
}

/// Whether a value is in MessagePack, and has no part that is unknown.
pub(crate) fn is_known(value: &[u8]) -> bool {
    let packed = wire::bytes(value, 1);
    !packed.is_empty() && items(packed).all(|item| matches!(item, Item::String(_) | Item::Other))
}

fn any_in_json(json: &serde_json::Value, test: &dyn Fn(&[u8]) -> bool) -> bool {
    match json {
        serde_json::Value::String(text) => test(text.as_bytes()),
        serde_json::Value::Array(all) => all.iter().any(|part| any_in_json(part, test)),
        serde_json::Value::Object(all) => all.values().any(|part| any_in_json(part, test)),
        _ => false,
    }
}

enum Item<'a> {
    String(&'a [u8]),
    /// An extension, which is how the engines write an unknown value.
    Unknown,
    Other,
    Malformed,
}

/// The items of MessagePack in their order. The members of a map or an array simply follow its
/// header, so nesting needs no attention.
fn items(mut packed: &[u8]) -> impl Iterator<Item = Item<'_>> {
    std::iter::from_fn(move || {
        let marker = *packed.split_off_first()?;
        let item = take_item(marker, &mut packed);
        if item.is_none() {
            packed = &[];
        }
        Some(item.unwrap_or(Item::Malformed))
    })
}

fn take_item<'a>(marker: u8, rest: &mut &'a [u8]) -> Option<Item<'a>> {
    let mut length = |width: usize| {
        let digits = rest.split_off(..width)?;
        Some(digits.iter().fold(0, |length: usize, &digit| length << 8 | usize::from(digit)))
    };
    let (size, item) = match marker {
        0xa0..=0xbf => return rest.split_off(..usize::from(marker & 0x1f)).map(Item::String),
        0xd9..=0xdb => {
            let size = length(1 << (marker - 0xd9))?;
            return rest.split_off(..size).map(Item::String);
        }
        0xc4..=0xc6 => (length(1 << (marker - 0xc4))?, Item::Other),
        0xc7..=0xc9 => (length(1 << (marker - 0xc7))?.checked_add(1)?, Item::Unknown),
        0xd4..=0xd8 => (1 + (1 << (marker - 0xd4)), Item::Unknown),
        0xcc | 0xd0 => (1, Item::Other),
        0xcd | 0xd1 | 0xdc | 0xde => (2, Item::Other),
        0xca | 0xce | 0xd2 | 0xdd | 0xdf => (4, Item::Other),
        0xcb | 0xcf | 0xd3 => (8, Item::Other),
        0xc1 => return None,
        _ => (0, Item::Other),
    };
    rest.split_off(..size).map(|_| item)
}

#[cfg(test)]
mod tests {
    use super::*;

    fn message(number: u64, bytes: &[u8]) -> Vec<u8> {
        let mut message = Vec::new();
        wire::put_bytes(&mut message, number, bytes);
        message
    }

    #[test]
    fn strings_are_found_in_each_encoding_and_not_inside_numbers() {
        let has = |request: &[u8]| any_string(request, &|text| text == b"x");
        assert!(has(&message(2, b"x")));
        assert!(has(&message(3, &message(1, b"\x81\xa1k\x92\xcd\x01\x02\xd9\x01x"))));
        assert!(has(&message(3, &message(1, br#"{"k":["\u0078"]}"#))));
        assert!(!has(&message(3, &message(1, b"\x91\xcd\xa1x"))));
    }

    #[test]
    fn an_extension_or_a_value_that_is_cut_short_is_not_known() {
        assert!(is_known(&message(1, b"\x82\xa1a\xc0\xa1b\xcc\xd4")));
        assert!(!is_known(&message(1, b"\x81\xa1a\xd4\0\0")));
        assert!(!is_known(&message(1, b"\x81\xa1a\xc7\x01\x0c\x80")));
        assert!(!is_known(&message(1, b"\x81\xa5a")));
        assert!(!is_known(&message(2, b"{}")));
    }
}
