//! The bytes of a dump, in blocks that a second thread compresses and writes while the next is filled.

use std::io::{self, Write};
use std::sync::mpsc::{self, Receiver, SyncSender};

use zlib_rs::{DeflateConfig, ReturnCode};

use super::tag;

/// The size at which a buffer is passed on, and the most bytes in a compressed block.
pub(super) const BLOCK: usize = 1 << 20;
const RECORD_HEADER: usize = 9;

pub(super) struct Output<'a> {
    buffer: Vec<u8>,
    /// Where in the buffer the open segment starts.
    segment: Option<usize>,
    full: SyncSender<Vec<u8>>,
    emptied: &'a Receiver<Vec<u8>>,
}

/// Runs `fill`, and writes what it puts out.
pub(super) fn write_with(
    file: &mut (dyn Write + Send),
    gzip_level: Option<u8>,
    fill: impl FnOnce(&mut Output<'_>) -> io::Result<()>,
) -> io::Result<()> {
    let (full, to_write) = mpsc::sync_channel::<Vec<u8>>(2);
    let (written, emptied) = mpsc::channel();
    std::thread::scope(|scope| {
        let writer = std::thread::Builder::new().spawn_scoped(scope, move || {
            let mut gzip = gzip_level.map(Gzip::new);
            for mut buffer in to_write {
                match &mut gzip {
                    Some(gzip) => buffer.chunks(BLOCK).try_for_each(|block| gzip.write(file, block))?,
                    None => file.write_all(&buffer)?,
                }
                buffer.clear();
                _ = written.send(buffer);
            }
            Ok::<_, io::Error>(())
        })?;
        let mut out = Output { buffer: Vec::new(), segment: None, full, emptied: &emptied };
        let filled = fill(&mut out).and_then(|()| out.pass_on());
        drop(out);
        // The writer's error is the cause of any that `fill` has got.
        writer.join().expect("a panic aborts").and(filled)
    })
}

impl Output<'_> {
    #[inline]
    pub fn bytes(&mut self, bytes: &[u8]) {
        self.buffer.extend_from_slice(bytes);
    }

    #[inline]
    pub fn u8(&mut self, value: u8) {
        self.buffer.push(value);
    }

    #[inline]
    pub fn u16(&mut self, value: u16) {
        self.bytes(&value.to_be_bytes());
    }

    #[inline]
    pub fn u32(&mut self, value: u32) {
        self.bytes(&value.to_be_bytes());
    }

    #[inline]
    pub fn u64(&mut self, value: u64) {
        self.bytes(&value.to_be_bytes());
    }

    #[inline]
    pub fn extend(&mut self, bytes: impl Iterator<Item = u8>) {
        self.buffer.extend(bytes);
    }

    fn header(&mut self, tag: u8, length: u32) -> usize {
        let start = self.buffer.len();
        self.u8(tag);
        self.u32(0);
        self.u32(length);
        start
    }

    fn set_length(&mut self, start: usize) {
        let length = (self.buffer.len() - start - RECORD_HEADER) as u32;
        self.buffer[start + RECORD_HEADER - 4..start + RECORD_HEADER].copy_from_slice(&length.to_be_bytes());
    }

    fn close_segment(&mut self) {
        if let Some(start) = self.segment.take() {
            self.set_length(start);
        }
    }

    fn pass_on(&mut self) -> io::Result<()> {
        self.close_segment();
        let next = self.emptied.try_recv().unwrap_or_default();
        self.full.send(std::mem::replace(&mut self.buffer, next)).map_err(|_| io::ErrorKind::BrokenPipe.into())
    }

    #[inline]
    pub fn pass_on_if_full(&mut self) -> io::Result<()> {
        if self.buffer.len() >= BLOCK - BLOCK / 16 { self.pass_on() } else { Ok(()) }
    }

    /// Writes a record outside the heap's segments.
    pub fn record(&mut self, tag: u8, body: impl FnOnce(&mut Self)) -> io::Result<()> {
        self.close_segment();
        let start = self.header(tag, 0);
        body(self);
        self.set_length(start);
        self.pass_on_if_full()
    }

    /// Starts a record of the heap, in a segment with others.
    #[inline]
    pub fn start_item(&mut self, tag: u8) -> io::Result<()> {
        self.pass_on_if_full()?;
        if self.segment.is_none() {
            self.segment = Some(self.header(tag::SEGMENT, 0));
        }
        self.u8(tag);
        Ok(())
    }

    /// Starts a record of the heap that has `length` bytes with its tag, in a segment of its own. The buffer may be
    /// passed on before its end.
    pub fn start_large_item(&mut self, tag: u8, length: u32) {
        self.close_segment();
        self.header(tag::SEGMENT, length);
        self.u8(tag);
    }
}

/// Writes each block as a member of a gzip file (RFC 1952).
struct Gzip {
    level: u8,
    compressed: Vec<u8>,
    is_first: bool,
}

impl Gzip {
    fn new(level: u8) -> Self {
        Self { level, compressed: vec![0; zlib_rs::compress_bound(BLOCK)], is_first: true }
    }

    fn write(&mut self, file: &mut dyn Write, block: &[u8]) -> io::Result<()> {
        const HAS_COMMENT: u8 = 0x10;
        const UNIX: u8 = 3;
        let is_first = std::mem::take(&mut self.is_first);
        let mut header = vec![0x1f, 0x8b, 8, if is_first { HAS_COMMENT } else { 0 }, 0, 0, 0, 0, 0, UNIX];
        if is_first {
            // Readers that seek look for this comment.
            header.extend(format!("HPROF BLOCKSIZE={BLOCK}\0").bytes());
        }
        let without_header = DeflateConfig { level: self.level.into(), window_bits: -15, ..DeflateConfig::default() };
        let (compressed, ReturnCode::Ok) = zlib_rs::compress_slice(&mut self.compressed, block, without_header) else {
            return Err(io::Error::other("a block cannot be compressed"));
        };
        file.write_all(&header)?;
        file.write_all(compressed)?;
        file.write_all([zlib_rs::crc32::crc32(0, block), block.len() as u32].map(u32::to_le_bytes).as_flattened())
    }
}
