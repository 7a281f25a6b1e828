//! Allocation between collections.

use std::cell::Cell;
use std::ops::Range;
use std::sync::atomic::{AtomicU32, AtomicU64, Ordering::*};

use parking_lot::Mutex;

use crate::heap::Heap;
use crate::layout::{RawRef, UNIT, to_bytes};

/// A buffer is this fraction of eden, so that many threads can hold one.
const BUFFERS_IN_EDEN: u32 = 256;
/// At most 32 KB, so that a buffer is still in the first-level cache after it has been zeroed.
const MAX_BUFFER: u32 = 4096;
const MIN_BUFFER: u32 = 128;
/// Copying more than this would take a good part of a pause: 4 MB.
const MAX_YOUNG_OBJECT: u32 = 1 << 19;

/// One thread's allocation buffer: zeroed memory from `top` to `end`, in 8-byte units.
#[repr(C)]
#[derive(Debug, Default)]
pub struct Tlab {
    /// Where the next object will start.
    pub top: Cell<u32>,
    /// The end of the buffer, never below `top`.
    pub end: Cell<u32>,
    /// The free units that follow `end`.
    withheld: Cell<u32>,
}

impl Tlab {
    /// Takes `units` of zeroed memory, if the buffer has them.
    #[inline(always)]
    pub fn bump(&self, units: u32) -> Option<RawRef> {
        let top = self.top.get();
        if units > self.end.get().wrapping_sub(top) {
            return None;
        }
        self.top.set(top.wrapping_add(units));
        Some(RawRef(top))
    }

    /// Empties the buffer. Every buffer must be emptied at every collection.
    #[inline]
    pub fn reset(&self) {
        self.top.set(0);
        self.end.set(0);
        self.withheld.set(0);
    }

    /// Withholds all but this many of the buffer's free bytes from [`Tlab::bump`], in place of any earlier limit. Lift
    /// the limit, with `u64::MAX`, before the heap refills the buffer.
    #[inline]
    pub fn limit(&self, bytes: u64) {
        let free = self.end.get() - self.top.get() + self.withheld.get();
        let granted = u64::from(free).min(bytes / UNIT as u64) as u32;
        self.end.set(self.top.get() + granted);
        self.withheld.set(free - granted);
    }
}

/// A range of free memory from which threads allocate by atomically bumping its `top`.
#[derive(Default)]
pub(crate) struct BumpAllocator {
    top: AtomicU32,
    end: AtomicU32,
}

impl BumpAllocator {
    pub fn new(free: Range<u32>) -> Self {
        Self { top: free.start.into(), end: free.end.into() }
    }

    pub fn top(&self) -> u32 {
        self.top.load(Relaxed)
    }

    pub fn end(&self) -> u32 {
        self.end.load(Acquire)
    }

    /// Other threads may be taking meanwhile, if the new range lies above the old one.
    pub fn set(&self, free: Range<u32>) {
        self.top.store(free.start, Relaxed);
        self.end.store(free.end.max(free.start), Release);
    }

    /// Takes as much as there is, between `least` and `most` units.
    pub fn take(&self, min: u32, max: u32) -> Option<Range<u32>> {
        let end = self.end();
        let after = |top: u32| top + max.min(end - top);
        let top =
            self.top.try_update(Relaxed, Relaxed, |top| (top <= end && end - top >= min).then(|| after(top))).ok()?;
        Some(top..after(top))
    }

    /// Takes back `unused`, if nothing has been taken after it.
    pub fn give_back(&self, unused: Range<u32>) {
        _ = self.top.compare_exchange(unused.end, unused.start, Relaxed, Relaxed);
    }
}

/// The state that allocating threads write. It has its own cache line, apart from what every write barrier reads.
#[repr(align(64))]
#[derive(Default)]
pub(crate) struct Allocators {
    pub eden: BumpAllocator,
    /// The further parts of an eden that pinned objects divide, in descending order.
    later_parts: Mutex<Vec<Range<u32>>>,
    eden_size: AtomicU32,
    allocations: AtomicU64,
}

impl Allocators {
    /// Lets threads allocate in `parts`, which ascend from `start`. The world is stopped.
    pub fn set_eden(&self, start: u32, mut parts: Vec<Range<u32>>, size: u32) {
        parts.reverse();
        self.eden.set(parts.pop().unwrap_or(start..start));
        *self.later_parts.lock() = parts;
        self.eden_size.store(size, Relaxed);
    }

    #[cold]
    fn take_from_later_part(&self, min: u32, max: u32) -> Option<Range<u32>> {
        let mut parts = self.later_parts.lock();
        loop {
            if let Some(taken) = self.eden.take(min, max) {
                return Some(taken);
            }
            self.eden.set(parts.pop()?);
        }
    }
}

/// The units that an object of `bytes` takes. It saturates, so an impossible size stays impossible.
pub(crate) fn units_for(bytes: usize) -> u32 {
    u32::try_from(bytes.div_ceil(UNIT).max(1)).unwrap_or(u32::MAX)
}

impl Heap {
    /// Allocates zeroed memory, refilling `tlab` if that is worth it. `None` means that a collection has to come first.
    ///
    /// A large object is old at once, so even its first stores need the write barrier.
    ///
    /// # Safety
    /// `tlab` has been filled by this heap alone, and since then only bumped or reset. No collection runs until the
    /// caller has written the header.
    pub unsafe fn allocate(&self, tlab: &Tlab, bytes: usize) -> Option<RawRef> {
        let units = units_for(bytes);
        if let Some(period) = self.config.stress {
            let count = self.allocators.allocations.fetch_add(1, Relaxed) + 1;
            return if count.is_multiple_of(period.get().into()) { None } else { self.allocate_outside_tlab(units) };
        }
        if let Some(object) = tlab.bump(units) {
            return Some(object);
        }
        let buffer = self.buffer_size();
        // A refill abandons what the buffer has left, so a buffer that is still roomy stays.
        if units > buffer / 2 || tlab.end.get() - tlab.top.get() > buffer / 16 {
            return self.allocate_outside_tlab(units);
        }
        let taken = self.take_eden(units, buffer)?;
        tlab.top.set(taken.start + units);
        tlab.end.set(taken.end);
        Some(RawRef(taken.start))
    }

    /// Gives `tlab` room for `units` more, unless a collection has to come first or they would make a large object.
    ///
    /// # Safety
    /// No collection runs meanwhile.
    pub unsafe fn make_room(&self, tlab: &Tlab, units: u32) {
        let max = match self.config.stress {
            // The allocation that follows a refusal is the one that collects.
            Some(period) if (self.allocators.allocations.load(Relaxed) + 1).is_multiple_of(period.get().into()) => {
                return;
            }
            Some(_) => {
                self.allocators.allocations.fetch_add(1, Relaxed);
                units
            }
            None => self.buffer_size().max(units),
        };
        if self.is_large(units) {
            return;
        }
        let Some(taken) = self.take_eden(units, max) else { return };
        // Memory that adjoins the buffer extends it.
        if taken.start != tlab.end.get() {
            tlab.top.set(taken.start);
        }
        tlab.end.set(taken.end);
    }

    /// Whether an object of this many units goes straight to the old generation.
    pub fn is_large(&self, units: u32) -> bool {
        units > (self.eden_size() / 2).min(MAX_YOUNG_OBJECT)
    }

    fn buffer_size(&self) -> u32 {
        (self.eden_size() / BUFFERS_IN_EDEN).clamp(MIN_BUFFER, MAX_BUFFER)
    }

    pub(crate) fn eden_size(&self) -> u32 {
        self.allocators.eden_size.load(Relaxed)
    }

    /// Allocates outside any buffer.
    pub(crate) fn allocate_outside_tlab(&self, units: u32) -> Option<RawRef> {
        if self.is_large(units) {
            self.allocate_old(units)
        } else {
            self.take_eden(units, units).map(|taken| RawRef(taken.start))
        }
    }

    fn take_eden(&self, min: u32, max: u32) -> Option<Range<u32>> {
        let taken = self.allocators.eden.take(min, max).or_else(|| self.allocators.take_from_later_part(min, max))?;
        // SAFETY: this thread has just taken the range.
        unsafe { self.memory.fill(to_bytes(taken.start)..to_bytes(taken.end), 0) };
        Some(taken)
    }
}
