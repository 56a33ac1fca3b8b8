//! As much of protocol buffers as it takes to read a few fields and copy the rest.

/// One field of a message.
#[derive(Clone, Copy)]
pub(crate) struct Field<'a> {
    pub(crate) number: u64,
    pub(crate) value: Value<'a>,
    /// The whole field as it was encoded.
    pub(crate) encoded: &'a [u8],
}

#[derive(Clone, Copy)]
pub(crate) enum Value<'a> {
    Integer(u64),
    /// A string, bytes or a message.
    Bytes(&'a [u8]),
    /// A number of a fixed width.
    Fixed,
}

/// The fields of a message, or `None` if the bytes are not one.
pub(crate) fn fields(mut message: &[u8]) -> Option<Vec<Field<'_>>> {
    let mut fields = Vec::new();
    while !message.is_empty() {
        let start = message;
        let tag = take_integer(&mut message)?;
        let value = match tag & 7 {
            0 => Value::Integer(take_integer(&mut message)?),
            1 => message.split_off(..8).map(|_| Value::Fixed)?,
            2 => {
                let length = usize::try_from(take_integer(&mut message)?).ok()?;
                Value::Bytes(message.split_off(..length)?)
            }
            5 => message.split_off(..4).map(|_| Value::Fixed)?,
            _ => return None,
        };
        let encoded = &start[..start.len() - message.len()];
        fields.push(Field { number: tag >> 3, value, encoded });
    }
    Some(fields)
}

/// Each string, bytes or message with this field number.
pub(crate) fn all_bytes(message: &[u8], number: u64) -> impl Iterator<Item = &[u8]> {
    fields(message).into_iter().flatten().filter_map(move |field| match field.value {
        Value::Bytes(bytes) if field.number == number => Some(bytes),
        _ => None,
    })
}

/// One string, bytes or message. As in the protocol, an absent one is empty.
pub(crate) fn bytes(message: &[u8], number: u64) -> &[u8] {
    all_bytes(message, number).last().unwrap_or_default()
}

/// One integer, boolean or enumeration. An absent one is 0.
pub(crate) fn integer(message: &[u8], number: u64) -> u64 {
    let found = fields(message).into_iter().flatten().rev().find_map(|field| match field.value {
        Value::Integer(value) if field.number == number => Some(value),
        _ => None,
    });
    found.unwrap_or(0)
}

/// Whether the diagnostics with this field number include an error.
pub(crate) fn has_error(message: &[u8], number: u64) -> bool {
    all_bytes(message, number).any(|diagnostic| integer(diagnostic, 1) == 1)
}

pub(crate) fn put_bytes(message: &mut Vec<u8>, number: u64, bytes: &[u8]) {
    put_raw_integer(message, number << 3 | 2);
    put_raw_integer(message, bytes.len() as u64);
    message.extend_from_slice(bytes);
}

pub(crate) fn put_integer(message: &mut Vec<u8>, number: u64, value: u64) {
    put_raw_integer(message, number << 3);
    put_raw_integer(message, value);
}

fn put_raw_integer(message: &mut Vec<u8>, mut value: u64) {
    while value >= 0x80 {
        message.push(value as u8 | 0x80);
        value >>= 7;
    }
    message.push(value as u8);
}

fn take_integer(message: &mut &[u8]) -> Option<u64> {
    let mut value = 0;
    for shift in (0..64).step_by(7) {
        let byte = *message.split_off_first()?;
        value |= u64::from(byte & 0x7f) << shift;
        if byte < 0x80 {
            return Some(value);
        }
    }
    None
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn what_is_written_is_read_and_no_part_of_it_is_taken_for_a_message() {
        let mut message = Vec::new();
        put_bytes(&mut message, 17, &[7; 300]);
        let first = message.len();
        put_integer(&mut message, 2, u64::MAX);
        assert_eq!((bytes(&message, 17), integer(&message, 2)), (&[7; 300][..], u64::MAX));
        for length in (1..message.len()).filter(|&length| length != first) {
            assert!(fields(&message[..length]).is_none(), "{length}");
        }
    }
}
