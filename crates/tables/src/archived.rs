//! The records of a snapshot's classes.

use std::sync::atomic::AtomicBool;

use bytes::Bytes;
use ijen_archive::Reader;
use ijen_heap::ClassId;
use parking_lot::ReentrantMutex;

pub struct ArchivedClasses {
    /// For each class: its name, whether its loader finds it by that, and what rebuilding it takes.
    pub records: Bytes,
    /// For each class id, the offset of its record; `None` for an id that is free.
    pub starts: Vec<Option<u32>>,
    /// Pairs of the hash of a class's name and its id, sorted.
    pub by_name: Vec<(u32, ClassId)>,
    /// The library's image, of which most class files are slices.
    pub shared: Bytes,
    /// Held while a class is materialized. It is reentrant because that materializes the supertypes too.
    pub materializing: ReentrantMutex<()>,
    /// Whether every class has been materialized. The records are stale from then on: mirrors move, and ids are reused.
    pub is_fully_materialized: AtomicBool,
}

impl ArchivedClasses {
    pub fn record(&self, id: ClassId) -> Reader<'_> {
        Reader::new(&self.records[self.starts[id.0 as usize].expect("the id is a saved class's") as usize..])
    }
}
