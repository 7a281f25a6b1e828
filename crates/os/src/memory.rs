//! Pages, and the C library's heap.

use std::{hint, io, ptr, slice};

pub use libc::{free, malloc, realloc};

use crate::limits;

/// The size of a page in bytes.
pub fn page_size() -> usize {
    limits::sysconf(libc::_SC_PAGESIZE) as usize
}

/// Where addresses are limited, makes all threads share one heap of the C library, since each would reserve 64 MB.
///
/// The other parameters are best left alone: setting one stops the library from adapting its thresholds, and padding
/// keeps freed memory resident in each thread's heap.
pub fn fit_allocator_to_limit() {
    if limits::address_space().is_some() {
        // SAFETY: `mallopt` has no preconditions.
        unsafe { libc::mallopt(libc::M_ARENA_MAX, 1) };
    }
}

/// Makes room in the calling thread's heap of the C library, without making it resident.
///
/// The library grows such a heap with a system call for each page, which takes up to a tenth of a short job. Pages that
/// were once part of the heap stay writable, so it grows into those for nothing.
pub(crate) fn reserve_thread_heap() {
    const BLOCK: usize = 1 << 20;
    const BLOCKS: usize = 48;
    let block = || hint::black_box(Vec::<u8>::with_capacity(BLOCK));
    // The first block of this size is mapped apart. Freeing it makes the library take later ones from the heap.
    drop(block());
    drop([(); BLOCKS].map(|()| block()));
}

/// Gives the free memory of the C library's heap back to the system.
pub fn trim_allocator() {
    // SAFETY: it has no preconditions.
    unsafe { libc::malloc_trim(0) };
}

/// The bytes of the C library's heap that are in use, and those that it holds free.
pub fn allocator_usage() -> (usize, usize) {
    // SAFETY: it has no preconditions. `mallinfo2` would count past 4 GB, but needs glibc 2.33.
    let info = unsafe { libc::mallinfo() };
    let [in_use, free, mapped] =
        [info.uordblks, info.fordblks, info.hblkhd].map(|bytes| bytes.cast_unsigned() as usize);
    (in_use + mapped, free)
}

/// The C library's own account of its heaps, as XML.
pub fn describe_allocator() -> io::Result<String> {
    let mut buffer = ptr::null_mut();
    let mut length = 0;
    // SAFETY: the two variables outlive the stream. Once it is closed they describe a buffer of `malloc`'s, or none.
    unsafe {
        let stream = libc::open_memstream(&raw mut buffer, &raw mut length);
        if stream.is_null() {
            return Err(io::Error::last_os_error());
        }
        let is_written = libc::malloc_info(0, stream) == 0;
        let text = if libc::fclose(stream) == 0 && is_written && !buffer.is_null() {
            Ok(String::from_utf8_lossy(slice::from_raw_parts(buffer.cast(), length)).into_owned())
        } else {
            Err(io::Error::last_os_error())
        };
        free(buffer.cast());
        text
    }
}

/// Gives back the memory that reading a mapped file has taken. Each page is read again at its next use.
///
/// # Safety
/// `mapping` is a whole mapping of a file, and has not been written to.
pub unsafe fn drop_file_pages(mapping: &[u8]) {
    // SAFETY: by the caller's promise, each page comes back as it was.
    unsafe { libc::madvise(mapping.as_ptr().cast_mut().cast(), mapping.len(), libc::MADV_DONTNEED) };
}
