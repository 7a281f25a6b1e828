//! A cursor whose failures are parse errors.

use super::Result;
use crate::cursor::Cursor;
use crate::{ErrorKind, ParseError};

#[derive(Clone)]
pub(super) struct Input<'a> {
    file: &'a [u8],
    rest: Cursor<'a>,
}

impl<'a> Input<'a> {
    /// Starts at the beginning of `file`. A class file must fit a Java array, so its offsets fit 32 bits.
    pub fn new(file: &'a [u8]) -> Result<Self> {
        let input = Self { file, rest: Cursor(file) };
        ensure!(input, i32::try_from(file.len()).is_ok(), ErrorKind::TooLarge);
        Ok(input)
    }

    /// A cursor at an offset that an earlier one has reached.
    pub fn at(&self, offset: u32) -> Self {
        Self { file: self.file, rest: Cursor(&self.file[offset as usize..]) }
    }

    #[inline]
    pub fn offset(&self) -> u32 {
        (self.file.len() - self.remaining()) as u32
    }

    #[inline]
    pub fn remaining(&self) -> usize {
        self.rest.0.len()
    }

    /// The capacity to reserve for `count` entries of at least `size` bytes, bounded by the remaining input.
    #[inline]
    pub fn capacity(&self, count: u16, size: usize) -> usize {
        usize::from(count).min(self.remaining() / size)
    }

    #[inline]
    pub fn error(&self, kind: ErrorKind) -> ParseError {
        ParseError::new(kind, self.offset() as usize)
    }

    #[inline]
    fn or_truncated<T>(&self, value: Option<T>) -> Result<T> {
        value.ok_or_else(|| self.error(ErrorKind::Truncated))
    }

    #[inline]
    pub fn take(&mut self, count: usize) -> Result<&'a [u8]> {
        let bytes = self.rest.take(count);
        self.or_truncated(bytes)
    }

    #[inline]
    pub fn skip(&mut self, count: u32) -> Result {
        self.take(count as usize).map(drop)
    }

    #[inline]
    pub fn u8(&mut self) -> Result<u8> {
        let byte = self.rest.u8();
        self.or_truncated(byte)
    }

    #[inline]
    pub fn u16(&mut self) -> Result<u16> {
        let word = self.rest.u16();
        self.or_truncated(word)
    }

    #[inline]
    pub fn u32(&mut self) -> Result<u32> {
        let word = self.rest.u32();
        self.or_truncated(word)
    }

    /// The next four bytes, without consuming them. Bytes beyond the end read as zero.
    #[inline]
    pub fn peek_u32(&self) -> u32 {
        let padded = || std::array::from_fn(|n| self.rest.0.get(n).copied().unwrap_or(0));
        u32::from_be_bytes(self.rest.0.first_chunk().copied().unwrap_or_else(padded))
    }

    /// Reads `N` 16-bit words.
    #[inline]
    pub fn words<const N: usize>(&mut self) -> Result<[u16; N]> {
        self.take(2 * N).map(decode_words)
    }

    /// Reads `count` rows of `N` 16-bit words.
    #[inline]
    pub fn rows<const N: usize>(&mut self, count: u16) -> Result<impl Iterator<Item = [u16; N]> + use<'a, N>> {
        Ok(self.take(2 * N * usize::from(count))?.chunks_exact(2 * N).map(decode_words))
    }
}

#[inline]
fn decode_words<const N: usize>(bytes: &[u8]) -> [u16; N] {
    std::array::from_fn(|n| u16::from_be_bytes([bytes[2 * n], bytes[2 * n + 1]]))
}
