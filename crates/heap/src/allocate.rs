//! Allocation between collections.

use std::cell::Cell;
use std::ops::Range;
use std::sync::atomic::{AtomicU32, AtomicU64, Ordering::Relaxed};

use crate::heap::Heap;
use crate::layout::{RawRef, UNIT, to_bytes};

/// A buffer is this fraction of eden, so that many threads can hold one.
const BUFFERS_IN_EDEN: u32 = 256;
/// At most 32 KB, so that a buffer is still in the first-level cache after it has been zeroed.
const MAX_BUFFER: u32 = 4096;
const MIN_BUFFER: u32 = 128;

/// One thread's allocation buffer: zeroed memory from `top` to `end`, in 8-byte units.
#[repr(C)]
#[derive(Debug, Default)]
pub struct Tlab {
    /// Where the next object will start.
    pub top: Cell<u32>,
    /// The end of the buffer, never below `top`.
    pub end: Cell<u32>,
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
        self.end.load(Relaxed)
    }

    pub fn set(&self, free: Range<u32>) {
        self.top.store(free.start, Relaxed);
        self.end.store(free.end.max(free.start), Relaxed);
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
    /// The free part of the old generation, up to the point at which a full collection is due.
    pub old: BumpAllocator,
    /// Free old memory from here up is zero already.
    pub old_clean: AtomicU32,
    allocations: AtomicU64,
}

/// The units that an object of `bytes` takes. It saturates, so an impossible size stays impossible.
pub(crate) fn units_for(bytes: usize) -> u32 {
    u32::try_from(bytes.div_ceil(UNIT).max(1)).unwrap_or(u32::MAX)
}

/// Whether an object goes straight to the old generation.
pub(crate) fn is_large(units: u32, eden: u32) -> bool {
    units > eden / 2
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
        if is_large(units, self.eden_size()) {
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
        is_large(units, self.eden_size())
    }

    fn buffer_size(&self) -> u32 {
        (self.eden_size() / BUFFERS_IN_EDEN).clamp(MIN_BUFFER, MAX_BUFFER)
    }

    pub(crate) fn eden_size(&self) -> u32 {
        self.allocators.eden.end() - self.young_start()
    }

    /// Allocates outside any buffer.
    pub(crate) fn allocate_outside_tlab(&self, units: u32) -> Option<RawRef> {
        if is_large(units, self.eden_size()) {
            self.allocate_old(units)
        } else {
            self.take_eden(units, units).map(|taken| RawRef(taken.start))
        }
    }

    /// Allocates zeroed memory in the old generation although a collection is due, for a caller that cannot collect now.
    /// `None` if the heap is full.
    ///
    /// # Safety
    /// No collection runs until the caller has written the header.
    pub unsafe fn allocate_overdue(&self, bytes: usize) -> Option<RawRef> {
        let units = units_for(bytes);
        let old = &self.allocators.old;
        loop {
            let end = old.top().checked_add(units).filter(|&end| end <= self.young_start())?;
            old.end.fetch_max(end, Relaxed);
            if let Some(object) = self.allocate_old(units) {
                return Some(object);
            }
        }
    }

    /// The bytes that [`Heap::allocate_overdue`] can still give.
    pub fn overdue_room(&self) -> usize {
        to_bytes(self.young_start().saturating_sub(self.allocators.old.top()))
    }

    pub(crate) fn allocate_old(&self, units: u32) -> Option<RawRef> {
        let taken = self.allocators.old.take(units, units)?;
        self.zero(taken.start..taken.end.min(self.allocators.old_clean.load(Relaxed)));
        Some(RawRef(taken.start))
    }

    fn take_eden(&self, min: u32, max: u32) -> Option<Range<u32>> {
        let taken = self.allocators.eden.take(min, max)?;
        self.zero(taken.clone());
        Some(taken)
    }

    fn zero(&self, taken: Range<u32>) {
        // SAFETY: this thread has just taken the range from an allocator.
        unsafe { self.memory.fill(to_bytes(taken.start)..to_bytes(taken.end), 0) };
    }
}
