//! Access to an object's header and fields.

use std::fmt;
use std::num::NonZeroU32;
use std::sync::atomic::{AtomicU32, Ordering::*};

use crate::copy::move_elements;
use crate::heap::Heap;
use crate::layout::{ClassId, HASH, HEADER_SIZE, POISON, RawRef, to_bytes};
use crate::primitive::Primitive;
use crate::shape::{Entry, word};

/// A reference to an object that no collection can move during `'h`.
///
/// Reads are checked against its shape. The heap knows no Java types, so a write to a field is unsafe:
///
/// ```compile_fail,E0133
/// # fn forge(object: ijen_heap::Obj<'_>) {
/// object.set(8, 0xdead_u32);
/// # }
/// ```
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
    /// use, no collection may run.
    #[inline(always)]
    pub unsafe fn obj(&self, raw: RawRef) -> Option<Obj<'_>> {
        let object = Obj { heap: self, raw: NonZeroU32::new(raw.0)? };
        debug_assert!(to_bytes(raw.0) < self.limit(), "{raw:?} is outside the heap");
        debug_assert!(object.atomic(0).load(Relaxed) != u32::from_ne_bytes([POISON; 4]), "{raw:?} is stale");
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
        ClassId::of_header(self.atomic(0).load(Relaxed))
    }

    /// The address of the header.
    #[inline(always)]
    pub fn address(self) -> *mut u8 {
        self.heap.view().address(self.raw.get())
    }

    /// The size in bytes, header included.
    #[inline(always)]
    pub fn size(self) -> usize {
        // SAFETY: the entry is this object's.
        to_bytes(unsafe { self.entry().units(self.address()) })
    }

    /// The word with the class id and the lock bits.
    ///
    /// # Safety
    /// Only the lock bits may be changed, except in a new object, whose class id must fit its size.
    #[inline(always)]
    pub unsafe fn header(self) -> &'h AtomicU32 {
        self.atomic(0)
    }

    /// The identity hash, or 0 if there is none yet.
    #[inline(always)]
    pub fn hash_word(self) -> &'h AtomicU32 {
        self.atomic(HASH)
    }

    /// Whether an aligned `T` at `offset` lies within the object.
    #[inline(always)]
    pub fn has_field<T: Primitive>(self, offset: usize) -> bool {
        offset.is_multiple_of(size_of::<T>()) && offset < self.size()
    }

    /// Whether a reference field or element starts at `offset`.
    #[inline(always)]
    pub fn has_reference_at(self, offset: usize) -> bool {
        // SAFETY: the entry is this object's.
        unsafe { self.entry().is_slot(self.address(), offset) }
    }

    /// Reads the primitive field at `offset`.
    ///
    /// # Panics
    /// Unless [`Obj::has_field`].
    #[inline(always)]
    pub fn get<T: Primitive>(self, offset: usize) -> T {
        assert!(self.has_field::<T>(offset), "the object has no such field");
        // SAFETY: the offset was checked just above.
        unsafe { self.get_unchecked(offset) }
    }

    /// Reads the primitive field at `offset` without checking it.
    ///
    /// # Safety
    /// [`Obj::has_field`] holds.
    #[inline(always)]
    pub unsafe fn get_unchecked<T: Primitive>(self, offset: usize) -> T {
        // SAFETY: the caller's promise.
        unsafe { T::load(self.field::<T>(offset)) }
    }

    /// Writes the primitive field at `offset`.
    ///
    /// # Safety
    /// The object's class has a field or an element of this type there, and nothing unsafe rests on its old value.
    #[inline(always)]
    pub unsafe fn set<T: Primitive>(self, offset: usize, value: T) {
        // SAFETY: the caller's promise.
        unsafe { value.store(self.field::<T>(offset)) }
    }

    /// Reads the reference field at `offset`.
    ///
    /// # Panics
    /// Unless [`Obj::has_reference_at`].
    #[inline(always)]
    pub fn get_ref(self, offset: usize) -> Option<Obj<'h>> {
        assert!(self.has_reference_at(offset), "the object has no such reference");
        // SAFETY: the offset was checked just above.
        unsafe { self.get_ref_unchecked(offset) }
    }

    /// Reads the reference field at `offset` without checking it.
    ///
    /// # Safety
    /// [`Obj::has_reference_at`] holds.
    #[inline(always)]
    pub unsafe fn get_ref_unchecked(self, offset: usize) -> Option<Obj<'h>> {
        self.follow(self.slot(offset).load(Acquire))
    }

    /// Writes the reference field at `offset`. A thread that reads the reference also sees the header behind it.
    ///
    /// # Safety
    /// [`Obj::has_reference_at`] holds. `value` is of this heap, and of a type that the field or element may hold.
    #[inline(always)]
    pub unsafe fn set_ref(self, offset: usize, value: Option<Obj<'_>>) {
        let slot = self.slot(offset);
        let value = self.encode(value);
        slot.store(value, Release);
        self.barrier(slot, value);
    }

    /// Stores `new` if the field holds `expected`, and returns what it held. Sequentially consistent.
    ///
    /// # Safety
    /// As for [`Obj::set_ref`].
    #[inline]
    pub unsafe fn compare_exchange_ref(
        self,
        offset: usize,
        expected: Option<Obj<'_>>,
        new: Option<Obj<'_>>,
    ) -> Option<Obj<'h>> {
        let slot = self.slot(offset);
        let new = self.encode(new);
        let result = slot.compare_exchange(self.encode(expected), new, SeqCst, SeqCst);
        if result.is_ok() {
            self.barrier(slot, new);
        }
        let (Ok(found) | Err(found)) = result;
        self.follow(found)
    }

    /// Stores `new` and returns what the field held. Sequentially consistent.
    ///
    /// # Safety
    /// As for [`Obj::set_ref`].
    #[inline]
    pub unsafe fn swap_ref(self, offset: usize, new: Option<Obj<'_>>) -> Option<Obj<'h>> {
        let slot = self.slot(offset);
        let new = self.encode(new);
        let previous = slot.swap(new, SeqCst);
        self.barrier(slot, new);
        self.follow(previous)
    }

    /// Copies everything after the header from `other`, for `clone`.
    ///
    /// # Safety
    /// This object is new, and was allocated in the same heap with the class and the size of `other`.
    #[inline(always)]
    pub unsafe fn copy_body_from(self, other: Obj<'_>) {
        debug_assert!(self.class_id() == other.class_id() && self.size() <= other.size());
        // SAFETY: both objects have the same shape and size.
        unsafe {
            let from = other.address().add(HEADER_SIZE);
            let to = self.address().add(HEADER_SIZE);
            move_elements(from, to, other.size() - HEADER_SIZE);
        }
        if self.is_old() {
            self.barrier_for_all_slots();
        }
    }

    #[cold]
    fn barrier_for_all_slots(self) {
        // SAFETY: the entry is this object's.
        unsafe { self.entry().for_each_slot(self.address(), |slot| self.barrier(AtomicU32::from_ptr(slot), *slot)) };
    }

    #[inline(always)]
    pub(crate) fn is_old(self) -> bool {
        self.raw.get() < self.heap.young_start()
    }

    #[inline(always)]
    pub(crate) fn entry(self) -> &'h Entry {
        self.heap.view().entry(self.atomic(0).load(Relaxed))
    }

    #[inline(always)]
    pub(crate) fn atomic(self, offset: usize) -> &'h AtomicU32 {
        // SAFETY: callers pass the offset of a word in this object, which stays in place for `'h`.
        unsafe { AtomicU32::from_ptr(word(self.address(), offset)) }
    }

    #[inline(always)]
    fn field<T>(self, offset: usize) -> *mut u8 {
        debug_assert!(
            offset.is_multiple_of(size_of::<T>()) && offset + size_of::<T>() <= self.size(),
            "{self:?} has no field of {} bytes at offset {offset}",
            size_of::<T>()
        );
        self.address().wrapping_add(offset)
    }

    #[inline(always)]
    fn slot(self, offset: usize) -> &'h AtomicU32 {
        debug_assert!(self.has_reference_at(offset), "{self:?} has no reference at {offset}");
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
