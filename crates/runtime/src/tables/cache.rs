//! The cache files of a run, and the keys of their records.

use std::sync::OnceLock;
use std::sync::atomic::AtomicU32;

use ijen_archive::{CacheFile, Key, RecordTable};
use ijen_loader::Provenance;
use ijen_metadata::{Class, Digest, Method};

/// The kinds of cache record about a class file.
#[derive(Clone, Copy)]
pub(crate) enum RecordKind {
    /// The parsed-class index: proof that the file is well formed, and the offsets of its parts.
    ClassIndex,
    /// The verification dependencies: the facts about other classes under which the file passed verification.
    Verification,
    /// The id of the class, or of the array class with this many dimensions.
    Id {
        dimensions: u8,
    },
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

#[derive(Default)]
pub(crate) struct Cache {
    /// The records that come with the snapshot.
    pub library: OnceLock<RecordTable>,
    /// The records of the program's classes.
    pub program: OnceLock<CacheFile>,
    /// The compiler's records, which change more often and so have a smaller file of their own.
    pub compiled: OnceLock<CacheFile>,
    /// One more than the highest class id that earlier runs have recorded.
    pub earlier_ids: OnceLock<u32>,
    /// One more than the highest class id that this run has recorded.
    pub new_ids: AtomicU32,
    /// The number of classes defined so far.
    pub definitions: AtomicU32,
    pub provenance: Provenance,
}

impl Cache {
    pub fn files(&self) -> impl Iterator<Item = &CacheFile> {
        self.program.get().into_iter().chain(self.compiled.get())
    }

    pub fn file_for(&self, key: Key) -> Option<&CacheFile> {
        if is_of_compiled_code(key) { self.compiled.get() } else { self.program.get() }
    }
}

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

    /// `None` for a class that may have no records.
    pub fn key_of(self, class: &Class) -> Option<Key> {
        class.digest().map(|digest| self.key(digest))
    }
}

impl MethodRecord {
    pub(crate) fn key_of(self, method: &Method) -> Option<Key> {
        RecordKind::Method(self, method.index()).key_of(&method.version())
    }
}

pub(crate) fn is_of_compiled_code(key: Key) -> bool {
    key.0[20] == COMPILED
}

/// Whether a digest, or a key that starts with one, is a position in the library's image and not a hash.
pub(crate) fn is_in_image(digest: &[u8]) -> bool {
    digest[9..20] == [0; 11]
}
