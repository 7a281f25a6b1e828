//! The kinds of cache record, and their keys.

use ijen_archive::Key;

use crate::{Class, Digest, Method};

/// The kinds of cache record about a class file.
#[derive(Clone, Copy)]
pub enum RecordKind {
    /// The parsed-class index: proof that the file is well formed, and the offsets of its parts.
    ClassIndex,
    /// The verification dependencies: the facts about other classes under which the file passed verification.
    Verification,
    /// The id of the class, or of the array class with this many dimensions.
    Id {
        /// Zero for the class itself.
        dimensions: u8,
    },
    /// A record about the method with this index.
    Method(MethodRecord, u16),
}

/// The kinds of cache record about a method.
#[derive(Clone, Copy)]
pub enum MethodRecord {
    /// The engine's translation of the bytecode.
    Code,
    /// Compiled code or a saved profile. The number tells a compiler's several records of one method apart.
    Compiled(u8),
}

const COMPILED: u8 = 4;

impl RecordKind {
    /// The key of this record of a class file.
    pub fn key(self, digest: Digest) -> Key {
        let (kind, number, index): (u8, u8, u16) = match self {
            Self::ClassIndex => (0, 0, 0),
            Self::Verification => (1, 0, 0),
            Self::Id { dimensions } => (2, dimensions, 0),
            Self::Method(MethodRecord::Code, index) => (3, 0, index),
            Self::Method(MethodRecord::Compiled(number), index) => (COMPILED, number, index),
        };
        let mut key = [0; _];
        key[..20].copy_from_slice(&digest.0);
        key[20..].copy_from_slice(&[kind, number, index as u8, (index >> 8) as u8]);
        Key(key)
    }

    /// The key of this record of a class; `None` if the class is not cached.
    pub fn key_of(self, class: &Class) -> Option<Key> {
        class.digest().map(|digest| self.key(digest))
    }
}

impl MethodRecord {
    /// The key of this record of a method; `None` if its class is not cached.
    pub fn key_of(self, method: &Method) -> Option<Key> {
        RecordKind::Method(self, method.index()).key_of(&method.version())
    }
}

/// Whether the key is that of a [`MethodRecord::Compiled`].
pub fn is_of_compiled_code(key: Key) -> bool {
    key.0[20] == COMPILED
}

/// Whether a digest, or a key that starts with one, is a position in the library's image and not a hash.
pub fn is_in_image(digest: &[u8]) -> bool {
    digest[9..20] == [0; 11]
}
