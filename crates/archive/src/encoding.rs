//! The encoding of cache records, and of what a snapshot holds beside the heap. Strings and byte slices are read in place.
//!
//! Plain data derives its encoding, and goes through [`Writer::value`] and [`Reader::value`]. The other methods are
//! for records that are read in part, or straight into a table.

use std::hash::{BuildHasher, Hasher};

use bytes::BufMut;
use serde::{Deserialize, Serialize};

/// A hash that is the same in every process of this build. It detects damage, not forgery.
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

    /// Writes a value of any type that derives `Serialize`.
    pub fn value(&mut self, value: &(impl Serialize + ?Sized)) {
        self.0 = postcard::to_extend(value, std::mem::take(&mut self.0)).expect("each sequence knows its length");
    }

    /// Writes a `u32`.
    pub fn u32(&mut self, value: u32) {
        self.0.put_u32_le(value);
    }

    /// Writes a `u64`.
    pub fn u64(&mut self, value: u64) {
        self.0.put_u64_le(value);
    }

    /// Writes a `bool`.
    pub fn bool(&mut self, value: bool) {
        self.0.put_u8(value.into());
    }

    /// Writes a fixed number of bytes.
    pub fn array<const N: usize>(&mut self, bytes: [u8; N]) {
        self.0.extend_from_slice(&bytes);
    }

    /// Writes a length-prefixed slice of bytes.
    pub fn bytes(&mut self, bytes: &[u8]) {
        self.u32(bytes.len() as u32);
        self.0.put_slice(bytes);
    }

    /// Writes an optional string.
    pub fn optional_text(&mut self, text: Option<&str>) {
        self.bool(text.is_some());
        if let Some(text) = text {
            self.bytes(text.as_bytes());
        }
    }

    /// Writes the number of items, and then each item.
    pub fn list<T>(&mut self, items: impl IntoIterator<Item = T>, mut write: impl FnMut(&mut Self, T)) {
        let items: Vec<T> = items.into_iter().collect();
        self.u32(items.len() as u32);
        for item in items {
            write(self, item);
        }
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

    /// Reads what [`Writer::value`] wrote. Fields of type `&str` and `&[u8]` borrow from the record, while a `Vec<u8>`
    /// is read byte by byte unless it is marked `#[serde(with = "serde_bytes")]`.
    #[inline]
    pub fn value<T: Deserialize<'a>>(&mut self) -> T {
        let (value, rest) = postcard::take_from_bytes(self.0).expect("the writer wrote a value of this type");
        self.0 = rest;
        value
    }

    /// Reads a `u32`.
    #[inline]
    pub fn u32(&mut self) -> u32 {
        u32::from_le_bytes(self.array())
    }

    /// Reads a `u64`.
    pub fn u64(&mut self) -> u64 {
        u64::from_le_bytes(self.array())
    }

    /// Reads a `bool`.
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

    /// Borrows what [`Writer::bytes`] wrote.
    #[inline]
    pub fn bytes(&mut self) -> &'a [u8] {
        let length = self.u32() as usize;
        self.0.split_off(..length).expect("the writer wrote as many bytes as it said")
    }

    /// Borrows a string that [`Writer::bytes`] wrote.
    pub fn text(&mut self) -> &'a str {
        str::from_utf8(self.bytes()).expect("the writer wrote a text")
    }

    /// Borrows what [`Writer::optional_text`] wrote.
    pub fn optional_text(&mut self) -> Option<&'a str> {
        self.bool().then(|| self.text())
    }

    /// Reads what [`Writer::list`] wrote.
    pub fn list<T>(&mut self, mut read: impl FnMut(&mut Self) -> T) -> Vec<T> {
        (0..self.u32()).map(|_| read(self)).collect()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn derived_values_mix_with_plain_ones() {
        let value = (Some("name"), &b"bytes"[..], vec![1_u32, u32::MAX]);
        let mut out = Writer::default();
        out.u32(7);
        out.value(&value);
        out.bytes(b"end");
        let mut input = Reader::new(out.as_bytes());
        assert_eq!(input.u32(), 7);
        assert_eq!(value, input.value());
        assert_eq!(input.bytes(), b"end");
        assert!(input.is_empty());
    }
}
