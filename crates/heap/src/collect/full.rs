//! The full collection: mark, then slide every live object, young ones too, to the bottom of the heap in one pass.

use std::ops::Range;

use super::marks::{MarkTable, REGION};
use super::references::{self, Discovery, Tracer};
use super::{Collection, Phase, Roots};
use crate::copy::move_elements;
use crate::heap::View;
use crate::layout::{ClassId, MIRROR_CLASS, RawRef, to_bytes};
use crate::shape::{Kind, word};
use crate::system::prefetch;

/// How many objects are on their way into the cache while one is scanned.
const PREFETCHED: usize = 8;
/// A long run of live objects moves in pieces of about this many units, while they are still in the cache.
const PIECE: u32 = 1024;

impl Collection<'_> {
    pub(super) fn mark_and_compact(&mut self) {
        let (heap, state) = (self.heap, &mut *self.state);
        let (view, table) = (heap.view(), state.marks.table());
        let spaces = state.spaces.occupied(heap);
        let mut grey = Grey { table, stack: std::mem::take(&mut state.stack) };
        // SAFETY: the world is stopped, the roots hold null or current references, and the spaces are in the heap.
        let top = unsafe {
            Self::visit_roots(heap, self.roots, Phase::Mark, &mut |root| grey.reach(root.0));
            let seen_classes = vec![false; heap.shapes.len() as usize];
            let mut marker = Marker { view, grey, seen_classes, roots: self.roots, discovery: &mut state.discovery };
            marker.drain();
            self.outcome.references_enqueued |= references::process(heap, &mut marker);
            drop(marker);
            heap.remembered.retain(spaces[0].end, |_| {}, |_| false);

            let bottom = state.spaces.next_bottom();
            let top = spaces.iter().fold(bottom, |top, space| table.assign(space, top));
            let dense_end = if bottom == spaces[0].start { table.find(spaces[0].clone(), false) } else { bottom };
            let compactor = Compactor { view, table, dense_end };
            Self::visit_roots(heap, self.roots, Phase::Update, &mut |root| compactor.update(&raw mut root.0));
            self.roots.weak(true, &|object| {
                assert!(to_bytes(object.0) < heap.limit(), "a weak root points outside the heap");
                table.is_marked(object.0).then(|| RawRef(table.destination(object.0)))
            });
            compactor.update_dense_prefix(bottom);
            for space in &spaces {
                compactor.slide(space.start.max(dense_end)..space.end);
            }
            top
        };
        spaces.iter().for_each(|space| state.marks.clear(space));
        state.spaces.finish_full(heap, top);
    }
}

/// The objects that have been reached but not scanned. Only their first unit is marked.
struct Grey<'c> {
    table: MarkTable<'c>,
    stack: Vec<u32>,
}

impl Grey<'_> {
    /// # Safety
    /// `object` must be null or a current reference.
    #[inline(always)]
    unsafe fn reach(&mut self, object: u32) {
        // SAFETY: the object is inside the heap.
        if object != 0 && unsafe { self.table.claim(object) } {
            self.stack.push(object);
        }
    }
}

struct Marker<'c, 'r> {
    view: View<'c>,
    grey: Grey<'c>,
    seen_classes: Vec<bool>,
    roots: &'c mut (dyn Roots + 'r),
    discovery: &'c mut Discovery,
}

impl Marker<'_, '_> {
    #[inline(always)]
    fn reach_class(&mut self, class: ClassId) {
        if self.seen_classes.get(class.0 as usize) != Some(&true) {
            self.reach_new_class(class);
        }
    }

    #[cold]
    #[inline(never)]
    fn reach_new_class(&mut self, class: ClassId) {
        // A mirror may stand for a class that has no instances, and so no shape.
        let index = class.0 as usize;
        self.seen_classes.resize(self.seen_classes.len().max(index + 1), false);
        self.seen_classes[index] = true;
        // SAFETY: the caller of `collect` promised that roots are null or current.
        self.roots.class(class, &mut |object| unsafe { self.grey.reach(object.0) });
    }

    /// # Safety
    /// `object` must have come off the stack.
    #[inline(always)]
    unsafe fn scan(&mut self, object: u32) {
        // SAFETY: the object is live, so it matches its shape and its slots hold null or current references.
        unsafe {
            let (address, entry) = self.view.open(object);
            self.reach_class(ClassId::of_header(*word(address, 0)));
            let mut highest_target = 0;
            entry.for_each_strong_slot(
                address,
                #[inline(always)]
                |slot| {
                    highest_target = highest_target.max(*slot);
                    self.grey.reach(*slot);
                },
            );
            if entry.kind == Kind::Reference {
                // Reference processing may yet store anything in it.
                highest_target = u32::MAX;
                references::scan_referent(self, object, address, entry);
            } else if entry.kind == Kind::Mirror && *word(address, MIRROR_CLASS) != 0 {
                self.reach_class(ClassId(*word(address, MIRROR_CLASS)));
            }
            self.grey.table.complete(object, entry.units(address), highest_target);
        }
    }
}

impl Tracer for Marker<'_, '_> {
    fn is_live(&self, object: u32) -> bool {
        // SAFETY: referents are inside the heap.
        unsafe { self.grey.table.is_marked(object) }
    }

    unsafe fn trace(&mut self, _holder: u32, slot: *mut u32) {
        // SAFETY: a slot of a live object holds null or a current reference.
        unsafe { self.grey.reach(*slot) };
    }

    #[inline(never)]
    fn drain(&mut self) {
        let mut queue = [0; PREFETCHED];
        let (mut head, mut tail) = (0, 0);
        loop {
            while tail - head < PREFETCHED
                && let Some(object) = self.grey.stack.pop()
            {
                prefetch(self.view.address(object));
                queue[tail % PREFETCHED] = object;
                tail += 1;
            }
            if head == tail {
                return;
            }
            // SAFETY: the queue holds objects that came off the stack.
            unsafe { self.scan(queue[head % PREFETCHED]) };
            head += 1;
        }
    }

    fn discovery(&mut self) -> &mut Discovery {
        self.discovery
    }
}

/// Rewrites slots and moves objects. Its methods need complete marks and assigned destinations.
#[derive(Clone, Copy)]
struct Compactor<'c> {
    view: View<'c>,
    table: MarkTable<'c>,
    /// Everything below is live and stays where it is.
    dense_end: u32,
}

impl Compactor<'_> {
    /// # Safety
    /// `slot` must hold null or the old place of a live object.
    #[inline(always)]
    unsafe fn update(self, slot: *mut u32) {
        // SAFETY: the object in the slot is marked.
        unsafe {
            if *slot >= self.dense_end {
                *slot = self.table.destination(*slot);
            }
        }
    }

    /// Updates the objects that start in `run`, and returns where the last one ends.
    ///
    /// # Safety
    /// `run` must start at an object, be live throughout, and not have been updated.
    #[inline(always)]
    unsafe fn update_run(self, run: Range<u32>) -> u32 {
        let mut object = run.start;
        while object < run.end {
            // SAFETY: live objects match their shapes, and hold only null and live objects.
            unsafe {
                let (address, entry) = self.view.open(object);
                entry.for_each_slot(address, |slot| self.update(slot));
                object += entry.units(address);
            }
        }
        object
    }

    /// # Safety
    /// `bottom` must be where the old generation starts.
    #[inline(never)]
    unsafe fn update_dense_prefix(self, bottom: u32) {
        for start in (bottom / REGION * REGION..self.dense_end).step_by(REGION as usize) {
            // SAFETY: the prefix is live throughout, and each object in it starts in one region.
            unsafe {
                let region = self.table.region(start);
                if region.highest_target >= self.dense_end {
                    self.update_run(region.first_object()..start.saturating_add(REGION).min(self.dense_end));
                }
            }
        }
    }

    /// # Safety
    /// Everything below `space` must have moved already.
    #[inline(never)]
    unsafe fn slide(self, space: Range<u32>) {
        // SAFETY: a run of marks is a run of whole objects, and they move down into memory that has been vacated.
        unsafe {
            let mut start = self.table.find(space.clone(), true);
            while start < space.end {
                let piece_end = self.table.find(start..space.end.min(start.saturating_add(PIECE)), false);
                let end = self.update_run(start..piece_end);
                let to = self.view.address(self.table.destination(start));
                move_elements(self.view.address(start), to, to_bytes(end - start));
                start = self.table.find(end..space.end, true);
            }
        }
    }
}
