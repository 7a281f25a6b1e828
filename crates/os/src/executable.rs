//! Memory for machine code. It is mapped twice, so that no address is both writable and executable.

use std::ffi::c_void;
use std::{io, ptr};

/// A writable and an executable view of the same pages, which cost nothing until they are touched.
pub struct ExecutableMemory {
    writable: *mut c_void,
    executable: *mut c_void,
    size: usize,
    data_size: usize,
}

// SAFETY: the pages are written only by `write`, whose caller synchronizes.
unsafe impl Send for ExecutableMemory {}
// SAFETY: as above.
unsafe impl Sync for ExecutableMemory {}

fn check_mapped(address: *mut c_void) -> io::Result<*mut c_void> {
    if address == libc::MAP_FAILED { Err(io::Error::last_os_error()) } else { Ok(address) }
}

impl ExecutableMemory {
    /// Maps `size` bytes for code, and `data_size` bytes after the executable view for what code reads and writes.
    /// Anonymous memory needs no file descriptor, and is what `perf` looks up in its map of names.
    pub fn new(size: usize, data_size: usize) -> io::Result<Self> {
        let map = |size, sharing| {
            let flags = sharing | libc::MAP_ANONYMOUS | libc::MAP_NORESERVE;
            // SAFETY: the mapping is new.
            check_mapped(unsafe { libc::mmap(ptr::null_mut(), size, libc::PROT_READ | libc::PROT_WRITE, flags, -1, 0) })
        };
        let writable = map(size, libc::MAP_SHARED)?;
        let executable = map(size + data_size, libc::MAP_PRIVATE).inspect_err(|_| {
            // SAFETY: nothing else knows of the first mapping.
            unsafe { libc::munmap(writable, size) };
        })?;
        let memory = Self { writable, executable, size, data_size };
        // SAFETY: both mappings are new. With an old size of 0, `mremap` maps shared pages a second time.
        unsafe {
            check_mapped(libc::mremap(writable, 0, size, libc::MREMAP_MAYMOVE | libc::MREMAP_FIXED, executable))?;
            let is_executable = libc::mprotect(executable, size, libc::PROT_READ | libc::PROT_EXEC) == 0;
            if is_executable { Ok(memory) } else { Err(io::Error::last_os_error()) }
        }
    }

    /// The address of the data, which starts zeroed.
    pub fn data_address(&self) -> usize {
        self.address() + self.size
    }

    /// Stores four bytes of code with one write, which a thread that runs them sees whole or not at all.
    ///
    /// # Safety
    /// The code is right with either value. If a thread may be running it, the bytes lie within an aligned 16.
    pub unsafe fn patch(&self, offset: usize, value: u32) {
        #[repr(C, packed)]
        struct Unaligned(u32);
        assert!(offset < self.size - size_of::<u32>());
        // SAFETY: the range is within the mapping.
        unsafe { self.writable.byte_add(offset).cast::<Unaligned>().write_volatile(Unaligned(value)) };
    }

    /// Gives the whole pages of a range of code back to the system.
    ///
    /// # Safety
    /// Nothing uses the range.
    pub unsafe fn discard(&self, range: std::ops::Range<usize>) {
        const PAGE: usize = 4096;
        let start = range.start.next_multiple_of(PAGE);
        if let Some(length @ 1..) = (range.end.min(self.size) / PAGE * PAGE).checked_sub(start) {
            // SAFETY: the caller's promise.
            unsafe { libc::madvise(self.writable.byte_add(start), length, libc::MADV_REMOVE) };
        }
    }

    /// The address of the executable view.
    pub fn address(&self) -> usize {
        self.executable.expose_provenance()
    }

    /// Stores `code` at `offset`. It does not flush the instruction cache, which x86-64 keeps coherent.
    ///
    /// # Safety
    /// No thread runs or writes that range meanwhile.
    pub unsafe fn write(&self, offset: usize, code: &[u8]) {
        assert!(offset <= self.size && code.len() <= self.size - offset);
        // SAFETY: the range is within the mapping, and the caller's alone.
        unsafe { self.writable.cast::<u8>().add(offset).copy_from_nonoverlapping(code.as_ptr(), code.len()) };
    }

    /// Stops the pages that have been written from counting twice as resident.
    pub fn release_writable_view(&self) {
        // SAFETY: the pages are shared, so they keep their content.
        unsafe { libc::madvise(self.writable, self.size, libc::MADV_DONTNEED) };
    }
}

impl Drop for ExecutableMemory {
    fn drop(&mut self) {
        for (view, size) in [(self.writable, self.size), (self.executable, self.size + self.data_size)] {
            // SAFETY: `new` has mapped it.
            unsafe { libc::munmap(view, size) };
        }
    }
}
