//! Data about a few objects, kept outside the heap and found by the object.

use hashbrown::HashMap;
use parking_lot::{Mutex, MutexGuard};

use crate::layout::RawRef;

const SHARD_BITS: u32 = 5;

/// A map from objects to `T`s. It is split into shards, so threads that work on different objects rarely share a lock.
#[derive(Default)]
pub struct SideTable<T>([Shard<T>; 1 << SHARD_BITS]);

/// Each has a cache line of its own.
#[derive(Default)]
#[repr(align(64))]
struct Shard<T>(Mutex<HashMap<RawRef, T>>);

impl<T> SideTable<T> {
    /// Locks the part of the map to which `object` belongs. Only that key may be inserted through the result.
    pub fn lock(&self, object: RawRef) -> MutexGuard<'_, HashMap<RawRef, T>> {
        // Fibonacci hashing, since objects of one size lie at a fixed stride.
        let index = object.0.wrapping_mul(0x9e37_79b9) >> (u32::BITS - SHARD_BITS);
        self.0[index as usize].0.lock()
    }

    /// Updates the keys after a collection, and drops the entries of the objects that `forward` reports as dead.
    pub fn relocate(&self, forward: &dyn Fn(RawRef) -> Option<RawRef>) {
        let mut moved = Vec::new();
        for shard in &self.0 {
            moved.extend(shard.0.lock().extract_if(|&object, _| forward(object) != Some(object)));
        }
        for (object, value) in moved {
            if let Some(object) = forward(object) {
                self.lock(object).insert(object, value);
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn entries_follow_their_objects_to_addresses_that_others_have_left() {
        let table = SideTable::default();
        for object in (1..=200).map(RawRef) {
            table.lock(object).insert(object, object.0);
        }
        table.relocate(&|object| (object.0 % 2 == 0).then_some(RawRef(object.0 / 2)));
        for object in (1..=200).map(RawRef) {
            assert_eq!(table.lock(object).get(&object).copied(), (object.0 <= 100).then_some(object.0 * 2));
        }
    }
}
