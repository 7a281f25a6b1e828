//! A `memmove` that never tears an element (JLS §17.6), which the C library does not promise.
//!
//! Every move is a power of two wide, no narrower than an element, and is either aligned or at one end of the range. So
//! it holds whole elements, whatever their size.

type Chunk = [u128; 2];

/// From this many bytes on, the C library copies faster, and so do wide vectors.
const LIBRARY_COPY: usize = 256;

/// Like [`move_elements`] where tearing does no harm: for bytes, or while the world is stopped.
///
/// # Safety
/// Both addresses must be valid for `bytes` bytes.
#[inline(always)]
pub unsafe fn move_bytes(from: *const u8, to: *mut u8, bytes: usize) {
    // SAFETY: the caller's promise.
    unsafe { move_range(from, to, bytes, true) }
}

/// Copies `bytes` bytes between ranges that may overlap.
///
/// # Safety
/// Both addresses must be valid for `bytes` bytes.
#[inline(always)]
pub unsafe fn move_elements(from: *const u8, to: *mut u8, bytes: usize) {
    // SAFETY: the caller's promise.
    unsafe { move_range(from, to, bytes, false) }
}

/// [`move_bytes`] if `may_tear`, and otherwise [`move_elements`].
///
/// # Safety
/// Both addresses must be valid for `bytes` bytes.
#[inline(always)]
pub(crate) unsafe fn move_range(from: *const u8, to: *mut u8, bytes: usize, may_tear: bool) {
    // SAFETY: each move stays within `bytes`.
    unsafe {
        match bytes {
            65.. => move_long(from, to, bytes, may_tear),
            32.. => move_ends::<Chunk>(from, to, bytes),
            16.. => move_ends::<[u64; 2]>(from, to, bytes),
            8.. => move_ends::<u64>(from, to, bytes),
            4.. => move_ends::<u32>(from, to, bytes),
            2.. => move_ends::<u16>(from, to, bytes),
            1 => *to = *from,
            0 => {}
        }
    }
}

/// Copies a range of between one and two `T` as its first and its last.
#[inline(always)]
unsafe fn move_ends<T>(from: *const u8, to: *mut u8, bytes: usize) {
    let last = bytes - size_of::<T>();
    // SAFETY: the range holds at least one `T`.
    unsafe {
        let head = from.cast::<T>().read_unaligned();
        let tail = from.add(last).cast::<T>().read_unaligned();
        to.cast::<T>().write_unaligned(head);
        to.add(last).cast::<T>().write_unaligned(tail);
    }
}

#[inline(never)]
unsafe fn move_long(from: *const u8, to: *mut u8, bytes: usize, may_tear: bool) {
    if may_tear && bytes >= LIBRARY_COPY {
        // SAFETY: the caller passes valid ranges.
        return unsafe { std::ptr::copy(from, to, bytes) };
    }
    #[cfg(target_arch = "x86_64")]
    if bytes >= LIBRARY_COPY && is_x86_feature_detected!("avx2") {
        #[target_feature(enable = "avx2")]
        unsafe fn with_avx2(from: *const u8, to: *mut u8, bytes: usize) {
            // SAFETY: the caller passes valid ranges.
            unsafe { move_chunks::<std::arch::x86_64::__m256i>(from, to, bytes) }
        }
        // SAFETY: the processor has the feature, and the caller passes valid ranges.
        return unsafe { with_avx2(from, to, bytes) };
    }
    // SAFETY: the caller passes valid ranges.
    unsafe { move_chunks::<Chunk>(from, to, bytes) }
}

/// Copies a range of more than one `T`. The stores between its first and its last are aligned.
#[inline(always)]
unsafe fn move_chunks<T>(from: *const u8, to: *mut u8, bytes: usize) {
    // SAFETY: every offset below is at most `last`.
    let read = |offset: usize| unsafe { from.add(offset).cast::<T>().read_unaligned() };
    // SAFETY: as above.
    let write = |offset: usize, chunk: T| unsafe { to.add(offset).cast::<T>().write_unaligned(chunk) };
    let size = size_of::<T>();
    let (second, last) = (size - to.addr() % size, bytes - size);
    let offsets = (0..(bytes - second) / size).map(|step| second + step * size);
    // The loop may overwrite the ends, and they may overwrite what it reads.
    let (head, tail) = (read(0), read(last));
    if to.addr().wrapping_sub(from.addr()) >= bytes {
        for offset in offsets {
            write(offset, read(offset));
        }
    } else {
        for offset in offsets.rev() {
            write(offset, read(offset));
        }
    }
    write(0, head);
    write(last, tail);
}
