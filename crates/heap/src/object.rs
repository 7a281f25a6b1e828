//! Access to an object's header and fields.

use std::fmt;
use std::num::NonZeroU32;
use std::sync::atomic::{AtomicU32, Ordering::*};

use crate::copy::move_elements;
use crate::heap::Heap;
use crate::layout::{ClassId, HASH, HEADER_SIZE, POISON, RawRef, to_bytes};
use crate::primitive::Primitive;
use crate::shape::{Entry, word};

/// An object that stays where it is for `'h`.
///
/// Field offsets come from the layout of the object's class; only debug builds check them against its shape.
#[derive(Clone, Copy)]
pub struct Obj<'h> {
    pub(crate) heap: &'h Heap,
    raw: NonZeroU32,
}

impl Heap {
    /// The object that `raw` refers to, or `None` for null.
    ///
    /// # Safety
    /// `raw` must be null or a current reference into this heap. While the result, or anything read through it, is in
    /// use, no collection may run, the object's class id may not be redefined, and every access must fit its shape.
    #[inline(always)]
    pub unsafe fn obj(&self, raw: RawRef) -> Option<Obj<'_>> {
        let object = Obj { heap: self, raw: NonZeroU32::new(raw.0)? };
        debug_assert!(to_bytes(raw.0) < self.limit(), "{raw:?} is outside the heap");
        debug_assert!(object.header().load(Relaxed) != u32::from_ne_bytes([POISON; 4]), "{raw:?} is stale");
        Some(object)
    }
}

impl<'h> Obj<'h> {
    /// The reference to this object.
    #[inline(always)]
    pub fn raw(self) -> RawRef {
        RawRef(self.raw.get())
    }

    /// The class named in the header.
    #[inline(always)]
    pub fn class_id(self) -> ClassId {
        ClassId::of_header(self.header().load(Relaxed))
    }

    /// The address of the header.
    #[inline(always)]
    pub fn address(self) -> *mut u8 {
        self.heap.view().address(self.raw.get())
    }

    /// The size in bytes, header included.
    #[inline]
    pub fn size(self) -> usize {
        // SAFETY: the entry is this object's.
        to_bytes(unsafe { self.entry().units(self.address()) })
    }

    /// The word with the class id and the lock bits. Whoever changes the lock bits preserves the others.
    #[inline(always)]
    pub fn header(self) -> &'h AtomicU32 {
        self.atomic(0)
    }

    /// The identity hash, or 0 if there is none yet.
    #[inline(always)]
    pub fn hash_word(self) -> &'h AtomicU32 {
        self.atomic(HASH)
    }

    /// Reads the primitive field at `offset`.
    #[inline(always)]
    pub fn get<T: Primitive>(self, offset: usize) -> T {
        // SAFETY: whoever made this `Obj` promised that accesses fit its shape.
        unsafe { T::load(self.field::<T>(offset)) }
    }

    /// Writes the primitive field at `offset`.
    #[inline(always)]
    pub fn set<T: Primitive>(self, offset: usize, value: T) {
        // SAFETY: whoever made this `Obj` promised that accesses fit its shape.
        unsafe { value.store(self.field::<T>(offset)) }
    }

    /// Reads the reference field at `offset`.
    #[inline(always)]
    pub fn get_ref(self, offset: usize) -> Option<Obj<'h>> {
        self.follow(self.slot(offset).load(Acquire))
    }

    /// Writes the reference field at `offset`. A thread that reads the reference also sees the header behind it.
    #[inline(always)]
    pub fn set_ref(self, offset: usize, value: Option<Obj<'_>>) {
        let (slot, value) = (self.slot(offset), self.encode(value));
        slot.store(value, Release);
        self.barrier(slot, value);
    }

    /// Stores `new` if the field holds `expected`, and returns what it held. Sequentially consistent.
    #[inline]
    pub fn compare_exchange_ref(
        self,
        offset: usize,
        expected: Option<Obj<'_>>,
        new: Option<Obj<'_>>,
    ) -> Option<Obj<'h>> {
        let (slot, new) = (self.slot(offset), self.encode(new));
        let result = slot.compare_exchange(self.encode(expected), new, SeqCst, SeqCst);
        let (Ok(witness) | Err(witness)) = result.inspect(|_| self.barrier(slot, new));
        self.follow(witness)
    }

    /// Stores `new` and returns what the field held. Sequentially consistent.
    #[inline]
    pub fn swap_ref(self, offset: usize, new: Option<Obj<'_>>) -> Option<Obj<'h>> {
        let (slot, new) = (self.slot(offset), self.encode(new));
        let previous = slot.swap(new, SeqCst);
        self.barrier(slot, new);
        self.follow(previous)
    }

    /// Copies everything after the header from `other`, for `clone`. This object must be new, and allocated with the
    /// class and size of `other`.
    #[inline]
    pub fn copy_body_from(self, other: Obj<'_>) {
        debug_assert!(self.class_id() == other.class_id() && self.size() <= other.size());
        // SAFETY: both objects have the same shape and size.
        unsafe {
            let (from, to) = (other.address().add(HEADER_SIZE), self.address().add(HEADER_SIZE));
            move_elements(from, to, other.size() - HEADER_SIZE);
            if self.is_old() {
                self.entry().for_each_slot(self.address(), |slot| self.barrier(AtomicU32::from_ptr(slot), *slot));
            }
        }
    }

    #[inline(always)]
    pub(crate) fn is_old(self) -> bool {
        self.raw.get() < self.heap.young_start()
    }

    #[inline(always)]
    pub(crate) fn entry(self) -> &'h Entry {
        self.heap.view().entry(self.header().load(Relaxed))
    }

    #[inline(always)]
    pub(crate) fn atomic(self, offset: usize) -> &'h AtomicU32 {
        // SAFETY: callers pass the offset of a word in this object, which stays in place for `'h`.
        unsafe { AtomicU32::from_ptr(word(self.address(), offset)) }
    }

    #[inline(always)]
    fn field<T>(self, offset: usize) -> *mut u8 {
        debug_assert!(
            offset >= HEADER_SIZE && offset.is_multiple_of(size_of::<T>()) && offset + size_of::<T>() <= self.size(),
            "{self:?} has no field of {} bytes at offset {offset}",
            size_of::<T>()
        );
        self.address().wrapping_add(offset)
    }

    #[inline(always)]
    fn slot(self, offset: usize) -> &'h AtomicU32 {
        // SAFETY: the entry is this object's.
        debug_assert!(unsafe { self.entry().is_slot(self.address(), offset) }, "{self:?} has no reference at {offset}");
        self.atomic(offset)
    }

    #[inline(always)]
    fn follow(self, raw: u32) -> Option<Obj<'h>> {
        // SAFETY: a slot of a live object holds null or a current reference.
        unsafe { self.heap.obj(RawRef(raw)) }
    }

    #[inline(always)]
    fn encode(self, value: Option<Obj<'_>>) -> u32 {
        debug_assert!(value.is_none_or(|value| std::ptr::eq(value.heap, self.heap)), "an object of another heap");
        value.map_or(0, |value| value.raw.get())
    }

    #[inline(always)]
    pub(crate) fn barrier(self, slot: &AtomicU32, value: u32) {
        // SAFETY: callers pass a slot of this object.
        unsafe { self.heap.write_barrier(self.raw(), slot.as_ptr(), RawRef(value)) };
    }
}

impl PartialEq for Obj<'_> {
    #[inline(always)]
    fn eq(&self, other: &Self) -> bool {
        self.raw == other.raw && std::ptr::eq(self.heap, other.heap)
    }
}

impl Eq for Obj<'_> {}

impl fmt::Debug for Obj<'_> {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(formatter, "object {:#x} of class {}", self.raw, self.class_id().0)
    }
}
