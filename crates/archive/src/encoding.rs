//! The encoding of cache records, and of what a snapshot holds beside the heap. Texts are read in place.

use std::hash::{BuildHasher, Hasher};

use bytes::BufMut;

/// A hash that is the same in every process of this build. It tells damage, not forgery.
pub fn checksum(seed: u64, bytes: &[u8]) -> u64 {
    let mut hasher = foldhash::quality::FixedState::with_seed(seed).build_hasher();
    hasher.write(bytes);
    hasher.finish()
}

/// Appends values for a [`Reader`] to read in the same order.
#[derive(Default)]
pub struct Writer(pub(crate) Vec<u8>);

impl Writer {
    /// A writer with room for `bytes`.
    pub fn with_capacity(bytes: usize) -> Self {
        Self(Vec::with_capacity(bytes))
    }

    /// What has been written.
    pub fn as_bytes(&self) -> &[u8] {
        &self.0
    }

    /// Writes a number.
    pub fn u32(&mut self, value: u32) {
        self.0.put_u32_le(value);
    }

    /// Writes a wide number.
    pub fn u64(&mut self, value: u64) {
        self.0.put_u64_le(value);
    }

    /// Writes a truth value.
    pub fn bool(&mut self, value: bool) {
        self.0.put_u8(value.into());
    }

    /// Writes bytes whose number the reader knows.
    pub fn array<const N: usize>(&mut self, bytes: [u8; N]) {
        self.0.extend_from_slice(&bytes);
    }

    /// Writes bytes, with their number.
    pub fn bytes(&mut self, bytes: &[u8]) {
        self.u32(bytes.len() as u32);
        self.0.put_slice(bytes);
    }

    /// Writes wide numbers, with their number.
    pub fn words(&mut self, words: &[u64]) {
        self.u32(size_of_val(words) as u32);
        self.0.extend(words.iter().flat_map(|word| word.to_le_bytes()));
    }

    /// Writes a text that may be absent.
    pub fn optional_text(&mut self, text: Option<&str>) {
        self.bool(text.is_some());
        text.inspect(|text| self.bytes(text.as_bytes()));
    }

    /// Writes items, with their number.
    pub fn list<T>(&mut self, items: impl IntoIterator<Item = T>, mut write: impl FnMut(&mut Self, T)) {
        let items: Vec<T> = items.into_iter().collect();
        self.u32(items.len() as u32);
        items.into_iter().for_each(|item| write(self, item));
    }
}

/// Reads what a [`Writer`] of the same build wrote. A checksum has vouched for it, so a misreading is a bug, and panics.
#[derive(Clone)]
pub struct Reader<'a>(pub(crate) &'a [u8]);

impl<'a> Reader<'a> {
    /// A reader at the start of `bytes`.
    #[inline]
    pub fn new(bytes: &'a [u8]) -> Self {
        Self(bytes)
    }

    /// Whether all has been read.
    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    /// Reads a number.
    #[inline]
    pub fn u32(&mut self) -> u32 {
        u32::from_le_bytes(self.array())
    }

    /// Reads a wide number.
    pub fn u64(&mut self) -> u64 {
        u64::from_le_bytes(self.array())
    }

    /// Reads a truth value.
    #[inline]
    pub fn bool(&mut self) -> bool {
        self.array() != [0]
    }

    /// Reads what [`Writer::array`] wrote.
    #[inline]
    pub fn array<const N: usize>(&mut self) -> [u8; N] {
        let (first, rest) = self.0.split_first_chunk().expect("the writer wrote as many bytes");
        self.0 = rest;
        *first
    }

    /// Reads bytes.
    #[inline]
    pub fn bytes(&mut self) -> &'a [u8] {
        let length = self.u32() as usize;
        self.0.split_off(..length).expect("the writer wrote as many bytes as it said")
    }

    /// Reads wide numbers, each with its lowest byte first.
    #[inline]
    pub fn words(&mut self) -> &'a [[u8; 8]] {
        self.bytes().as_chunks().0
    }

    /// Reads bytes that were a text.
    pub fn text(&mut self) -> &'a str {
        str::from_utf8(self.bytes()).expect("the writer wrote a text")
    }

    /// Reads a text that may be absent.
    pub fn optional_text(&mut self) -> Option<&'a str> {
        self.bool().then(|| self.text())
    }

    /// Reads items.
    pub fn list<T>(&mut self, mut read: impl FnMut(&mut Self) -> T) -> Vec<T> {
        (0..self.u32()).map(|_| read(self)).collect()
    }
}
