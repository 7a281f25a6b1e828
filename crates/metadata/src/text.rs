//! The characters of a Java string, outside the heap or borrowed from it.

use std::borrow::Cow;
use std::fmt;
use std::hash::BuildHasher;

use ijen_classfile::{JavaStr, mutf8};

/// The characters of a string, in the form that `String` stores: Latin-1 whenever they all fit.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Text<'a> {
    /// A byte for each character.
    Latin1(Cow<'a, [u8]>),
    /// Two bytes, in the machine's order, for each UTF-16 unit.
    Utf16(Cow<'a, [u8]>),
}

impl Text<'_> {
    /// The text with these UTF-16 units.
    pub fn from_units(units: impl IntoIterator<Item = u16>) -> Self {
        let units: Vec<u16> = units.into_iter().collect();
        match units.iter().map(|&unit| u8::try_from(unit)).collect() {
            Ok(bytes) => Self::Latin1(bytes),
            Err(_) => Self::Utf16(units.into_iter().flat_map(u16::to_ne_bytes).collect()),
        }
    }

    /// The same text, borrowed from nothing.
    #[inline]
    pub fn into_owned(self) -> Text<'static> {
        match self {
            Self::Latin1(bytes) => Text::Latin1(bytes.into_owned().into()),
            Self::Utf16(bytes) => Text::Utf16(bytes.into_owned().into()),
        }
    }

    /// The number of UTF-16 units.
    #[inline]
    pub fn len(&self) -> usize {
        self.bytes().len() >> self.coder()
    }

    /// Whether there are no characters.
    pub fn is_empty(&self) -> bool {
        self.bytes().is_empty()
    }

    /// The UTF-16 units.
    pub fn units(&self) -> impl ExactSizeIterator<Item = u16> {
        (0..self.len()).map(move |index| match self {
            Self::Latin1(bytes) => bytes[index].into(),
            Self::Utf16(bytes) => u16::from_ne_bytes([bytes[2 * index], bytes[2 * index + 1]]),
        })
    }

    /// The text in modified UTF-8 (JVMS §4.4.7).
    pub fn to_mutf8(&self) -> Vec<u8> {
        match self {
            Self::Latin1(bytes) if bytes.is_ascii() && !bytes.contains(&0) => bytes.to_vec(),
            _ => mutf8::encode(self.units()),
        }
    }

    /// The content of a `String`'s `value` array.
    #[inline]
    pub fn bytes(&self) -> &[u8] {
        let (Self::Latin1(bytes) | Self::Utf16(bytes)) = self;
        bytes
    }

    /// The value of a `String`'s `coder` field: 0 for Latin-1, 1 for UTF-16.
    #[inline]
    pub fn coder(&self) -> u8 {
        matches!(self, Self::Utf16(_)).into()
    }

    /// A hash of the bytes, for the table of interned strings.
    #[inline]
    pub fn short_hash(&self) -> u32 {
        foldhash::fast::FixedState::default().hash_one(self.bytes()) as u32
    }
}

impl<'a> From<&'a str> for Text<'a> {
    fn from(text: &'a str) -> Self {
        if text.is_ascii() { Self::Latin1(text.as_bytes().into()) } else { Self::from_units(text.encode_utf16()) }
    }
}

impl<'a> From<JavaStr<'a>> for Text<'a> {
    fn from(text: JavaStr<'a>) -> Self {
        if text.is_ascii() { Self::Latin1(text.0.into()) } else { Self::from_units(text.utf16()) }
    }
}

impl fmt::Display for Text<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&String::from_utf16_lossy(&self.units().collect::<Vec<_>>()))
    }
}
