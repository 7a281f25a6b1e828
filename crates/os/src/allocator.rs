//! An allocator for the metadata that every start builds.
//!
//! A start spends a fifth of its time on the first touch of small pages, and in `malloc`'s search for room that it does not
//! have. So the first few megabytes come in huge pages, one block after another, and the rest from the system.

use std::alloc::{GlobalAlloc, Layout, System};
use std::cell::{Cell, UnsafeCell};
use std::ptr;
use std::sync::atomic::AtomicUsize;
use std::sync::atomic::Ordering::Relaxed;

const HUGE_PAGE: usize = 2 << 20;
const CAPACITY: usize = 5 * HUGE_PAGE;
/// The size and alignment of every block are multiples of this.
const GRANULE: usize = 16;
/// Larger blocks come from the system.
const MAX_BLOCK: usize = 32 << 10;
/// Blocks of more than this size have coarser size classes, so that they too are used again.
const MAX_SMALL_BLOCK: usize = 2 << 10;
const COARSE_GRANULE: usize = 512;
const SIZE_CLASSES: usize = size_class(MAX_BLOCK).0 + 1;

/// The memory for bump allocation. It has one huge page to spare, so that the used part can be aligned to one.
struct Arena(UnsafeCell<[u8; CAPACITY + HUGE_PAGE]>);

// SAFETY: each byte is in at most one block, which has one owner.
unsafe impl Sync for Arena {}

static ARENA: Arena = Arena(UnsafeCell::new([0; _]));
/// How many bytes of the arena have been handed out.
static USED: AtomicUsize = AtomicUsize::new(0);

thread_local! {
    /// For each size class, the blocks that this thread has freed. Each starts with the address of the next.
    static FREE_LISTS: [Cell<*mut u8>; SIZE_CLASSES] = const { [const { Cell::new(ptr::null_mut()) }; _] };
    /// The bytes that this thread has asked for since the arena ran out, until they are many.
    static OVERFLOW: Cell<usize> = const { Cell::new(0) };
}

/// A global allocator that makes a VM start sooner. A program that embeds one may install it.
pub struct StartupAllocator;

/// The index of the size class for a request of `size` bytes, and the size of its blocks.
#[inline]
const fn size_class(size: usize) -> (usize, usize) {
    if size <= MAX_SMALL_BLOCK {
        (size.div_ceil(GRANULE), size.next_multiple_of(GRANULE))
    } else {
        (MAX_SMALL_BLOCK / GRANULE + size.div_ceil(COARSE_GRANULE), size.next_multiple_of(COARSE_GRANULE))
    }
}

#[inline]
fn arena_start() -> *mut u8 {
    ARENA.0.get().cast::<u8>().map_addr(|address| address.next_multiple_of(HUGE_PAGE))
}

impl StartupAllocator {
    /// Faults in the next huge page, if this allocator is in use. Call it on a thread that would otherwise be idle.
    pub fn prepare() {
        let next = USED.load(Relaxed).next_multiple_of(HUGE_PAGE);
        if (1..CAPACITY).contains(&next) {
            // SAFETY: the page is within the arena, and the advice changes none of its content.
            unsafe { libc::madvise(arena_start().add(next).cast(), 1, libc::MADV_POPULATE_WRITE) };
        }
    }

    /// Withdraws the arena's request for huge pages.
    pub fn avoid_huge_pages() {
        // SAFETY: the range is within the arena, and the advice changes none of its content.
        unsafe { libc::madvise(arena_start().cast(), CAPACITY, libc::MADV_NOHUGEPAGE) };
    }
}

#[inline]
fn is_in_arena(block: *mut u8) -> bool {
    block.addr().wrapping_sub(ARENA.0.get().addr()) < size_of::<Arena>()
}

#[inline]
fn allocate_in_arena(layout: Layout) -> Option<*mut u8> {
    if layout.align() > GRANULE || layout.size() > MAX_BLOCK {
        return None;
    }
    let (class, size) = size_class(layout.size());
    let reused = FREE_LISTS.with(|lists| {
        let list = lists.get(class).filter(|list| !list.get().is_null())?;
        // SAFETY: `dealloc` has written the address of the next block there.
        Some(list.replace(unsafe { list.get().cast::<*mut u8>().read() }))
    });
    if reused.is_some() {
        return reused;
    }
    let bump = |used| Some(used + size).filter(|&used| used <= CAPACITY);
    let Ok(offset) = USED.fetch_update(Relaxed, Relaxed, bump) else {
        count_overflow(size);
        return None;
    };
    let start = arena_start();
    if offset == 0 {
        // SAFETY: the range is within the arena, and the advice changes none of its content.
        unsafe { libc::madvise(start.cast(), CAPACITY, libc::MADV_HUGEPAGE) };
    }
    Some(start.wrapping_add(offset))
}

/// Counts a block for which the arena has no room. A thread that has needed many is likely to need many more.
fn count_overflow(size: usize) {
    const MANY_BYTES: usize = 256 << 10;
    let before = OVERFLOW.get();
    if before < MANY_BYTES {
        OVERFLOW.set(before + size);
        if before + size >= MANY_BYTES {
            crate::memory::reserve_thread_heap();
        }
    }
}

// SAFETY: a block of the arena is aligned, large enough and handed out once until it is freed; all others are `System`'s.
unsafe impl GlobalAlloc for StartupAllocator {
    #[inline]
    unsafe fn alloc(&self, layout: Layout) -> *mut u8 {
        // SAFETY: the caller's promise.
        allocate_in_arena(layout).unwrap_or_else(|| unsafe { System.alloc(layout) })
    }

    unsafe fn alloc_zeroed(&self, layout: Layout) -> *mut u8 {
        let Some(block) = allocate_in_arena(layout) else {
            // SAFETY: the caller's promise.
            return unsafe { System.alloc_zeroed(layout) };
        };
        // SAFETY: the block is new, and has at least that size.
        unsafe { block.write_bytes(0, layout.size()) };
        block
    }

    #[inline]
    unsafe fn dealloc(&self, block: *mut u8, layout: Layout) {
        if !is_in_arena(block) {
            // SAFETY: `System` allocated each block outside the arena.
            return unsafe { System.dealloc(block, layout) };
        }
        FREE_LISTS.with(|lists| {
            if let Some(list) = lists.get(size_class(layout.size()).0) {
                // SAFETY: the block is ours again, and has at least one granule.
                unsafe { block.cast::<*mut u8>().write(list.replace(block)) };
            }
        });
    }

    unsafe fn realloc(&self, block: *mut u8, layout: Layout, size: usize) -> *mut u8 {
        // SAFETY: the caller's promises cover `System`'s blocks and the new layout; a new block is apart from the old.
        unsafe {
            if !is_in_arena(block) {
                return System.realloc(block, layout, size);
            }
            let moved = self.alloc(Layout::from_size_align_unchecked(size, layout.align()));
            if !moved.is_null() {
                moved.copy_from_nonoverlapping(block, layout.size().min(size));
                self.dealloc(block, layout);
            }
            moved
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn blocks_keep_their_content_in_and_past_the_arena() {
        let mut random = fastrand::Rng::with_seed(1);
        let mut blocks = Vec::new();
        for round in 0..30_000 {
            let size = random.usize(1..if round % 50 == 0 { 100_000 } else { 3_000 });
            let layout = Layout::from_size_align(size, 1 << random.u32(..6)).unwrap();
            // SAFETY: each block is used within its layout, and freed once.
            unsafe {
                let holds = |block: *mut u8, size, byte| std::slice::from_raw_parts(block, size) == vec![byte; size];
                let block = StartupAllocator.alloc_zeroed(layout);
                assert!(block.addr().is_multiple_of(layout.align()) && holds(block, size, 0));
                block.write_bytes(round as u8, size);
                blocks.push((block, layout, round as u8));
                if random.bool() {
                    let (block, old, byte) = blocks.swap_remove(random.usize(..blocks.len()));
                    let block = StartupAllocator.realloc(block, old, size);
                    assert!(holds(block, size.min(old.size()), byte));
                    StartupAllocator.dealloc(block, Layout::from_size_align(size, old.align()).unwrap());
                }
            }
        }
        assert!(blocks.iter().any(|&(block, ..)| is_in_arena(block)) && USED.load(Relaxed) > CAPACITY - MAX_BLOCK);
    }
}
