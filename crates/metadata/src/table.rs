//! The class table, which gives out ids and owns all classes.

use std::io;
use std::ptr::NonNull;
use std::sync::atomic::{AtomicUsize, Ordering};

use ijen_heap::{ClassId, MAX_CLASSES};
use memmap2::{MmapOptions, MmapRaw};
use parking_lot::Mutex;

use crate::Meta;
use crate::{Class, ClassEntries, ClassEntry, ClassRef};

/// `java.lang.Class`, whose instances exist before it does.
pub const MIRROR_CLASS_ID: ClassId = ClassId(1);
/// `boolean[]`, which `bastore` must tell from `byte[]`.
pub const BOOLEAN_ARRAY_ID: ClassId = ClassId(2);
/// `Object[]`, which counts as the superclass of every array of references in a type test.
pub const OBJECT_ARRAY_ID: ClassId = ClassId(3);
const FIRST_FREE_ID: u32 = 4;

/// Gives out class ids, and owns the classes.
pub struct ClassTable {
    entries: MmapRaw,
    owned: Mutex<Owned>,
    space: AtomicUsize,
}

struct Owned {
    classes: Vec<Option<Box<Class>>>,
    free: Vec<ClassId>,
    /// For each id, whether it is held back for a class that had it in an earlier run; see [`ClassTable::reserve`].
    is_held_back: Vec<bool>,
    /// The `weight` at which unloading is worth a full collection.
    weight_limit: usize,
    /// The estimated memory that all classes take outside the heap.
    weight: usize,
}

/// Dead classes take little of the heap, so they may weigh this much, or as much as the live ones, before a collection.
const MIN_WEIGHT_LIMIT: usize = 48 << 20;

/// About the memory that a class takes outside the heap once it has run.
fn weight_of(class: &Class) -> usize {
    2048 + 2 * space_of(class)
}

fn space_of(class: &Class) -> usize {
    let is_boot_class = class.loader().is_boot() && class.original.is_none();
    class.file().filter(|_| !is_boot_class).map_or(0, |file| file.bytes().len())
}

impl ClassTable {
    /// Reserves addresses for an entry of every id.
    pub fn new() -> io::Result<Self> {
        Self::with_length(ijen_os::limits::reservation(MAX_CLASSES as usize * size_of::<ClassEntry>()))
    }

    fn with_length(length: usize) -> io::Result<Self> {
        let entries = MmapOptions::new().len(length).no_reserve_swap().map_anon()?.into();
        let classes = (0..FIRST_FREE_ID).map(|_| None).collect();
        Ok(Self {
            entries,
            space: AtomicUsize::new(0),
            owned: Mutex::new(Owned {
                classes,
                free: Vec::new(),
                is_held_back: Vec::new(),
                weight_limit: MIN_WEIGHT_LIMIT,
                weight: 0,
            }),
        })
    }

    /// The entries that running code reads.
    ///
    /// # Safety
    /// The result is not used after the table is dropped.
    pub unsafe fn entries(&self) -> ClassEntries {
        ClassEntries(NonNull::new(self.entries.as_mut_ptr().cast()).expect("a mapping is not null"))
    }

    /// One more than the highest id. It is less than [`MAX_CLASSES`] where addresses are limited.
    pub fn capacity(&self) -> u32 {
        (self.entries.len() / size_of::<ClassEntry>()) as u32
    }

    /// Reserves an unused id; `None` if there is none left. Ids below `cached_limit` were used in earlier runs, and are
    /// held back for the classes that pass them as `wanted`, until no other id is left.
    pub fn reserve(&self, wanted: Option<ClassId>, cached_limit: u32) -> Option<ClassId> {
        let Owned { classes, free, is_held_back, .. } = &mut *self.owned.lock();
        let cached_limit = cached_limit.min(self.capacity());
        if classes.len() < cached_limit as usize {
            *is_held_back = (0..cached_limit as usize).map(|id| id >= classes.len()).collect();
            classes.resize_with(cached_limit as usize, || None);
        }
        if let Some(id) = wanted
            && is_held_back.get_mut(id.0 as usize).is_some_and(std::mem::take)
        {
            return Some(id);
        }
        if let Some(id) = free.pop() {
            return Some(id);
        }
        let next = classes.len() as u32;
        if next < self.capacity() {
            classes.push(None);
            return Some(ClassId(next));
        }
        let id = is_held_back.iter_mut().position(std::mem::take)?;
        Some(ClassId(id as u32))
    }

    /// Reserves the ids of a snapshot's classes in an empty table. `is_taken` says for each id from 0 whether a class
    /// has it.
    pub fn reserve_exactly(&self, is_taken: impl ExactSizeIterator<Item = bool>) {
        let Owned { classes, free, .. } = &mut *self.owned.lock();
        classes.resize_with(is_taken.len(), || None);
        for (id, is_taken) in (0..).zip(is_taken) {
            if id >= FIRST_FREE_ID && !is_taken {
                free.push(ClassId(id));
            }
        }
    }

    /// Adds a class, which the table then owns.
    ///
    /// # Safety
    /// Its id has been reserved for it, or is one of the fixed ones.
    pub unsafe fn insert(&self, class: Box<Class>) -> ClassRef {
        self.space.fetch_add(space_of(&class), Ordering::Relaxed);
        let id = class.id.0 as usize;
        let mut owned = self.owned.lock();
        owned.weight += weight_of(&class);
        let class = Meta::new(&**owned.classes[id].insert(class));
        // SAFETY: the caller's promise.
        unsafe { self.entries().fill(class) };
        class
    }

    /// The class with this id. One that has no mirror yet is left out, as it is freed if none can be allocated.
    pub fn get(&self, id: ClassId) -> Option<ClassRef> {
        let owned = self.owned.lock();
        let class = owned.classes.get(id.0 as usize)?.as_deref()?;
        if class.mirror.raw().is_null() { None } else { Some(Meta::new(class)) }
    }

    /// The bytes of the live class files, apart from the boot loader's.
    pub fn space(&self) -> usize {
        self.space.load(Ordering::Relaxed)
    }

    /// Whether so many classes have come since the last full collection that it is time for another.
    pub fn is_sweep_due(&self) -> bool {
        let owned = self.owned.lock();
        owned.weight > owned.weight_limit
    }

    /// Records that a full collection has ended.
    pub fn record_sweep(&self) {
        let mut owned = self.owned.lock();
        owned.weight_limit = MIN_WEIGHT_LIMIT.max(2 * owned.weight);
    }

    /// Frees a class.
    ///
    /// # Safety
    /// Nothing refers to it.
    pub unsafe fn remove(&self, id: ClassId) {
        let mut owned = self.owned.lock();
        if let Some(class) = owned.classes[id.0 as usize].take() {
            owned.weight -= weight_of(&class);
            self.space.fetch_sub(space_of(&class), Ordering::Relaxed);
        }
        owned.free.push(id);
    }

    /// Calls `work` with each class, while the table is locked.
    pub fn for_each(&self, mut work: impl FnMut(ClassRef)) {
        for class in self.owned.lock().classes.iter().flatten() {
            work(Meta::new(class));
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_id_has_its_entry_and_is_given_once() {
        for cached_limit in [0, 20, 1000] {
            let table = ClassTable::with_length(64 * size_of::<ClassEntry>()).unwrap();
            let reserve = |attempt: u32| Some(table.reserve(Some(ClassId(attempt * 7)), cached_limit)?.0);
            let mut ids: Vec<_> = (0..2000).filter_map(reserve).collect();
            ids.sort_unstable();
            assert_eq!(ids, Vec::from_iter(FIRST_FREE_ID..64));
        }
    }
}
