//! The table of interned strings (JVMS §5.1).

use std::sync::OnceLock;

use hashbrown::HashTable;
use ijen_archive::{Reader, Writer};
use ijen_heap::RawRef;
use ijen_metadata::ClassRef;
use parking_lot::Mutex;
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

#[derive(Default)]
pub struct Table {
    pub all: HashTable<Interned>,
    /// The entries that a minor collection must look at.
    pub young: Vec<Interned>,
}

#[derive(Default)]
pub struct Strings {
    pub layout: OnceLock<Layout>,
    pub table: Mutex<Table>,
}

impl Strings {
    pub fn save(&self, out: &mut Writer) {
        out.value(&Vec::from_iter(&self.table.lock().all));
    }

    pub fn restore(&self, input: &mut Reader<'_>) {
        let all = &mut self.table.lock().all;
        let entries: Vec<Interned> = input.value();
        all.reserve(entries.len(), |entry| spread(entry.hash));
        for entry in entries {
            all.insert_unique(spread(entry.hash), entry, |entry| spread(entry.hash));
        }
    }

    /// Updates the table after a collection, and drops the strings that have died.
    pub fn sweep(&self, full: bool, young_start: u32, forward: &dyn Fn(RawRef) -> Option<RawRef>) {
        let Table { all, young } = &mut *self.table.lock();
        if full {
            young.clear();
            all.retain(|entry| {
                let Some(moved) = forward(entry.string) else { return false };
                entry.string = moved;
                true
            });
            return;
        }
        young.retain_mut(|entry| {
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
