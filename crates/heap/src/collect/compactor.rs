//! The second half of a full collection: rewriting slots, and sliding the live objects down.
//!
//! Threads take chunks of the heap in ascending order. Each updates the objects that start in its chunk where they
//! are, which is most of the work and depends on no other chunk. It then moves them, once their destination is vacant.

use std::ops::Range;

use super::marks::{MarkTable, SEGMENT};
use super::workers::{Monitor, Workers};
use crate::copy::move_bytes;
use crate::layout::to_bytes;
use crate::view::View;

/// The units that a worker takes at a time: 128 KB, so that they are still in the cache when they move.
const CHUNK: u32 = 16 * SEGMENT;
/// The dead space in the dense prefix is at most its live data divided by this.
const DEAD_PREFIX_DIVISOR: u32 = 32;

#[derive(Clone, Copy)]
pub(super) struct Compactor<'c> {
    view: View<'c>,
    table: MarkTable<'c>,
    /// The end of the dense prefix: the objects below it do not move.
    dense_end: u32,
    /// Where the live objects will end.
    top: u32,
}

#[derive(Default)]
struct Progress {
    /// The start of the first chunk that no thread has taken.
    next: u32,
    /// The starts of the chunks that have been taken, and have objects yet to move.
    unmoved: Vec<u32>,
}

impl<'c> Compactor<'c> {
    /// Decides where each marked object of `spaces` goes. The first goes to `bottom`.
    pub fn plan(view: View<'c>, table: MarkTable<'c>, spaces: &[Range<u32>; 3], bottom: u32, max_dead: u32) -> Self {
        let [old, young @ ..] = spaces;
        let stays = bottom == old.start;
        let start = if stays { nearly_dense_end(table, old, max_dead) } else { old.start };
        let top = table.assign(&(start..old.end), if stays { start } else { bottom });
        let dense_end = if stays { table.find(start..old.end, false) } else { bottom };
        Self { view, table, dense_end, top: young.iter().fold(top, |top, space| table.assign(space, top)) }
    }

    /// The new reference to `object`, if it is live.
    ///
    /// # Safety
    /// `object` must be inside the heap.
    pub unsafe fn forward(self, mut object: u32) -> Option<u32> {
        // SAFETY: the caller's promise.
        unsafe {
            if !self.table.is_marked(object) {
                return None;
            }
            self.update(&raw mut object);
        }
        Some(object)
    }

    /// # Safety
    /// `slot` must hold null or the old reference to a live object.
    #[inline(always)]
    pub unsafe fn update(self, slot: *mut u32) {
        // SAFETY: the object in the slot is marked.
        unsafe {
            if *slot >= self.dense_end {
                *slot = self.table.destination(*slot);
            }
        }
    }

    /// Updates and moves all live objects, and returns where they end.
    ///
    /// # Safety
    /// The world must be stopped, and the marks of `spaces` complete.
    pub unsafe fn run(self, spaces: &[Range<u32>; 3], workers: &mut Workers, threads: usize) -> u32 {
        let progress = Monitor::<Progress>::default();
        let work = || {
            while let Some(chunk) = progress.change(|progress| self.take_chunk(progress, spaces)) {
                // SAFETY: each chunk is taken once.
                unsafe { self.compact(chunk, &progress) };
            }
        };
        workers.run(threads, work, work);
        self.top
    }

    fn take_chunk(self, progress: &mut Progress, spaces: &[Range<u32>; 3]) -> Option<Range<u32>> {
        let mut occupied = spaces.iter().filter(|space| !space.is_empty());
        let end = occupied.clone().next_back()?.end;
        let start = progress.next.max(occupied.find(|space| space.end > progress.next)?.start / CHUNK * CHUNK);
        progress.next = start.saturating_add(CHUNK).min(end);
        if progress.next > self.dense_end {
            progress.unmoved.push(start);
        }
        Some(start..progress.next)
    }

    /// # Safety
    /// No other call may have this chunk.
    #[inline(never)]
    unsafe fn compact(self, chunk: Range<u32>, progress: &Monitor<Progress>) {
        let segments =
            |range: Range<u32>| range.step_by(SEGMENT as usize).map(|start| (start, self.table.summary(start)));
        let staying = chunk.start..chunk.end.min(self.dense_end);
        for (start, segment) in
            segments(staying.clone()).filter(|(_, segment)| segment.highest_target() >= self.dense_end)
        {
            if let Some(first) = segment.first_object() {
                // SAFETY: each object starts in one segment.
                unsafe { self.update_objects(first..start.saturating_add(SEGMENT).min(staying.end)) };
            }
        }
        if chunk.end <= self.dense_end {
            return;
        }
        let first = if chunk.start <= self.dense_end {
            Some(self.table.find(self.dense_end..chunk.end, true)).filter(|&first| first < chunk.end)
        } else {
            segments(chunk.clone()).find_map(|(_, segment)| segment.first_object())
        };
        if let Some(first) = first {
            // SAFETY: each object starts in one chunk. Destinations are below the objects, so only earlier chunks can be
            // in the way, and those have all been taken.
            unsafe {
                let (end, live) = self.update_objects(first..chunk.end);
                let destination = self.table.destination(first);
                let needed = chunk.start.min(destination + live);
                drop(progress.wait_until(|progress| progress.unmoved.iter().all(|&start| start >= needed)));
                self.slide(first..end, destination);
            }
        }
        progress.change(|progress| progress.unmoved.retain(|&start| start != chunk.start));
    }

    /// Updates the live objects that start in `range`. Returns where the last one ends, and their units.
    ///
    /// # Safety
    /// `range` must start at a live object, and not have been updated.
    #[inline(always)]
    unsafe fn update_objects(self, range: Range<u32>) -> (u32, u32) {
        let mut object = range.start;
        let mut end = range.start;
        let mut live = 0;
        while object < range.end {
            let run_start = object;
            let run_end = self.table.find(object..range.end, false);
            while object < run_end {
                // SAFETY: a run of marks is a run of live objects, which hold only null and live objects.
                unsafe {
                    let (address, entry) = self.view.address_and_shape(object);
                    entry.for_each_slot(address, |slot| self.update(slot));
                    object += entry.units(address);
                }
            }
            end = object;
            live += object - run_start;
            object = self.table.find(end..range.end, true);
        }
        (end, live)
    }

    /// # Safety
    /// `range` must start and end with live objects, and the memory for them at `destination` must be vacant or their own.
    #[inline(always)]
    unsafe fn slide(self, range: Range<u32>, mut destination: u32) {
        let mut start = range.start;
        while start < range.end {
            let end = self.table.find(start..range.end, false);
            // SAFETY: the caller's promise.
            unsafe { move_bytes(self.view.address(start), self.view.address(destination), to_bytes(end - start)) };
            destination += end - start;
            start = self.table.find(end..range.end, true);
        }
    }
}

/// The last chunk boundary of the old generation below which little is dead, or else its start.
fn nearly_dense_end(table: MarkTable<'_>, old: &Range<u32>, max_dead: u32) -> u32 {
    let mut found = old.start;
    let mut live = 0;
    for end in (old.start.next_multiple_of(CHUNK)..old.end).step_by(CHUNK as usize) {
        live += table.count(end - CHUNK..end);
        let dead = end - old.start - live;
        if dead > max_dead.min(old.end / DEAD_PREFIX_DIVISOR) {
            break;
        }
        if dead <= live / DEAD_PREFIX_DIVISOR {
            found = end;
        }
    }
    found
}
