//! A snapshot's file: the heap, padded with zeroes; notes; the runtime's records; the library's
//! preface; and a trailer.

use std::fs::File;
use std::io;
use std::ops::Range;
use std::sync::Arc;

use bytes::{BufMut, Bytes};
use ijen_heap::Heap;
use memmap2::Mmap;

use crate::notes::Shelver;
use crate::{Reader, Writer, wire};

/// The key, the lengths of the parts, and a checksum of all but the notes, which have their own.
const TRAILER: usize = 8 + 4 * 4 + 8;

/// A saved runtime, checked and ready for [`crate::Thread::restore`].
pub struct Snapshot {
    pub(super) file: File,
    pub(super) heap_length: usize,
    pub(super) mapping: Arc<Mmap>,
    pub(super) notes: Range<usize>,
    pub(super) records: Bytes,
    preface: Bytes,
}

/// The parts of a snapshot that is yet to be written. The default has no runtime, and says that there can be none.
#[derive(Default)]
pub struct Recording {
    pub(super) heap: Vec<u8>,
    pub(super) notes: Option<Shelver<Vec<u8>>>,
    pub(super) records: Writer,
    /// What the library needs to know before it restores anything.
    pub preface: Writer,
}

fn checksum(bytes: &[u8], skipped: Range<usize>) -> u64 {
    wire::checksum(wire::checksum(0, &bytes[..skipped.start]), &bytes[skipped.end..])
}

struct Shared(Arc<Mmap>);

impl AsRef<[u8]> for Shared {
    fn as_ref(&self) -> &[u8] {
        &self.0
    }
}

impl Recording {
    /// The content of a file that [`Snapshot::open`] accepts under the same key.
    pub fn into_file(self, key: u64) -> Vec<u8> {
        let notes = self.notes.and_then(|notes| notes.finish().ok()).unwrap_or_default();
        let (mut file, parts) = (self.heap, [notes, self.records.0, self.preface.0]);
        let heap_length = file.len();
        file.resize(heap_length.next_multiple_of(Heap::IMAGE_ALIGNMENT), 0);
        let notes = file.len()..file.len() + parts[0].len();
        parts.iter().for_each(|part| file.put_slice(part));
        file.put_u64_le(key);
        [heap_length].into_iter().chain(parts.iter().map(Vec::len)).for_each(|length| file.put_u32_le(length as u32));
        file.put_u64_le(checksum(&file, notes));
        file
    }
}

impl Snapshot {
    /// Maps a file, and checks that it is whole and was written under `key`.
    ///
    /// The content is trusted as the VM's own code is. So the key must identify this build and its class library, and
    /// the file must come from a place that only its user can write, where files are replaced and never changed.
    pub fn open(file: File, key: u64) -> io::Result<Self> {
        let invalid = |why| io::Error::new(io::ErrorKind::InvalidData, why);
        // SAFETY: the mapping is read-only, and the file does not change; see above.
        let mapping = Arc::new(unsafe { Mmap::map(&file) }?);
        let bytes = Bytes::from_owner(Shared(Arc::clone(&mapping)));
        let trailer = bytes.len().checked_sub(TRAILER).ok_or_else(|| invalid("it is truncated"))?;
        let mut facts = Reader(&bytes[trailer..]);
        let (own_key, heap_length) = (facts.u64(), facts.u32() as usize);
        let mut end = heap_length.next_multiple_of(Heap::IMAGE_ALIGNMENT);
        let [notes, records, preface] = [(); 3].map(|()| {
            let start = end;
            end += facts.u32() as usize;
            start..end
        });
        if end != trailer || facts.u64() != checksum(&bytes[..bytes.len() - 8], notes.clone()) {
            return Err(invalid("it is damaged"));
        }
        if own_key != key {
            return Err(invalid("it was made for something else"));
        }
        let [records, preface] = [records, preface].map(|part| bytes.slice(part));
        Ok(Self { file, heap_length, mapping, notes, records, preface })
    }

    /// What the library wrote to [`Recording::preface`]; `None` if the file holds no runtime.
    pub fn preface(&self) -> Option<Reader<'_>> {
        (self.heap_length > 0).then(|| Reader(&self.preface))
    }
}
