//! Which loader was last asked for a class. When Java code calls `loadClass`, the exception does not tell.

use std::hash::BuildHasher;
use std::sync::atomic::AtomicU64;
use std::sync::atomic::Ordering::Relaxed;

use hashbrown::DefaultHashBuilder;
use ijen_loader::LoaderId;

const SLOTS: usize = 2048;

/// A direct-mapped cache, so that recording takes no lock. A slot has half of a name's hash, and a loader's id.
pub struct RecentRequests {
    slots: Box<[AtomicU64]>,
    hasher: DefaultHashBuilder,
}

impl Default for RecentRequests {
    fn default() -> Self {
        Self { slots: (0..SLOTS).map(|_| AtomicU64::new(0)).collect(), hasher: DefaultHashBuilder::default() }
    }
}

impl RecentRequests {
    fn slot(&self, name: &[u8]) -> (&AtomicU64, u64) {
        let hash = self.hasher.hash_one(name);
        (&self.slots[hash as usize % SLOTS], hash >> 32)
    }

    pub fn add(&self, name: &[u8], loader: LoaderId) {
        let (slot, tag) = self.slot(name);
        // A request passes from a loader to its parents, which are older.
        if self.get(name).is_none_or(|known| known < loader) {
            slot.store(tag << 32 | u64::from(loader.0), Relaxed);
        }
    }

    /// The youngest loader that was asked for `name`, unless later requests have displaced it.
    pub fn get(&self, name: &[u8]) -> Option<LoaderId> {
        let (slot, tag) = self.slot(name);
        let entry = slot.load(Relaxed);
        (entry >> 32 == tag).then_some(LoaderId(entry as u32))
    }
}
