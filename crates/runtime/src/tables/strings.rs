//! The table of interned strings (JVMS §5.1).

use std::sync::OnceLock;

use hashbrown::HashTable;
use ijen_archive::{Reader, Writer};
use ijen_heap::RawRef;
use ijen_metadata::ClassRef;
use parking_lot::Mutex;

/// The class `String`, and the offsets of its fields.
#[derive(Clone, Copy)]
pub(crate) struct Layout {
    pub class: ClassRef,
    pub value: usize,
    pub coder: usize,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) struct Interned {
    pub hash: u32,
    pub string: RawRef,
}

/// Widens a hash to 64 bits, since the table uses both the high and the low ones.
pub(crate) fn spread(hash: u32) -> u64 {
    u64::from(hash) << 32 | u64::from(hash)
}

#[derive(Default)]
pub(crate) struct Table {
    pub all: HashTable<Interned>,
    /// The entries that a minor collection must look at.
    pub young: Vec<Interned>,
}

#[derive(Default)]
pub(crate) struct Strings {
    pub layout: OnceLock<Layout>,
    pub table: Mutex<Table>,
}

impl Strings {
    pub(crate) fn save(&self, out: &mut Writer) {
        out.list(&self.table.lock().all, |out, entry| {
            out.u32(entry.hash);
            out.u32(entry.string.0);
        });
    }

    pub(crate) fn restore(&self, input: &mut Reader<'_>) {
        let all = &mut self.table.lock().all;
        let count = input.u32();
        all.reserve(count as usize, |entry| spread(entry.hash));
        for _ in 0..count {
            let entry = Interned { hash: input.u32(), string: RawRef(input.u32()) };
            all.insert_unique(spread(entry.hash), entry, |entry| spread(entry.hash));
        }
    }

    /// Updates the table after a collection, and drops the strings that have died.
    pub(crate) fn sweep(&self, full: bool, young_start: u32, forward: &dyn Fn(RawRef) -> Option<RawRef>) {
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
