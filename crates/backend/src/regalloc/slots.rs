//! Giving values their spill slots. Two that are never live together share one.

use std::cmp::Reverse;
use std::collections::BinaryHeap;

use fixedbitset::FixedBitSet;

use super::liveness::Position;

/// The slot of each value, and the number of slots.
pub(super) fn assign(has_slot: &FixedBitSet, extents: &[(Position, Position)]) -> (Vec<u32>, u32) {
    let mut values = Vec::from_iter(has_slot.ones());
    values.sort_unstable_by_key(|&value| extents[value].0);
    let mut slots = vec![u32::MAX; extents.len()];
    let mut in_use = BinaryHeap::new();
    // The lowest slots have the shortest addresses.
    let mut free = BinaryHeap::new();
    let mut count = 0;
    for value in values {
        let (first, last) = extents[value];
        while let Some(&Reverse((end, slot))) = in_use.peek()
            && end < first
        {
            in_use.pop();
            free.push(Reverse(slot));
        }
        slots[value] = free.pop().map_or(count, |Reverse(slot)| slot);
        count = count.max(slots[value] + 1);
        in_use.push(Reverse((last, slots[value])));
    }
    (slots, count)
}
