//! The records of a snapshot's classes.

use std::sync::atomic::AtomicBool;

use bytes::Bytes;
use ijen_archive::Reader;
use ijen_heap::ClassId;
use parking_lot::ReentrantMutex;

pub(crate) struct ArchivedClasses {
    /// For each class: its name, whether its loader finds it by that, and what rebuilding it takes.
    pub records: Bytes,
    /// By id, where the record starts; `None` for an id that is free.
    pub starts: Vec<Option<u32>>,
    /// The ids, each after the hash of its name, in order.
    pub by_name: Vec<(u32, ClassId)>,
    pub shared: Bytes,
    /// Materializing a class materializes its supertypes.
    pub waking: ReentrantMutex<()>,
    /// From then on the records are stale: mirrors move, and ids are used again.
    pub all_awake: AtomicBool,
}

impl ArchivedClasses {
    pub fn record(&self, id: ClassId) -> Reader<'_> {
        Reader::new(&self.records[self.starts[id.0 as usize].expect("the id is a saved class's") as usize..])
    }
}
