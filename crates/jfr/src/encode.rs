//! Values, and the encodings of numbers and strings.

/// The values of some fields, by name. One that the JDK's type lacks is left out, and one that is not given reads as
/// null or as not available.
pub type Fields<'a> = [(&'a str, Value<'a>)];

/// The value of a field.
#[derive(Clone, Copy)]
#[allow(missing_docs)]
pub enum Value<'a> {
    Missing,
    /// For any integer type, or the id of a constant.
    Integer(i64),
    Boolean(bool),
    /// For `float` or `double`.
    Real(f64),
    /// For a string, or for a constant that consists of one.
    Text(&'a str),
    Record(&'a Fields<'a>),
    Array(&'a [Value<'a>]),
}

macro_rules! integers {
    ($($type:ty),*) => {$(
        impl From<$type> for Value<'_> {
            fn from(number: $type) -> Self {
                Self::Integer(number as i64)
            }
        }
    )*};
}

integers!(u16, i32, u32, i64, u64, usize);

impl From<bool> for Value<'_> {
    fn from(is_true: bool) -> Self {
        Self::Boolean(is_true)
    }
}

impl<'a> From<&'a str> for Value<'a> {
    fn from(text: &'a str) -> Self {
        Self::Text(text)
    }
}

impl<T: Into<Self>> From<Option<T>> for Value<'_> {
    fn from(value: Option<T>) -> Self {
        value.map_or(Self::Missing, Into::into)
    }
}

pub(crate) const NULL_STRING: u8 = 0;
pub(crate) const UTF8_STRING: u8 = 3;
pub(crate) const UTF16_STRING: u8 = 4;
const SIZE_BYTES: usize = 4;

/// Seven bits in each byte, the lowest first, but eight in a ninth.
pub(crate) fn put_integer(out: &mut Vec<u8>, mut number: u64) {
    for _ in 0..8 {
        if number < 0x80 {
            break;
        }
        out.push(number as u8 | 0x80);
        number >>= 7;
    }
    out.push(number as u8);
}

/// Starts an event, whose size [`set_size`] fills in.
pub(crate) fn start_event(out: &mut Vec<u8>, type_id: u64) {
    out.extend([0; SIZE_BYTES]);
    put_integer(out, type_id);
}

/// Writes the size of an event over its first bytes. It must be under 2²⁸.
pub(crate) fn set_size(event: &mut [u8]) {
    let size = event.len();
    for (index, byte) in event[..SIZE_BYTES].iter_mut().enumerate() {
        *byte = (size >> (7 * index)) as u8 & 0x7f | if index + 1 < SIZE_BYTES { 0x80 } else { 0 };
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_integer_takes_at_most_nine_bytes() {
        for (number, bytes) in [(0, &[0][..]), (127, &[127]), (300, &[0xac, 2]), (u64::MAX, &[0xff; 9])] {
            let mut out = Vec::new();
            put_integer(&mut out, number);
            assert_eq!(out, bytes);
        }
    }
}
