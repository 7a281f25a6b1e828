//! Memory from the operating system, and hints to the processor.

use std::io;
use std::marker::PhantomData;
use std::ops::{Deref, Range};
use std::sync::atomic::{AtomicU8, AtomicU32, AtomicU64};
use std::time::Duration;

use ijen_os::clock::Clock;
pub(crate) use ijen_os::mapping::{MAX_PAGE_SIZE as PAGE, Mapping};

/// A side table of the heap, which starts zeroed and costs nothing until it is touched.
pub(crate) struct Table<T>(Mapping, PhantomData<T>);

/// # Safety
/// Zeroes must be a valid value, which needs no dropping.
pub(crate) unsafe trait Zeroed {}
// SAFETY: any bits are a valid integer.
unsafe impl Zeroed for AtomicU32 {}
// SAFETY: as above.
unsafe impl Zeroed for AtomicU64 {}
// SAFETY: as above.
unsafe impl Zeroed for AtomicU8 {}

impl<T: Zeroed> Table<T> {
    pub fn new(len: usize) -> io::Result<Self> {
        Ok(Self(Mapping::new(len * size_of::<T>())?, PhantomData))
    }

    /// Zeroes some entries, and gives their whole pages back to the system.
    ///
    /// # Safety
    /// Nothing else may be using them.
    pub unsafe fn release(&self, entries: Range<usize>) {
        // SAFETY: the caller's promise.
        unsafe { self.0.release(entries.start * size_of::<T>()..entries.end * size_of::<T>()) };
    }
}

impl<T: Zeroed> Deref for Table<T> {
    type Target = [T];

    #[inline(always)]
    fn deref(&self) -> &[T] {
        // SAFETY: pages are aligned for `T`, and hold zeroes or what was stored through this slice.
        unsafe { std::slice::from_raw_parts(self.0.start(), self.0.size() / size_of::<T>()) }
    }
}

/// The words of a bitmap that a range of its bits touches, each with the mask of those bits.
#[inline]
pub(crate) fn masks(bitmap: &[AtomicU64], bits: Range<usize>) -> impl Iterator<Item = (&AtomicU64, u64)> {
    const WORD: usize = u64::BITS as usize;
    let words = if bits.is_empty() { 0..0 } else { bits.start / WORD..bits.end.div_ceil(WORD) };
    words.map(move |index| {
        let skipped = bits.start.saturating_sub(index * WORD);
        let excess = ((index + 1) * WORD).saturating_sub(bits.end);
        (&bitmap[index], (u64::MAX << skipped) & (u64::MAX >> excess))
    })
}

/// The processor time that this thread has used. Miri has no such clock.
pub(crate) fn thread_time() -> Duration {
    Duration::from_nanos(if cfg!(miri) { 0 } else { Clock::THREAD.read().unwrap_or(0) as u64 })
}

/// Starts to load the cache line at `address`.
#[inline(always)]
pub(crate) fn prefetch(address: *const u8) {
    #[cfg(target_arch = "x86_64")]
    // SAFETY: a prefetch never faults, and every x86-64 processor has SSE.
    unsafe {
        std::arch::x86_64::_mm_prefetch::<{ std::arch::x86_64::_MM_HINT_T0 }>(address.cast());
    }
    #[cfg(not(target_arch = "x86_64"))]
    let _ = address;
}
