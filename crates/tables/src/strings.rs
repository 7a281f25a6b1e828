//! The table of interned strings (JVMS §5.1).

use std::sync::OnceLock;

use hashbrown::HashTable;
use ijen_archive::{Reader, Writer};
use ijen_heap::RawRef;
use ijen_metadata::ClassRef;
use parking_lot::{Mutex, MutexGuard};
use serde::{Deserialize, Serialize};

/// The class `String`, and the offsets of its fields.
#[derive(Clone, Copy)]
pub struct Layout {
    pub class: ClassRef,
    pub value: usize,
    pub coder: usize,
}

#[derive(Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
pub struct Interned {
    pub hash: u32,
    pub string: RawRef,
}

/// Widens a hash to 64 bits, since the table uses both the high and the low ones.
pub fn spread(hash: u32) -> u64 {
    u64::from(hash) << 32 | u64::from(hash)
}

/// The table has this many shards, so that a cycle sweeps it in short steps, and threads rarely share a lock.
const SHARDS: usize = 64;

fn shard_of(hash: u32) -> usize {
    (hash.wrapping_mul(0x9e37_79b9) >> (u32::BITS - SHARDS.ilog2())) as usize
}

#[derive(Default)]
pub struct Shard {
    pub all: HashTable<Interned>,
    /// The entries that a minor collection must look at: they are new, or their strings are young.
    new: Vec<Interned>,
}

impl Shard {
    pub fn insert(&mut self, entry: Interned) {
        self.all.insert_unique(spread(entry.hash), entry, |entry| spread(entry.hash));
        self.new.push(entry);
    }
}

pub struct Strings {
    pub layout: OnceLock<Layout>,
    shards: [Mutex<Shard>; SHARDS],
}

impl Default for Strings {
    fn default() -> Self {
        Self { layout: OnceLock::new(), shards: std::array::from_fn(|_| Mutex::default()) }
    }
}

impl Strings {
    /// Locks the shard for strings with this hash.
    pub fn shard(&self, hash: u32) -> MutexGuard<'_, Shard> {
        self.shards[shard_of(hash)].lock()
    }

    pub fn save(&self, out: &mut Writer) {
        for shard in &self.shards {
            out.value(&Vec::from_iter(&shard.lock().all));
        }
    }

    pub fn restore(&self, input: &mut Reader<'_>) {
        for shard in &self.shards {
            let all = &mut shard.lock().all;
            let entries: Vec<Interned> = input.value();
            all.reserve(entries.len(), |entry| spread(entry.hash));
            for entry in entries {
                all.insert_unique(spread(entry.hash), entry, |entry| spread(entry.hash));
            }
        }
    }

    /// Drops the dead strings of one shard for a cycle, and returns whether another shard follows.
    pub fn sweep_shard(&self, index: usize, is_live: &dyn Fn(RawRef) -> bool) -> bool {
        self.shards[index].lock().all.retain(|entry| is_live(entry.string));
        index + 1 < SHARDS
    }

    /// Visits the strings that were old already when they were interned, since the last collection.
    pub fn visit_new_old_entries(&self, young_start: u32, mut visit: impl FnMut(RawRef)) {
        for shard in &self.shards {
            for entry in shard.lock().new.iter().filter(|entry| entry.string.0 < young_start) {
                visit(entry.string);
            }
        }
    }

    /// Updates the table after a minor collection, and drops the strings that have died.
    pub fn forward_new_entries(&self, young_start: u32, forward: &dyn Fn(RawRef) -> Option<RawRef>) {
        for shard in &self.shards {
            let Shard { all, new } = &mut *shard.lock();
            new.retain_mut(|entry| {
                let Ok(mut found) = all.find_entry(spread(entry.hash), |it| it == entry) else { return false };
                let Some(moved) = forward(entry.string) else {
                    found.remove();
                    return false;
                };
                found.get_mut().string = moved;
                entry.string = moved;
                moved.0 >= young_start
            });
        }
    }

    /// The same after a full collection.
    pub fn forward_all(&self, forward: &dyn Fn(RawRef) -> Option<RawRef>) {
        for shard in &self.shards {
            let Shard { all, new } = &mut *shard.lock();
            new.clear();
            all.retain(|entry| {
                let Some(moved) = forward(entry.string) else { return false };
                entry.string = moved;
                true
            });
        }
    }
}
