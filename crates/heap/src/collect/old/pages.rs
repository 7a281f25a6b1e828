//! Which of the old generation's memory is accessible, resident or still zero.

use std::ops::Range;

use super::REGION;
use crate::layout::{UNIT, to_bytes};
use crate::system::{Mapping, PAGE};

/// The guard shrinks by multiples of this, and keeps at least as far from all objects: 32 MB.
const GUARD_STEP: u32 = (32 << 20) / UNIT as u32;
const _: () = assert!(to_bytes(GUARD_STEP).is_multiple_of(PAGE));

pub(crate) struct Pages {
    /// Memory between here and the nursery is zero, and not resident unless it belongs to the initial size.
    clean: u32,
    /// For each region below `clean`, whether it has been given back to the system, and so is zero.
    released: Vec<bool>,
    released_count: u32,
    /// The middle of a large heap, which is inaccessible so that `mlockall` does not make it resident.
    guard: Range<u32>,
}

impl Pages {
    pub fn new(memory: &Mapping, bottom: u32, end: u32) -> Self {
        let mut guard = 4 * GUARD_STEP..(end / GUARD_STEP).saturating_sub(4) * GUARD_STEP;
        // SAFETY: the heap is new, and `open` makes each part accessible before it is used.
        if guard.is_empty() || unsafe { memory.set_accessible(bytes(&guard), false) }.is_err() {
            guard = 0..0;
        }
        Self { clean: bottom, released: Vec::new(), released_count: 0, guard }
    }

    pub fn committed(&self) -> u32 {
        self.clean - self.released_count * REGION
    }

    /// Makes the heap accessible up to `end`.
    pub fn open_below(&mut self, memory: &Mapping, end: u32) {
        let start = (end / GUARD_STEP + 2).saturating_mul(GUARD_STEP).clamp(self.guard.start, self.guard.end);
        open(memory, std::mem::replace(&mut self.guard.start, start)..start);
    }

    /// Makes the heap accessible from `start` on.
    pub fn open_above(&mut self, memory: &Mapping, start: u32) {
        let end = ((start / GUARD_STEP).saturating_sub(1) * GUARD_STEP).clamp(self.guard.start, self.guard.end);
        open(memory, end..std::mem::replace(&mut self.guard.end, end));
    }

    /// Records that `range` is about to be written, and passes its parts that may not be zero to `dirty`.
    pub fn touch(&mut self, memory: &Mapping, range: Range<u32>, mut dirty: impl FnMut(Range<u32>)) {
        let used = range.start..range.end.min(self.clean);
        let mut start = used.start;
        if self.released_count > 0 {
            for region in used.start / REGION..used.end.div_ceil(REGION).min(self.released.len() as u32) {
                if std::mem::take(&mut self.released[region as usize]) {
                    self.released_count -= 1;
                    dirty(start..region * REGION);
                    start = (region + 1) * REGION;
                }
            }
        }
        dirty(start..used.end);
        if range.end > self.clean {
            self.clean = range.end;
            self.open_below(memory, range.end);
        }
    }

    pub fn is_resident(&self, range: &Range<u32>) -> bool {
        let mut regions = range.start / REGION..range.end.div_ceil(REGION);
        range.is_empty() || range.end <= self.clean && regions.all(|it| self.released.get(it as usize) != Some(&true))
    }

    /// Records that the whole regions within `range` have been given back.
    pub fn record_release(&mut self, range: Range<u32>) {
        let end = (range.end / REGION) as usize;
        self.released.resize(self.released.len().max(end), false);
        for region in range.start.div_ceil(REGION) as usize..end {
            self.released_count += u32::from(!std::mem::replace(&mut self.released[region], true));
        }
    }

    /// Records that the memory from `end` on is zero, or has become the nursery's.
    pub fn truncate(&mut self, end: u32) {
        if end < self.clean {
            self.clean = end;
            let first = self.released.len().min((end / REGION) as usize);
            self.released_count -= self.released.drain(first..).filter(|&is_released| is_released).count() as u32;
        }
    }

    pub fn clean(&self) -> u32 {
        self.clean
    }

    /// The lowest position from `floor` on above which at most `budget` is resident.
    pub fn resident_tail(&self, floor: u32, mut budget: u32) -> u32 {
        let mut start = self.clean;
        while start > floor && budget > 0 {
            let region = (start - 1) / REGION;
            if self.released.get(region as usize) != Some(&true) {
                budget = budget.saturating_sub(REGION);
            }
            start = floor.max(region * REGION);
        }
        start
    }
}

fn bytes(range: &Range<u32>) -> Range<usize> {
    to_bytes(range.start)..to_bytes(range.end)
}

fn open(memory: &Mapping, range: Range<u32>) {
    if !range.is_empty() {
        // SAFETY: nothing that is in use becomes inaccessible.
        unsafe { memory.set_accessible(bytes(&range), true) }.expect("the system refuses memory that it has granted");
    }
}
