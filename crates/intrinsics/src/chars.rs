//! The characters of strings, in either of their two encodings.

use ijen_binding::{Argument, Arguments, JavaType, Type};
use ijen_runtime::{Context, Obj};

use super::pieces::FAST_PIECE;
use super::search::find_pair;
use super::string_object::{NewString, StringObject};
use super::view::{mismatch, mixed_mismatch, polynomial_hash, subslice, unit_cells, units, write};

/// A run of characters. A whole `String` is `Utf16` only if some character needs it.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Chars<'t> {
    Latin1(&'t [u8]),
    Utf16(&'t [u16]),
}

/// Evaluates `$body` with `$units` as the slice, whichever it is.
macro_rules! with_units {
    ($chars:expr, |$units:ident| $body:expr) => {
        match $chars {
            Chars::Latin1($units) => $body,
            Chars::Utf16($units) => $body,
        }
    };
}

impl<'t> Chars<'t> {
    /// The characters in a `byte[]`, which is UTF-16 if `is_wide`.
    #[inline(always)]
    pub fn of_array(bytes: Obj<'t>, is_wide: bool) -> Self {
        // SAFETY: it is a `byte[]`, and an intrinsic reads its characters before it writes there.
        if is_wide { Self::Utf16(units(bytes)) } else { Self::Latin1(unsafe { bytes.elements() }) }
    }

    /// The characters of a `String`; `None` if its constructor has not run.
    #[inline(always)]
    pub fn of_string(context: &Context, string: Obj<'t>) -> Option<Self> {
        StringObject::of(context, string).map(StringObject::chars)
    }

    #[inline(always)]
    pub fn is_wide(self) -> bool {
        matches!(self, Self::Utf16(_))
    }

    #[inline(always)]
    pub fn len(self) -> usize {
        with_units!(self, |units| units.len())
    }

    #[inline(always)]
    pub fn get(self, index: usize) -> Option<u16> {
        with_units!(self, |units| units.get(index).copied().map(widen))
    }

    #[inline(always)]
    pub fn subslice(self, start: usize, count: usize) -> Option<Self> {
        match self {
            Self::Latin1(units) => subslice(units, start, count).map(Self::Latin1),
            Self::Utf16(units) => subslice(units, start, count).map(Self::Utf16),
        }
    }

    pub fn hash(self) -> i32 {
        with_units!(self, |units| polynomial_hash(0, units))
    }

    /// The difference of the first characters that differ, or else of the lengths.
    #[inline(always)]
    pub fn compare(self, other: Self) -> i32 {
        let (Self::Latin1(a), Chars::Latin1(b)) = (self, other) else { return self.compare_wide(other) };
        mismatch(a, b).map_or(a.len() as i32 - b.len() as i32, |index| i32::from(a[index]) - i32::from(b[index]))
    }

    #[inline(never)]
    fn compare_wide(self, other: Self) -> i32 {
        let first = match (self, other) {
            (Self::Utf16(a), Chars::Utf16(b)) => mismatch(a, b),
            (Self::Latin1(a), Chars::Latin1(b)) => mismatch(a, b),
            (Self::Latin1(narrow), Chars::Utf16(wide)) | (Self::Utf16(wide), Chars::Latin1(narrow)) => {
                mixed_mismatch(narrow, wide)
            }
        };
        match first.and_then(|index| self.get(index).zip(other.get(index))) {
            Some((a, b)) => i32::from(a) - i32::from(b),
            None => self.len() as i32 - other.len() as i32,
        }
    }

    /// Whether `other` occurs at the index `start`.
    #[inline(always)]
    pub fn has_at(self, start: usize, other: Self) -> bool {
        self.subslice(start, other.len()).is_some_and(|it| it.compare(other) == 0)
    }

    #[inline(always)]
    pub fn find_unit(self, unit: u16, from: usize) -> Option<usize> {
        let found = match self {
            Self::Latin1(units) => memchr::memchr(unit.try_into().ok()?, units.get(from..)?),
            Self::Utf16(units) => find_pair(units.get(from..)?, [unit; 2], 0, |_| true),
        };
        Some(from + found?)
    }

    pub fn find_last_unit(self, unit: u16) -> Option<usize> {
        with_units!(self, |units| units.iter().rposition(|&it| widen(it) == unit))
    }

    /// The result of `indexOf`; `None` if there are so many false starts that the search must let safepoints in.
    #[inline]
    pub fn index_of(self, wanted: Self, from: usize) -> Option<i32> {
        let mut compared = 0;
        let found = self.find(wanted, from, |index| {
            compared += wanted.len();
            compared > FAST_PIECE || self.has_at(from + index, wanted)
        });
        (compared <= FAST_PIECE).then(|| found.map_or(-1, |index| index as i32))
    }

    /// `accept` is asked about each candidate in UTF-16 text.
    #[inline(always)]
    fn find(self, wanted: Self, from: usize, mut accept: impl FnMut(usize) -> bool) -> Option<usize> {
        /// After this many false starts for a long string, a searcher that is linear in the text is worth building.
        const MAX_CANDIDATES: usize = 16;
        const SHORT: usize = 16;
        let Some(first) = wanted.get(0) else { return (from <= self.len()).then_some(from) };
        let distance = wanted.len() - 1;
        let ends = [first, wanted.get(distance)?];
        let found = match (self, wanted) {
            (Self::Utf16(units), _) => find_pair(units.get(from..)?, ends, distance, |at| distance < 2 || accept(at)),
            // A string is wide only if it has a character beyond Latin-1, or all strings are.
            (Self::Latin1(_), Self::Utf16(_)) => None,
            (Self::Latin1(units), Self::Latin1(wanted)) => {
                let units = units.get(from..)?;
                let mut candidates = 0;
                let found = find_pair(units, [first as u8, ends[1] as u8], distance, |index| {
                    candidates += usize::from(distance >= SHORT);
                    distance < 2 || candidates > MAX_CANDIDATES || mismatch(&units[index..], wanted).is_none()
                })?;
                if candidates > MAX_CANDIDATES {
                    return Some(from + found + memchr::memmem::find(&units[found..], wanted)?);
                }
                Some(found)
            }
        };
        Some(from + found?)
    }

    /// Writes the characters to a `byte[]` from the character index `start`; `None` if it is too short, or is Latin-1
    /// and they are not.
    #[inline(always)]
    pub fn write_to(self, bytes: Obj<'_>, is_wide: bool, start: usize) -> Option<()> {
        match self {
            _ if is_wide => self.write_wide(bytes, start),
            // SAFETY: it is a `byte[]`.
            Self::Latin1(units) => unsafe { bytes.try_write_bytes(start, units) },
            Self::Utf16(_) => None,
        }
    }

    #[inline(never)]
    fn write_wide(self, bytes: Obj<'_>, start: usize) -> Option<()> {
        let target = subslice(unit_cells(bytes), start, self.len())?;
        with_units!(self, |units| write(units, target, widen));
        Some(())
    }

    /// Makes a `String` in the same encoding, unless that would need a collection.
    #[inline(always)]
    pub fn try_to_string(self, context: &Context) -> Option<Obj<'_>> {
        let new = NewString::try_allocate(context, self.len(), self.is_wide())?;
        self.write_to(new.bytes(), self.is_wide(), 0)?;
        Some(new.finish())
    }
}

impl JavaType for Chars<'_> {
    const TYPES: &'static [Type] = Obj::TYPES;
}

/// A `String` argument.
// SAFETY: it declares one reference, and takes one.
unsafe impl<'t> Argument<'t> for Chars<'t> {
    #[inline(always)]
    unsafe fn take(arguments: &mut Arguments<'t>) -> Option<Self> {
        // SAFETY: the caller's promise.
        Self::of_string(arguments.context(), unsafe { arguments.take() }?)
    }
}

#[inline(always)]
fn widen(unit: impl Into<u16>) -> u16 {
    unit.into()
}

/// A buffer for the text of one primitive value.
#[derive(Default)]
pub(crate) struct TextBuffer {
    narrow: [u8; 24],
    wide: [u16; 1],
}

impl TextBuffer {
    /// The length of what [`TextBuffer::decimal`] gives.
    #[inline]
    pub fn decimal_length(number: i64) -> usize {
        usize::from(number < 0) + 1 + number.unsigned_abs().checked_ilog10().unwrap_or(0) as usize
    }

    /// Whole words are stored, because a load of bytes that have just been stored one by one has to wait for them.
    #[inline(always)]
    pub fn decimal(&mut self, number: i64) -> Chars<'_> {
        const GROUP: u64 = 100_000_000;
        const PAIRS: [u16; 100] = {
            let mut pairs = [0; 100];
            let mut pair = 0;
            while pair < 100 {
                pairs[pair as usize] = u16::from_le_bytes([b'0' + pair / 10, b'0' + pair % 10]);
                pair += 1;
            }
            pairs
        };
        let mut rest = number.unsigned_abs();
        let mut start = self.narrow.len();
        if let small @ ..10_000 = rest as usize {
            let digits = u32::from(PAIRS[small / 100]) | u32::from(PAIRS[small % 100]) << 16;
            self.narrow[start - 4..].copy_from_slice(&digits.to_le_bytes());
            start -= 1 + usize::from(small >= 10) + usize::from(small >= 100) + usize::from(small >= 1000);
        } else {
            start -= 1 + rest.ilog10() as usize;
            for group in self.narrow.as_chunks_mut().0.iter_mut().rev() {
                *group = (eight_digits(rest % GROUP) | u64::from_le_bytes([b'0'; 8])).to_le_bytes();
                rest /= GROUP;
                if rest == 0 {
                    break;
                }
            }
        }
        if number < 0 {
            start -= 1;
            self.narrow[start] = b'-';
        }
        Chars::Latin1(&self.narrow[start..])
    }

    #[inline]
    pub fn char(&mut self, unit: u16) -> Chars<'_> {
        self.narrow[0] = unit as u8;
        self.wide[0] = unit;
        if unit <= 0xff { Chars::Latin1(&self.narrow[..1]) } else { Chars::Utf16(&self.wide) }
    }
}

/// The digits of a number below 10⁸, one in each byte and the first in the lowest. Each step divides all lanes at once.
#[inline(always)]
fn eight_digits(number: u64) -> u64 {
    let fours = (number / 10_000) | (number % 10_000) << 32;
    let hundreds = (fours * 10_486) >> 20 & 0x7f_0000_007f;
    let pairs = hundreds | (fours - 100 * hundreds) << 16;
    let tens = (pairs * 103) >> 10 & 0x000f_000f_000f_000f;
    tens | (pairs - 10 * tens) << 8
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_group_of_digits_is_right_in_each_place() {
        let scaled =
            (0..10_000i64).flat_map(|group| [1, -1, -10_001, 10i64.pow(8), 10i64.pow(14) + 1].map(|it| it * group));
        for number in scaled.chain([i64::MIN, i64::MAX]) {
            assert!(TextBuffer::default().decimal(number) == Chars::Latin1(number.to_string().as_bytes()), "{number}");
        }
    }
}
