//! A program's records: those of its earlier runs, and those that this run adds.

use std::fs::File;
use std::io::{self, BufWriter, Write};
use std::sync::Arc;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::atomic::{AtomicBool, AtomicUsize};

use memmap2::Mmap;
use parking_lot::Mutex;

use crate::CacheWriter;
use crate::table::{Key, RecordTable, TableWriter};

/// A run whose new records are worth fewer bytes than this writes nothing.
const MIN_ADDITIONS: usize = 64 << 10;
/// A file is written again only if the new records are worth at least its size divided by this.
const GROWTH_DIVISOR: usize = 64;
/// The most bytes of records in one file.
const MAX_SIZE: usize = 96 << 20;
/// Records that this run has not used are kept up to the size of the others, or this size.
const MIN_UNUSED_SIZE: usize = 4 << 20;

type Additions = TableWriter<BufWriter<Box<dyn CacheWriter>>>;

/// The records of one program.
pub struct CacheFile {
    key: u64,
    earlier: Option<RecordTable>,
    /// For each slot of `earlier`, whether this run has read its record.
    is_used: Box<[AtomicBool]>,
    /// The records of this run; `None` once they have been stored, or a write has failed.
    additions: Mutex<Option<Additions>>,
    is_open: AtomicBool,
    /// The work that the additions save, in bytes of an ordinary record.
    worth: AtomicUsize,
}

impl CacheFile {
    /// Maps the `earlier` records, unless they were written under another key, and prepares to write the `next`.
    ///
    /// # Safety
    /// As for [`crate::Snapshot::open`].
    pub unsafe fn open(earlier: Option<File>, key: u64, next: Box<dyn CacheWriter>) -> Self {
        let earlier = earlier.and_then(|file| {
            // SAFETY: the mapping is read-only, and the file does not change; the caller's promise.
            let file = unsafe { Mmap::map(&file) }.ok()?;
            let length = file.strip_suffix(&key.to_le_bytes())?.len();
            RecordTable::new(Arc::new(file), 0..length)
        });
        let is_used = (0..earlier.as_ref().map_or(0, RecordTable::slots)).map(|_| false.into()).collect();
        let additions = Some(TableWriter::new(BufWriter::with_capacity(MIN_ADDITIONS, next))).into();
        Self { key, earlier, is_used, additions, is_open: true.into(), worth: 0.into() }
    }

    /// A cache file that has no earlier records.
    pub fn new(key: u64, next: Box<dyn CacheWriter>) -> Self {
        // SAFETY: there is no file to trust.
        unsafe { Self::open(None, key, next) }
    }

    /// The content of a record that an earlier run has stored.
    pub fn find(&self, key: Key) -> Option<&[u8]> {
        let (slot, record) = self.earlier.as_ref()?.find(key)?;
        self.is_used[slot].store(true, Relaxed);
        Some(record)
    }

    /// Whether an earlier run has stored records.
    pub fn has_earlier(&self) -> bool {
        self.earlier.is_some()
    }

    /// Whether [`CacheFile::add`] still accepts records.
    pub fn is_open(&self) -> bool {
        self.is_open.load(Relaxed)
    }

    /// Whether this run has added a record under `key`.
    pub fn has_added(&self, key: Key) -> bool {
        self.additions.lock().as_ref().is_some_and(|additions| additions.has(key))
    }

    /// Adds a record for later runs. Its `worth` is the work that it saves, in bytes of an ordinary record.
    pub fn add(&self, key: Key, record: &[u8], worth: usize) {
        self.worth.fetch_add(worth, Relaxed);
        let additions = &mut *self.additions.lock();
        let Some(writer) = additions else { return };
        if writer.size() + record.len() > MAX_SIZE {
            self.is_open.store(false, Relaxed);
        } else if writer.add(key, record).is_err() {
            self.is_open.store(false, Relaxed);
            if let Some(writer) = additions.take() {
                discard(writer);
            }
        }
    }

    /// Releases the resident pages of the earlier records.
    pub fn trim(&self) {
        if let Some(earlier) = &self.earlier {
            earlier.trim();
        }
    }

    /// Writes the file for the next run, if enough is new to be worth it. It takes no more records afterwards.
    pub fn store(&self) -> io::Result<()> {
        self.is_open.store(false, Relaxed);
        let Some(mut additions) = self.additions.lock().take() else { return Ok(()) };
        let earlier_size = self.earlier.as_ref().map_or(0, RecordTable::size);
        if self.worth.load(Relaxed) < MIN_ADDITIONS.max(earlier_size / GROWTH_DIVISOR) {
            discard(additions);
            return Ok(());
        }
        self.carry_over(&mut additions, true, MAX_SIZE)?;
        let limit = MAX_SIZE.min(additions.size() + additions.size().max(MIN_UNUSED_SIZE));
        self.carry_over(&mut additions, false, limit)?;
        let mut file = additions.finish()?;
        file.write_all(&self.key.to_le_bytes())?;
        file.into_inner()?.publish()
    }

    /// Copies the earlier records that this run has used, or else the others, until there are `limit` bytes in all.
    fn carry_over(&self, additions: &mut Additions, used: bool, limit: usize) -> io::Result<()> {
        let Some(earlier) = &self.earlier else { return Ok(()) };
        for (count, (key, record)) in earlier.all(|slot| self.is_used[slot].load(Relaxed) == used).enumerate() {
            if additions.size() + record.len() <= limit && !additions.has(key) {
                additions.add(key, record)?;
            }
            if count.is_multiple_of(1024) {
                earlier.trim();
            }
        }
        Ok(())
    }
}

/// Drops what is buffered without writing it.
fn discard(additions: Additions) {
    drop(additions.out.into_parts());
}
