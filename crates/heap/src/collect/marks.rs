//! The side tables of a full collection. They are all zero between collections.
//!
//! Every unit of a live object has a mark bit, and every block of 64 units records where its first live unit goes.
//! An object's new position is that plus the number of marks before it in the block, so forwarding reads no object and
//! any part of the heap can be updated on its own.

use std::io;
use std::ops::Range;
use std::sync::atomic::{AtomicU32, AtomicU64, Ordering::Relaxed};

use super::BLOCK;
use crate::system::{Table, Zeroed};

/// The units that one [`Region`] covers.
pub(super) const REGION: u32 = 1024;

/// A summary of the live objects that start in one region of the heap, so that compaction can start there or skip it.
pub(super) struct Region {
    highest_target: AtomicU32,
    /// The bitwise complement of the first such object, so that zero means none.
    first_inverted: AtomicU32,
}

// SAFETY: any bits are valid integers.
unsafe impl Zeroed for Region {}

impl Region {
    /// The highest reference that the region's objects hold.
    pub fn highest_target(&self) -> u32 {
        self.highest_target.load(Relaxed)
    }

    pub fn first_object(&self) -> Option<u32> {
        Some(!self.first_inverted.load(Relaxed)).filter(|&object| object != u32::MAX)
    }
}

/// A worker's pending update to the [`Region`] in which it last marked.
#[derive(Clone, Copy, Default)]
pub(super) struct RegionSummary {
    region: u32,
    highest_target: u32,
    first_inverted: u32,
}

/// The marks that a thread has made in one block, and that others cannot see yet.
#[derive(Default)]
pub(super) struct MarkBuffer {
    block: u32,
    marks: u64,
}

pub(super) struct Marks {
    bits: Table<AtomicU64>,
    destinations: Table<AtomicU32>,
    regions: Table<Region>,
}

impl Marks {
    pub fn new(end: u32) -> io::Result<Self> {
        let blocks = end.div_ceil(BLOCK) as usize;
        let regions = end.div_ceil(REGION) as usize;
        Ok(Self { bits: Table::new(blocks)?, destinations: Table::new(blocks)?, regions: Table::new(regions)? })
    }

    pub fn table(&self) -> MarkTable<'_> {
        MarkTable { bits: &self.bits, destinations: &self.destinations, regions: &self.regions }
    }

    /// Zeroes the tables for `space`, and gives their memory back.
    pub fn clear(&mut self, space: &Range<u32>) {
        // SAFETY: `&mut self` excludes every `MarkTable`.
        unsafe {
            self.bits.release(entries(space, BLOCK));
            self.destinations.release(entries(space, BLOCK));
            self.regions.release(entries(space, REGION));
        }
    }
}

/// The tables in use. Methods that run for each object skip the bounds check: their positions must be inside the heap.
#[derive(Clone, Copy)]
pub(super) struct MarkTable<'m> {
    bits: &'m [AtomicU64],
    destinations: &'m [AtomicU32],
    regions: &'m [Region],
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

    /// Like [`Self::mark`], but buffers the marks of one block so that they take one atomic instruction. Two workers
    /// may both get true for the same object.
    #[inline(always)]
    pub unsafe fn mark_buffered(self, buffer: &mut MarkBuffer, object: u32, units: u32) -> bool {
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
    pub fn flush_marks(self, buffer: &mut MarkBuffer) {
        if buffer.marks != 0 {
            self.bits[buffer.block as usize].fetch_or(std::mem::take(&mut buffer.marks), Relaxed);
        }
    }

    /// Adds a live object, and the highest reference in it, to the summary of its region.
    #[inline(always)]
    pub fn summarize<const PARALLEL: bool>(self, summary: &mut RegionSummary, object: u32, highest_target: u32) {
        if summary.region != object / REGION {
            self.flush_summary::<PARALLEL>(*summary);
            *summary = RegionSummary { region: object / REGION, ..RegionSummary::default() };
        }
        summary.highest_target = summary.highest_target.max(highest_target);
        summary.first_inverted = summary.first_inverted.max(!object);
    }

    /// Merges a worker's summary into the shared table.
    #[inline(always)]
    pub fn flush_summary<const PARALLEL: bool>(self, summary: RegionSummary) {
        let raise = |cell: &AtomicU32, value: u32| {
            let old = cell.load(Relaxed);
            if !PARALLEL {
                cell.store(old.max(value), Relaxed);
            } else if value > old {
                cell.fetch_max(value, Relaxed);
            }
        };
        let region = &self.regions[summary.region as usize];
        raise(&region.highest_target, summary.highest_target);
        raise(&region.first_inverted, summary.first_inverted);
    }

    pub fn region(self, unit: u32) -> &'m Region {
        &self.regions[(unit / REGION) as usize]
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
