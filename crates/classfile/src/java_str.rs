//! Borrowed text in the encoding of class files.

use std::borrow::Cow;
use std::fmt;
use std::ops::Deref;

use crate::mutf8;

/// A name or string in modified UTF-8 (JVMS §4.4.7). It compares and hashes as its bytes.
#[derive(Copy, Clone, Default, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct JavaStr<'a>(pub &'a [u8]);

impl<'a> JavaStr<'a> {
    /// The bytes, borrowed for as long as the text is.
    #[inline]
    pub const fn as_bytes(self) -> &'a [u8] {
        self.0
    }

    /// The UTF-16 code units.
    #[inline]
    pub fn utf16(self) -> mutf8::Utf16<'a> {
        mutf8::decode(self.0)
    }

    /// The text as a Rust string, with U+FFFD for unpaired surrogates.
    pub fn to_str_lossy(self) -> Cow<'a, str> {
        match str::from_utf8(self.0) {
            Ok(text) => Cow::Borrowed(text),
            Err(_) => char::decode_utf16(self.utf16()).map(|c| c.unwrap_or(char::REPLACEMENT_CHARACTER)).collect(),
        }
    }

    /// An internal class name as `Class.getName` spells it: `java.lang.String`.
    pub fn dotted(self) -> String {
        self.to_str_lossy().replace('/', ".")
    }
}

impl Deref for JavaStr<'_> {
    type Target = [u8];

    #[inline]
    fn deref(&self) -> &[u8] {
        self.0
    }
}

impl AsRef<[u8]> for JavaStr<'_> {
    #[inline]
    fn as_ref(&self) -> &[u8] {
        self.0
    }
}

/// Takes the bytes as they are, which is right for text without NUL or supplementary characters.
/// [`mutf8::encode_str`] handles any text.
impl<'a> From<&'a str> for JavaStr<'a> {
    #[inline]
    fn from(text: &'a str) -> Self {
        Self(text.as_bytes())
    }
}

impl<'a> From<&'a [u8]> for JavaStr<'a> {
    #[inline]
    fn from(bytes: &'a [u8]) -> Self {
        Self(bytes)
    }
}

impl PartialEq<&str> for JavaStr<'_> {
    #[inline]
    fn eq(&self, other: &&str) -> bool {
        self.0 == other.as_bytes()
    }
}

impl fmt::Display for JavaStr<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(&self.to_str_lossy())
    }
}

impl fmt::Debug for JavaStr<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Debug::fmt(&self.to_str_lossy(), f)
    }
}
