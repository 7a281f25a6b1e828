//! The cache files of a run.

use std::sync::OnceLock;
use std::sync::atomic::AtomicU32;

use ijen_archive::{CacheFile, Key, RecordTable};
use ijen_loader::Provenance;
use ijen_metadata::cache::is_of_compiled_code;

#[derive(Default)]
pub struct Cache {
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
