//! A chunk file: a header, then events. Checkpoint events hold the constants, and a metadata event the types.

use std::fs::File;
use std::io;
use std::os::unix::fs::FileExt;
use std::path::Path;

use crate::encode::{put_integer, set_size, start_event};
use crate::{Batch, Schema};

/// The unit of times and durations.
pub const TICKS_PER_SECOND: i64 = 1_000_000_000;

const HEADER_SIZE: usize = 68;
/// Where the header has the byte that changes with each update, by which a reader knows that it has read a whole one.
const GENERATION: usize = 64;
const FINISHED: u8 = 0;
const UPDATING: u8 = 255;
const COMPRESSED_INTEGERS: u8 = 1;
const LAST_CHUNK: u8 = 2;

const METADATA_EVENT: u64 = 0;
const CHECKPOINT_EVENT: u64 = 1;
/// The bit of a checkpoint's kind that says that it ends a flush.
const FLUSH: u8 = 1;
/// The bit that says that it has a copy of the header, for streams that only get what is appended.
const WITH_HEADER: u8 = 2;

/// A time by both clocks.
#[derive(Clone, Copy, Default)]
pub struct Moment {
    /// Since 1970.
    pub nanos: i64,
    /// By the clock of the events.
    pub ticks: i64,
}

/// The description of all types, as the library encodes it.
#[derive(Default)]
pub struct Metadata {
    /// It differs for each version.
    pub id: u64,
    /// The content of the event.
    pub bytes: Vec<u8>,
}

/// How far a chunk has been written.
#[derive(Clone, Copy)]
struct Progress {
    size: u64,
    last_checkpoint: u64,
    /// The offset and the id of the latest metadata.
    metadata: Option<(u64, u64)>,
    duration: i64,
}

/// An open chunk. After an error it ends where it did before, so the file stays readable.
pub struct Chunk {
    file: File,
    header_type: u64,
    start: Moment,
    written: Progress,
    /// What the header says.
    published: Progress,
    generation: u8,
    /// Whether no chunk will follow it in its folder.
    pub is_last: bool,
}

impl Chunk {
    /// Starts a chunk, in place of what the file has.
    pub fn create(path: &Path, schema: &Schema, start: Moment) -> io::Result<Self> {
        let header_type = schema.get("jdk.types.ChunkHeader").ok_or(io::ErrorKind::InvalidData)?.id;
        let written = Progress { size: HEADER_SIZE as u64, last_checkpoint: 0, metadata: None, duration: 0 };
        let file = File::create(path)?;
        let chunk = Self { file, header_type, start, written, published: written, generation: 1, is_last: false };
        chunk.file.write_all_at(&chunk.header(written), 0).inspect_err(|_| _ = chunk.file.set_len(0))?;
        Ok(chunk)
    }

    /// The bytes so far.
    pub fn size(&self) -> u64 {
        self.written.size
    }

    /// Adds events and constants. Readers see them after the next flush.
    pub fn append(&mut self, batch: &Batch, now: Moment) -> io::Result<()> {
        if !batch.pools.is_empty() {
            let mut event = self.start_checkpoint(now, 0, batch.pools.len());
            for (&type_id, (count, bytes)) in &batch.pools {
                put_integer(&mut event, type_id);
                put_integer(&mut event, *count);
                event.extend(bytes);
            }
            set_size(&mut event);
            self.written.last_checkpoint = self.write(&event)?;
        }
        self.write(&batch.events).map(drop)
    }

    /// Lets readers see all that has been appended.
    pub fn flush(&mut self, metadata: &Metadata, now: Moment) -> io::Result<()> {
        self.generation = self.generation % (UPDATING - 1) + 1;
        self.write_trailer(metadata, now)?;
        self.publish()
    }

    /// Ends the chunk at `now`, where the next one must start. If no metadata has fitted, it leaves an empty file:
    /// readers of a recording would stop at such a chunk, and lose those after it.
    pub fn finish(mut self, metadata: &Metadata, now: Moment) -> io::Result<()> {
        self.generation = FINISHED;
        let result = self.write_trailer(metadata, now);
        if self.published.metadata.is_none() {
            return self.file.set_len(0).and(result);
        }
        self.published.duration = now.nanos - self.start.nanos;
        self.file.set_len(self.published.size)?;
        self.publish().and(result)
    }

    /// Appends bytes, and returns their offset.
    fn write(&mut self, bytes: &[u8]) -> io::Result<u64> {
        let offset = self.written.size;
        self.file.write_all_at(bytes, offset)?;
        self.written.size += bytes.len() as u64;
        Ok(offset)
    }

    fn start_checkpoint(&self, now: Moment, kind: u8, pools: usize) -> Vec<u8> {
        let Progress { size, last_checkpoint, .. } = self.written;
        let to_previous = if last_checkpoint == 0 { 0 } else { last_checkpoint.wrapping_sub(size) };
        let mut event = start_instant_event(CHECKPOINT_EVENT, now);
        put_integer(&mut event, to_previous);
        event.push(kind);
        put_integer(&mut event, pools as u64);
        event
    }

    fn write_trailer(&mut self, metadata: &Metadata, now: Moment) -> io::Result<()> {
        if self.written.metadata.is_none_or(|(_, id)| id != metadata.id) {
            let mut event = start_instant_event(METADATA_EVENT, now);
            put_integer(&mut event, metadata.id);
            event.extend(&metadata.bytes);
            set_size(&mut event);
            self.written.metadata = Some((self.write(&event)?, metadata.id));
        }
        // Readers take the end of a chunk for a flush by themselves.
        let kind = if self.generation == FINISHED { WITH_HEADER } else { WITH_HEADER | FLUSH };
        let mut event = self.start_checkpoint(now, kind, 1);
        let [count, id] = [1, 1];
        for number in [self.header_type, count, id, HEADER_SIZE as u64] {
            put_integer(&mut event, number);
        }
        let after = Progress {
            size: self.written.size + (event.len() + HEADER_SIZE) as u64,
            last_checkpoint: self.written.size,
            duration: now.nanos - self.start.nanos,
            ..self.written
        };
        event.extend(self.header(after));
        set_size(&mut event);
        self.write(&event)?;
        self.written = after;
        self.published = after;
        Ok(())
    }

    fn publish(&self) -> io::Result<()> {
        let mut header = self.header(self.published);
        header[GENERATION] = UPDATING;
        self.file.write_all_at(&[UPDATING], GENERATION as u64)?;
        self.file.write_all_at(&header, 0)?;
        self.file.write_all_at(&[self.generation], GENERATION as u64)
    }

    fn header(&self, Progress { size, last_checkpoint, metadata, duration }: Progress) -> Vec<u8> {
        let offsets = [size, last_checkpoint, metadata.map_or(0, |(offset, _)| offset)].map(u64::to_be_bytes);
        let times = [self.start.nanos, duration, self.start.ticks, TICKS_PER_SECOND].map(i64::to_be_bytes);
        let flags = COMPRESSED_INTEGERS | if self.is_last { LAST_CHUNK } else { 0 };
        [b"FLR\0\0\x02\0\x01", offsets.as_flattened(), times.as_flattened(), &[self.generation, 0, 0, flags]].concat()
    }
}

fn start_instant_event(type_id: u64, now: Moment) -> Vec<u8> {
    let mut event = Vec::new();
    start_event(&mut event, type_id);
    let duration = 0;
    for number in [now.ticks.cast_unsigned(), duration] {
        put_integer(&mut event, number);
    }
    event
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::Type;

    #[test]
    fn the_header_covers_only_what_has_been_flushed_and_the_file_ends_with_its_copy() {
        let schema = Schema::of([Type { name: "jdk.types.ChunkHeader".into(), id: 5, fields: Vec::new() }]);
        let file = tempfile::NamedTempFile::new().unwrap();
        let read = || std::fs::read(file.path()).unwrap();
        let size_in = |bytes: &[u8]| u64::from_be_bytes(bytes[8..16].try_into().unwrap()) as usize;
        let mut chunk = Chunk::create(file.path(), &schema, Moment::default()).unwrap();
        chunk.append(&Batch { events: vec![2, 9], ..Batch::default() }, Moment::default()).unwrap();
        assert_eq!((size_in(&read()), read().len()), (HEADER_SIZE, HEADER_SIZE + 2));
        chunk.flush(&Metadata::default(), Moment::default()).unwrap();
        assert_eq!((size_in(&read()), read()[GENERATION]), (read().len(), 2));
        chunk.finish(&Metadata::default(), Moment::default()).unwrap();
        let bytes = read();
        assert_eq!((size_in(&bytes), bytes[GENERATION]), (bytes.len(), FINISHED));
        assert_eq!(bytes[..HEADER_SIZE], bytes[bytes.len() - HEADER_SIZE..]);
    }
}
