//! Saving a compacted heap, and starting another from it.

use std::fs::File;
use std::io;
use std::sync::atomic::Ordering::Relaxed;

use crate::heap::Heap;
use crate::layout::{RawRef, UNIT, to_bytes};
use crate::system::PAGE;

impl Heap {
    /// An image's file holds zeroes from its end up to a multiple of this many bytes.
    pub const IMAGE_ALIGNMENT: usize = PAGE;

    /// The bytes of all objects, each at the offset that references to it give.
    ///
    /// # Safety
    /// As for [`Heap::compacted_objects`], and nothing writes to an object while the bytes are in use.
    pub unsafe fn image(&self) -> &[u8] {
        // SAFETY: the old generation starts at the base, and the caller keeps it still.
        unsafe { std::slice::from_raw_parts(self.base(), to_bytes(self.old.lock().top)) }
    }

    /// Makes the [`Heap::image`] of `length` bytes at the start of `file` the old generation, with `pending` as the
    /// first pending reference. Changes to its objects stay in this process.
    ///
    /// # Safety
    /// Nothing has been allocated, and no other thread uses the heap. The file does not change while the heap lives.
    /// The shapes of its objects are defined before any is used.
    pub unsafe fn adopt_image(&self, file: &File, length: usize, pending: RawRef) -> io::Result<()> {
        if self.config.stress.is_some() || length.next_multiple_of(PAGE) > self.limit() / 2 {
            return Err(io::Error::other("a heap under stress, or one this small, cannot start from an image"));
        }
        let mut collector = self.collector.lock();
        let objects = self.old.lock().bottom..(length / UNIT) as u32;
        self.old.lock().pages.open_below(&self.memory, objects.end);
        // SAFETY: the caller's promise.
        unsafe { self.memory.overlay(file, length.next_multiple_of(PAGE)) }?;
        self.pending.store(pending.0, Relaxed);
        self.old.lock().set_compacted(&self.memory, objects);
        collector.resume_allocation(self, 0);
        Ok(())
    }
}
