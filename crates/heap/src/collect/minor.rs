//! The minor collection: live young objects are copied, depth first, to a survivor space or the old generation.
//!
//! A copied object leaves behind a header with class id 0, and its new place in the hash word.

use std::cell::Cell;

use super::references::{self, Discovery, Tracer};
use super::{Collection, Phase};
use crate::copy::move_elements;
use crate::heap::{Heap, View};
use crate::layout::{AGE_BITS, AGE_ONE, HASH, RawRef, to_bytes};
use crate::shape::{Kind, word};
use crate::system::prefetch;

/// Objects up to this many units are copied as if they had exactly as many, so spaces keep that much slack.
pub(super) const COPY_WIDTH: u32 = 4;
const FORWARDED: u32 = 0;
/// How many bytes from a copied object its neighbours are prefetched.
const NEIGHBOURHOOD: usize = 256;
/// How far below the top of the stack children are prefetched.
const LOOKAHEAD: usize = 8;
/// A stack that has grown by more than this holds the elements of a large array.
const WIDE_SCAN: usize = 64;

/// What a minor collection had to do.
pub(super) struct Survival {
    pub promoted: u32,
    pub kept_young: u32,
    /// Strong roots, weak roots and remembered slots.
    pub roots: u64,
}

impl Collection<'_> {
    pub(super) fn evacuate(&mut self) -> Survival {
        let (heap, state) = (self.heap, &mut *self.state);
        let (old_top, to_space) = (state.spaces.old_top, state.spaces.to_space());
        let mut copier = Copier {
            heap,
            view: heap.view(),
            young_start: heap.young_start(),
            tenuring_age: state.policy.tenuring_age() * AGE_ONE,
            old_top,
            survivor_top: to_space.start,
            survivor_end: to_space.end.saturating_sub(COPY_WIDTH).max(to_space.start),
            stack: std::mem::take(&mut state.stack),
            discovery: &mut state.discovery,
        };
        let roots = Cell::new(0);
        // SAFETY: the world is stopped, and remembered slots and roots hold null or current references.
        unsafe {
            // No scanning yet: it would add slots that are up to date already to the set.
            let announce = |offset| prefetch(heap.view().address(*word(heap.base(), offset)));
            heap.remembered.retain(old_top, announce, |offset| {
                roots.set(roots.get() + 1);
                copier.update(word(heap.base(), offset))
            });
            Self::visit_roots(heap, self.roots, Phase::Minor, &mut |root| {
                roots.set(roots.get() + 1);
                copier.update(&raw mut root.0);
            });
            copier.drain();
            self.outcome.references_enqueued |= references::process(heap, &mut copier);
        }
        self.roots.weak(false, &|object| {
            roots.set(roots.get() + 1);
            copier.forward(object.0).filter(|&place| place != 0).map(RawRef)
        });

        let Copier { old_top: new_top, survivor_top, stack, .. } = copier;
        state.stack = stack;
        state.spaces.finish_minor(heap, new_top, to_space.start..survivor_top);
        Survival { promoted: new_top - old_top, kept_young: survivor_top - to_space.start, roots: roots.get() }
    }
}

struct Copier<'c> {
    heap: &'c Heap,
    view: View<'c>,
    young_start: u32,
    /// Shifted as in the header.
    tenuring_age: u32,
    old_top: u32,
    survivor_top: u32,
    survivor_end: u32,
    /// Copies whose slots have not been updated.
    stack: Vec<u32>,
    discovery: &'c mut Discovery,
}

impl Copier<'_> {
    /// Where `object` is now, unless it is young and has not been copied.
    #[inline(always)]
    fn forward(&self, object: u32) -> Option<u32> {
        if object < self.young_start {
            return Some(object);
        }
        assert!(to_bytes(object) < self.heap.limit(), "a reference points outside the heap");
        let address = self.view.address(object);
        // SAFETY: the header is inside the heap.
        unsafe { (*word(address, 0) == FORWARDED).then(|| *word(address, HASH)) }
    }

    #[inline(always)]
    fn prefetch_children(&self, index: usize) {
        let Some(&object) = self.stack.get(index) else { return };
        // SAFETY: the stack holds complete copies.
        unsafe {
            let (address, entry) = self.view.open(object);
            if entry.kind == Kind::Plain {
                entry.for_each_strong_slot(address, |slot| prefetch(self.view.address(*slot)));
            }
        }
    }

    /// Points `slot` at the copy of its object, and returns whether that is young.
    ///
    /// # Safety
    /// `slot` must hold null or a reference from before the collection.
    #[inline(always)]
    unsafe fn update(&mut self, slot: *mut u32) -> bool {
        // SAFETY: the slot is valid, and so is the header of the young object in it.
        unsafe {
            if *slot < self.young_start {
                return false;
            }
            let from = self.view.address(*slot);
            let header = *word(from, 0);
            let place = if header == FORWARDED { *word(from, HASH) } else { self.copy(from, header) };
            *slot = place;
            place >= self.young_start
        }
    }

    /// # Safety
    /// `from` must be a young object with this header that has not been copied.
    #[inline(always)]
    unsafe fn copy(&mut self, from: *mut u8, header: u32) -> u32 {
        // What an object holds was mostly allocated just before or after it.
        prefetch(from.wrapping_sub(NEIGHBOURHOOD));
        prefetch(from.wrapping_add(NEIGHBOURHOOD));
        let entry = self.view.entry(header);
        // SAFETY: the collection started only because the old generation can take every young object, and both
        // destinations and the heap's end have `COPY_WIDTH` to spare.
        unsafe {
            let units = entry.units(from);
            let (place, new_header);
            if header & AGE_BITS < self.tenuring_age && units <= self.survivor_end - self.survivor_top {
                (place, new_header) = (self.survivor_top, header + AGE_ONE);
                self.survivor_top += units;
            } else {
                (place, new_header) = (self.old_top, header);
                self.old_top += units;
            }
            let to = self.view.address(place);
            if units <= COPY_WIDTH {
                *to.cast::<[u64; COPY_WIDTH as usize]>() = *from.cast();
            } else {
                move_elements(from, to, to_bytes(units));
            }
            *word(to, 0) = new_header;
            (*word(from, 0), *word(from, HASH)) = (FORWARDED, place);
            if entry.has_slots {
                self.stack.push(place);
            }
            place
        }
    }
}

impl Tracer for Copier<'_> {
    fn is_live(&self, object: u32) -> bool {
        self.forward(object).is_some()
    }

    #[inline(always)]
    unsafe fn trace(&mut self, holder: u32, slot: *mut u32) {
        // SAFETY: the caller passes an untraced slot of the holder.
        unsafe {
            if self.update(slot) && holder < self.young_start {
                self.heap.remember(slot);
            }
        }
    }

    #[inline(never)]
    fn drain(&mut self) {
        // The copies below this index have waited so long that what they hold is unlikely to be in the cache.
        let mut cold = self.stack.len();
        while let Some(object) = self.stack.pop() {
            if self.stack.len() > cold + WIDE_SCAN {
                cold = self.stack.len();
            }
            while cold > self.stack.len().saturating_sub(LOOKAHEAD) {
                cold -= 1;
                self.prefetch_children(cold);
            }
            // SAFETY: the stack holds complete copies, each of which is scanned once.
            unsafe {
                let (address, entry) = self.view.open(object);
                entry.for_each_strong_slot(
                    address,
                    #[inline(always)]
                    |slot| self.trace(object, slot),
                );
                if entry.kind == Kind::Reference {
                    references::scan_referent(self, object, address, entry);
                }
            }
        }
    }

    fn discovery(&mut self) -> &mut Discovery {
        self.discovery
    }
}
