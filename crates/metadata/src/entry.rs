//! The class table's entries: what dispatch and type tests need of each class, in one cache line.

use std::mem::offset_of;
use std::ptr::NonNull;
use std::sync::atomic::{AtomicPtr, Ordering};

use ijen_heap::ClassId;

use crate::Meta;
use crate::table::OBJECT_ARRAY_ID;
use crate::{Class, ClassRef};

pub(crate) const DISPLAY_LENGTH: usize = 7;

/// A slot of the hash table from a class's superinterfaces to the starts of their itables.
#[derive(Clone, Copy, Default)]
#[repr(C)]
pub(crate) struct InterfaceSlot {
    /// The interface's id, or 0 in an empty slot.
    pub interface: u32,
    pub itable: u32,
}

impl InterfaceSlot {
    #[inline(always)]
    pub(crate) fn find(slot_at: impl Fn(usize) -> Self, mask: usize, interface: ClassId) -> Option<u32> {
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

/// The data of one class that dispatch and type tests read.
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
    /// The index of this class in the `display` of its subclasses, or [`INTERFACE_DEPTH`] or [`UNLISTED_DEPTH`].
    depth: u8,
    holds_anything: bool,
    finalizable: bool,
    is_primitive: bool,
}

const _: () = assert!(size_of::<ClassEntry>() == 64);
/// The `depth` of an interface.
const INTERFACE_DEPTH: u8 = u8::MAX;
/// The `depth` of a class that is too deep for the display, or of an array of references other than `Object[]`.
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
    pub const IS_PRIMITIVE: usize = offset_of!(Self, is_primitive);
    pub const DISPLAY: usize = offset_of!(Self, display);
    /// A byte: the class's index in displays if it is below the next, and the one after that for an interface.
    pub const DEPTH: usize = offset_of!(Self, depth);
    pub const DISPLAY_LENGTH: usize = DISPLAY_LENGTH;
    pub const INTERFACE_DEPTH: u8 = INTERFACE_DEPTH;

    /// The byte offset at which the entry of each subclass, and of no other class, holds this class's id; `None` if the
    /// class is not in displays.
    pub fn display_offset(&self) -> Option<usize> {
        (usize::from(self.depth) < DISPLAY_LENGTH).then(|| offset_of!(Self, display) + 4 * usize::from(self.depth))
    }
}

impl ClassEntry {
    /// The entry for `class`, without the pointer to it, which [`ClassEntries::fill`] publishes last.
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
            table: class.linkage.table.as_ptr(),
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
            is_primitive: class.is_primitive(),
        }
    }

    /// The class that this entry describes.
    #[inline]
    pub fn class(&self) -> ClassRef {
        // SAFETY: `ClassEntries::get` gives out only entries that are in use.
        unsafe { self.class.unwrap_unchecked() }
    }

    /// One slot of the vtable and itables. They cache method selection (JVMS §5.4.6): each starts as null, and the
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
pub struct ClassEntries(pub(crate) NonNull<ClassEntry>);

impl ClassEntries {
    /// The address of the entry for id 0, which is all zeros.
    pub fn address(&self) -> usize {
        self.0.as_ptr() as usize
    }

    /// The entry of the class with this id.
    ///
    /// # Safety
    /// A live class has this id, and outlives the result.
    #[inline(always)]
    pub unsafe fn get(&self, id: ClassId) -> &ClassEntry {
        // SAFETY: each id has an entry in the table, and an entry does not change while its class lives.
        unsafe { self.0.add(id.0 as usize).as_ref() }
    }

    /// Writes the entry of a class.
    ///
    /// # Safety
    /// The table has reserved the id for this class, so nothing relies on the entry before it shows the class.
    pub(crate) unsafe fn fill(&self, class: ClassRef) {
        // SAFETY: the caller's promise.
        unsafe {
            self.0.add(class.id.0 as usize).write(ClassEntry::of(class));
            self.class_cell(class.id).store(class.as_ptr().cast_mut(), Ordering::Release);
        }
    }

    /// The class with this id; `None` while it is still archived.
    ///
    /// # Safety
    /// A live class has this id.
    #[inline(always)]
    pub unsafe fn materialized(&self, id: ClassId) -> Option<ClassRef> {
        // SAFETY: the caller's promise; the cell holds null or the address of the class.
        unsafe { Meta::from_ptr(self.class_cell(id).load(Ordering::Acquire)) }
    }

    /// # Safety
    /// The table has given out the id.
    #[inline(always)]
    unsafe fn class_cell(&self, id: ClassId) -> &AtomicPtr<Class> {
        // SAFETY: the entry is in the mapping, and the field has the layout of a pointer.
        unsafe { AtomicPtr::from_ptr((&raw mut (*self.0.as_ptr().add(id.0 as usize)).class).cast()) }
    }

    /// Whether `class` is a subtype of `other`; `None` if that takes more than the two entries.
    ///
    /// # Safety
    /// Live classes have these ids.
    #[inline(always)]
    pub unsafe fn quick_subtype(&self, class: ClassId, other: ClassId) -> Option<bool> {
        if class == other {
            return Some(true);
        }
        // SAFETY: the caller's promise.
        let (entry, other_entry) = unsafe { (self.get(class), self.get(other)) };
        let depth = other_entry.depth;
        match entry.display.get(usize::from(depth)) {
            Some(&superclass) => Some(superclass == other.0),
            None if depth == INTERFACE_DEPTH => Some(entry.itable(other).is_some()),
            // A deep class shares its whole display with its subclasses. No array class fills its own.
            None if entry.display[DISPLAY_LENGTH - 1] != other_entry.display[DISPLAY_LENGTH - 1] => Some(false),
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
