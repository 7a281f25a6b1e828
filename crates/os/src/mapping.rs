//! Reserved address space, such as the Java heap and its side tables.

use std::fs::File;
use std::io;
use std::ops::Range;
use std::os::fd::AsRawFd;
use std::sync::atomic::AtomicUsize;
use std::sync::atomic::Ordering::Relaxed;

/// A multiple of every page size in use.
pub const MAX_PAGE_SIZE: usize = 64 << 10;

/// False under Miri, which has plain anonymous mappings but no advice about their pages.
const HAS_KERNEL: bool = !cfg!(miri);

/// Private zeroed memory that costs nothing until it is touched.
pub struct Mapping {
    start: *mut u8,
    len: usize,
    /// How many bytes at the start come from a file. Dropping one of their pages would bring back its content.
    overlaid: AtomicUsize,
}

// SAFETY: a mapping only hands out raw pointers; whoever reads or writes through them synchronizes.
unsafe impl Send for Mapping {}
// SAFETY: as above.
unsafe impl Sync for Mapping {}

impl Mapping {
    /// Reserves `len` bytes at an address of the system's choice.
    pub fn new(len: usize) -> io::Result<Self> {
        Self::near(0, len)
    }

    /// Reserves `len` bytes, at `address` if that is free.
    pub fn near(address: usize, len: usize) -> io::Result<Self> {
        let flags = libc::MAP_PRIVATE | libc::MAP_ANONYMOUS | if HAS_KERNEL { libc::MAP_NORESERVE } else { 0 };
        // SAFETY: an anonymous mapping at an address of the kernel's choice affects no existing memory.
        let start = unsafe {
            libc::mmap(std::ptr::without_provenance_mut(address), len, libc::PROT_READ | libc::PROT_WRITE, flags, -1, 0)
        };
        if start == libc::MAP_FAILED {
            return Err(io::Error::last_os_error());
        }
        Ok(Self { start: start.cast(), len, overlaid: AtomicUsize::new(0) })
    }

    /// Replaces the first `len` bytes with a private copy of the start of `file`, made page by page as they are written.
    ///
    /// # Safety
    /// Nothing is using the mapping, and the file keeps its first `len` bytes.
    pub unsafe fn overlay(&self, file: &File, len: usize) -> io::Result<()> {
        assert!(len <= self.len);
        let access = libc::PROT_READ | libc::PROT_WRITE;
        let flags = libc::MAP_PRIVATE | libc::MAP_FIXED;
        // SAFETY: only pages of this mapping are replaced.
        if unsafe { libc::mmap(self.start.cast(), len, access, flags, file.as_raw_fd(), 0) } == libc::MAP_FAILED {
            return Err(io::Error::last_os_error());
        }
        self.overlaid.store(len, Relaxed);
        Ok(())
    }

    /// The size in bytes.
    #[inline(always)]
    pub fn size(&self) -> usize {
        self.len
    }

    /// The address of the first byte.
    #[inline(always)]
    pub fn start<T>(&self) -> *mut T {
        self.start.cast()
    }

    /// Sets every byte of `range`, which may be empty or reversed, to `value`.
    ///
    /// # Safety
    /// Nothing else may be using the range.
    #[inline]
    pub unsafe fn fill(&self, range: Range<usize>, value: u8) {
        if range.start < range.end {
            assert!(range.end <= self.len);
            // SAFETY: the range is inside the mapping, and the caller owns it.
            unsafe { self.start.add(range.start).write_bytes(value, range.end - range.start) };
        }
    }

    /// Zeroes `range` and gives its whole pages back to the system.
    ///
    /// # Safety
    /// Nothing else may be using the range.
    pub unsafe fn release(&self, range: Range<usize>) {
        let skew = self.start.addr() % MAX_PAGE_SIZE;
        let first = (range.start.max(self.overlaid.load(Relaxed)) + skew).next_multiple_of(MAX_PAGE_SIZE) - skew;
        let last = ((range.end + skew) / MAX_PAGE_SIZE * MAX_PAGE_SIZE).saturating_sub(skew);
        assert!(range.end <= self.len);
        // SAFETY: the pages lie inside the range, which the caller owns.
        unsafe {
            // The kernel refuses to drop locked pages, which then have to be written.
            if HAS_KERNEL
                && first < last
                && libc::madvise(self.start.add(first).cast(), last - first, libc::MADV_DONTNEED) == 0
            {
                self.fill(range.start..first, 0);
                self.fill(last..range.end, 0);
            } else {
                self.fill(range, 0);
            }
        }
    }

    /// Makes the first `len` bytes resident.
    ///
    /// # Safety
    /// They are zero, and nothing else is using them.
    pub unsafe fn touch(&self, len: usize) {
        const MIN_PAGE_SIZE: usize = 4 << 10;
        assert!(len <= self.len);
        for offset in (0..len).step_by(MIN_PAGE_SIZE) {
            // SAFETY: the byte is inside the mapping, and keeps its value.
            unsafe { self.start.add(offset).write_volatile(0) };
        }
    }

    /// Allows or forbids all access to a range of whole pages. The system never makes a forbidden page resident.
    ///
    /// # Safety
    /// Nothing uses the range while it is inaccessible.
    pub unsafe fn set_accessible(&self, range: Range<usize>, is_accessible: bool) -> io::Result<()> {
        assert!(range.start <= range.end && range.end <= self.len);
        let access = if is_accessible { libc::PROT_READ | libc::PROT_WRITE } else { libc::PROT_NONE };
        // SAFETY: the range is inside the mapping, and the rest is the caller's promise.
        if HAS_KERNEL && unsafe { libc::mprotect(self.start.add(range.start).cast(), range.len(), access) } != 0 {
            return Err(io::Error::last_os_error());
        }
        Ok(())
    }

    /// Asks for huge pages from now on. The system is free to ignore that.
    pub fn prefer_huge_pages(&self) {
        if HAS_KERNEL {
            // SAFETY: the advice covers exactly this mapping and changes none of its content.
            unsafe { libc::madvise(self.start.cast(), self.len, libc::MADV_HUGEPAGE) };
        }
    }

    /// Asks for the pages of `range` to be made resident. Other threads may be using them.
    pub fn prefault(&self, range: Range<usize>) {
        assert!(range.end <= self.len);
        let first = (self.start.addr() + range.start).next_multiple_of(MAX_PAGE_SIZE) - self.start.addr();
        if HAS_KERNEL && first < range.end {
            // SAFETY: the range is inside the mapping, and the advice changes none of its content.
            unsafe { libc::madvise(self.start.add(first).cast(), range.end - first, libc::MADV_POPULATE_WRITE) };
        }
    }
}

impl Drop for Mapping {
    fn drop(&mut self) {
        // SAFETY: this is the mapping that `new` made, and nothing borrows it any more.
        unsafe { libc::munmap(self.start.cast(), self.len) };
    }
}
