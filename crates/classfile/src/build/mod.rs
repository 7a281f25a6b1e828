//! Writing class files. Nothing is checked that the format can express, so invalid classes are as easy as valid ones.

mod class;
mod code;
mod extend;
mod frames;
mod limits;
mod member;
mod pool;

use std::borrow::Cow;

pub use class::ClassBuilder;
pub use code::{CodeBuilder, Label};
pub use extend::ClassExtender;
pub use frames::FrameType;
pub use member::{FieldBuilder, MethodBuilder};
pub use pool::PoolBuilder;

use crate::{JavaStr, mutf8};

/// Something that the class file format cannot express.
#[derive(Copy, Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub enum BuildError {
    /// A count, length or offset does not fit its field.
    #[error("{0} does not fit the class file format")]
    TooLarge(&'static str),
    /// A label was used, but never given a position in that method.
    #[error("a label is used but never bound")]
    UnboundLabel,
    /// Two stack map frames describe one position.
    #[error("two stack map frames are at the same position")]
    DuplicateFrame,
}

/// Text that a builder accepts. Rust strings are encoded; bytes and [`JavaStr`] are written as they are.
pub trait Text {
    /// The bytes of the `Utf8` constant.
    fn encoded(&self) -> Cow<'_, [u8]>;
}

macro_rules! text {
    ($encode:expr => $($type:ty),*) => {$(
        impl Text for $type {
            fn encoded(&self) -> Cow<'_, [u8]> {
                $encode(&self[..])
            }
        }
    )*};
}

text!(mutf8::encode_str => str, String);
text!(Cow::Borrowed => [u8], Vec<u8>, JavaStr<'_>);

impl<const N: usize> Text for [u8; N] {
    fn encoded(&self) -> Cow<'_, [u8]> {
        Cow::Borrowed(self)
    }
}

impl<T: Text + ?Sized> Text for &T {
    fn encoded(&self) -> Cow<'_, [u8]> {
        T::encoded(self)
    }
}

fn put(out: &mut Vec<u8>, words: impl IntoIterator<Item = u16>) {
    out.extend(words.into_iter().flat_map(u16::to_be_bytes));
}

/// The encoded entries of a table that starts with a `u16` count.
#[derive(Clone, Debug, Default)]
struct List {
    count: usize,
    bytes: Vec<u8>,
}

impl List {
    /// Starts an entry, and gives the buffer to finish it in.
    fn push(&mut self, words: impl IntoIterator<Item = u16>) -> &mut Vec<u8> {
        self.count += 1;
        put(&mut self.bytes, words);
        &mut self.bytes
    }

    fn write(&self, pool: &mut PoolBuilder, out: &mut Vec<u8>) {
        put(out, [pool.fit(self.count, "the number of entries in a table")]);
        out.extend_from_slice(&self.bytes);
    }

    /// Adds an entry to a table of attributes.
    fn attribute(&mut self, pool: &mut PoolBuilder, name: impl Text, data: &[u8]) {
        let length: u32 = pool.fit(data.len(), "the length of an attribute");
        let out = self.push([pool.utf8(name)]);
        out.extend(length.to_be_bytes());
        out.extend_from_slice(data);
    }

    /// Adds an attribute that consists of `table`, unless that is empty.
    fn table_attribute(&mut self, pool: &mut PoolBuilder, name: &str, table: &List) {
        if table.count > 0 {
            let mut data = Vec::with_capacity(2 + table.bytes.len());
            table.write(pool, &mut data);
            self.attribute(pool, name, &data);
        }
    }
}
