//! The side tables of marking and compaction. They are all zero between collections of the old generation.
//!
//! Every unit of a live object has a mark bit, and every block of 64 units records where its first live unit goes.
//! An object's new position is that plus the number of marks before it in the block, so forwarding reads no object and
//! any part of the heap can be updated on its own.

use std::io;
use std::ops::Range;
use std::sync::atomic::{AtomicU8, AtomicU32, AtomicU64, Ordering::Relaxed};

use super::BLOCK;
use crate::layout::{ClassId, MAX_CLASSES};
use crate::system::{Table, Zeroed, masks};

/// The units that one [`Summary`] covers.
pub(super) const SEGMENT: u32 = 1024;

/// A summary of the live objects that start in one segment of the heap, so that compaction can start there or skip it.
pub(super) struct Summary {
    highest_target: AtomicU32,
    /// The bitwise complement of the first such object, so that zero means none.
    first_inverted: AtomicU32,
}

// SAFETY: any bits are valid integers.
unsafe impl Zeroed for Summary {}

impl Summary {
    /// The highest reference that the segment's objects hold.
    pub fn highest_target(&self) -> u32 {
        self.highest_target.load(Relaxed)
    }

    pub fn first_object(&self) -> Option<u32> {
        Some(!self.first_inverted.load(Relaxed)).filter(|&object| object != u32::MAX)
    }
}

/// A worker's pending update to the [`Summary`] in which it last marked.
#[derive(Clone, Copy, Default)]
pub(super) struct PendingSummary {
    segment: u32,
    highest_target: u32,
    first_inverted: u32,
}

/// The marks that a thread has made in one block, and that others cannot see yet.
#[derive(Default)]
pub(super) struct MarkBuffer {
    block: u32,
    marks: u64,
}

pub(crate) struct Marks {
    bits: Table<AtomicU64>,
    destinations: Table<AtomicU32>,
    summaries: Table<Summary>,
    classes: Table<AtomicU8>,
}

impl Marks {
    pub fn new(end: u32) -> io::Result<Self> {
        let blocks = end.div_ceil(BLOCK) as usize;
        Ok(Self {
            bits: Table::new(blocks)?,
            destinations: Table::new(blocks)?,
            summaries: Table::new(end.div_ceil(SEGMENT) as usize)?,
            classes: Table::new(MAX_CLASSES as usize)?,
        })
    }

    #[inline(always)]
    pub fn table(&self) -> MarkTable<'_> {
        MarkTable {
            bits: &self.bits,
            destinations: &self.destinations,
            summaries: &self.summaries,
            classes: &self.classes,
        }
    }

    /// Clears the marks of the blocks that `space` touches, and gives their memory back.
    ///
    /// # Safety
    /// Nothing else is using them.
    pub unsafe fn clear(&self, space: &Range<u32>) {
        // SAFETY: the caller's promise.
        unsafe { self.bits.release(entries(space, BLOCK)) };
    }

    /// The same for the tables of compaction.
    ///
    /// # Safety
    /// Nothing else is using them.
    pub unsafe fn clear_forwarding(&self, space: &Range<u32>) {
        // SAFETY: the caller's promise.
        unsafe {
            self.destinations.release(entries(space, BLOCK));
            self.summaries.release(entries(space, SEGMENT));
        }
    }

    /// The same for the marks of classes.
    ///
    /// # Safety
    /// Nothing else is using them.
    pub unsafe fn clear_classes(&self) {
        // SAFETY: the caller's promise.
        unsafe { self.classes.release(0..self.classes.len()) };
    }
}

/// The tables in use. Methods that run for each object skip the bounds check: their positions must be inside the heap.
#[derive(Clone, Copy)]
pub(crate) struct MarkTable<'m> {
    bits: &'m [AtomicU64],
    destinations: &'m [AtomicU32],
    summaries: &'m [Summary],
    classes: &'m [AtomicU8],
}

impl<'m> MarkTable<'m> {
    #[inline(always)]
    unsafe fn word(self, unit: u32) -> &'m AtomicU64 {
        // SAFETY: the table covers the heap.
        unsafe { self.bits.get_unchecked((unit / BLOCK) as usize) }
    }

    #[inline(always)]
    pub unsafe fn is_marked(self, unit: u32) -> bool {
        // SAFETY: the caller's promise.
        unsafe { self.word(unit) }.load(Relaxed) >> (unit % BLOCK) & 1 != 0
    }

    /// Marks all of an object, and returns whether it was unmarked.
    #[inline(always)]
    pub unsafe fn mark<const PARALLEL: bool>(self, object: u32, units: u32) -> bool {
        let set = |word: &AtomicU64, bits: u64| {
            if PARALLEL {
                return word.fetch_or(bits, Relaxed);
            }
            let old = word.load(Relaxed);
            word.store(old | bits, Relaxed);
            old
        };
        let last = object + units - 1;
        let head = u64::MAX << (object % BLOCK);
        let tail = u64::MAX >> (BLOCK - 1 - last % BLOCK);
        let is_split = last / BLOCK != object / BLOCK;
        // SAFETY: the caller's promise.
        unsafe {
            if set(self.word(object), if is_split { head } else { head & tail }) >> (object % BLOCK) & 1 != 0 {
                return false;
            }
            if is_split {
                for block in object / BLOCK + 1..last / BLOCK {
                    self.word(block * BLOCK).store(u64::MAX, Relaxed);
                }
                set(self.word(last), tail);
            }
        }
        true
    }

    /// Marks a class, and returns whether it was unmarked.
    #[inline(always)]
    pub fn mark_class(self, class: ClassId) -> bool {
        let mark = &self.classes[class.0 as usize];
        mark.load(Relaxed) == 0 && mark.swap(1, Relaxed) == 0
    }

    /// Marks a run of objects.
    pub fn mark_range(self, range: Range<u32>) {
        for (word, mask) in masks(self.bits, range.start as usize..range.end as usize) {
            word.fetch_or(mask, Relaxed);
        }
    }

    pub fn unmark_range(self, range: Range<u32>) {
        for (word, mask) in masks(self.bits, range.start as usize..range.end as usize) {
            word.fetch_and(!mask, Relaxed);
        }
    }

    /// Like [`Self::mark`], but buffers the marks of one block so that they take one atomic instruction. Two workers
    /// may both get true for the same object.
    #[inline(always)]
    pub(super) unsafe fn mark_buffered(self, buffer: &mut MarkBuffer, object: u32, units: u32) -> bool {
        if object % BLOCK + units > BLOCK {
            // SAFETY: the caller's promise.
            return unsafe { self.mark::<true>(object, units) };
        }
        if buffer.block != object / BLOCK {
            self.flush_marks(buffer);
            buffer.block = object / BLOCK;
        }
        // SAFETY: the caller's promise.
        if buffer.marks >> (object % BLOCK) & 1 != 0 || unsafe { self.is_marked(object) } {
            return false;
        }
        buffer.marks |= u64::MAX >> (BLOCK - units) << (object % BLOCK);
        true
    }

    /// Makes a worker's buffered marks visible to the others.
    #[inline(always)]
    pub(super) fn flush_marks(self, buffer: &mut MarkBuffer) {
        if buffer.marks != 0 {
            self.bits[buffer.block as usize].fetch_or(std::mem::take(&mut buffer.marks), Relaxed);
        }
    }

    /// Adds a live object, and the highest reference in it, to the summary of its segment.
    #[inline(always)]
    pub(super) fn summarize<const PARALLEL: bool>(
        self,
        summary: &mut PendingSummary,
        object: u32,
        highest_target: u32,
    ) {
        if summary.segment != object / SEGMENT {
            self.flush_summary::<PARALLEL>(*summary);
            *summary = PendingSummary { segment: object / SEGMENT, ..PendingSummary::default() };
        }
        summary.highest_target = summary.highest_target.max(highest_target);
        summary.first_inverted = summary.first_inverted.max(!object);
    }

    /// Merges a worker's summary into the shared table.
    #[inline(always)]
    pub(super) fn flush_summary<const PARALLEL: bool>(self, summary: PendingSummary) {
        let raise = |cell: &AtomicU32, value: u32| {
            let old = cell.load(Relaxed);
            if !PARALLEL {
                cell.store(old.max(value), Relaxed);
            } else if value > old {
                cell.fetch_max(value, Relaxed);
            }
        };
        let shared = &self.summaries[summary.segment as usize];
        raise(&shared.highest_target, summary.highest_target);
        raise(&shared.first_inverted, summary.first_inverted);
    }

    pub(super) fn summary(self, unit: u32) -> &'m Summary {
        &self.summaries[(unit / SEGMENT) as usize]
    }

    /// The marks in the blocks that `range` touches.
    pub fn count(self, range: Range<u32>) -> u32 {
        self.bits[entries(&range, BLOCK)].iter().map(|word| word.load(Relaxed).count_ones()).sum()
    }

    /// Sends the live units in the blocks of `space` to `destination` and up, and returns where they end.
    pub fn assign(self, space: &Range<u32>, mut destination: u32) -> u32 {
        for (word, cell) in self.bits[entries(space, BLOCK)].iter().zip(&self.destinations[entries(space, BLOCK)]) {
            let marks = word.load(Relaxed);
            if marks != 0 {
                cell.store(destination, Relaxed);
                destination += marks.count_ones();
            }
        }
        destination
    }

    /// The new position of a marked object whose block has been assigned.
    #[inline(always)]
    pub unsafe fn destination(self, object: u32) -> u32 {
        // SAFETY: the tables cover the heap.
        let (marks, first) = unsafe { (self.word(object), self.destinations.get_unchecked((object / BLOCK) as usize)) };
        first.load(Relaxed) + (marks.load(Relaxed) & ((1 << (object % BLOCK)) - 1)).count_ones()
    }

    /// The first unit of `range` that is marked, or unmarked, or else the end of the range.
    #[inline(always)]
    pub fn find(self, range: Range<u32>, marked: bool) -> u32 {
        let flip = if marked { 0 } else { u64::MAX };
        let mut unit = range.start;
        while unit < range.end {
            let rest = (self.bits[(unit / BLOCK) as usize].load(Relaxed) ^ flip) >> (unit % BLOCK);
            if rest != 0 {
                return range.end.min(unit + rest.trailing_zeros());
            }
            unit += BLOCK - unit % BLOCK;
        }
        range.end
    }
}

/// The entries that `range` touches, in a table that has one for each `span` of units.
fn entries(range: &Range<u32>, span: u32) -> Range<usize> {
    if range.is_empty() { 0..0 } else { (range.start / span) as usize..range.end.div_ceil(span) as usize }
}
