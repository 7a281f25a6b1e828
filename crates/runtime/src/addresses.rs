//! The limit on the process's addresses (`ulimit -v`), which reserved memory counts against though it is untouched.

use std::sync::LazyLock;

use memmap2::MmapMut;

/// What new threads and classes leave free, since a failure of Rust's allocator ends the process.
const SPARE: usize = 16 << 20;

/// The most bytes that the process may map, if there is such a limit.
pub fn address_limit() -> Option<usize> {
    static LIMIT: LazyLock<libc::rlim_t> = LazyLock::new(|| {
        let mut limit = libc::rlimit { rlim_cur: libc::RLIM_INFINITY, rlim_max: libc::RLIM_INFINITY };
        // SAFETY: the pointer is to a local of the right type, which a failure leaves as it is.
        unsafe { libc::getrlimit(libc::RLIMIT_AS, &mut limit) };
        limit.rlim_cur
    });
    (*LIMIT != libc::RLIM_INFINITY).then_some(*LIMIT as usize)
}

/// How many bytes to reserve for a table that should have `wanted`: no more than a 64th of the limit.
pub fn reservation(wanted: usize) -> usize {
    address_limit().map_or(wanted, |limit| wanted.min(1 << (limit / 64).max(1 << 20).ilog2()))
}

/// Whether `size` more bytes would leave the VM enough to go on.
pub(crate) fn can_spare(size: usize) -> bool {
    address_limit().is_none() || MmapMut::map_anon(size + SPARE).is_ok()
}
