//! A program's notes: those of its earlier runs, and those that this run adds.

use std::fs::File;
use std::io::{self, BufWriter, Write};
use std::sync::Arc;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::atomic::{AtomicBool, AtomicUsize};

use memmap2::Mmap;
use parking_lot::Mutex;

use super::{Key, Shelf, Shelver};

/// A run that has less to add writes nothing.
const LEAST_NEWS: usize = 64 << 10;
/// Nor is a file written again to grow by less than this part of itself.
const LEAST_GROWTH: usize = 64;
/// The most bytes of notes that a program has.
const MAX_SIZE: usize = 96 << 20;
/// Notes that this run has not used are kept up to the size of the others, or this size.
const SPARE_SIZE: usize = 4 << 20;

/// Where a [`Notebook`] is written. The first write comes only once there is much to say.
pub trait NoteFile: Write + Send {
    /// Makes what has been written the file that the next run opens.
    fn publish(&mut self) -> io::Result<()>;
}

type News = Shelver<BufWriter<Box<dyn NoteFile>>>;

/// The notes of one program; see [`crate::Runtime::keep_notes`].
pub struct Notebook {
    key: u64,
    earlier: Option<Shelf>,
    /// By slot of `earlier`.
    is_used: Box<[AtomicBool]>,
    /// `None` once it has been stored, or a write has failed.
    news: Mutex<Option<News>>,
    is_open: AtomicBool,
    /// What the news are worth, as bytes of an ordinary note.
    worth: AtomicUsize,
}

impl Notebook {
    /// Maps the `earlier` notes, unless they were written under another key, and prepares to write the `next`.
    ///
    /// The key and the file must be as [`crate::Snapshot::open`] demands.
    pub fn open(earlier: Option<File>, key: u64, next: Box<dyn NoteFile>) -> Self {
        let earlier = earlier.and_then(|file| {
            // SAFETY: the mapping is read-only, and the file does not change; see above.
            let file = unsafe { Mmap::map(&file) }.ok()?;
            let length = file.strip_suffix(&key.to_le_bytes())?.len();
            Shelf::new(Arc::new(file), 0..length)
        });
        let is_used = (0..earlier.as_ref().map_or(0, Shelf::slots)).map(|_| false.into()).collect();
        let news = Some(Shelver::new(BufWriter::with_capacity(LEAST_NEWS, next))).into();
        Self { key, earlier, is_used, news, is_open: true.into(), worth: 0.into() }
    }

    pub(super) fn find(&self, key: Key) -> Option<&[u8]> {
        let (slot, note) = self.earlier.as_ref()?.find(key)?;
        self.is_used[slot].store(true, Relaxed);
        Some(note)
    }

    pub(super) fn has_earlier(&self) -> bool {
        self.earlier.is_some()
    }

    pub(super) fn is_open(&self) -> bool {
        self.is_open.load(Relaxed)
    }

    pub(super) fn has_news(&self, key: Key) -> bool {
        self.news.lock().as_ref().is_some_and(|news| news.has(key))
    }

    pub(super) fn add(&self, key: Key, note: &[u8], worth: usize) {
        self.worth.fetch_add(worth, Relaxed);
        let news = &mut *self.news.lock();
        let Some(shelver) = news else { return };
        if shelver.size() + note.len() > MAX_SIZE {
            self.is_open.store(false, Relaxed);
        } else if shelver.add(key, note).is_err() {
            self.is_open.store(false, Relaxed);
            news.take().into_iter().for_each(discard);
        }
    }

    pub(super) fn trim(&self) {
        self.earlier.as_ref().inspect(|shelf| shelf.trim());
    }

    pub(super) fn store(&self) -> io::Result<()> {
        self.is_open.store(false, Relaxed);
        let Some(mut news) = self.news.lock().take() else { return Ok(()) };
        if self.worth.load(Relaxed) < LEAST_NEWS.max(self.earlier.as_ref().map_or(0, Shelf::size) / LEAST_GROWTH) {
            discard(news);
            return Ok(());
        }
        self.carry_over(&mut news, true, MAX_SIZE)?;
        let limit = MAX_SIZE.min(news.size() + news.size().max(SPARE_SIZE));
        self.carry_over(&mut news, false, limit)?;
        let mut file = news.finish()?;
        file.write_all(&self.key.to_le_bytes())?;
        file.into_inner()?.publish()
    }

    /// Copies the earlier notes that this run has used, or else the others, until there are `limit` bytes in all.
    fn carry_over(&self, news: &mut News, used: bool, limit: usize) -> io::Result<()> {
        let Some(earlier) = &self.earlier else { return Ok(()) };
        for (count, (key, note)) in earlier.all(|slot| self.is_used[slot].load(Relaxed) == used).enumerate() {
            if news.size() + note.len() <= limit && !news.has(key) {
                news.add(key, note)?;
            }
            if count.is_multiple_of(1024) {
                earlier.trim();
            }
        }
        Ok(())
    }
}

/// Drops what is buffered without writing it.
fn discard(news: News) {
    drop(news.out.into_parts());
}
