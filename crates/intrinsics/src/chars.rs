//! The characters of strings, in either of their two encodings.

use ijen_binding::{Argument, Arguments, JavaType, Type};
use ijen_runtime::{Context, Obj};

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
            Self::Utf16(units) => find_pair(units.get(from..)?, [unit; 2], 0),
        };
        Some(from + found?)
    }

    pub fn find_last_unit(self, unit: u16) -> Option<usize> {
        with_units!(self, |units| units.iter().rposition(|&it| widen(it) == unit))
    }

    pub fn find(self, wanted: Self, mut from: usize) -> Option<usize> {
        /// After this many false starts, a searcher that is linear in the text is worth building.
        const MAX_CANDIDATES: usize = 16;
        let Some(first) = wanted.get(0) else { return (from <= self.len()).then_some(from) };
        let distance = wanted.len() - 1;
        let last = wanted.get(distance)?;
        let mut candidates = 0;
        loop {
            from = match self {
                Self::Utf16(units) => from + find_pair(units.get(from..)?, [first, last], distance)?,
                Self::Latin1(units) => {
                    from + find_pair(units.get(from..)?, [first.try_into().ok()?, last.try_into().ok()?], distance)?
                }
            };
            if wanted.len() == 1 || self.has_at(from, wanted) {
                return Some(from);
            }
            from += 1;
            candidates += 1;
            if let (MAX_CANDIDATES, Self::Latin1(units), Chars::Latin1(wanted)) = (candidates, self, wanted) {
                return Some(from + memchr::memmem::find(&units[from..], wanted)?);
            }
        }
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
    narrow: [u8; 20],
    wide: [u16; 1],
}

impl TextBuffer {
    /// The length of what [`TextBuffer::decimal`] gives.
    #[inline]
    pub fn decimal_length(number: i64) -> usize {
        usize::from(number < 0) + 1 + number.unsigned_abs().checked_ilog10().unwrap_or(0) as usize
    }

    #[inline]
    pub fn decimal(&mut self, number: i64) -> Chars<'_> {
        let text = &mut self.narrow[..Self::decimal_length(number)];
        let mut rest = number.unsigned_abs();
        for digit in text.iter_mut().rev() {
            *digit = b'0' + (rest % 10) as u8;
            rest /= 10;
        }
        if number < 0 {
            text[0] = b'-';
        }
        Chars::Latin1(text)
    }

    #[inline]
    pub fn char(&mut self, unit: u16) -> Chars<'_> {
        self.narrow[0] = unit as u8;
        self.wide[0] = unit;
        if unit <= 0xff { Chars::Latin1(&self.narrow[..1]) } else { Chars::Utf16(&self.wide) }
    }
}
