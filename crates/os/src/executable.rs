//! Memory for machine code. It is mapped twice, so that no address is both writable and executable.

use std::ffi::c_void;
use std::{io, ptr};

/// A writable and an executable view of the same pages, which cost nothing until they are touched.
pub struct ExecutableMemory {
    writable: *mut c_void,
    executable: *mut c_void,
    size: usize,
}

// SAFETY: the pages are written only by `write`, whose caller synchronizes.
unsafe impl Send for ExecutableMemory {}
// SAFETY: as above.
unsafe impl Sync for ExecutableMemory {}

fn check_mapped(address: *mut c_void) -> io::Result<*mut c_void> {
    if address == libc::MAP_FAILED { Err(io::Error::last_os_error()) } else { Ok(address) }
}

impl ExecutableMemory {
    /// Maps `size` bytes. Anonymous memory needs no file descriptor, and is what `perf` looks up in its map of names.
    pub fn new(size: usize) -> io::Result<Self> {
        let flags = libc::MAP_SHARED | libc::MAP_ANONYMOUS | libc::MAP_NORESERVE;
        // SAFETY: both mappings are new. With an old size of 0, `mremap` maps shared pages a second time.
        unsafe {
            let writable =
                check_mapped(libc::mmap(ptr::null_mut(), size, libc::PROT_READ | libc::PROT_WRITE, flags, -1, 0))?;
            let executable = match check_mapped(libc::mremap(writable, 0, size, libc::MREMAP_MAYMOVE)) {
                Ok(address) => address,
                Err(error) => {
                    libc::munmap(writable, size);
                    return Err(error);
                }
            };
            let memory = Self { writable, executable, size };
            let is_executable = libc::mprotect(executable, size, libc::PROT_READ | libc::PROT_EXEC) == 0;
            if is_executable { Ok(memory) } else { Err(io::Error::last_os_error()) }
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
        for view in [self.writable, self.executable] {
            // SAFETY: `new` has mapped it.
            unsafe { libc::munmap(view, self.size) };
        }
    }
}
