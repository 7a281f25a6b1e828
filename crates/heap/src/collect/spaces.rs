//! Where the generations lie, and which memory goes back to the system. All positions are in 8-byte units.
//!
//! ```text
//! bottom     old_top        young_start        eden_end                     end
//! | old ...... |  room to promote  | eden ......... | survivor 0 | survivor 1 |
//! ```
//!
//! Eden is empty after every collection, so its lower end moves freely. The survivor spaces change size only when
//! both are empty, after a full collection.

use std::ops::Range;
use std::sync::atomic::Ordering::Relaxed;

use super::BLOCK;
use super::copier::{COPY_WIDTH, room_for};
use super::policy::Plan;
use crate::heap::Heap;
use crate::layout::{POISON, UNIT, to_bytes};
use crate::stats::{Generations, Usage};

/// Huge pages would make a small program large, so they wait until it has allocated 16 MB.
const HUGE_PAGES_FROM: u64 = (16 << 20) / 8;
/// Under stress, old objects start this fraction into the heap, but at most `MAX_STRESS_SLIDE` units.
const STRESS_SLIDE: u32 = 256;
const MAX_STRESS_SLIDE: u32 = 1 << 16;
/// Under stress, each collection starts the survivors this much further into their space.
const STRESS_STRIDE: u64 = 521;

/// Where objects start. The units below stay zero, so null reads as an array of length 0 whose class has id 0.
const FIRST_UNIT: u32 = 2;

const HUGE_PAGE: u32 = (2 << 20) / 8;

/// Where the objects of a heap of `limit` bytes end.
pub(crate) fn end_of(limit: usize) -> u32 {
    // The last block stays free: small objects are copied in a fixed width, and the end has to fit a `u32`.
    let end = (limit / UNIT / BLOCK as usize - 1) as u32 * BLOCK;
    if end >= 128 * HUGE_PAGE { align_down(end) } else { end }
}

/// Rounds the size of a space down, so that spaces share no block and large ones touch no huge page in vain.
fn align_down(units: u32) -> u32 {
    let step = if units >= 2 * HUGE_PAGE { HUGE_PAGE } else { BLOCK };
    units / step * step
}

pub(crate) struct Spaces {
    stress: bool,
    /// The first old object.
    bottom: u32,
    /// The end of the old objects. Between collections the heap's allocator has the current value.
    pub(super) old_top: u32,
    /// Memory between here and the nursery is zero, and above `initial` not resident.
    old_clean: u32,
    /// Memory below here never goes back to the system.
    initial: u32,
    eden_bottom: u32,
    survivor_size: u32,
    /// The objects that survived the last minor collection.
    survivors: Range<u32>,
    pub(super) end: u32,
    collections: u64,
    allocated: u64,
}

impl Spaces {
    pub(super) fn new(end: u32, initial: u32, stress: bool) -> Self {
        let bottom = if stress { (end / STRESS_SLIDE).clamp(FIRST_UNIT, MAX_STRESS_SLIDE) } else { FIRST_UNIT };
        Self {
            stress,
            bottom,
            old_top: bottom,
            old_clean: bottom,
            initial,
            eden_bottom: end,
            survivor_size: 0,
            survivors: end..end,
            end,
            collections: 0,
            allocated: 0,
        }
    }

    /// Records that a heap image fills an empty heap up to `old_top`.
    pub fn adopt(&mut self, old_top: u32) {
        self.old_top = old_top;
        self.old_clean = old_top;
    }

    pub(super) fn eden(&self, heap: &Heap) -> Range<u32> {
        self.eden_bottom..heap.allocators.eden.top()
    }

    /// The memory that holds objects, in ascending order: old, eden, survivors.
    pub fn occupied(&self, heap: &Heap) -> [Range<u32>; 3] {
        [self.bottom..heap.allocators.old.top(), self.eden(heap), self.survivors.clone()]
    }

    pub fn used(&self, heap: &Heap) -> u32 {
        self.occupied(heap).iter().map(|space| space.end - space.start).sum()
    }

    pub fn generations(&self, heap: &Heap) -> Generations {
        let [old, eden, survivors] = self.occupied(heap);
        let usage = |objects: Range<u32>, committed: u32| Usage {
            used: to_bytes(objects.end - objects.start),
            committed: to_bytes(committed),
        };
        // Right after a full collection, old objects may lie where the nursery was.
        let old_end = self.old_clean.max(old.end);
        let young = self.end.saturating_sub(heap.young_start().max(old.end));
        let survivor_spaces = young.min(2 * self.survivor_size);
        let mut old = usage(old, old_end.min(self.end - young));
        old.committed = old.committed.max(heap.config.initial.saturating_sub(to_bytes(young)));
        Generations { eden: usage(eden, young - survivor_spaces), survivor: usage(survivors, survivor_spaces), old }
    }

    /// The free memory right after a full collection.
    pub(super) fn free(&self) -> u32 {
        self.end - self.old_top
    }

    /// Whether a minor collection on `threads` is sure to find room for all that survives.
    pub(super) fn can_promote_everything(&self, heap: &Heap, threads: usize) -> bool {
        let [old, eden, survivors] = self.occupied(heap);
        old.end as usize + room_for(eden.len() + survivors.len(), threads) <= heap.young_start() as usize
    }

    /// Records what threads have allocated since the last collection.
    pub(super) fn start_collection(&mut self, heap: &Heap) {
        let before = self.allocated;
        self.allocated += self.eden(heap).len() as u64 + u64::from(heap.allocators.old.top() - self.old_top);
        if heap.config.huge_pages && !self.stress && before < HUGE_PAGES_FROM && self.allocated >= HUGE_PAGES_FROM {
            heap.memory.prefer_huge_pages();
        }
        self.collections += 1;
        self.old_top = heap.allocators.old.top();
        self.old_clean = self.old_clean.max(self.old_top);
    }

    /// The empty survivor space.
    pub(super) fn to_space(&self) -> Range<u32> {
        let middle = self.end - self.survivor_size;
        let start = if self.survivors.start < middle { middle } else { middle - self.survivor_size };
        let rotation = self.collections * STRESS_STRIDE % u64::from(self.survivor_size / 2 + 1);
        start + if self.stress { rotation as u32 } else { 0 }..start + self.survivor_size
    }

    /// Where a full collection puts the first object. Under stress that sinks each time, so that all objects move.
    pub(super) fn next_bottom(&self) -> u32 {
        (self.bottom - 1).max(FIRST_UNIT)
    }

    pub(super) fn finish_minor(&mut self, heap: &Heap, old_top: u32, survivors: Range<u32>) {
        self.poison(heap, self.eden(heap));
        self.poison(heap, self.survivors.clone());
        self.old_top = old_top;
        self.survivors = survivors;
        self.old_clean = self.old_clean.max(old_top + COPY_WIDTH);
    }

    pub(super) fn finish_full(&mut self, heap: &Heap, old_top: u32) {
        for space in self.occupied(heap) {
            self.poison(heap, space.start.max(old_top)..space.end);
        }
        self.bottom = self.next_bottom();
        self.old_top = old_top;
        self.eden_bottom = heap.allocators.eden.top();
        self.survivors = self.end..self.end;
        self.old_clean = self.old_clean.max(old_top);
        heap.allocators.old.set(old_top..old_top);
    }

    fn poison(&self, heap: &Heap, vacated: Range<u32>) {
        if self.stress {
            // SAFETY: the world is stopped, and the live objects have left the range.
            unsafe { heap.memory.fill(to_bytes(vacated.start)..to_bytes(vacated.end), POISON) };
        }
    }

    /// Sizes the spaces by `plan`, with at least `room` free in the old generation, and lets threads allocate in them.
    pub(super) fn lay_out(&mut self, heap: &Heap, plan: Plan, room: u32) {
        self.survivor_size = align_down(plan.survivor);
        let eden_end = self.end - 2 * self.survivor_size;
        // Eden takes at most half of what is free, so that the other half can take all of eden.
        let spare = (eden_end - self.old_top - room).saturating_sub(self.survivors.len() as u32 + COPY_WIDTH);
        let eden_size = align_down(plan.eden.min(spare / 2));
        let young_start = eden_end - eden_size;
        let threshold = plan.threshold.min(young_start);
        self.trim(heap, young_start, threshold);

        let resume = heap.allocators.eden.top();
        let rotate = self.stress && (young_start..young_start + eden_size / 2).contains(&resume);
        self.eden_bottom = if rotate { resume } else { young_start };
        heap.young_start.store(young_start, Relaxed);
        heap.allocators.eden.set(self.eden_bottom..eden_end);
        heap.allocators.old.set(self.old_top..threshold);
        heap.allocators.old_clean.store(if self.stress { self.end } else { self.old_clean }, Relaxed);
    }

    /// Gives back what lies between the generations and will not be needed before the next full collection.
    fn trim(&mut self, heap: &Heap, young_start: u32, threshold: u32) {
        let release = |range: Range<u32>| {
            if !self.stress && !range.is_empty() {
                let kept_end = self.initial.clamp(range.start, range.end);
                // SAFETY: the world is stopped, and the range is above the old objects and below the young ones.
                unsafe {
                    heap.memory.fill(to_bytes(range.start)..to_bytes(kept_end), 0);
                    heap.memory.release(to_bytes(kept_end)..to_bytes(range.end));
                }
            }
        };
        let left_by_nursery = heap.young_start()..young_start;
        if left_by_nursery.start <= self.old_clean {
            self.old_clean = young_start.min(self.old_clean.max(left_by_nursery.end));
        } else {
            release(left_by_nursery);
            self.old_clean = self.old_clean.min(young_start);
        }
        // Only a full collection can leave much behind, and a little is not worth the page faults.
        let keep = threshold.max(self.old_top).max(self.initial);
        if self.survivors.start == self.end && self.old_clean.saturating_sub(keep) > keep / 4 && !self.stress {
            release(keep..self.old_clean);
            self.old_clean = keep;
        }
    }
}
