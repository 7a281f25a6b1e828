//! Blocks of memory, inside or outside the heap.

use std::ops::{ControlFlow, Range};
use std::sync::atomic::Ordering::SeqCst;
use std::sync::atomic::fence;

use ijen_binding::{Bindings, Unused, intrinsics};
use ijen_os::fault::skipped_accesses;
use ijen_os::memory;
use ijen_runtime::Obj;

use super::UNSAFE;
use super::address::{Address, Word};
use crate::view::mismatch;

/// Bulk operations look for a missing page of a mapped file after this many bytes, since each access there takes a
/// signal.
const CHUNK: usize = 256 << 10;
/// No page is smaller.
const MIN_PAGE: usize = 4 << 10;

/// The Java wrappers have refused negative sizes, and turn an address of 0 into an `OutOfMemoryError`.
pub(crate) const MEMORY: Bindings = Bindings {
    class: UNSAFE,
    natives: &[],
    intrinsics: intrinsics![
        "allocateMemory0" => |_this: Unused, size: i64| reallocate(0, size),
        "reallocateMemory0" => |_this: Unused, address: i64, size: i64| reallocate(address, size),
        "freeMemory0" => |_this: Unused, address: i64| free(address),
        "setMemory0" => |_this: Unused, address: Address, size: i64, value: i8| fill(address, size, value),
        "copyMemory0" => |_this: Unused, from: Address, to: Address, size: i64| copy(from, to, size),
        "copySwapMemory0" => |_this: Unused, from: Address, to: Address, size: i64, width: i64| match width {
            2 => copy_swapped::<i16>(from, to, size),
            4 => copy_swapped::<i32>(from, to, size),
            _ => copy_swapped::<i64>(from, to, size),
        },
        "writeback0" => |_this: Unused, address: i64| write_back(Address::at(None, address)),
        "writebackPreSync0" => |_this: Unused| fence(SeqCst),
        "writebackPostSync0" => |_this: Unused| fence(SeqCst),
        "getLoadAverage0" => |_this: Unused, averages: Obj, count: usize| load_averages(averages, count),
    ],
};

/// `vectorizedMismatch` returns the index of the first difference, or else the complement of the number of elements
/// that are left for the caller to compare.
pub(crate) const MISMATCH: Bindings = Bindings {
    class: "jdk/internal/util/ArraysSupport",
    natives: &[],
    intrinsics: intrinsics![
        "vectorizedMismatch(Ljava/lang/Object;JLjava/lang/Object;JII)" =>
            |a: Address, b: Address, count: usize, shift: u32| {
                let size = count.checked_shl(shift).filter(|&size| size > 0)?;
                find_mismatch(a, b, size).map_or(!0, |offset| (offset >> shift) as i32)
            },
    ],
};

fn reallocate(address: i64, size: i64) -> i64 {
    // SAFETY: the caller of `Unsafe` passes 0 or a block that this function gave it.
    unsafe { memory::realloc(Address::at(None, address).0.cast(), size as usize) }.expose_provenance() as i64
}

fn free(address: i64) {
    // SAFETY: the caller of `Unsafe` passes a block that `reallocate` gave it.
    unsafe { memory::free(Address::at(None, address).0.cast()) }
}

/// Calls `work` for each chunk of `0..size`, until it breaks or an access has faulted on a missing page.
#[inline(always)]
fn for_each_chunk<T>(size: usize, backward: bool, mut work: impl FnMut(Range<usize>) -> ControlFlow<T>) -> Option<T> {
    if size <= CHUNK {
        return work(0..size).break_value();
    }
    let skipped = skipped_accesses();
    let count = size.div_ceil(CHUNK);
    for index in 0..count {
        let start = CHUNK * if backward { count - 1 - index } else { index };
        let result = work(start..size.min(start + CHUNK)).break_value();
        if result.is_some() || skipped_accesses() != skipped {
            return result;
        }
    }
    None
}

/// How many of `size` bytes come before the first missing page.
#[inline(always)]
pub(crate) fn readable_length(start: *const u8, size: usize) -> usize {
    let skipped = skipped_accesses();
    let mut offset = 0;
    while offset < size {
        let byte = start.wrapping_add(offset);
        // SAFETY: the caller of `Unsafe` vouches for the range.
        unsafe { byte.read_volatile() };
        if skipped_accesses() != skipped {
            return offset;
        }
        offset += MIN_PAGE - byte.addr() % MIN_PAGE;
    }
    size
}

fn find_mismatch(a: Address, b: Address, size: usize) -> Option<usize> {
    for_each_chunk(size, false, |chunk| {
        // SAFETY: the Java body reads the same ranges through `Unsafe`.
        let [a, b] =
            [a, b].map(|address| unsafe { std::slice::from_raw_parts(address.0.add(chunk.start), chunk.len()) });
        mismatch(a, b).map_or(ControlFlow::Continue(()), |offset| ControlFlow::Break(chunk.start + offset))
    })
}

fn fill(address: Address, size: i64, value: i8) {
    for_each_chunk::<()>(size as usize, false, |chunk| {
        // SAFETY: the caller of `Unsafe` vouches for the range.
        unsafe { address.0.add(chunk.start).write_bytes(value.cast_unsigned(), chunk.len()) };
        ControlFlow::Continue(())
    });
}

/// Copies between ranges that may overlap, calling `copy_part` for each chunk. It stops before a missing page of the
/// source, so that the target gets no bytes that were never there.
#[inline(always)]
fn copy_with(from: Address, to: Address, size: i64, copy_part: impl Fn(Address, Address, usize)) {
    let backward = to.0.addr().wrapping_sub(from.0.addr()) < size as usize;
    for_each_chunk::<()>(size as usize, backward, |chunk| {
        let [from, to] = [from, to].map(|address| Address(address.0.wrapping_add(chunk.start)));
        copy_part(from, to, readable_length(from.0, chunk.len()));
        ControlFlow::Continue(())
    });
}

#[inline(always)]
fn copy(from: Address, to: Address, size: i64) {
    // SAFETY: the caller of `Unsafe` vouches for both ranges.
    copy_with(from, to, size, |from, to, size| unsafe { ijen_heap::move_bytes(from.0, to.0, size) });
}

fn copy_swapped<T: Word>(from: Address, to: Address, size: i64) {
    copy_with(from, to, size, |from, to, size| {
        let swap = |index: usize| {
            let offset = index * size_of::<T>();
            let value = Address(from.0.wrapping_add(offset)).read::<T>();
            Address(to.0.wrapping_add(offset)).write(value.reversed_if(cfg!(target_endian = "little")));
        };
        let indexes = 0..size / size_of::<T>();
        if to.0 <= from.0 {
            for index in indexes {
                swap(index);
            }
        } else {
            for index in indexes.rev() {
                swap(index);
            }
        }
    });
}

/// Writes a cache line back to memory, for `MappedByteBuffer.force` on persistent memory.
#[cfg(target_arch = "x86_64")]
fn write_back(line: Address) {
    // SAFETY: the caller of `Unsafe` vouches for the address.
    unsafe { std::arch::x86_64::_mm_clflush(line.0) }
}

#[cfg(target_arch = "aarch64")]
fn write_back(line: Address) {
    // SAFETY: the caller of `Unsafe` vouches for the address.
    unsafe { std::arch::asm!("dc cvac, {}", in(reg) line.0, options(nostack)) }
}

/// Fills a `double[]` with the system's load averages, and returns their number, or -1.
fn load_averages(array: Obj<'_>, count: usize) -> i32 {
    let Some(averages) = ijen_os::limits::load_averages() else { return -1 };
    let count = count.min(averages.len()).min(array.len());
    array.write_elements(0, &averages[..count]);
    count as i32
}
