//! Turning the marks into holes and spans. It reads no object, and writes none unless the heap is under stress.

use std::ops::Range;
use std::sync::atomic::Ordering::Relaxed;

use crate::collect::old::{MIN_HOLE, REGION, Region};
use crate::heap::Heap;
use crate::layout::to_bytes;

/// The units that one step sweeps: a huge page.
const STEP: u32 = 8 * REGION;
/// The marks go back to the system for this many units at a time.
const MARKS_STEP: u32 = 32 * STEP;
/// Smaller holes scatter objects that belong together, so they are used only where they make up a region's eighth.
const GOOD_HOLE: u16 = 16;

#[derive(Default)]
pub(super) struct Sweeper {
    /// A multiple of [`STEP`], or the end.
    next: u32,
    /// The objects that marking has seen.
    objects: Range<u32>,
    /// Where the last span ends.
    span_end: u32,
    /// How much more free memory stays resident, since the program will soon use it.
    keep: u32,
}

impl Sweeper {
    pub fn new(objects: Range<u32>, keep: u32) -> Self {
        Self { next: 0, objects, span_end: 0, keep }
    }

    pub fn unswept(&self) -> Range<u32> {
        self.next..self.objects.end
    }

    /// Returns whether there was anything to sweep.
    pub fn step(&mut self, heap: &Heap) -> bool {
        if self.unswept().is_empty() {
            return false;
        }
        let part = self.next..self.next.saturating_add(STEP).min(self.objects.end);
        let (regions, spans) = self.find_free_memory(heap, &part);
        let dead = part.end - part.start - heap.marks.table().count(part.clone());
        let in_holes = dead.saturating_sub(spans.iter().map(|span| span.end - span.start).sum());
        self.keep = self.keep.saturating_sub(in_holes);
        let released = Vec::from_iter(spans.iter().map(|span| self.give_back(heap, span)));

        self.next = part.end;
        heap.cycle.work_done.store(part.end.into(), Relaxed);
        if self.next.is_multiple_of(MARKS_STEP) || self.unswept().is_empty() {
            // SAFETY: marking is over, and only what has been swept is cleared.
            unsafe { heap.marks.clear(&(part.start / MARKS_STEP * MARKS_STEP..part.end)) };
        }
        let mut space = heap.old.lock();
        space.unswept = if self.unswept().is_empty() { 0 } else { space.unswept.saturating_sub(dead) };
        for region in regions {
            space.add_region(region);
        }
        for (span, released) in spans.into_iter().zip(released) {
            space.pages.record_release(released);
            space.add_span(span);
        }
        true
    }

    fn find_free_memory(&mut self, heap: &Heap, part: &Range<u32>) -> (Vec<Region>, Vec<Range<u32>>) {
        let table = heap.marks.table();
        let mut regions = Vec::from_iter(part.clone().step_by(REGION as usize).map(|start| {
            let is_whole = start >= self.objects.start && part.end - start >= REGION;
            Region { holes: Vec::new(), live: is_whole.then(|| table.count(start..start + REGION)) }
        }));
        let index_of = |unit: u32| ((unit - part.start) / REGION) as usize;
        let mut spans = Vec::new();
        let mut start = table.find(part.start.max(self.objects.start)..part.end, false);
        while start < part.end {
            // Looking past the part's end shows whether a run that reaches it is the start of a span.
            let run_end = table.find(start..part.end.saturating_add(REGION).min(self.objects.end), true);
            let end = run_end.min(part.end);
            heap.remembered.forget(start..end);
            // SAFETY: no live object is in the range, and nothing allocates there before it has been listed.
            unsafe { heap.poison(start..end) };
            if run_end - start >= REGION || start == self.span_end {
                for region in &mut regions[index_of(start)..=index_of(end - 1)] {
                    region.live = None;
                }
                spans.push(start..end);
                self.span_end = end;
            } else {
                let middle = end.min((start / REGION + 1) * REGION);
                for hole in [start..middle, middle..end].into_iter().filter(|hole| hole.end - hole.start >= MIN_HOLE) {
                    let offset = hole.start % REGION;
                    regions[index_of(hole.start)].holes.push(offset as u16..(offset + hole.end - hole.start) as u16);
                }
            }
            start = table.find(end..part.end, false);
        }
        for Region { holes, .. } in &mut regions {
            let small = holes.iter().map(|hole| hole.end - hole.start).filter(|&size| size < GOOD_HOLE);
            if small.map(u32::from).sum::<u32>() < REGION / 8 && heap.config.stress.is_none() {
                holes.retain(|hole| hole.end - hole.start >= GOOD_HOLE);
            }
            holes.shrink_to_fit();
        }
        (regions, spans)
    }

    /// Releases the whole regions of a span that is not needed soon, and returns them.
    fn give_back(&mut self, heap: &Heap, span: &Range<u32>) -> Range<u32> {
        let is_kept = self.keep > 0 || to_bytes(span.start) < heap.config.initial || heap.config.stress.is_some();
        self.keep = self.keep.saturating_sub(span.end - span.start);
        let regions = span.start.next_multiple_of(REGION)..span.end / REGION * REGION;
        if is_kept || regions.is_empty() {
            return 0..0;
        }
        // SAFETY: the span is free, and has not been listed.
        unsafe { heap.memory.release(to_bytes(regions.start)..to_bytes(regions.end)) };
        regions
    }
}
