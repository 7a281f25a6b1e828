//! Where the nursery lies, and which memory between the generations goes back to the system. All positions are in
//! 8-byte units.
//!
//! ```text
//! bottom       top          young_start        eden_end                     end
//! | old ...... |  room to promote  | eden ......... | survivor 0 | survivor 1 |
//! ```
//!
//! Eden is empty after every collection, so its lower end moves freely. The survivor spaces change size only when
//! both are empty, after a full collection. A pinned object stays where it is, and allocation goes around it.

use std::ops::Range;
use std::sync::atomic::Ordering::Relaxed;

use super::BLOCK;
use super::RESERVE;
use super::copier::COPY_WIDTH;
use crate::collect::old::{OldSpace, room_for};
use crate::heap::Heap;
use crate::layout::{UNIT, to_bytes};
use crate::stats::{Generations, Usage};

/// Under stress, old objects start this fraction into the heap, but at most `MAX_STRESS_SLIDE` units.
const STRESS_SLIDE: u32 = 256;
const MAX_STRESS_SLIDE: u32 = 1 << 16;
/// Under stress, each collection starts the survivors this much further into their space.
const STRESS_STRIDE: u64 = 521;

/// Where objects start. The units below stay zero, so null reads as an array of length 0 whose class has id 0.
pub(super) const FIRST_UNIT: u32 = 2;

const HUGE_PAGE: u32 = (2 << 20) / 8;

/// Where the objects of a heap of `limit` bytes end.
pub(crate) fn end_of(limit: usize) -> u32 {
    // The last block stays free: small objects are copied in a fixed width, and the end has to fit a `u32`.
    let end = (limit / UNIT / BLOCK as usize - 1) as u32 * BLOCK;
    if end >= 128 * HUGE_PAGE { align_down(end) } else { end }
}

/// Where the objects of a new heap start. Under stress there is room below, so that full collections move them all.
pub(crate) fn first_bottom(end: u32, stress: bool) -> u32 {
    if stress { (end / STRESS_SLIDE).clamp(FIRST_UNIT, MAX_STRESS_SLIDE) } else { FIRST_UNIT }
}

/// Rounds the size of a space down, so that spaces share no block and large ones touch no huge page in vain.
fn align_down(units: u32) -> u32 {
    let step = if units >= 2 * HUGE_PAGE { HUGE_PAGE } else { BLOCK };
    units / step * step
}

/// The parts of `range` that lie outside `objects`, which are in ascending order.
fn without(range: Range<u32>, objects: &[Range<u32>]) -> impl Iterator<Item = Range<u32>> {
    let starts = std::iter::once(0).chain(objects.iter().map(|object| object.end));
    let ends = objects.iter().map(|object| object.start).chain([u32::MAX]);
    starts.zip(ends).map(move |(start, end)| start.max(range.start)..end.min(range.end)).filter(|part| !part.is_empty())
}

/// The sizes that the policy asks for.
#[derive(Clone, Copy)]
pub(super) struct Plan {
    /// The size of eden, if there is room.
    pub eden: u32,
    /// The size of an object that is about to be allocated above the old ones.
    pub room: u32,
    /// The units of large objects that may be allocated before the next collection.
    pub large_budget: u32,
    /// The old generation is expected to reach this position, so the memory below it stays resident.
    pub resident: u32,
    /// The most memory above that to give back now.
    pub max_release: u32,
}

pub(crate) struct Nursery {
    stress: bool,
    eden_bottom: u32,
    survivor_size: u32,
    /// The objects that survived the last minor collection.
    survivors: Range<u32>,
    /// The objects that it left in place because they were pinned, in ascending order.
    stranded: Vec<Range<u32>>,
    pub(super) end: u32,
    collections: u64,
}

impl Nursery {
    pub(super) fn new(end: u32, stress: bool) -> Self {
        Self {
            stress,
            eden_bottom: end,
            survivor_size: 0,
            survivors: end..end,
            stranded: Vec::new(),
            end,
            collections: 0,
        }
    }

    pub(super) fn eden(&self, heap: &Heap) -> Range<u32> {
        self.eden_bottom..heap.allocators.eden.top()
    }

    /// The memory that holds objects, in ascending order: the old generation, and then the young one in two parts.
    pub fn occupied(&self, heap: &Heap) -> [Range<u32>; 3] {
        let space = heap.old.lock();
        if self.stranded.is_empty() {
            [space.bottom..space.top, self.eden(heap), self.survivors.clone()]
        } else {
            [space.bottom..space.top, heap.young_start()..self.end, self.end..self.end]
        }
    }

    /// The units that have survived a collection and are still young.
    fn kept(&self) -> u32 {
        self.stranded.iter().chain([&self.survivors]).map(|objects| objects.end - objects.start).sum()
    }

    pub(super) fn used(&self, heap: &Heap) -> u32 {
        self.eden(heap).len() as u32 + self.kept()
    }

    pub fn generations(&self, heap: &Heap) -> Generations {
        let space = heap.old.lock();
        let usage = |used: u32, committed: u32| Usage { used: to_bytes(used), committed: to_bytes(committed) };
        // Right after a full collection, old objects may lie where the nursery was.
        let young = self.end.saturating_sub(heap.young_start().max(space.top));
        let survivor_spaces = young.min(2 * self.survivor_size);
        let mut old = usage(space.used(), space.pages.committed().max(space.used()).min(self.end - young));
        old.committed = old.committed.max(heap.config.initial.saturating_sub(to_bytes(young)));
        let eden = usage(self.eden(heap).len() as u32, young - survivor_spaces);
        Generations { eden, survivor: usage(self.survivors.len() as u32, survivor_spaces), old }
    }

    /// The memory between the generations and in eden, less what the young objects would take of it.
    pub(super) fn promotion_room(&self, heap: &Heap) -> u32 {
        (self.end - 2 * self.survivor_size).saturating_sub(heap.old.lock().top).saturating_sub(self.kept())
    }

    /// Whether a minor collection on `threads` is sure to find room for all that survives.
    pub(super) fn can_promote_everything(&self, heap: &Heap, threads: usize) -> bool {
        heap.old.lock().top as usize + room_for(self.used(heap) as usize, threads) <= heap.young_start() as usize
    }

    /// The empty survivor space, or its largest part that holds no stranded object.
    pub(super) fn to_space(&self) -> Range<u32> {
        let middle = self.end - self.survivor_size;
        let start = if self.survivors.start < middle { middle } else { middle - self.survivor_size };
        let rotation = self.collections * STRESS_STRIDE % u64::from(self.survivor_size / 2 + 1);
        let space = start + if self.stress { rotation as u32 } else { 0 }..start + self.survivor_size;
        without(space, &self.stranded).max_by_key(|part| part.len()).unwrap_or(start..start)
    }

    pub(super) fn finish_minor(&mut self, heap: &Heap, survivors: Range<u32>, pinned: Vec<Range<u32>>) {
        if self.stress {
            let vacated = [self.eden(heap), self.survivors.clone()].into_iter().chain(self.stranded.drain(..));
            for part in vacated.flat_map(|space| without(space, &pinned)) {
                // SAFETY: the world is stopped, and the live objects have left the range.
                unsafe { heap.poison(part) };
            }
        }
        self.collections += 1;
        self.eden_bottom = heap.allocators.eden.top();
        self.survivors = survivors;
        self.stranded = pinned;
    }

    /// Records that a full collection has left the live objects in `objects`, and emptied the nursery.
    pub(super) fn finish_full(&mut self, heap: &Heap, objects: Range<u32>) {
        for space in self.occupied(heap) {
            // SAFETY: the world is stopped, and the live objects have left the range.
            unsafe { heap.poison(space.start.max(objects.end)..space.end) };
        }
        self.collections += 1;
        self.eden_bottom = heap.allocators.eden.top();
        self.survivors = self.end..self.end;
        self.stranded.clear();
        heap.old.lock().set_compacted(&heap.memory, objects);
    }

    /// Sets the size of the survivor spaces of a nursery that is empty.
    pub(super) fn size_survivor_spaces(&mut self, units: u32) {
        self.survivor_size = align_down(units);
    }

    /// Gives back the memory of the survivor spaces, if they are empty.
    pub(super) fn release_survivor_spaces(&self, heap: &Heap) {
        if self.kept() == 0 && !self.stress {
            // SAFETY: the world is stopped, and the range holds no object.
            unsafe { heap.memory.release(to_bytes(self.end - 2 * self.survivor_size)..to_bytes(self.end)) };
        }
    }

    /// Sizes eden by `plan`, and lets threads allocate.
    pub(super) fn lay_out(&mut self, heap: &Heap, plan: Plan) {
        let space = &mut *heap.old.lock();
        space.lower_top();
        let eden_end = self.end - 2 * self.survivor_size;
        let lowest_pin = self.stranded.first().map_or(eden_end, |object| eden_end.min(object.start / BLOCK * BLOCK));
        let floor = space.top + plan.room + self.kept() + COPY_WIDTH + RESERVE;
        // Eden takes at most half of what is free, so that the other half can take all of eden.
        let eden_size =
            align_down(plan.eden.min(eden_end.saturating_sub(floor) / 2).min(lowest_pin.saturating_sub(floor)));
        let eden_start = eden_end - eden_size;
        // The pause goal changes eden's size a little all the time, which is not worth the page faults.
        let previous = heap.young_start();
        let stays = !self.stress && previous >= eden_start.saturating_sub(eden_size).max(floor + 2 * eden_size);
        let young_start = eden_start.min(lowest_pin).min(if stays { previous } else { eden_end });
        space.pages.open_above(&heap.memory, young_start);
        trim(heap, space, young_start, plan);

        let resume = heap.allocators.eden.top();
        let rotates = self.stress && (eden_start..eden_start + eden_size / 2).contains(&resume);
        self.eden_bottom = if rotates { resume } else { eden_start };
        let parts = Vec::from_iter(without(self.eden_bottom..eden_end, &self.stranded));
        heap.allocators.set_eden(self.eden_bottom, parts, eden_size);
        let limit = young_start.saturating_sub(eden_size + self.kept() + RESERVE);
        let first_fresh = space.resume_large_allocation(plan.large_budget, limit);
        heap.young_start.store(young_start, Relaxed);
        heap.remember_from.store(if heap.cycle.is_marking() { 1 } else { first_fresh }, Relaxed);
    }
}

/// Gives back what lies between the generations and will not be needed before the old one is collected.
fn trim(heap: &Heap, space: &mut OldSpace, young_start: u32, plan: Plan) {
    let initial = u32::try_from(heap.config.initial / UNIT).unwrap_or(u32::MAX);
    let release = |range: Range<u32>| {
        if heap.config.stress.is_none() && !range.is_empty() {
            let kept_end = initial.clamp(range.start, range.end);
            // SAFETY: the world is stopped, and the range is above the old objects and below the young ones.
            unsafe {
                heap.memory.fill(to_bytes(range.start)..to_bytes(kept_end), 0);
                heap.memory.release(to_bytes(kept_end)..to_bytes(range.end));
            }
        }
    };
    let pages = &mut space.pages;
    let left_by_nursery = heap.young_start()..young_start;
    if left_by_nursery.start > pages.clean() {
        release(left_by_nursery);
    } else if !left_by_nursery.is_empty() {
        pages.touch(&heap.memory, left_by_nursery, drop);
    }
    pages.truncate(young_start);
    // A little is not worth the page faults.
    let keep = plan.resident.max(space.top + plan.room).max(initial);
    if pages.clean().saturating_sub(keep) > keep / 4 {
        let start = pages.resident_tail(keep, plan.max_release);
        release(start..pages.clean());
        pages.truncate(start);
    }
}
