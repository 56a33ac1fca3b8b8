//! Encodings and hashes.

use base64::Engine;
use base64::engine::general_purpose::STANDARD as BASE64;
use sha2::{Digest, Sha256, Sha512};

use super::{Answer, yaml};
use crate::eval::Value;
use crate::eval::fault::{NODE_WEIGHT, Outcome, error, fits, unsure};

pub(super) fn call(name: &str, args: &[Value]) -> Answer {
    let [arg] = args else { return Ok(None) };
    Ok(Some(match name {
        "base64encode" => BASE64.encode(arg.text()?).into(),
        "base64decode" => base64_decode(arg.text()?)?,
        "jsonencode" => json_text(arg)?.into(),
        "jsondecode" => json_decode(arg.text()?)?,
        "yamldecode" => yaml::decode(arg.text()?)?,
        "urlencode" => arg.text()?.bytes().map(url_byte).collect::<String>().into(),
        _ => match hash(name) {
            Some(hash) => hash(arg.text()?.as_bytes()).into(),
            None => return Ok(None),
        },
    }))
}

/// The hash function with this name.
pub(super) fn hash(name: &str) -> Option<fn(&[u8]) -> String> {
    Some(match name {
        "md5" => |bytes| hex::encode(md5::Md5::digest(bytes)),
        "sha1" => |bytes| hex::encode(sha1::Sha1::digest(bytes)),
        "sha256" => |bytes| hex::encode(Sha256::digest(bytes)),
        "sha512" => |bytes| hex::encode(Sha512::digest(bytes)),
        "base64sha256" => |bytes| BASE64.encode(Sha256::digest(bytes)),
        "base64sha512" => |bytes| BASE64.encode(Sha512::digest(bytes)),
        _ => return None,
    })
}

fn url_byte(byte: u8) -> String {
    match byte {
        b' ' => "+".to_owned(),
        _ if byte.is_ascii_alphanumeric() || b"-_.~".contains(&byte) => char::from(byte).into(),
        _ => format!("%{byte:02X}"),
    }
}

fn base64_decode(text: &str) -> Outcome {
    match BASE64.decode(text.replace(['\r', '\n'], "")).map(String::from_utf8) {
        Ok(Ok(text)) => Ok(text.into()),
        Ok(Err(_)) => error("the result is not UTF-8"),
        Err(base64::DecodeError::InvalidLastSymbol(..)) => {
            unsure("the base64 text has stray bits at its end")
        }
        Err(_) => error("the text is not base64"),
    }
}

/// What `jsonencode` gives.
pub(super) fn json_text(value: &Value) -> Outcome<String> {
    let json = value.known()?.to_json().unwrap_or_default().to_string();
    // The engine also escapes what is special in HTML. It can occur only inside strings.
    let mut out = String::with_capacity(json.len());
    for c in json.chars() {
        match c {
            '<' | '>' | '&' | '\u{2028}' | '\u{2029}' => {
                out.push_str(&format!("\\u{:04x}", u32::from(c)));
            }
            _ => out.push(c),
        }
    }
    if has_versioned_escape(value) {
        return unsure("how a backspace or a form feed is escaped depends on the engine's version");
    }
    Ok(out)
}

fn has_versioned_escape(value: &Value) -> bool {
    let keys = value.entries().into_iter().flat_map(|entries| entries.keys().map(String::as_str));
    keys.chain(value.as_str()).any(|text| text.contains(['\u{8}', '\u{c}']))
        || value.children().any(has_versioned_escape)
}

fn json_decode(text: &str) -> Outcome {
    let foreign = || unsure("this JSON text is left to the engine");
    let (colons, commas) = punctuation(text);
    fits(commas * NODE_WEIGHT)?;
    // serde_json gives keys with this prefix a meaning of its own.
    if text.contains("serde_json::private") {
        return foreign();
    }
    match serde_json::from_str(text) {
        Ok(json) => {
            let value = Value::from_json(&json);
            // Whether a key may repeat depends on its values' types.
            if key_count(&value) == colons { Ok(value) } else { foreign() }
        }
        Err(refusal) => {
            // The engine nests deeper, and tolerates lone surrogates and some trailing text.
            let refusal = refusal.to_string();
            let lenient = refusal.contains("recursion") || refusal.contains("trailing characters");
            if lenient || text.contains("\\u") { foreign() } else { error("the text is not JSON") }
        }
    }
}

/// The numbers of colons and of commas outside strings.
fn punctuation(json: &str) -> (usize, usize) {
    let (mut colons, mut commas, mut in_string) = (0, 0, false);
    let mut bytes = json.bytes();
    while let Some(byte) = bytes.next() {
        match byte {
            b'\\' => drop(bytes.next()),
            b'"' => in_string = !in_string,
            b':' if !in_string => colons += 1,
            b',' if !in_string => commas += 1,
            _ => {}
        }
    }
    (colons, commas)
}

fn key_count(value: &Value) -> usize {
    value.entries().map_or(0, |entries| entries.len())
        + value.children().map(key_count).sum::<usize>()
}
