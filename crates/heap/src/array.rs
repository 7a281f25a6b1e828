//! Access to arrays.

use std::sync::atomic::Ordering::{Relaxed, Release};
use std::sync::atomic::{AtomicU32, fence};

use crate::copy::move_range;
use crate::layout::{ARRAY_DATA, ARRAY_LENGTH, RawRef, SLOT};
use crate::object::Obj;
use crate::primitive::Primitive;
use crate::shape::{Kind, word};

/// The safe methods panic if the object is not an array of the kind that they are for.
impl<'h> Obj<'h> {
    /// Whether this object is an array.
    #[inline(always)]
    pub fn is_array(self) -> bool {
        self.entry().is_array()
    }

    /// The number of elements in this array.
    #[inline(always)]
    pub fn len(self) -> usize {
        assert!(self.is_array(), "the object is not an array");
        self.length_word()
    }

    /// The number of elements, without the check that this is an array.
    ///
    /// # Safety
    /// It is an array.
    #[inline(always)]
    pub unsafe fn len_unchecked(self) -> usize {
        debug_assert!(self.is_array());
        self.length_word()
    }

    /// The base-2 logarithm of the size of the elements; `None` if this object is not an array.
    #[inline(always)]
    pub fn element_shift(self) -> Option<u8> {
        let entry = self.entry();
        entry.is_array().then_some(entry.element_shift)
    }

    /// Whether this array has no elements.
    #[inline(always)]
    pub fn is_empty(self) -> bool {
        self.len() == 0
    }

    /// Reads an element of a primitive array.
    #[inline(always)]
    pub fn element<T: Primitive>(self, index: usize) -> T {
        // SAFETY: the offset has been checked.
        unsafe { self.get_unchecked(self.primitive_offset::<T>(index, 1)) }
    }

    /// Writes an element of a primitive array.
    #[inline(always)]
    pub fn set_element<T: Primitive>(self, index: usize, value: T) {
        // SAFETY: the offset has been checked, and any value is a valid element.
        unsafe { self.set(self.primitive_offset::<T>(index, 1), value) };
    }

    /// Reads an element of a reference array.
    #[inline(always)]
    pub fn ref_element(self, index: usize) -> Option<Obj<'h>> {
        // SAFETY: the offset has been checked.
        unsafe { self.get_ref_unchecked(self.reference_offset(index)) }
    }

    /// Writes an element of a reference array.
    ///
    /// # Safety
    /// `value` is of this heap, and passes the store check of JVMS §6.5 `aastore`.
    #[inline(always)]
    pub unsafe fn set_ref_element(self, index: usize, value: Option<Obj<'_>>) {
        // SAFETY: the offset has been checked, and the value is the caller's promise.
        unsafe { self.set_ref(self.reference_offset(index), value) };
    }

    /// A copy of the elements of a primitive array.
    pub fn to_vec<T: Primitive>(self) -> Vec<T> {
        let offset = self.primitive_offset::<T>(0, 0);
        let length = self.length_word();
        // SAFETY: the array has that many elements of this size.
        (0..length).map(|index| unsafe { self.get_unchecked(offset + index * size_of::<T>()) }).collect()
    }

    /// All elements of a primitive array, in place.
    ///
    /// # Safety
    /// The elements have the size of `T`, which is not `bool`, and this thread does not write them while it has the
    /// slice. Another thread may, so nothing unsafe may rest on two reads agreeing.
    #[inline(always)]
    pub unsafe fn elements<T: Primitive>(self) -> &'h [T] {
        debug_assert!(self.has_elements::<T>(), "{self:?} is not an array of {}", std::any::type_name::<T>());
        // SAFETY: the array has that many aligned elements of this size, and stays in place for `'h`.
        unsafe { std::slice::from_raw_parts(self.address().add(ARRAY_DATA).cast(), self.length_word()) }
    }

    /// All elements of a reference array, in place. A collection invalidates them.
    ///
    /// # Safety
    /// It is a reference array, and nothing writes to it while the slice is in use.
    #[inline]
    pub unsafe fn raw_elements(self) -> &'h [RawRef] {
        // SAFETY: the array has `len` aligned references, and stays in place for `'h`.
        unsafe { std::slice::from_raw_parts(self.address().add(ARRAY_DATA).cast(), self.len()) }
    }

    /// Overwrites the elements of a primitive array from index `start`.
    #[inline]
    pub fn write_elements<T: Primitive>(self, start: usize, values: &[T]) {
        let offset = self.primitive_offset::<T>(start, values.len());
        // SAFETY: the range has been checked.
        unsafe { copy(values.as_ptr().cast(), self.address().add(offset), values.len(), size_of::<T>()) };
    }

    /// Overwrites the elements of a reference array from index `start`.
    ///
    /// # Safety
    /// Each is null or a current reference that may be stored in it, as for [`Obj::set_ref_element`]. No other thread
    /// reads the array meanwhile.
    #[inline]
    pub unsafe fn write_ref_elements(self, start: usize, values: &[RawRef]) {
        assert!(self.entry().kind == Kind::ReferenceArray, "the object is not an array of references");
        let offset = self.offset(start, values.len(), SLOT);
        // SAFETY: the range has been checked, and the values are the caller's promise.
        unsafe { copy(values.as_ptr().cast(), self.address().add(offset), values.len(), SLOT) };
        if self.is_old() {
            self.barrier_for_elements(offset, values.len());
        }
    }

    /// Overwrites the elements of a `byte[]` from index `start`; `None`, with nothing done, if they do not fit.
    ///
    /// # Safety
    /// It is an array of primitives of one byte.
    #[inline(always)]
    pub unsafe fn try_write_bytes(self, start: usize, bytes: &[u8]) -> Option<()> {
        debug_assert!(self.has_elements::<u8>());
        if !self.has_range(start, bytes.len()) {
            return None;
        }
        // SAFETY: the range has been checked.
        unsafe { copy(bytes.as_ptr(), self.address().add(ARRAY_DATA + start), bytes.len(), 1) };
        Some(())
    }

    /// Writes one value to a range of a reference array.
    ///
    /// # Safety
    /// As for [`Obj::set_ref_element`].
    #[inline]
    pub unsafe fn fill_ref_elements(self, start: usize, count: usize, value: Option<Obj<'_>>) {
        assert!(self.entry().kind == Kind::ReferenceArray, "the object is not an array of references");
        let offset = self.offset(start, count, SLOT);
        // A thread that reads the reference must also see the header behind it.
        fence(Release);
        for index in 0..count {
            // SAFETY: the range has been checked. Like a copy's, these stores may merge, but hold whole elements.
            unsafe { word(self.address(), offset).add(index).write(value.map_or(0, |value| value.raw().0)) };
        }
        if value.is_some_and(|value| self.heap.boundaries().must_remember(self.raw(), value.raw())) {
            self.barrier_for_elements(offset, count);
        }
    }

    /// Copies `count` elements to an array of the same kind, which may be this one. No element is torn.
    ///
    /// # Safety
    /// If they are references, each may be stored in `to`, as for [`Obj::set_ref_element`].
    #[inline]
    pub unsafe fn copy_elements(self, from_index: usize, to: Obj<'_>, to_index: usize, count: usize) {
        let source = self.entry();
        let target = to.entry();
        assert!(source.is_array() && source.kind == target.kind && source.element_shift == target.element_shift);
        // SAFETY: the caller's promise, and the check above.
        unsafe { self.try_copy_elements(from_index, to, to_index, count) }.expect("array index out of bounds");
    }

    /// Like [`Obj::copy_elements`], but `None`, with nothing done, unless this is an array and both ranges are in bounds.
    ///
    /// # Safety
    /// As there. If this is an array, `to` is one of the same kind and element size, as it is if both have one class.
    #[inline(always)]
    pub unsafe fn try_copy_elements(self, from_index: usize, to: Obj<'_>, to_index: usize, count: usize) -> Option<()> {
        let entry = self.entry();
        if !entry.is_array() || !self.has_range(from_index, count) || !to.has_range(to_index, count) {
            return None;
        }
        let width = 1 << entry.element_shift;
        let to_offset = ARRAY_DATA + to_index * width;
        let needs_barrier = entry.kind == Kind::ReferenceArray && to.is_old();
        // SAFETY: both ranges have been checked.
        unsafe { copy(self.address().add(ARRAY_DATA + from_index * width), to.address().add(to_offset), count, width) };
        if needs_barrier {
            to.barrier_for_elements(to_offset, count);
        }
        Some(())
    }

    /// Whether this is a primitive array whose elements have the size of `T`.
    #[inline(always)]
    pub fn has_elements<T: Primitive>(self) -> bool {
        let entry = self.entry();
        entry.kind == Kind::PrimitiveArray && 1 << entry.element_shift == size_of::<T>()
    }

    #[inline(always)]
    fn length_word(self) -> usize {
        self.atomic(ARRAY_LENGTH).load(Relaxed) as usize
    }

    #[inline(always)]
    fn reference_offset(self, index: usize) -> usize {
        assert!(self.entry().kind == Kind::ReferenceArray, "the object is not an array of references");
        self.offset(index, 1, SLOT)
    }

    /// The write barrier for a range of this array, which is old.
    #[inline(never)]
    fn barrier_for_elements(self, offset: usize, count: usize) {
        let boundaries = self.heap.boundaries();
        let first = word(self.address(), offset);
        for slot in (0..count).map(|index| first.wrapping_add(index)) {
            // SAFETY: callers pass a range of this array's slots.
            unsafe {
                if boundaries.must_remember(self.raw(), RawRef(AtomicU32::from_ptr(slot).load(Relaxed))) {
                    self.heap.remember(slot);
                }
            }
        }
    }

    #[inline(always)]
    fn has_range(self, index: usize, count: usize) -> bool {
        let len = self.length_word();
        index <= len && count <= len - index
    }

    #[inline(always)]
    fn primitive_offset<T: Primitive>(self, index: usize, count: usize) -> usize {
        assert!(self.has_elements::<T>(), "the object is not an array of this type");
        self.offset(index, count, size_of::<T>())
    }

    /// The offset of the `count` elements from `index`.
    #[inline(always)]
    fn offset(self, index: usize, count: usize, width: usize) -> usize {
        assert!(self.has_range(index, count), "array index out of bounds");
        ARRAY_DATA + index * width
    }
}

/// # Safety
/// Both addresses must be valid for `count` elements of `width` bytes.
#[inline(always)]
unsafe fn copy(from: *const u8, to: *mut u8, count: usize, width: usize) {
    // SAFETY: the caller vouches for both ranges.
    unsafe { move_range(from, to, count * width, width == 1) };
}
