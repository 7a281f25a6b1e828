//! The cache files of a run, and the keys of their records.

use std::sync::OnceLock;
use std::sync::atomic::AtomicU32;

use ijen_archive::{CacheFile, Key, RecordTable};
use ijen_loader::Provenance;
use ijen_metadata::{Class, Digest, Method};

/// What a note says of its class file.
#[derive(Clone, Copy)]
pub(crate) enum RecordKind {
    /// That it is well formed, and where its parts are.
    ClassIndex,
    /// That it passed verification, and what that was told of other classes.
    Verification,
    /// The id of its class, or of an array of that.
    Id {
        dimensions: u8,
    },
    Method(MethodRecord, u16),
}

/// What a note says of a method.
#[derive(Clone, Copy)]
pub enum MethodRecord {
    /// The engine's form of it.
    Code,
    /// What a compiler has made of it. It may keep several such notes.
    Compiled(u8),
}

const COMPILED: u8 = 4;

#[derive(Default)]
pub(crate) struct Cache {
    pub library: OnceLock<RecordTable>,
    pub program: OnceLock<CacheFile>,
    /// These change more often, and so have a smaller file of their own.
    pub compiled: OnceLock<CacheFile>,
    /// One more than the highest class id that earlier runs have noted, and that this one has.
    pub earlier_ids: OnceLock<u32>,
    pub new_ids: AtomicU32,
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
