//! Modified UTF-8 (JVMS §4.4.7): NUL takes two bytes, and each surrogate is encoded by itself.

use std::borrow::Cow;

use crate::swar;

/// Encodes UTF-16 code units.
pub fn encode(units: impl IntoIterator<Item = u16>) -> Vec<u8> {
    let mut out = Vec::new();
    encode_into(units, &mut out);
    out
}

/// Appends the encoding of UTF-16 code units to `out`.
pub fn encode_into(units: impl IntoIterator<Item = u16>, out: &mut Vec<u8>) {
    let units = units.into_iter();
    out.reserve(units.size_hint().0);
    let trailing = |bits: u16| 0x80 | (bits & 0x3f) as u8;
    for unit in units {
        match unit {
            0x01..=0x7f => out.push(unit as u8),
            0 | 0x80..=0x7ff => out.extend([0xc0 | (unit >> 6) as u8, trailing(unit)]),
            _ => out.extend([0xe0 | (unit >> 12) as u8, trailing(unit >> 6), trailing(unit)]),
        }
    }
}

/// Encodes Rust text, borrowing it when both encodings agree.
pub fn encode_str(text: &str) -> Cow<'_, [u8]> {
    if text.bytes().all(|byte| byte != 0 && byte < 0xf0) {
        Cow::Borrowed(text.as_bytes())
    } else {
        Cow::Owned(encode(text.encode_utf16()))
    }
}

/// Whether `bytes` is well formed, with each code unit in its shortest form.
pub fn is_valid(bytes: &[u8]) -> bool {
    validate(bytes, false)
}

/// Like [`is_valid`], but can accept the overlong forms that old compilers wrote.
#[inline]
pub(crate) fn validate(bytes: &[u8], allow_overlong: bool) -> bool {
    is_plain_ascii(bytes) || validate_sequences(bytes, allow_overlong)
}

/// Whether every byte is in 1..=127, tested a word at a time.
#[inline]
fn is_plain_ascii(bytes: &[u8]) -> bool {
    let not_plain_ascii = |chunk: &[u8; 8]| swar::not_plain_ascii(u64::from_le_bytes(*chunk));
    match bytes.last_chunk() {
        Some(last) => {
            bytes.as_chunks().0.iter().fold(not_plain_ascii(last), |all, chunk| all | not_plain_ascii(chunk)) == 0
        }
        None => bytes.iter().all(|&byte| byte.cast_signed() > 0),
    }
}

#[cold]
fn validate_sequences(mut bytes: &[u8], allow_overlong: bool) -> bool {
    while !bytes.is_empty() {
        let Some((unit, length)) = first_unit(bytes) else { return false };
        let shortest = match unit {
            0x01..=0x7f => 1,
            0 | 0x80..=0x7ff => 2,
            _ => 3,
        };
        if length < shortest || (length > shortest && !allow_overlong) {
            return false;
        }
        bytes = &bytes[length..];
    }
    true
}

/// The first code unit and the number of bytes that it takes.
#[inline]
fn first_unit(bytes: &[u8]) -> Option<(u16, usize)> {
    let low = |byte: u8| u16::from(byte & 0x3f);
    match *bytes {
        [a @ 0..=0x7f, ..] => Some((a.into(), 1)),
        [a @ 0xc0..=0xdf, b @ 0x80..=0xbf, ..] => Some((u16::from(a & 0x1f) << 6 | low(b), 2)),
        [a @ 0xe0..=0xef, b @ 0x80..=0xbf, c @ 0x80..=0xbf, ..] => {
            Some((u16::from(a & 0x0f) << 12 | low(b) << 6 | low(c), 3))
        }
        _ => None,
    }
}

/// Decodes to UTF-16 code units. A byte that starts no sequence stands for itself, as on HotSpot.
#[inline]
pub fn decode(bytes: &[u8]) -> Utf16<'_> {
    Utf16(bytes)
}

/// The iterator that [`decode`] returns.
#[derive(Clone, Debug)]
pub struct Utf16<'a>(&'a [u8]);

impl Iterator for Utf16<'_> {
    type Item = u16;

    #[inline]
    fn next(&mut self) -> Option<u16> {
        let first = *self.0.first()?;
        let (unit, length) = first_unit(self.0).unwrap_or((first.into(), 1));
        self.0 = &self.0[length..];
        Some(unit)
    }

    fn size_hint(&self) -> (usize, Option<usize>) {
        (self.0.len().div_ceil(3), Some(self.0.len()))
    }
}
