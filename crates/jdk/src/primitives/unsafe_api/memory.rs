//! Blocks of memory, inside or outside the heap.

use std::sync::atomic::Ordering::SeqCst;
use std::sync::atomic::fence;

use ijen_runtime::Obj;

use super::UNSAFE;
use super::place::{Place, Word};
use crate::binding::{Bindings, Unused};
use crate::primitives::intrinsics;
use crate::primitives::view::mismatch;

/// The Java wrappers have refused negative sizes, and turn an address of 0 into an `OutOfMemoryError`.
pub(crate) const MEMORY: Bindings = Bindings {
    class: UNSAFE,
    natives: &[],
    intrinsics: intrinsics![
        "allocateMemory0" => |_this: Unused, size: i64| reallocate(0, size),
        "reallocateMemory0" => |_this: Unused, address: i64, size: i64| reallocate(address, size),
        "freeMemory0" => |_this: Unused, address: i64| free(address),
        "setMemory0" => |_this: Unused, place: Place, size: i64, value: i8| fill(place, size, value),
        "copyMemory0" => |_this: Unused, from: Place, to: Place, size: i64| copy(from, to, size),
        "copySwapMemory0" => |_this: Unused, from: Place, to: Place, size: i64, width: i64| match width {
            2 => copy_swapped::<i16>(from, to, size),
            4 => copy_swapped::<i32>(from, to, size),
            _ => copy_swapped::<i64>(from, to, size),
        },
        "writeback0" => |_this: Unused, address: i64| write_back(Place::at(None, address)),
        "writebackPreSync0" => |_this: Unused| fence(SeqCst),
        "writebackPostSync0" => |_this: Unused| fence(SeqCst),
        "getLoadAverage0" => |_this: Unused, averages: Obj, count: usize| load_averages(averages, count),
    ],
};

/// The result for no difference is the complement of the number of elements left for the caller to compare.
pub(crate) const MISMATCH: Bindings = Bindings {
    class: "jdk/internal/util/ArraysSupport",
    natives: &[],
    intrinsics: intrinsics![
        "vectorizedMismatch(Ljava/lang/Object;JLjava/lang/Object;JII)" => |a: Place, b: Place, count: usize, shift: u32| {
            let size = count.checked_shl(shift).filter(|&size| size > 0)?;
            // SAFETY: the Java body reads the same ranges through `Unsafe`.
            let [a, b] = [a, b].map(|place| unsafe { std::slice::from_raw_parts(place.0, size) });
            mismatch(a, b).map_or(!0, |offset| (offset >> shift) as i32)
        },
    ],
};

fn reallocate(address: i64, size: i64) -> i64 {
    // SAFETY: the caller of `Unsafe` passes 0 or a block that this function gave it.
    unsafe { libc::realloc(Place::at(None, address).0.cast(), size as usize) }.expose_provenance() as i64
}

fn free(address: i64) {
    // SAFETY: the caller of `Unsafe` passes a block that `reallocate` gave it.
    unsafe { libc::free(Place::at(None, address).0.cast()) }
}

fn fill(place: Place, size: i64, value: i8) {
    // SAFETY: the caller of `Unsafe` vouches for the range.
    unsafe { place.0.write_bytes(value.cast_unsigned(), size as usize) }
}

fn copy(from: Place, to: Place, size: i64) {
    // SAFETY: the caller of `Unsafe` vouches for both ranges.
    unsafe { from.0.copy_to(to.0, size as usize) }
}

fn copy_swapped<T: Word>(from: Place, to: Place, size: i64) {
    let swap = |offset| {
        let value = Place(from.0.wrapping_add(offset)).read::<T>();
        Place(to.0.wrapping_add(offset)).write(value.reversed_if(cfg!(target_endian = "little")));
    };
    let offsets = (0..size as usize).step_by(size_of::<T>());
    // The ranges may overlap.
    if to.0 <= from.0 { offsets.for_each(swap) } else { offsets.rev().for_each(swap) }
}

#[cfg(target_arch = "x86_64")]
fn write_back(line: Place) {
    // SAFETY: the caller of `Unsafe` vouches for the address.
    unsafe { std::arch::x86_64::_mm_clflush(line.0) }
}

#[cfg(target_arch = "aarch64")]
fn write_back(line: Place) {
    // SAFETY: the caller of `Unsafe` vouches for the address.
    unsafe { std::arch::asm!("dc cvac, {}", in(reg) line.0, options(nostack)) }
}

fn load_averages(array: Obj<'_>, count: usize) -> i32 {
    let mut averages = [0.0; 3];
    // SAFETY: it writes no more values than the buffer holds.
    let found = unsafe { libc::getloadavg(averages.as_mut_ptr(), count.min(averages.len()).min(array.len()) as i32) };
    array.write_elements(0, &averages[..found.max(0) as usize]);
    found
}
