//! The class table, which owns all classes and answers the hot questions about a class id from one cache line.

use std::io;
use std::mem::offset_of;
use std::ptr::NonNull;
use std::sync::atomic::{AtomicPtr, AtomicUsize, Ordering};

use ijen_heap::ClassId;
use memmap2::{MmapOptions, MmapRaw};
use parking_lot::Mutex;

use super::{Class, ClassRef};
use crate::Meta;

/// The most classes that can be loaded at once.
pub const MAX_CLASSES: u32 = 1 << 20;
/// `java.lang.Class`, whose instances exist before it does.
pub(crate) const MIRROR_CLASS_ID: ClassId = ClassId(1);
/// `boolean[]`, which `bastore` must tell from `byte[]`.
pub const BOOLEAN_ARRAY_ID: ClassId = ClassId(2);
/// `Object[]`, which counts as the superclass of every array of references in a type test.
pub(super) const OBJECT_ARRAY_ID: ClassId = ClassId(3);
const FIRST_FREE_ID: u32 = 4;

const DISPLAY_LENGTH: usize = 7;

#[derive(Clone, Copy, Default)]
#[repr(C)]
pub(super) struct InterfaceSlot {
    /// The interface's id, or 0 in an empty slot.
    pub interface: u32,
    pub itable: u32,
}

impl InterfaceSlot {
    #[inline(always)]
    pub(super) fn find(slot_at: impl Fn(usize) -> Self, mask: usize, interface: ClassId) -> Option<u32> {
        let mut position = interface.0 as usize;
        loop {
            let slot = slot_at(position & mask);
            if slot.interface == interface.0 {
                return Some(slot.itable);
            }
            if slot.interface == 0 {
                return None;
            }
            position += 1;
        }
    }
}

/// What hot code needs to know of a class.
#[repr(C, align(64))]
pub struct ClassEntry {
    class: Option<ClassRef>,
    table: *const AtomicPtr<u64>,
    interface_slots: *const InterfaceSlot,
    interface_mask: u32,
    /// The id of an array class's component type.
    component: u32,
    /// The ids of the outermost superclasses, from `Object` down to the class itself.
    display: [u32; DISPLAY_LENGTH],
    /// Its own place in a subclass's `display`, or one of the two constants below.
    depth: u8,
    holds_anything: bool,
    finalizable: bool,
}

const _: () = assert!(size_of::<ClassEntry>() == 64);
const INTERFACE_DEPTH: u8 = u8::MAX;
const UNLISTED_DEPTH: u8 = u8::MAX - 1;

/// The byte offsets in a [`ClassEntry`] that machine code uses.
#[allow(missing_docs)]
impl ClassEntry {
    pub const CLASS: usize = offset_of!(Self, class);
    pub const TABLE: usize = offset_of!(Self, table);
    /// Each slot is an interface's id and the start of its itable, in 32 bits each.
    pub const INTERFACE_SLOTS: usize = offset_of!(Self, interface_slots);
    pub const INTERFACE_MASK: usize = offset_of!(Self, interface_mask);
    pub const COMPONENT: usize = offset_of!(Self, component);
    pub const HOLDS_ANYTHING: usize = offset_of!(Self, holds_anything);
    pub const FINALIZABLE: usize = offset_of!(Self, finalizable);

    /// Where the entry of each of its subclasses, and no other, has this class's id; `None` if there is no such place.
    pub fn display_offset(&self) -> Option<usize> {
        (usize::from(self.depth) < DISPLAY_LENGTH).then(|| offset_of!(Self, display) + 4 * usize::from(self.depth))
    }
}

impl ClassEntry {
    /// All but `class`, which [`ClassTable::insert`] sets last.
    fn of(class: ClassRef) -> Self {
        let depth = class.supertypes.depth as usize;
        let mut display = [0; DISPLAY_LENGTH];
        for (level, superclass) in
            (0..=depth).rev().zip(class.superclasses()).filter(|(level, _)| *level < DISPLAY_LENGTH)
        {
            display[level] = superclass.id.0;
        }
        let holds_references = class.component().is_some_and(|component| !component.is_primitive());
        if holds_references {
            display[1] = OBJECT_ARRAY_ID.0;
        }
        let is_listed = depth < DISPLAY_LENGTH && (!holds_references || class.id == OBJECT_ARRAY_ID);
        let component = class.component();
        Self {
            class: None,
            table: class.table.as_ptr(),
            interface_slots: class.supertypes.interface_slots.as_ptr(),
            interface_mask: class.supertypes.interface_slots.len() as u32 - 1,
            component: component.map_or(0, |component| component.id.0),
            display,
            depth: match (class.is_interface(), is_listed) {
                (true, _) => INTERFACE_DEPTH,
                (false, true) => depth as u8,
                (false, false) => UNLISTED_DEPTH,
            },
            holds_anything: class.id == OBJECT_ARRAY_ID,
            finalizable: class.is_finalizable(),
        }
    }

    /// The class.
    #[inline]
    pub fn class(&self) -> ClassRef {
        // SAFETY: `ClassEntries::get` gives out only entries that are in use.
        unsafe { self.class.unwrap_unchecked() }
    }

    /// One place of the vtable and itables. They cache method selection (JVMS §5.4.6): each starts as null, and the
    /// engine stores the selected method's entry at the first call.
    ///
    /// # Safety
    /// The class has instances, and `index` is as [`Class::table_index`] gives it.
    #[inline(always)]
    pub unsafe fn table(&self, index: usize) -> &AtomicPtr<u64> {
        // SAFETY: the caller's promise.
        unsafe { &*self.table.add(index) }
    }

    /// Where the itable of a superinterface starts.
    #[inline(always)]
    pub fn itable(&self, interface: ClassId) -> Option<u32> {
        // SAFETY: the mask is the length of the class's slots less one.
        let slot_at = |position| unsafe { self.interface_slots.add(position).read() };
        InterfaceSlot::find(slot_at, self.interface_mask as usize, interface)
    }

    /// The component type of an array class.
    #[inline(always)]
    pub fn component(&self) -> ClassId {
        ClassId(self.component)
    }

    /// Whether it is `Object[]`.
    #[inline(always)]
    pub fn holds_anything(&self) -> bool {
        self.holds_anything
    }

    /// See [`Class::is_finalizable`].
    #[inline(always)]
    pub fn is_finalizable(&self) -> bool {
        self.finalizable
    }
}

/// The entries of all classes, by id.
#[derive(Clone, Copy)]
pub struct ClassEntries(NonNull<ClassEntry>);

impl ClassEntries {
    /// The address of the entry for id 0, which is all zeros.
    pub fn address(&self) -> usize {
        self.0.as_ptr() as usize
    }

    /// # Safety
    /// A live class has this id, and outlives the result.
    #[inline(always)]
    pub unsafe fn get(&self, id: ClassId) -> &ClassEntry {
        // SAFETY: each id has its place in the table, and an entry does not change while its class lives.
        unsafe { self.0.add(id.0 as usize).as_ref() }
    }

    /// The class with this id; `None` while it is dormant.
    ///
    /// # Safety
    /// A live class has this id.
    #[inline(always)]
    pub(super) unsafe fn awake(&self, id: ClassId) -> Option<ClassRef> {
        // SAFETY: the caller's promise; the place holds null or the address of the class.
        unsafe { Meta::from_ptr(self.class_place(id).load(Ordering::Acquire)) }
    }

    /// # Safety
    /// The table has given out the id.
    #[inline(always)]
    unsafe fn class_place(&self, id: ClassId) -> &AtomicPtr<Class> {
        // SAFETY: the entry is in the mapping, and the field has the layout of a pointer.
        unsafe { AtomicPtr::from_ptr((&raw mut (*self.0.as_ptr().add(id.0 as usize)).class).cast()) }
    }

    /// Whether `class`, which has instances, is a subtype of `other`; `None` if that takes more than the two entries.
    ///
    /// # Safety
    /// Live classes have these ids.
    #[inline(always)]
    pub unsafe fn quick_subtype(&self, class: ClassId, other: ClassId) -> Option<bool> {
        if class == other {
            return Some(true);
        }
        // SAFETY: the caller's promise.
        let (entry, depth) = unsafe { (self.get(class), self.get(other).depth) };
        match entry.display.get(usize::from(depth)) {
            Some(&superclass) => Some(superclass == other.0),
            None if depth == INTERFACE_DEPTH => Some(entry.itable(other).is_some()),
            None => None,
        }
    }

    /// Whether `class` is a subtype of `other`.
    ///
    /// # Safety
    /// Live classes have these ids.
    #[inline]
    pub unsafe fn is_subtype(&self, class: ClassId, other: ClassId) -> bool {
        // SAFETY: the caller's promise.
        unsafe {
            self.quick_subtype(class, other)
                .unwrap_or_else(|| self.get(class).class().is_subtype_of(self.get(other).class()))
        }
    }
}

pub(crate) struct ClassTable {
    entries: MmapRaw,
    owned: Mutex<Owned>,
    space: AtomicUsize,
}

struct Owned {
    classes: Vec<Option<Box<Class>>>,
    free: Vec<ClassId>,
    /// By id; see [`ClassTable::reserve`].
    is_kept: Vec<bool>,
    /// The weight at which unloading is worth a collection, and the present one.
    weight_limit: usize,
    weight: usize,
}

/// Dead classes take little of the heap, so they may weigh this much, or as much as the live ones, before a collection.
const MIN_WEIGHT_LIMIT: usize = 48 << 20;

/// About the memory that a class takes outside the heap once it has run.
fn weight_of(class: &Class) -> usize {
    2048 + 2 * space_of(class)
}

fn space_of(class: &Class) -> usize {
    class.file().filter(|_| !class.loader().is_boot()).map_or(0, |file| file.bytes().len())
}

impl ClassTable {
    pub(crate) fn new() -> io::Result<Self> {
        Self::with_length(crate::reservation(MAX_CLASSES as usize * size_of::<ClassEntry>()))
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
                is_kept: Vec::new(),
                weight_limit: MIN_WEIGHT_LIMIT,
                weight: 0,
            }),
        })
    }

    pub(crate) fn entries(&self) -> ClassEntries {
        ClassEntries(NonNull::new(self.entries.as_mut_ptr().cast()).expect("a mapping is not null"))
    }

    /// One more than the highest id. It is less than [`MAX_CLASSES`] where addresses are limited.
    pub(crate) fn capacity(&self) -> u32 {
        (self.entries.len() / size_of::<ClassEntry>()) as u32
    }

    /// An unused id; `None` at the limit. Those below `noted` are kept for the classes that ask for them as `wanted`.
    pub(crate) fn reserve(&self, wanted: Option<ClassId>, noted: u32) -> Option<ClassId> {
        let Owned { classes, free, is_kept, .. } = &mut *self.owned.lock();
        let noted = noted.min(self.capacity());
        if classes.len() < noted as usize {
            *is_kept = (0..noted as usize).map(|id| id >= classes.len()).collect();
            classes.resize_with(noted as usize, || None);
        }
        let mut take = |id: &ClassId| is_kept.get_mut(id.0 as usize).is_some_and(std::mem::take);
        let fresh = || {
            let id = classes.len() as u32;
            (id < self.capacity()).then(|| classes.push(None)).map(|()| ClassId(id))
        };
        wanted.filter(&mut take).or_else(|| free.pop()).or_else(fresh).or_else(|| (0..noted).map(ClassId).find(take))
    }

    /// Reserves the ids of a snapshot's classes, given whether each from 0 is one, in a table that is empty.
    pub(super) fn reserve_exactly(&self, is_taken: impl ExactSizeIterator<Item = bool>) {
        let Owned { classes, free, .. } = &mut *self.owned.lock();
        classes.resize_with(is_taken.len(), || None);
        free.extend(
            (0..).zip(is_taken).filter(|&(id, is_taken)| id >= FIRST_FREE_ID && !is_taken).map(|it| ClassId(it.0)),
        );
    }

    pub(super) fn insert(&self, class: Box<Class>) -> ClassRef {
        self.space.fetch_add(space_of(&class), Ordering::Relaxed);
        let (id, mut owned) = (class.id.0 as usize, self.owned.lock());
        owned.weight += weight_of(&class);
        let class = Meta::new(&**owned.classes[id].insert(class));
        // SAFETY: the id is reserved for this class, so nothing relies on the entry before it shows the class.
        unsafe {
            self.entries().0.add(id).write(ClassEntry::of(class));
            self.entries().class_place(class.id).store(class.as_ptr().cast_mut(), Ordering::Release);
        }
        class
    }

    pub(crate) fn get(&self, id: ClassId) -> Option<ClassRef> {
        self.owned.lock().classes.get(id.0 as usize)?.as_deref().map(Meta::new)
    }

    /// See [`crate::Config::class_space`].
    pub(super) fn space(&self) -> usize {
        self.space.load(Ordering::Relaxed)
    }

    /// Whether so many classes have come since the last full collection that it is time for another.
    pub(super) fn is_sweep_due(&self) -> bool {
        let owned = self.owned.lock();
        owned.weight > owned.weight_limit
    }

    pub(crate) fn note_swept(&self) {
        let mut owned = self.owned.lock();
        owned.weight_limit = MIN_WEIGHT_LIMIT.max(2 * owned.weight);
    }

    /// Frees a class that nothing refers to.
    pub(crate) fn remove(&self, id: ClassId) {
        let mut owned = self.owned.lock();
        if let Some(class) = owned.classes[id.0 as usize].take() {
            owned.weight -= weight_of(&class);
            self.space.fetch_sub(space_of(&class), Ordering::Relaxed);
        }
        owned.free.push(id);
    }

    pub(crate) fn for_each(&self, work: impl FnMut(ClassRef)) {
        self.owned.lock().classes.iter().flatten().map(|class| Meta::new(&**class)).for_each(work);
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_id_has_its_entry_and_is_given_once() {
        for noted in [0, 20, 1000] {
            let table = ClassTable::with_length(64 * size_of::<ClassEntry>()).unwrap();
            let reserve = |round| Some(table.reserve(Some(ClassId(round * 7)), noted)?.0);
            let mut ids: Vec<_> = (0..2000).filter_map(reserve).collect();
            ids.sort_unstable();
            assert_eq!(ids, Vec::from_iter(FIRST_FREE_ID..64));
        }
    }
}
