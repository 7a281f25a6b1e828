//! The engine's form of methods that most programs run, saved with a snapshot.
//!
//! A method is known by the place of its class file in the shared bytes, so its class need not be in the snapshot, and a
//! class with any other bytes never matches. A start touches few of the records, so each has a checksum of its own.

use bytes::Bytes;
use zlib_rs::crc32::crc32;

use super::{Reader, Recording, Writer};
use crate::{Context, Method, MethodRef, Runtime};

pub(crate) struct SavedCode {
    /// For each method, in the order of the keys: the key, and where its record starts.
    pub(super) index: Bytes,
    pub(super) records: Bytes,
    pub(super) shared: Bytes,
}

fn key(method: &Method, shared: &[u8]) -> Option<u64> {
    let class = method.version();
    let start = class.file()?.bytes().as_ptr();
    let offset = shared.as_ptr_range().contains(&start).then(|| start.addr() - shared.as_ptr().addr())?;
    Some((offset as u64) << 16 | u64::from(method.index()))
}

impl Context {
    /// Adds the code of methods that have no intrinsic to a recording. Those that run together should be neighbours.
    pub fn save_code(&self, recording: &mut Recording, shared: &[u8], methods: impl IntoIterator<Item = MethodRef>) {
        let mut index = std::collections::BTreeMap::new();
        for method in methods {
            let mut record = Writer::default();
            if let Some(key) = key(&method, shared).filter(|key| !index.contains_key(key))
                && self.runtime().engine.save_code(method, &mut record)
            {
                index.insert(key, recording.code.0.len() as u64);
                recording.code.u32(crc32(0, &record.0));
                recording.code.bytes(&record.0);
            }
        }
        recording.code_index = index.into_iter().flat_map(<[u64; 2]>::from).flat_map(u64::to_le_bytes).collect();
    }
}

impl Runtime {
    /// What [`crate::Engine::save_code`] wrote for a method, if the runtime's snapshot has it whole.
    pub fn saved_code(&self, method: &Method) -> Option<Reader<'_>> {
        let saved = self.saved_code.get()?;
        let (key, index) = (key(method, &saved.shared)?, saved.index.as_chunks().0.as_chunks::<2>().0);
        let position = index.binary_search_by_key(&key, |entry| u64::from_le_bytes(entry[0])).ok()?;
        let (header, rest) = saved.records[u64::from_le_bytes(index[position][1]) as usize..].split_at(8);
        let mut header = Reader(header);
        let (checksum, record) = (header.u32(), rest.get(..header.u32() as usize)?);
        (!record.is_empty() && crc32(0, record) == checksum).then_some(Reader(record))
    }
}
