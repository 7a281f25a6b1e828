//! Sorting arrays of numbers, by the standard library's sort, which mispredicts few branches.

use std::cell::Cell;
use std::ops::Range;

use ijen_binding::{Bindings, intrinsics};
use ijen_runtime::Obj;
use smallvec::SmallVec;

use super::view::{Pod, cells, write};

/// The Java body partitions a longer range first. That bounds the copy, and the time for which the world cannot stop.
const MAX_LENGTH: usize = 1 << 20;

/// `DualPivotQuicksort.sort`. Its callers have moved any NaN out of the range, and only a parallel sort passes a
/// sorter.
pub(crate) const QUICKSORT: Bindings = Bindings {
    class: "java/util/DualPivotQuicksort",
    natives: &[],
    intrinsics: intrinsics![
        "sort(Ljava/util/DualPivotQuicksort$Sorter;[IIII)" =>
            |sorter: Option<Obj>, array: Obj, _bits: i32, from: usize, end: usize| {
                sort(sorter, array, from..end, u32::cast_signed)?
            },
        "sort(Ljava/util/DualPivotQuicksort$Sorter;[JIII)" =>
            |sorter: Option<Obj>, array: Obj, _bits: i32, from: usize, end: usize| {
                sort(sorter, array, from..end, u64::cast_signed)?
            },
        "sort(Ljava/util/DualPivotQuicksort$Sorter;[FIII)" =>
            |sorter: Option<Obj>, array: Obj, _bits: i32, from: usize, end: usize| {
                sort(sorter, array, from..end, float_key)?
            },
        "sort(Ljava/util/DualPivotQuicksort$Sorter;[DIII)" =>
            |sorter: Option<Obj>, array: Obj, _bits: i32, from: usize, end: usize| {
                sort(sorter, array, from..end, double_key)?
            },
    ],
};

/// Orders the bits of a `float` as `Float.compare` orders its value.
fn float_key(bits: u32) -> i32 {
    (bits ^ (bits.cast_signed() >> 31).cast_unsigned() >> 1).cast_signed()
}

/// Orders the bits of a `double` as `Double.compare` orders its value.
fn double_key(bits: u64) -> i64 {
    (bits ^ (bits.cast_signed() >> 63).cast_unsigned() >> 1).cast_signed()
}

/// Sorts a copy, which no other thread can change meanwhile.
fn sort<T: Pod, K: Ord>(
    sorter: Option<Obj<'_>>,
    array: Obj<'_>,
    range: Range<usize>,
    key: impl Fn(T) -> K,
) -> Option<()> {
    let items = cells::<T>(array).get(range).filter(|items| sorter.is_none() && items.len() <= MAX_LENGTH)?;
    let mut copy: SmallVec<[T; 64]> = items.iter().map(Cell::get).collect();
    copy.sort_unstable_by_key(|&item| key(item));
    write(&copy, items, |item| item);
    Some(())
}
