use crate::Json;

/// The one spelling of a JSON value that is hashed.
///
/// It has no white space, keys in bytewise order, and only the escapes that JSON demands. A number
/// is its significant digits and a power of ten, so `1.50` and `15e-1` agree, and no digit is lost.
///
/// ```
/// let value = serde_json::from_str(r#"{ "b": 1.50, "a": ["\u003c", 9007199254740993] }"#)?;
/// assert_eq!(terrace_plan_digest::canonical(&value), r#"{"a":["<",9007199254740993],"b":15e-1}"#);
/// # Ok::<(), serde_json::Error>(())
/// ```
pub fn canonical(value: &Json) -> String {
    let mut text = String::new();
    write(value, &mut text);
    text
}

fn write(value: &Json, text: &mut String) {
    match value {
        Json::Number(number) => {
            text.push_str(normal_number(number.as_str()).as_deref().unwrap_or(number.as_str()));
        }
        Json::Array(items) => {
            text.push('[');
            for (index, item) in items.iter().enumerate() {
                text.push_str(if index == 0 { "" } else { "," });
                write(item, text);
            }
            text.push(']');
        }
        Json::Object(map) => {
            let mut entries: Vec<_> = map.iter().collect();
            entries.sort_unstable_by_key(|(key, _)| *key);
            text.push('{');
            for (index, (key, item)) in entries.into_iter().enumerate() {
                text.push_str(if index == 0 { "" } else { "," });
                write(&key.as_str().into(), text);
                text.push(':');
                write(item, text);
            }
            text.push('}');
        }
        Json::Null | Json::Bool(_) | Json::String(_) => text.push_str(&value.to_string()),
    }
}

/// `None` if the exponent is beyond 64 bits, which no engine prints.
fn normal_number(number: &str) -> Option<String> {
    let (sign, number) = number.strip_prefix('-').map_or(("", number), |rest| ("-", rest));
    let (mantissa, exponent) = number.split_once(['e', 'E']).unwrap_or((number, "0"));
    let (whole, fraction) = mantissa.split_once('.').unwrap_or((mantissa, ""));
    let all = format!("{whole}{fraction}");
    let digits = all.trim_end_matches('0');
    let shift = i64::try_from(whole.len()).ok()? - i64::try_from(digits.len()).ok()?;
    Some(
        match (digits.trim_start_matches('0'), exponent.parse::<i64>().ok()?.checked_add(shift)?) {
            ("", _) => "0".to_owned(),
            (digits, 0) => format!("{sign}{digits}"),
            (digits, exponent) => format!("{sign}{digits}e{exponent}"),
        },
    )
}
