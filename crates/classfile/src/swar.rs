//! SIMD within a register: testing eight bytes at once. The first byte is a word's lowest, and a test sets the high bit
//! of each byte that passes.

const ONES: u64 = u64::from_ne_bytes([1; 8]);
const HIGH: u64 = ONES << 7;

/// The first eight bytes; those beyond the end are zero.
#[inline]
pub(crate) fn load(bytes: &[u8]) -> u64 {
    let short = || bytes.iter().rfold(0, |word, &byte| word << 8 | u64::from(byte));
    bytes.first_chunk().map_or_else(short, |chunk| u64::from_le_bytes(*chunk))
}

/// Like [`load`] from `start`, which is within the bytes or zero, and with no branch near their end.
#[inline]
pub(crate) fn load_at(bytes: &[u8], start: usize) -> u64 {
    let from = start.min(bytes.len().saturating_sub(8));
    load(&bytes[from..]) >> (8 * (start - from))
}

/// Tests for the bytes that equal `byte`.
#[inline]
pub(crate) fn equal(word: u64, byte: u8) -> u64 {
    let difference = word ^ (ONES * u64::from(byte));
    !(((difference & !HIGH) + !HIGH) | difference) & HIGH
}

/// Tests for the bytes outside 1 to 127.
#[inline]
pub(crate) fn not_plain_ascii(word: u64) -> u64 {
    (word | !((word & !HIGH) + !HIGH)) & HIGH
}

/// All bits of the first `count` bytes, up to eight.
#[inline]
pub(crate) fn first_bytes(count: usize) -> u64 {
    !(u64::MAX << (4 * count) << (4 * count))
}

/// How many bytes have passed a test.
#[inline]
pub(crate) fn count(passed: u64) -> usize {
    ((passed >> 7).wrapping_mul(ONES) >> 56) as usize
}
