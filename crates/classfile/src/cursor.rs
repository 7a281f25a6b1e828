//! Bounds-checked reading of big-endian data.

use crate::{Class, ConstantPool, CpIndex, JavaStr, Utf8};

/// The unread part of some bytes. A read past the end gives `None`.
#[derive(Copy, Clone, Debug, Default)]
pub(crate) struct Cursor<'a>(pub &'a [u8]);

impl<'a> Cursor<'a> {
    #[inline]
    pub fn take(&mut self, count: usize) -> Option<&'a [u8]> {
        let (head, rest) = self.0.split_at_checked(count)?;
        self.0 = rest;
        Some(head)
    }

    #[inline]
    pub fn array<const N: usize>(&mut self) -> Option<[u8; N]> {
        let (head, rest) = self.0.split_first_chunk()?;
        self.0 = rest;
        Some(*head)
    }

    #[inline]
    pub fn u8(&mut self) -> Option<u8> {
        self.array().map(u8::from_be_bytes)
    }

    #[inline]
    pub fn u16(&mut self) -> Option<u16> {
        self.array().map(u16::from_be_bytes)
    }

    #[inline]
    pub fn u32(&mut self) -> Option<u32> {
        self.array().map(u32::from_be_bytes)
    }

    /// Reads a `u32` length and as many bytes.
    #[inline]
    pub fn sized(&mut self) -> Option<&'a [u8]> {
        let length = self.u32()?;
        self.take(length as usize)
    }
}

/// A cursor that follows indices into a constant pool. A wrong index gives `None`.
#[derive(Copy, Clone)]
pub(crate) struct Decoder<'a> {
    pub pool: &'a ConstantPool,
    pub input: Cursor<'a>,
}

impl<'a> Decoder<'a> {
    #[inline]
    pub fn new(pool: &'a ConstantPool, bytes: &'a [u8]) -> Self {
        Self { pool, input: Cursor(bytes) }
    }

    #[inline]
    pub fn u16(&mut self) -> Option<u16> {
        self.input.u16()
    }

    #[inline]
    pub fn utf8_index(&mut self) -> Option<CpIndex<Utf8>> {
        self.pool.utf8_index(self.input.u16()?)
    }

    #[inline]
    pub fn utf8(&mut self) -> Option<JavaStr<'a>> {
        self.utf8_index().map(|index| self.pool.utf8(index))
    }

    #[inline]
    pub fn class(&mut self) -> Option<CpIndex<Class>> {
        self.pool.class_index(self.input.u16()?)
    }

    /// Reads an index that may be zero.
    #[inline]
    pub fn optional<T>(&mut self, read: impl FnOnce(&mut Self) -> Option<T>) -> Option<Option<T>> {
        if let [0, 0, rest @ ..] = self.input.0 {
            self.input.0 = rest;
            return Some(None);
        }
        read(self).map(Some)
    }

    /// The table that starts here with a `u16` count. The cursor stays where it is.
    #[inline]
    pub fn table<T>(mut self, read: fn(&mut Decoder<'a>) -> Option<T>) -> Table<'a, T> {
        let count = self.u16().unwrap_or(0);
        self.counted(count, read)
    }

    /// The table of `count` entries that starts here.
    #[inline]
    pub fn counted<T>(self, count: u16, read: fn(&mut Decoder<'a>) -> Option<T>) -> Table<'a, T> {
        Table { decoder: self, remaining: count, read }
    }

    /// Like `table`, but checks the entries and moves past them.
    pub fn read_table<T>(&mut self, read: fn(&mut Decoder<'a>) -> Option<T>) -> Option<Table<'a, T>> {
        let table = self.table(read);
        for _ in 0..self.u16()? {
            read(self)?;
        }
        Some(table)
    }
}

/// An iterator that decodes the entries of a table in a class file as they are asked for.
///
/// It ends early at a malformed entry. Only a table that format checking has not seen can have one.
pub struct Table<'a, T> {
    decoder: Decoder<'a>,
    remaining: u16,
    read: fn(&mut Decoder<'a>) -> Option<T>,
}

impl<T> Table<'_, T> {
    /// The number of entries left, as the class file declares it.
    pub fn len(&self) -> usize {
        self.remaining.into()
    }

    /// Whether no entries are left.
    pub fn is_empty(&self) -> bool {
        self.remaining == 0
    }
}

impl<T> Clone for Table<'_, T> {
    fn clone(&self) -> Self {
        Self { ..*self }
    }
}

impl<T: std::fmt::Debug> std::fmt::Debug for Table<'_, T> {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.debug_list().entries(self.clone()).finish()
    }
}

impl<T> Iterator for Table<'_, T> {
    type Item = T;

    #[inline]
    fn next(&mut self) -> Option<T> {
        let remaining = self.remaining.checked_sub(1)?;
        let entry = (self.read)(&mut self.decoder);
        self.remaining = if entry.is_some() { remaining } else { 0 };
        entry
    }

    fn size_hint(&self) -> (usize, Option<usize>) {
        (0, Some(self.len()))
    }
}
