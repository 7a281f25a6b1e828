//! Pages, and the C library's heap.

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

/// Gives the free memory of the C library's heap back to the system.
pub fn trim_allocator() {
    // SAFETY: it has no preconditions.
    unsafe { libc::malloc_trim(0) };
}
