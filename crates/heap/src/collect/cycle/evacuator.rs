//! Emptying a group of sparse regions, in a pause after marking has ended.
//!
//! The recorded slots lead to every live object of the group. A moved object loses its marks, so sweeping frees its old
//! place, and leaves a forwarding reference as in a minor collection.

use super::Recorder;
use crate::collect::old::{OldAllocator, REGION};
use crate::copy::move_bytes;
use crate::heap::Heap;
use crate::layout::{HASH, UNIT, to_bytes};
use crate::shape::word;
use crate::system::prefetch;

/// How many slots ahead the next ones are prefetched.
const PREFETCH_SLOTS: usize = 8;

struct Evacuator<'h> {
    heap: &'h Heap,
    group: u8,
    old: OldAllocator<'h>,
    /// The units that may still be copied. Once an object has stayed for lack of room, all must.
    room: u32,
    /// Copies whose slots have not been updated.
    stack: Vec<u32>,
    recorder: Recorder<'h>,
}

/// Evacuates the next group, copying at most `room` units.
///
/// # Safety
/// A minor collection has just ended, and the world is still stopped.
pub(super) unsafe fn evacuate_group(heap: &Heap, room: u32) {
    let Some((number, group)) = heap.cycle.candidates.take_group() else { return };
    let old = OldAllocator::new(heap);
    let mut evacuator = Evacuator { heap, group: number, old, room, stack: Vec::new(), recorder: Recorder::new(heap) };
    for (index, &offset) in group.slots.iter().enumerate() {
        if let Some(&later) = group.slots.get(index + PREFETCH_SLOTS) {
            prefetch(heap.base().wrapping_add(later));
        }
        // SAFETY: a recorded slot that is marked belongs to a live object which has not moved.
        unsafe {
            if heap.marks.table().is_marked((offset / UNIT) as u32) {
                evacuator.update(word(heap.base(), offset));
                evacuator.drain();
            }
        }
    }
    evacuator.old.finish();
    heap.cycle.candidates.release(&group);
}

impl Evacuator<'_> {
    /// # Safety
    /// `slot` belongs to a live object.
    unsafe fn update(&mut self, slot: *mut u32) {
        let view = self.heap.view();
        // SAFETY: the slot holds null or a live object, whose header or forwarding reference is in place.
        unsafe {
            let object = *slot;
            if object == 0 || self.heap.cycle.candidates.group_of(object) != self.group {
                return;
            }
            let (from, entry) = view.address_and_shape(object);
            if *word(from, 0) != 0 {
                let units = entry.units(from);
                if units > REGION / 2 {
                    return;
                }
                let destination = if units <= self.room { self.old.allocate(units) } else { None };
                let Some(destination) = destination else {
                    self.room = 0;
                    return;
                };
                self.room -= units;
                move_bytes(from, view.address(destination), to_bytes(units));
                self.heap.marks.table().unmark_range(object..object + units);
                *word(from, 0) = 0;
                *word(from, HASH) = destination;
                self.stack.push(destination);
            }
            *slot = *word(from, HASH);
        }
    }

    fn drain(&mut self) {
        let heap = self.heap;
        while let Some(copy) = self.stack.pop() {
            // SAFETY: the stack holds complete copies, which are old.
            unsafe {
                let (address, entry) = heap.view().address_and_shape(copy);
                entry.for_each_slot(address, |slot| {
                    if *slot >= heap.young_start() {
                        heap.remember(slot);
                    } else if *slot != 0 {
                        self.update(slot);
                        self.recorder.record(slot, *slot);
                    }
                });
            }
        }
    }
}
