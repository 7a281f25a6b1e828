//! One worker's allocation in the old generation, during a pause.

use std::ops::Range;

use super::pool::Pool;
use super::{MIN_HOLE, OldSpace};
use crate::heap::Heap;

/// The units that a worker takes at a time from memory that has no holes.
const BUFFER: u32 = 4096;
/// If an object this small fits no hole, the holes are used up. A larger one leaves them to those that follow.
const SMALL_OBJECT: u32 = 8;

/// The most fresh memory that `threads` can take for objects of `units` in all.
pub(crate) fn room_for(units: usize, threads: usize) -> usize {
    if threads == 1 { units } else { units + units / (BUFFER / SMALL_OBJECT / 2) as usize + threads * BUFFER as usize }
}

/// Bumps a pointer through one hole or one buffer of fresh memory after another.
pub(crate) struct OldAllocator<'h> {
    top: u32,
    end: u32,
    /// Where the objects start that have not been passed to `record`.
    start: u32,
    is_fresh: bool,
    /// Whether new objects count as marked, because a cycle is marking.
    is_black: bool,
    allocated: u32,
    pool: Pool,
    heap: &'h Heap,
}

impl<'h> OldAllocator<'h> {
    pub fn new(heap: &'h Heap) -> Self {
        let pool = heap.old.lock().pools.pop().unwrap_or_default();
        let is_black = heap.cycle.is_marking();
        Self { top: 0, end: 0, start: 0, is_fresh: false, is_black, allocated: 0, pool, heap }
    }

    /// Takes `units`, if that leaves `slack` more which the caller may overwrite.
    #[inline(always)]
    pub fn bump(&mut self, units: u32, slack: u32) -> Option<u32> {
        if units + slack > self.end - self.top {
            return None;
        }
        self.top += units;
        Some(self.top - units)
    }

    pub fn allocate(&mut self, units: u32) -> Option<u32> {
        if let Some(object) = self.bump(units, 0) {
            return Some(object);
        }
        let heap = self.heap;
        if !self.is_fresh
            && let Some(hole) = self.pool.take(units)
        {
            self.switch_to(hole, false);
            return self.bump(units, 0);
        }
        let mut space = heap.old.lock();
        let was_at_top = self.give_back(&mut space);
        if let Some(hole) = self.pool.take(units).or_else(|| space.take_holes(units, &mut self.pool)) {
            self.switch_to(hole, false);
        } else if was_at_top || units <= SMALL_OBJECT {
            self.switch_to(space.take_fresh(heap, units, units.max(BUFFER))?, true);
        } else {
            let object = space.take_fresh(heap, units, units)?;
            self.record(object.clone());
            return Some(object.start);
        }
        self.bump(units, 0)
    }

    /// Returns the rest of the buffer to the space if nothing lies above it, so that one worker leaves no gaps.
    fn give_back(&mut self, space: &mut OldSpace) -> bool {
        let is_at_top = self.is_fresh && self.end == space.top;
        if is_at_top {
            space.top = self.top;
            self.end = self.top;
            self.is_fresh = false;
        }
        is_at_top
    }

    fn switch_to(&mut self, buffer: Range<u32>, is_fresh: bool) {
        self.record(self.start..self.top);
        if self.end - self.top >= MIN_HOLE {
            self.pool.add(self.top..self.end);
        }
        self.start = buffer.start;
        self.top = buffer.start;
        self.end = buffer.end;
        self.is_fresh = is_fresh;
    }

    fn record(&mut self, objects: Range<u32>) {
        self.allocated += objects.end - objects.start;
        if self.is_black {
            self.heap.marks.table().mark_range(objects);
        }
    }

    /// Returns the units that were allocated.
    pub fn finish(mut self) -> u32 {
        let mut space = self.heap.old.lock();
        self.give_back(&mut space);
        self.switch_to(0..0, false);
        space.pools.push(self.pool);
        self.allocated
    }
}
