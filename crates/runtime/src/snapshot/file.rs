//! A snapshot's file: the heap, padded with zeroes; saved code; its index; the runtime's records; the library's
//! preface; and a trailer.

use std::fs::File;
use std::io;
use std::ops::Range;

use bytes::{BufMut, Bytes};
use ijen_heap::Heap;
use memmap2::Mmap;
use zlib_rs::crc32::crc32;

use super::{Reader, Writer};

/// The key, the lengths of the parts, and a checksum of all but the saved code.
const TRAILER: usize = 8 + 5 * 4 + 4;

/// A saved runtime, checked and ready for [`crate::Thread::restore`].
pub struct Snapshot {
    pub(super) file: File,
    pub(super) heap_length: usize,
    pub(super) code: Bytes,
    pub(super) code_index: Bytes,
    pub(super) records: Bytes,
    preface: Bytes,
}

/// The parts of a snapshot that is yet to be written. The default has no runtime, and says that there can be none.
#[derive(Default)]
pub struct Recording {
    pub(super) heap: Vec<u8>,
    pub(super) code: Writer,
    pub(super) code_index: Vec<u8>,
    pub(super) records: Writer,
    /// What the library needs to know before it restores anything.
    pub preface: Writer,
}

fn checksum(bytes: &[u8], skipped: Range<usize>) -> u32 {
    crc32(crc32(0, &bytes[..skipped.start]), &bytes[skipped.end..])
}

impl Recording {
    /// The content of a file that [`Snapshot::open`] accepts under the same key.
    pub fn into_file(self, key: u64) -> Vec<u8> {
        let (mut file, parts) = (self.heap, [self.code.0, self.code_index, self.records.0, self.preface.0]);
        let heap_length = file.len();
        file.resize(heap_length.next_multiple_of(Heap::IMAGE_ALIGNMENT), 0);
        let code = file.len()..file.len() + parts[0].len();
        parts.iter().for_each(|part| file.put_slice(part));
        file.put_u64_le(key);
        [heap_length].into_iter().chain(parts.iter().map(Vec::len)).for_each(|length| file.put_u32_le(length as u32));
        file.put_u32_le(checksum(&file, code));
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
        let bytes = Bytes::from_owner(unsafe { Mmap::map(&file) }?);
        let trailer = bytes.len().checked_sub(TRAILER).ok_or_else(|| invalid("it is truncated"))?;
        let mut facts = Reader(&bytes[trailer..]);
        let (own_key, heap_length) = (facts.u64(), facts.u32() as usize);
        let mut end = heap_length.next_multiple_of(Heap::IMAGE_ALIGNMENT);
        let parts = [(); 4].map(|()| {
            let start = end;
            end += facts.u32() as usize;
            start..end
        });
        if end != trailer || facts.u32() != checksum(&bytes[..bytes.len() - 4], parts[0].clone()) {
            return Err(invalid("it is damaged"));
        }
        if own_key != key {
            return Err(invalid("it was made for something else"));
        }
        let [code, code_index, records, preface] = parts.map(|part| bytes.slice(part));
        Ok(Self { file, heap_length, code, code_index, records, preface })
    }

    /// What the library wrote to [`Recording::preface`]; `None` if the file holds no runtime.
    pub fn preface(&self) -> Option<Reader<'_>> {
        (self.heap_length > 0).then(|| Reader(&self.preface))
    }
}
