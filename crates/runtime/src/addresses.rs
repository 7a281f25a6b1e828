//! The limit on the process's addresses (`ulimit -v`), which reserved memory counts against though it is untouched.

pub use ijen_os::limits::{address_space as address_limit, reservation};
use memmap2::MmapMut;

/// What new threads and classes leave free, since a failure of Rust's allocator ends the process.
const SPARE: usize = 16 << 20;

/// Whether `size` more bytes would leave the VM enough to go on.
pub(crate) fn can_spare(size: usize) -> bool {
    address_limit().is_none() || MmapMut::map_anon(size + SPARE).is_ok()
}
