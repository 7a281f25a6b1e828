//! Giving values their spill slots. Two that are never live together share one.

use std::cmp::Reverse;
use std::collections::BinaryHeap;

use fixedbitset::FixedBitSet;
use ijen_ir::Graph;

use super::liveness::Position;
use crate::machine::VECTOR_SLOTS;

/// The first slot of each value, and the number of slots.
pub(super) fn assign(graph: &Graph, has_slot: &FixedBitSet, extents: &[(Position, Position)]) -> (Vec<u32>, u32) {
    let (vectors, scalars) = has_slot.ones().partition(|&value| graph.nodes[value].is_vector);
    let mut slots = vec![u32::MAX; extents.len()];
    let count = assign_alike(scalars, 1, 0, extents, &mut slots);
    let count = assign_alike(vectors, VECTOR_SLOTS, count, extents, &mut slots);
    (slots, count)
}

/// Gives `size` slots after the first `count` to each of these values, and returns the new count.
fn assign_alike(
    mut values: Vec<usize>,
    size: u32,
    mut count: u32,
    extents: &[(Position, Position)],
    slots: &mut [u32],
) -> u32 {
    values.sort_unstable_by_key(|&value| extents[value].0);
    let mut in_use = BinaryHeap::new();
    // The lowest slots have the shortest addresses.
    let mut free = BinaryHeap::new();
    for value in values {
        let (first, last) = extents[value];
        while let Some(&Reverse((end, slot))) = in_use.peek()
            && end < first
        {
            in_use.pop();
            free.push(Reverse(slot));
        }
        slots[value] = free.pop().map_or(count, |Reverse(slot)| slot);
        count = count.max(slots[value] + size);
        in_use.push(Reverse((last, slots[value])));
    }
    count
}
