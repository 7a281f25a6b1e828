//! Access to arrays. Indices are checked in every build.

use std::sync::atomic::Ordering::Relaxed;

use crate::copy::{move_bytes, move_elements};
use crate::layout::{ARRAY_DATA, ARRAY_LENGTH, SLOT};
use crate::object::Obj;
use crate::primitive::Primitive;
use crate::shape::Kind;

impl<'h> Obj<'h> {
    /// The number of elements in this array.
    #[inline(always)]
    pub fn len(self) -> usize {
        debug_assert!(self.entry().is_array(), "{self:?} is not an array");
        self.atomic(ARRAY_LENGTH).load(Relaxed) as usize
    }

    /// Whether this array has no elements.
    #[inline(always)]
    pub fn is_empty(self) -> bool {
        self.len() == 0
    }

    /// Reads an element of a primitive array.
    #[inline(always)]
    pub fn element<T: Primitive>(self, index: usize) -> T {
        self.get(self.primitive_offset::<T>(index, 1))
    }

    /// Writes an element of a primitive array.
    #[inline(always)]
    pub fn set_element<T: Primitive>(self, index: usize, value: T) {
        self.set(self.primitive_offset::<T>(index, 1), value);
    }

    /// Reads an element of a reference array.
    #[inline(always)]
    pub fn ref_element(self, index: usize) -> Option<Obj<'h>> {
        self.get_ref(self.offset(index, 1, SLOT))
    }

    /// Writes an element of a reference array. The store check of JVMS §6.5 `aastore` is the caller's.
    #[inline(always)]
    pub fn set_ref_element(self, index: usize, value: Option<Obj<'_>>) {
        self.set_ref(self.offset(index, 1, SLOT), value);
    }

    /// All elements of a primitive array.
    ///
    /// A Java thread that writes meanwhile only makes values stale, so nothing may rely on two reads agreeing.
    /// Read a `boolean[]` as `u8` if native code may have stored other values than 0 and 1.
    #[inline(always)]
    pub fn elements<T: Primitive>(self) -> &'h [T] {
        let offset = self.primitive_offset::<T>(0, 0);
        // SAFETY: the array has `len` aligned elements of this size, and stays in place for `'h`.
        unsafe { std::slice::from_raw_parts(self.address().add(offset).cast(), self.len()) }
    }

    /// Like [`Obj::elements`] for a reference array. A collection outdates them.
    #[inline]
    pub fn raw_elements(self) -> &'h [crate::RawRef] {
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

    /// Copies `count` elements to an array of the same kind, which may be this one. No element is torn.
    #[inline]
    pub fn copy_elements(self, from_index: usize, to: Obj<'_>, to_index: usize, count: usize) {
        let (source, target) = (self.entry(), to.entry());
        assert!(source.is_array() && source.kind == target.kind && source.element_shift == target.element_shift);
        let width = 1 << source.element_shift;
        let (from_offset, to_offset) = (self.offset(from_index, count, width), to.offset(to_index, count, width));
        // SAFETY: both ranges have been checked.
        unsafe { copy(self.address().add(from_offset), to.address().add(to_offset), count, width) };
        if target.kind == Kind::ReferenceArray && to.is_old() {
            to.barrier_for_elements(to_offset, count);
        }
    }

    fn barrier_for_elements(self, offset: usize, count: usize) {
        for slot in (0..count).map(|index| self.atomic(offset + index * SLOT)) {
            self.barrier(slot, slot.load(Relaxed));
        }
    }

    #[inline(always)]
    fn primitive_offset<T>(self, index: usize, count: usize) -> usize {
        debug_assert!(
            self.entry().kind == Kind::PrimitiveArray && 1 << self.entry().element_shift == size_of::<T>(),
            "{self:?} is not an array of {}",
            std::any::type_name::<T>()
        );
        self.offset(index, count, size_of::<T>())
    }

    /// The offset of the `count` elements from `index`.
    #[inline(always)]
    fn offset(self, index: usize, count: usize, width: usize) -> usize {
        let len = self.len();
        assert!(index <= len && count <= len - index, "array index out of bounds");
        ARRAY_DATA + index * width
    }
}

/// # Safety
/// Both addresses must be valid for `count` elements of `width` bytes.
#[inline(always)]
unsafe fn copy(from: *const u8, to: *mut u8, count: usize, width: usize) {
    // SAFETY: the caller vouches for both ranges.
    unsafe {
        if width == 1 {
            move_bytes(from, to, count);
        } else {
            move_elements(from, to, count * width);
        }
    }
}
