//! The old generation's free memory. All positions and sizes are in 8-byte units.
//!
//! Objects lie between `bottom` and `top`. Sweeping finds the free memory among them: a *span* has at least the size
//! of a region when it is found, and a *hole* is smaller and lies within one region. Allocation uses holes first, then
//! spans, and last the memory above `top`.

mod allocator;
mod large;
mod pages;
mod pool;

use std::collections::{BTreeMap, BTreeSet};
use std::ops::Range;

pub(crate) use self::allocator::{OldAllocator, room_for};
pub(crate) use self::large::FreshObject;
use self::large::LargeObjects;
use self::pages::Pages;
use self::pool::Pool;
use crate::heap::Heap;
use crate::layout::to_bytes;
use crate::system::Mapping;

/// The unit of sweeping, of evacuation and of giving memory back: 256 KB.
pub(crate) const REGION: u32 = 1 << 15;
/// Less than this is not worth listing.
pub(crate) const MIN_HOLE: u32 = 2;
/// One call prefaults at most a huge page, since it holds up other changes of the address space.
const PREFAULT_STEP: u32 = 8 * REGION;

/// What sweeping has found in a region. A worker takes all its holes at once, which keeps its writes close together.
#[derive(Default)]
pub(crate) struct Region {
    /// Offsets from the region's start.
    pub holes: Vec<Range<u16>>,
    /// The live units, if the region could be evacuated: nothing is allocated there unless its holes are taken.
    pub live: Option<u32>,
}

impl Region {
    fn sizes(&self) -> impl Iterator<Item = u32> {
        self.holes.iter().map(|hole| u32::from(hole.end - hole.start))
    }
}

pub(crate) struct OldSpace {
    pub bottom: u32,
    pub top: u32,
    pub pages: Pages,
    pub large: LargeObjects,
    /// An estimate of the dead units that sweeping has yet to find.
    pub unswept: u32,
    regions: Vec<Region>,
    /// The size of the largest hole and the number of each region that has holes.
    by_largest_hole: BTreeSet<(u32, u32)>,
    /// The start and the end of each span.
    spans: BTreeMap<u32, u32>,
    /// The units in `regions` and `spans`.
    free: u32,
    /// The pools of the workers, between pauses.
    pools: Vec<Pool>,
    /// What the next promotions will use and is not resident, last first.
    pub to_prefault: Vec<Range<u32>>,
}

impl OldSpace {
    pub fn new(memory: &Mapping, bottom: u32, end: u32) -> Self {
        Self {
            bottom,
            top: bottom,
            pages: Pages::new(memory, bottom, end),
            large: LargeObjects::default(),
            unswept: 0,
            regions: Vec::new(),
            by_largest_hole: BTreeSet::new(),
            spans: BTreeMap::new(),
            free: 0,
            pools: Vec::new(),
            to_prefault: Vec::new(),
        }
    }

    /// The units that objects take, with the gaps that are too small to use.
    pub fn used(&self) -> u32 {
        (self.top - self.bottom - self.free_units()).saturating_sub(self.unswept)
    }

    /// The units in holes and spans.
    pub fn free_units(&self) -> u32 {
        self.free + self.pools.iter().map(|pool| pool.free).sum::<u32>()
    }

    /// Forgets all holes and spans, for sweeping to find them again or because a compaction has closed them.
    pub fn forget_free_memory(&mut self) {
        self.regions = Vec::new();
        self.by_largest_hole.clear();
        self.spans.clear();
        self.pools.clear();
        self.free = 0;
        self.unswept = 0;
    }

    /// Records that objects fill the space from `bottom` to `top`, and that nothing else is in it.
    pub fn set_compacted(&mut self, memory: &Mapping, objects: Range<u32>) {
        self.forget_free_memory();
        self.large.fresh.clear();
        self.bottom = objects.start;
        self.top = objects.end;
        self.pages.touch(memory, objects, drop);
    }

    /// Adds the region that follows the last one.
    pub fn add_region(&mut self, region: Region) {
        if let Some(largest) = region.sizes().max() {
            self.by_largest_hole.insert((largest, self.regions.len() as u32));
            self.free += region.sizes().sum::<u32>();
        }
        self.regions.push(region);
    }

    /// Adds free memory, and joins it to its neighbours.
    pub fn add_span(&mut self, mut span: Range<u32>) {
        self.free += span.end - span.start;
        if let Some((&start, _)) = self.spans.range(..span.start).next_back().filter(|(_, end)| **end == span.start) {
            span.start = start;
        }
        span.end = self.spans.remove(&span.end).unwrap_or(span.end);
        self.spans.insert(span.start, span.end);
    }

    /// Lowers `top` past the span that ends there, if there is one.
    pub fn lower_top(&mut self) {
        if let Some(last) = self.spans.last_entry().filter(|last| *last.get() == self.top) {
            let (start, end) = last.remove_entry();
            self.free -= end - start;
            self.top = start;
        }
    }

    /// Plans to prefault the memory below `limit` that promotion of `units` would be the first to touch.
    pub fn plan_prefault(&mut self, memory: &Mapping, units: u32, limit: u32) {
        let in_spans = self.spans.iter().map(|(start, end)| end - start).sum::<u32>();
        let mut wanted = units.saturating_sub(self.free - in_spans);
        self.to_prefault.clear();
        for (start, end) in self.spans.iter().map(|(&start, &end)| (start, end)).chain([(self.top, limit)]) {
            let part = start..start + wanted.min(end.saturating_sub(start));
            wanted -= part.end - part.start;
            if !self.pages.is_resident(&part) {
                self.pages.touch(memory, part.clone(), drop);
                let steps = part.clone().step_by(PREFAULT_STEP as usize);
                self.to_prefault.extend(steps.map(|start| start..part.end.min(start.saturating_add(PREFAULT_STEP))));
            }
        }
        self.to_prefault.reverse();
    }

    /// Whether a span has room for an object of `units`.
    pub fn has_span_for(&self, units: u32) -> bool {
        self.spans.iter().any(|(start, end)| end - start >= units)
    }

    /// The live units and the number of each region that could be evacuated.
    pub fn evacuable_regions(&self) -> impl Iterator<Item = (u32, u32)> {
        self.regions.iter().zip(0..).filter_map(|(region, number)| Some((region.live?, number)))
    }

    /// Takes a region out of use, and returns its holes.
    pub fn take_region(&mut self, number: u32) -> impl Iterator<Item = Range<u32>> + use<> {
        let region = std::mem::take(&mut self.regions[number as usize]);
        self.by_largest_hole.remove(&(region.sizes().max().unwrap_or(0), number));
        self.free -= region.sizes().sum::<u32>();
        let start = number * REGION;
        // A pool gives out the last hole first, and ascending addresses suit the processor's prefetching.
        region.holes.into_iter().rev().map(move |hole| start + u32::from(hole.start)..start + u32::from(hole.end))
    }

    /// Moves the holes of one region to `pool`, and returns one with `units`. It prefers the regions with the smallest
    /// holes, so that sparse ones stay so.
    fn take_holes(&mut self, units: u32, pool: &mut Pool) -> Option<Range<u32>> {
        let &(_, number) = self.by_largest_hole.range((units, 0)..).next()?;
        for hole in self.take_region(number) {
            pool.add(hole);
        }
        pool.take(units)
    }

    /// Takes between `least` and `most` units that have no holes, during a pause.
    fn take_fresh(&mut self, heap: &Heap, least: u32, most: u32) -> Option<Range<u32>> {
        let taken = self.take_span(0, least, most).or_else(|| self.take_top(heap.young_start(), least, most))?;
        self.pages.touch(&heap.memory, taken.clone(), drop);
        Some(taken)
    }

    /// Takes the start of the first span from `from` on that is large enough.
    fn take_span(&mut self, from: u32, least: u32, most: u32) -> Option<Range<u32>> {
        let (&start, &end) = self.spans.range(from..).find(|(start, end)| *end - *start >= least)?;
        let taken = start..start + most.min(end - start);
        self.spans.remove(&start);
        if taken.end < end {
            self.spans.insert(taken.end, end);
        }
        self.free -= taken.end - taken.start;
        Some(taken)
    }

    fn take_top(&mut self, limit: u32, least: u32, most: u32) -> Option<Range<u32>> {
        let room = limit.checked_sub(self.top).filter(|&room| room >= least)?;
        let start = self.top;
        self.top += most.min(room);
        Some(start..self.top)
    }

    /// All holes and spans, for the checker.
    pub fn free_ranges(&self) -> Vec<Range<u32>> {
        let mut ranges = Vec::from_iter(self.spans.iter().map(|(&start, &end)| start..end));
        for (region, start) in self.regions.iter().zip((0..).step_by(REGION as usize)) {
            ranges.extend(region.holes.iter().map(|hole| start + u32::from(hole.start)..start + u32::from(hole.end)));
        }
        ranges.extend(self.pools.iter().flat_map(Pool::holes));
        ranges
    }
}

impl Heap {
    /// Whether the last collection has left work for [`Heap::prefault`].
    pub fn needs_prefault(&self) -> bool {
        !self.old.lock().to_prefault.is_empty()
    }

    /// Takes the page faults that the next minor collection would take. Any thread may do that at any time, or none.
    pub fn prefault(&self) {
        let next = || self.old.lock().to_prefault.pop();
        while let Some(range) = next() {
            self.memory.prefault(to_bytes(range.start)..to_bytes(range.end));
        }
    }
}
