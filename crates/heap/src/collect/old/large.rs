//! Objects that threads allocate in the old generation, because they are too large to be worth copying.
//!
//! Such an object is *fresh* for as long as a small one would be young: a minor collection frees it unless it is reached.
//! For that, the write barrier must remember the slots that lead to it, so it lies at or above
//! [`crate::Boundaries::remember_from`].

use std::ops::Range;

use super::OldSpace;
use crate::heap::Heap;
use crate::layout::{RawRef, to_bytes};

pub(crate) struct FreshObject {
    pub extent: Range<u32>,
    /// The minor collections that it has survived.
    pub age: u32,
}

#[derive(Default)]
pub(crate) struct LargeObjects {
    pub fresh: Vec<FreshObject>,
    /// The units of all since the last minor collection, fresh or not.
    pub allocated: u32,
    /// A minor collection is due before they take more than this.
    pub budget: u32,
    /// Above this position they would take the room that the next minor collection needs.
    pub limit: u32,
    last_size: u32,
}

impl LargeObjects {
    pub fn fresh_units(&self) -> u32 {
        self.fresh.iter().map(|object| object.extent.end - object.extent.start).sum()
    }

    /// The fresh objects in ascending order, for a minor collection.
    pub fn take_fresh(&mut self) -> Vec<FreshObject> {
        self.fresh.sort_unstable_by_key(|object| object.extent.start);
        std::mem::take(&mut self.fresh)
    }
}

impl OldSpace {
    /// Starts the time between two collections, and returns the position above which its large objects will be fresh.
    /// That is low enough for them to reuse the spans that their predecessors have left.
    pub fn resume_large_allocation(&mut self, budget: u32, limit: u32) -> u32 {
        let mut wanted = if self.large.allocated > 0 { budget } else { 0 };
        let mut first = self.top;
        for (&start, &end) in self.spans.iter().rev() {
            if wanted == 0 {
                break;
            }
            if end - start >= self.large.last_size {
                wanted = wanted.saturating_sub(end - start);
                first = start;
            }
        }
        let fresh = self.large.take_fresh();
        first = fresh.first().map_or(first, |object| first.min(object.extent.start));
        self.large = LargeObjects { fresh, budget, limit, ..LargeObjects::default() };
        first
    }
}

impl Heap {
    /// Allocates zeroed memory in the old generation, unless a collection has to come first.
    pub(crate) fn allocate_old(&self, units: u32) -> Option<RawRef> {
        let remember_from = self.boundaries().remember_from;
        let mut space = self.old.lock();
        let LargeObjects { allocated, budget, limit, .. } = space.large;
        if allocated > 0 && allocated.saturating_add(units) > budget {
            return None;
        }
        let object = (space.take_span(remember_from, units, units))
            .or_else(|| space.take_span(0, units, units))
            .or_else(|| space.take_top(limit, units, units))?;
        let mut dirty = Vec::new();
        space.pages.touch(&self.memory, object.clone(), |part| dirty.push(part));
        space.large.allocated += units;
        space.large.last_size = units;
        if object.start >= remember_from {
            space.large.fresh.push(FreshObject { extent: object.clone(), age: 0 });
        }
        drop(space);
        if self.config.stress.is_some() {
            dirty = vec![object.clone()];
        }
        for part in dirty {
            // SAFETY: this thread has just taken the range.
            unsafe { self.memory.fill(to_bytes(part.start)..to_bytes(part.end), 0) };
        }
        if self.cycle.is_marking() {
            self.marks.table().mark_range(object.clone());
        }
        Some(RawRef(object.start))
    }
}
