//! The allocator of executable memory, and of the data that code reaches by relative addresses.

use std::collections::{BTreeMap, BTreeSet};
use std::io;
use std::ops::Range;
use std::sync::OnceLock;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::atomic::{AtomicU32, AtomicUsize};

use ijen_os::executable::ExecutableMemory;
use parking_lot::Mutex;

/// Blocks start at multiples of this.
const GRANULE: usize = 64;
/// The bytes before a block's code, which end with the address of its owner.
const HEADER: usize = 16;
/// The largest block, as a granule's distance from its block's start has 16 bits.
const MAX_BLOCK: usize = GRANULE << 16;
/// The writable view is dropped after this many writes, since a page that is in both views counts twice as resident.
const RELEASE_PERIOD: usize = 256;

static SPACE: OnceLock<CodeSpace> = OnceLock::new();

/// The free ranges of a space, of which an allocation takes the smallest that fits.
#[derive(Default)]
struct FreeRanges {
    ends: BTreeMap<usize, usize>,
    by_length: BTreeSet<(usize, usize)>,
}

impl FreeRanges {
    fn new(range: Range<usize>) -> Mutex<Self> {
        let mut ranges = Self::default();
        ranges.give(range);
        Mutex::new(ranges)
    }

    fn remove(&mut self, start: usize) -> Option<usize> {
        let end = self.ends.remove(&start)?;
        self.by_length.remove(&(end - start, start));
        Some(end)
    }

    fn take(&mut self, length: usize) -> Option<Range<usize>> {
        let &(_, start) = self.by_length.range((length, 0)..).next()?;
        let end = self.remove(start)?;
        if start + length < end {
            self.give(start + length..end);
        }
        Some(start..start + length)
    }

    /// Returns the free range that `range` has become part of.
    fn give(&mut self, mut range: Range<usize>) -> Range<usize> {
        range.end = self.remove(range.end).unwrap_or(range.end);
        if let Some((&start, _)) = self.ends.range(..range.start).next_back().filter(|it| *it.1 == range.start) {
            self.remove(start);
            range.start = start;
        }
        self.ends.insert(range.start, range.end);
        self.by_length.insert((range.len(), range.start));
        range
    }
}

/// How long code is expected to stay in use. Lasting code lies together, so that it takes few pages.
#[derive(Clone, Copy, PartialEq, Eq)]
#[allow(missing_docs)]
pub enum Lifetime {
    Lasting,
    Passing,
}

/// The process's memory for compiled code. The data starts with a table that has, for each granule of code, its
/// distance from the start of its block.
pub struct CodeSpace {
    memory: ExecutableMemory,
    size: usize,
    /// By [`Lifetime`].
    code: [Mutex<FreeRanges>; 2],
    data: Mutex<FreeRanges>,
    writes: AtomicUsize,
    /// The bytes of all blocks of code.
    used: AtomicUsize,
}

impl CodeSpace {
    /// The space, which is reserved at first use.
    pub fn get() -> io::Result<&'static Self> {
        if let Some(space) = SPACE.get() {
            return Ok(space);
        }
        let size = Self::capacity();
        let data_size = size / 4;
        let space = Self {
            memory: ExecutableMemory::new(size, data_size)?,
            size,
            code: [FreeRanges::new(0..size / 2), FreeRanges::new(size / 2..size)],
            data: FreeRanges::new(size / GRANULE * size_of::<u16>()..data_size),
            writes: AtomicUsize::new(0),
            used: AtomicUsize::new(0),
        };
        Ok(SPACE.get_or_init(|| space))
    }

    /// The most bytes that code can take.
    pub fn capacity() -> usize {
        // The code is mapped twice, and the data takes a quarter of its size.
        (ijen_runtime::reservation(576 << 20) / 9 * 4).next_multiple_of(1 << 20)
    }

    /// The bytes that code takes now.
    pub fn used() -> usize {
        SPACE.get().map_or(0, |space| space.used.load(Relaxed))
    }

    /// The addresses at which code runs. There are none before the space is reserved.
    pub fn addresses() -> Range<usize> {
        SPACE.get().map_or(0..0, |space| space.memory.address()..space.memory.address() + space.size)
    }

    fn distance_cell(&self, offset: usize) -> *mut u16 {
        std::ptr::with_exposed_provenance_mut::<u16>(self.memory.data_address()).wrapping_add(offset / GRANULE)
    }

    /// Room for this many bytes of code; `None` if the space is full.
    pub fn allocate(&'static self, length: usize, lifetime: Lifetime) -> Option<CodeBlock> {
        let length = Some((HEADER + length).next_multiple_of(GRANULE)).filter(|&length| length <= MAX_BLOCK)?;
        let range = self.code[lifetime as usize].lock().take(length)?;
        self.used.fetch_add(length, Relaxed);
        for (distance, offset) in range.clone().step_by(GRANULE).enumerate() {
            // SAFETY: the table has a cell for each granule, and only a block's owner uses its cells.
            unsafe { self.distance_cell(offset).write(distance as u16) };
        }
        Some(CodeBlock { space: self, range, lifetime })
    }

    /// This many words of zeros; `None` if the space is full.
    pub fn allocate_data(&'static self, words: usize) -> Option<DataBlock> {
        let range = self.data.lock().take((words.max(1) * size_of::<u32>()).next_multiple_of(16))?;
        let block = DataBlock { space: self, range };
        for word in block.words() {
            word.store(0, Relaxed);
        }
        Some(block)
    }

    /// What was given as the owner of the block that has an address, and where its code starts. `None` outside the space.
    ///
    /// # Safety
    /// If the address is in the space, it is in a block that has been filled.
    #[inline]
    pub(crate) unsafe fn owner_of(address: usize) -> Option<(usize, usize)> {
        let space = SPACE.get()?;
        let offset = Some(address.wrapping_sub(space.memory.address())).filter(|&offset| offset < space.size)?;
        // SAFETY: the caller's promise.
        unsafe {
            let distance = usize::from(space.distance_cell(offset).read());
            let code = address - offset % GRANULE - distance * GRANULE + HEADER;
            Some((std::ptr::with_exposed_provenance::<usize>(code).sub(1).read(), code))
        }
    }

    fn count_write(&self) {
        if self.writes.fetch_add(1, Relaxed) % RELEASE_PERIOD == RELEASE_PERIOD - 1 {
            self.memory.release_writable_view();
        }
    }

    /// Stops the pages that have been written from counting twice as resident.
    pub fn trim(&self) {
        if self.writes.swap(0, Relaxed) != 0 {
            self.memory.release_writable_view();
        }
    }
}

/// Executable memory, which is freed when this is dropped.
pub struct CodeBlock {
    space: &'static CodeSpace,
    range: Range<usize>,
    lifetime: Lifetime,
}

impl CodeBlock {
    /// The address of the code, which is a multiple of 16.
    #[inline]
    pub fn address(&self) -> usize {
        self.space.memory.address() + self.range.start + HEADER
    }

    /// The most bytes of code that it holds.
    pub fn size(&self) -> usize {
        self.range.len() - HEADER
    }

    /// # Safety
    /// No thread is running these bytes.
    pub(crate) unsafe fn write(&self, offset: isize, bytes: &[u8]) {
        let start = (self.range.start + HEADER).wrapping_add_signed(offset);
        assert!(self.range.start <= start && start + bytes.len() <= self.range.end);
        // SAFETY: the range is this block's, and the rest is the caller's promise.
        unsafe { self.space.memory.write(start, bytes) };
        self.space.count_write();
    }

    /// Replaces four bytes of the code, unless they have this value already.
    ///
    /// # Safety
    /// As for [`ExecutableMemory::patch`].
    pub unsafe fn patch(&self, offset: u32, value: u32) {
        let start = self.range.start + HEADER + offset as usize;
        assert!(start + size_of::<u32>() <= self.range.end);
        // SAFETY: the bytes are this block's, and the rest is the caller's promise.
        unsafe {
            if std::ptr::with_exposed_provenance::<u32>(self.address() + offset as usize).read_unaligned() != value {
                self.space.memory.patch(start, value);
                self.space.count_write();
            }
        }
    }
}

impl Drop for CodeBlock {
    fn drop(&mut self) {
        const NEAR: usize = 4096;
        self.space.used.fetch_sub(self.range.len(), Relaxed);
        let mut ranges = self.space.code[self.lifetime as usize].lock();
        let free = ranges.give(self.range.clone());
        let touched = free.start.max(self.range.start.saturating_sub(NEAR))..free.end.min(self.range.end + NEAR);
        // SAFETY: the range is free, and stays so while the lock is held.
        unsafe { self.space.memory.discard(touched) };
    }
}

/// Words that compiled code reads and writes, which are freed when this is dropped.
pub struct DataBlock {
    space: &'static CodeSpace,
    range: Range<usize>,
}

impl DataBlock {
    /// The address of the first word.
    pub fn address(&self) -> usize {
        self.space.memory.data_address() + self.range.start
    }

    /// At least as many words as were asked for.
    pub fn words(&self) -> &[AtomicU32] {
        // SAFETY: the range is mapped, aligned and this block's own.
        unsafe { std::slice::from_raw_parts(std::ptr::with_exposed_provenance(self.address()), self.range.len() / 4) }
    }
}

impl Drop for DataBlock {
    fn drop(&mut self) {
        self.space.data.lock().give(self.range.clone());
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_full_space_refuses_code_until_neighbours_are_freed() {
        let space = CodeSpace::get().unwrap();
        let length = space.size / 256;
        let allocate = |length: usize| space.allocate(length - HEADER, Lifetime::Lasting);
        let mut blocks: Vec<_> = std::iter::from_fn(|| allocate(length)).take(200).collect();
        assert_eq!(blocks.len(), 128);
        blocks.remove(7);
        blocks.remove(8);
        assert!(allocate(2 * length).is_none());
        blocks.remove(7);
        assert!(allocate(3 * length).is_some());
    }
}
