//! Giving the instances of classes more fields, by spreading out a heap that has just been compacted.

use hashbrown::HashMap;

use super::Collection;
use crate::layout::{ClassId, RawRef, UNIT, to_bytes};
use crate::roots::{Collected, Phase};
use crate::shape::Shape;

/// The objects must leave the heap's size divided by this free.
const RESERVE_DIVISOR: u32 = 32;

/// The end of an object that grows, and how far the objects from there on move.
struct Gap {
    at: u32,
    shift: u32,
}

impl Collection<'_> {
    /// Returns false if the larger objects would not fit. It must follow a full collection that has left no dead space.
    pub(super) fn grow_objects(&mut self) -> bool {
        let heap = self.heap;
        let view = heap.view();
        let shapes = self.roots.larger_shapes();
        let units_of = |shape: &Shape| match *shape {
            Shape::Instance { size, .. } | Shape::Reference { size, .. } => size / UNIT as u32,
            _ => panic!("only instances grow"),
        };
        let new_units: HashMap<_, _> = shapes.iter().map(|(class, shape)| (*class, units_of(shape))).collect();
        let [old, ..] = self.state.nursery.occupied(heap);
        let objects = || {
            let mut next = old.start;
            std::iter::from_fn(move || {
                // SAFETY: each object starts where the one before it ends.
                (next < old.end).then(|| unsafe {
                    let (address, entry) = view.address_and_shape(next);
                    let units = entry.units(address);
                    next += units;
                    (address, entry, units, next)
                })
            })
        };

        let mut gaps = Vec::new();
        let mut shift = 0u32;
        for (address, _, units, at) in objects() {
            // SAFETY: an object starts with its header.
            let class = ClassId::of_header(unsafe { address.cast::<u32>().read() });
            if let Some(more @ 1..) = new_units.get(&class).and_then(|new| new.checked_sub(units)) {
                shift = shift.saturating_add(more);
                gaps.push(Gap { at, shift });
            }
        }
        let top = old.end.saturating_add(shift);
        let end = self.state.nursery.end;
        if shift > 0 && top > end - end / RESERVE_DIVISOR {
            return false;
        }

        let shift_before = |count: usize| count.checked_sub(1).map_or(0, |last| gaps[last].shift);
        let forward = |object: u32| object + shift_before(gaps.partition_point(|gap| gap.at <= object));
        for (address, entry, ..) in objects() {
            // SAFETY: the object has this shape, and the world is stopped.
            unsafe { entry.for_each_slot(address, |slot| *slot = forward(*slot)) };
        }
        self.visit_all_roots(Phase::Update, &mut |root| root.0 = forward(root.0));
        self.roots.weak(Collected::All, &|object| (!object.is_null()).then(|| RawRef(forward(object.0))));

        heap.old.lock().pages.open_below(&heap.memory, top);
        let mut run_end = old.end;
        for (index, &Gap { at, shift }) in gaps.iter().enumerate().rev() {
            // SAFETY: the nursery is empty, and the objects above this run have moved out of its way.
            unsafe {
                view.address(at).copy_to(view.address(at + shift), to_bytes(run_end - at));
                heap.memory.fill(to_bytes(at + shift_before(index))..to_bytes(at + shift), 0);
            }
            run_end = at;
        }
        heap.old.lock().set_compacted(&heap.memory, old.start..top);
        for (class, shape) in shapes {
            heap.shapes.define(class, shape);
        }
        true
    }
}
