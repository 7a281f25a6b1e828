//! A snapshot's file: the heap, padded with zeroes; cache records; the runtime's state; the library's
//! preface; and a trailer.

use std::fs::File;
use std::io;
use std::ops::Range;
use std::sync::Arc;

use bytes::{BufMut, Bytes};
use memmap2::Mmap;

use crate::table::{Key, RecordTable, TableWriter};
use crate::{Reader, Writer, checksum};

/// The heap is padded to a multiple of this, which is the largest size of a page.
pub const HEAP_ALIGNMENT: usize = ijen_os::mapping::MAX_PAGE_SIZE;

/// The size of the trailer: the key, the lengths of the parts, and a checksum of all but the records, which have their own.
const TRAILER: usize = 8 + 4 * 4 + 8;

/// A saved runtime, checked and ready to be restored.
pub struct Snapshot {
    file: File,
    heap_length: usize,
    mapping: Arc<Mmap>,
    records: Range<usize>,
    state: Bytes,
    preface: Bytes,
}

/// The parts of a snapshot that is yet to be written. The default holds no runtime: it records that none could be saved.
#[derive(Default)]
pub struct Recording {
    heap: Vec<u8>,
    records: Option<TableWriter<Vec<u8>>>,
    state: Writer,
    /// What the library needs to know before it restores anything.
    pub preface: Writer,
}

fn checksum_without(bytes: &[u8], skipped: Range<usize>) -> u64 {
    checksum(checksum(0, &bytes[..skipped.start]), &bytes[skipped.end..])
}

/// Lets [`Bytes`] share the mapping with the [`RecordTable`].
struct SharedMapping(Arc<Mmap>);

impl AsRef<[u8]> for SharedMapping {
    fn as_ref(&self) -> &[u8] {
        &self.0
    }
}

impl Recording {
    /// A recording of a heap's image, with no cache records yet. `state` is what the runtime keeps beside the heap.
    pub fn new(heap: Vec<u8>, state: Writer) -> Self {
        Self { heap, records: Some(TableWriter::new(Vec::new())), state, preface: Writer::default() }
    }

    /// Adds the cache record that `write` makes, unless there is one under `key` or it returns false.
    pub fn add_record(&mut self, key: Key, write: impl FnOnce(&mut Writer) -> bool) {
        let mut content = Writer::default();
        if let Some(records) = &mut self.records
            && !records.has(key)
            && write(&mut content)
        {
            records.add(key, content.as_bytes()).expect("writing to memory cannot fail");
        }
    }

    /// The content of a file that [`Snapshot::open`] accepts under the same key.
    pub fn into_file(self, key: u64) -> Vec<u8> {
        let records = self.records.and_then(|records| records.finish().ok()).unwrap_or_default();
        let parts = [records, self.state.0, self.preface.0];
        let mut file = self.heap;
        let heap_length = file.len();
        file.resize(heap_length.next_multiple_of(HEAP_ALIGNMENT), 0);
        let records = file.len()..file.len() + parts[0].len();
        for part in &parts {
            file.put_slice(part);
        }
        file.put_u64_le(key);
        file.put_u32_le(heap_length as u32);
        for part in &parts {
            file.put_u32_le(part.len() as u32);
        }
        file.put_u64_le(checksum_without(&file, records));
        file
    }
}

impl Snapshot {
    /// Maps a file, and checks that it is whole and was written under `key`.
    ///
    /// # Safety
    /// The content is trusted as the VM's own code is. So the key must identify this build and its class library, and
    /// the file must come from a folder that only its user can write, where files are replaced and never changed.
    pub unsafe fn open(file: File, key: u64) -> io::Result<Self> {
        let invalid = |why| io::Error::new(io::ErrorKind::InvalidData, why);
        // SAFETY: the mapping is read-only, and the file does not change; the caller's promise.
        let mapping = Arc::new(unsafe { Mmap::map(&file) }?);
        let bytes = Bytes::from_owner(SharedMapping(Arc::clone(&mapping)));
        let trailer = bytes.len().checked_sub(TRAILER).ok_or_else(|| invalid("it is truncated"))?;
        let mut fields = Reader(&bytes[trailer..]);
        let stored_key = fields.u64();
        let heap_length = fields.u32() as usize;
        let mut end = heap_length.next_multiple_of(HEAP_ALIGNMENT);
        let mut next_part = || {
            let start = end;
            end += fields.u32() as usize;
            start..end
        };
        let records = next_part();
        let state = next_part();
        let preface = next_part();
        if end != trailer || fields.u64() != checksum_without(&bytes[..bytes.len() - 8], records.clone()) {
            return Err(invalid("it is damaged"));
        }
        if stored_key != key {
            return Err(invalid("it was made for something else"));
        }
        Ok(Self { file, heap_length, mapping, records, state: bytes.slice(state), preface: bytes.slice(preface) })
    }

    /// The file, which starts with the heap's image, and the length of that image.
    pub fn heap(&self) -> (&File, usize) {
        (&self.file, self.heap_length)
    }

    /// What the runtime keeps beside the heap.
    pub fn state(&self) -> &Bytes {
        &self.state
    }

    /// The cache records for the classes of the library.
    pub fn records(&self) -> Option<RecordTable> {
        RecordTable::new(Arc::clone(&self.mapping), self.records.clone())
    }

    /// What the library wrote to [`Recording::preface`]; `None` if the file holds no runtime.
    pub fn preface(&self) -> Option<Reader<'_>> {
        (self.heap_length > 0).then(|| Reader(&self.preface))
    }
}
