//! Reading objects in the collector's loops.

use std::marker::PhantomData;
use std::sync::atomic::{AtomicU32, Ordering::Relaxed};

use crate::heap::Heap;
use crate::layout::{ClassId, to_bytes};
use crate::shape::{Entry, word};

impl Heap {
    #[inline(always)]
    pub(crate) fn view(&self) -> View<'_> {
        View { base: self.base(), entries: self.shapes.entries(), heap: PhantomData }
    }
}

/// The two pointers that reading an object takes, copied so that loops keep them in registers.
#[derive(Clone, Copy)]
pub(crate) struct View<'h> {
    base: *mut u8,
    entries: *const Entry,
    heap: PhantomData<&'h Heap>,
}

// SAFETY: it stands for a shared borrow of the heap.
unsafe impl Send for View<'_> {}
// SAFETY: as above.
unsafe impl Sync for View<'_> {}

impl<'h> View<'h> {
    #[inline(always)]
    pub fn address(self, object: u32) -> *mut u8 {
        self.base.wrapping_add(to_bytes(object))
    }

    #[inline(always)]
    pub fn entry(self, header: u32) -> &'h Entry {
        // SAFETY: the table has a valid entry for every id that a header can hold.
        unsafe { &*self.entries.add(ClassId::of_header(header).0 as usize) }
    }

    /// Returns the address and the shape of `object`.
    ///
    /// # Safety
    /// `object` must be inside the heap.
    #[inline(always)]
    pub unsafe fn address_and_shape(self, object: u32) -> (*mut u8, &'h Entry) {
        let address = self.address(object);
        // SAFETY: the header is inside the heap. Other threads may be changing its lock bits.
        (address, self.entry(unsafe { AtomicU32::from_ptr(word(address, 0)) }.load(Relaxed)))
    }
}
