//! A primitive array as a slice of any integer type, for reading or for writing.
//!
//! The views trust the element width that they are given: each caller has it from the descriptor that its binding
//! names, or from the type of a library field. Java threads may race on an array, so as with [`Obj::elements`] nothing
//! may rely on two reads agreeing.

use std::cell::Cell;
use std::num::NonZeroU64;
use std::ops::{BitOr, BitXor};

use ijen_heap::layout::ARRAY_DATA;
use ijen_runtime::Obj;

/// Plain data: any bits are a value, and it is no wider than the alignment of an array's elements.
pub(crate) trait Pod: Copy + Eq + 'static {}

impl Pod for u8 {}
impl Pod for u16 {}
impl Pod for u32 {}
impl Pod for u64 {}
impl Pod for i16 {}
impl Pod for i32 {}
impl Pod for i64 {}

/// Views a primitive array, whose elements have `width` bytes, as writable `T`s.
#[inline(always)]
pub(crate) fn cells_of<'t, T: Pod>(array: Obj<'t>, width: usize) -> &'t [Cell<T>] {
    debug_assert!(ARRAY_DATA + array.len() * width <= array.size());
    // SAFETY: it is an array. The range is its own, is aligned for `T`, and stays in place for `'t`.
    unsafe {
        let count = array.len_unchecked() * width / size_of::<T>();
        std::slice::from_raw_parts(array.address().add(ARRAY_DATA).cast(), count)
    }
}

/// Views a primitive array, whose elements are as wide as `T`, as writable `T`s.
#[inline(always)]
pub(crate) fn cells<'t, T: Pod>(array: Obj<'t>) -> &'t [Cell<T>] {
    cells_of(array, size_of::<T>())
}

/// Views a `byte[]` as writable UTF-16 units.
#[inline(always)]
pub(crate) fn unit_cells<'t>(bytes: Obj<'t>) -> &'t [Cell<u16>] {
    cells_of(bytes, 1)
}

/// Views a primitive array, whose elements have `width` bytes, as `T`s.
#[inline(always)]
pub(crate) fn values<'t, T: Pod>(array: Obj<'t>, width: usize) -> &'t [T] {
    let cells = cells_of::<T>(array, width);
    // SAFETY: a cell has the layout of its value.
    unsafe { std::slice::from_raw_parts(cells.as_ptr().cast(), cells.len()) }
}

/// Views a `byte[]` as UTF-16 units.
#[inline(always)]
pub(crate) fn units<'t>(bytes: Obj<'t>) -> &'t [u16] {
    values(bytes, 1)
}

/// The `count` items from `start`, if there are that many.
#[inline(always)]
pub(crate) fn subslice<T>(items: &[T], start: usize, count: usize) -> Option<&[T]> {
    items.get(start..)?.get(..count)
}

/// Whether two `byte[]`s have the same length and contents.
#[inline(always)]
pub(crate) fn same_bytes(a: Obj<'_>, b: Obj<'_>) -> bool {
    let left = values::<u8>(a, 1);
    let right = values::<u8>(b, 1);
    let length = left.len();
    if length != right.len() {
        return false;
    }
    if !(1..=32).contains(&length) {
        return left == right;
    }
    // Whole words are compared, and the last more than once, so that no branch depends on the length.
    let last = (length - 1) / 8;
    // SAFETY: an array starts at a word's boundary, and is padded with zeros to the next.
    let word = |array: Obj<'_>, index: usize| unsafe { array.get_unchecked::<i64>(ARRAY_DATA + 8 * index) };
    let difference = |index| word(a, index) ^ word(b, index);
    difference(0) | difference(last / 2) | difference(last.div_ceil(2)) | difference(last) == 0
}

/// Runs `work`, which must be `#[inline(always)]`, on so many bytes. For enough of them it is compiled with the
/// processor's wide vectors, and is told so.
#[inline(always)]
pub(crate) fn with_vectors<T>(bytes: usize, work: impl FnOnce(bool) -> T) -> T {
    /// Fewer bytes do not repay the call.
    const LONG: usize = 128;
    #[cfg(target_arch = "x86_64")]
    if bytes >= LONG && is_x86_feature_detected!("avx2") {
        #[target_feature(enable = "avx2")]
        fn with_avx2<T>(work: impl FnOnce(bool) -> T) -> T {
            work(true)
        }
        // SAFETY: the processor has the feature.
        return unsafe { with_avx2(work) };
    }
    work(cfg!(not(target_arch = "x86_64")) && bytes >= LONG)
}

/// Calls `$function::<N>` with the largest block size `N` that fits `$length`. A loop over single items is slow for
/// short texts, and so is the one that the compiler puts after its vector loop.
macro_rules! with_block_size {
    ($length:expr, $function:ident::<$($type:ty),*>($($argument:expr),*)) => {
        match $length {
            16.. => $function::<16, $($type),*>($($argument),*),
            8.. => $function::<8, $($type),*>($($argument),*),
            4.. => $function::<4, $($type),*>($($argument),*),
            _ => $function::<1, $($type),*>($($argument),*),
        }
    };
}

/// Converts each item of `source` into `target`, up to the end of the shorter one.
#[inline(always)]
pub(crate) fn write<S: Copy, T>(source: &[S], target: &[Cell<T>], convert: impl Fn(S) -> T) {
    let count = source.len().min(target.len());
    let (source, target) = (&source[..count], &target[..count]);
    with_vectors(
        count,
        #[inline(always)]
        |is_long| {
            if is_long {
                write_blocks::<32, S, T>(source, target, convert)
            } else {
                with_block_size!(count, write_blocks::<S, T>(source, target, convert))
            }
        },
    );
}

/// The last block overlaps the one before it.
#[inline(always)]
fn write_blocks<const N: usize, S: Copy, T>(source: &[S], target: &[Cell<T>], convert: impl Fn(S) -> T) {
    let write_block = |items: [S; N], cells: &[Cell<T>; N]| {
        for index in 0..N {
            cells[index].set(convert(items[index]));
        }
    };
    let (Some(&last_items), Some(last_cells)) = (source.last_chunk(), target.last_chunk()) else { return };
    for (&items, cells) in source[..source.len() - 1].as_chunks().0.iter().zip(target.as_chunks().0) {
        write_block(items, cells);
    }
    write_block(last_items, last_cells);
}

/// The length of the longest prefix whose items all pass `test`.
#[inline(always)]
pub(crate) fn prefix_length<T: Copy>(items: &[T], test: impl Fn(T) -> bool + Copy) -> usize {
    let start = with_vectors(
        items.len(),
        #[inline(always)]
        |is_long| {
            let start = if is_long { passing_blocks::<64, T>(items, test) } else { 0 };
            start + with_block_size!(items.len() - start, passing_blocks::<T>(&items[start..], test))
        },
    );
    start + items[start..].iter().take_while(|&&item| test(item)).count()
}

/// The length of a prefix whose items all pass `test`, at most a block short of the longest.
#[inline(always)]
fn passing_blocks<const N: usize, T: Copy>(items: &[T], test: impl Fn(T) -> bool) -> usize {
    let mut end = 0;
    for block in items.as_chunks::<N>().0 {
        if !all_pass(block, &test) {
            return end;
        }
        end += N;
    }
    match items.last_chunk::<N>() {
        Some(last) if all_pass(last, &test) => items.len(),
        _ => end,
    }
}

/// Without an early exit, the test of a block compiles to vector instructions.
#[inline(always)]
fn all_pass<const N: usize, T: Copy>(block: &[T; N], test: &impl Fn(T) -> bool) -> bool {
    let mut all = true;
    for &item in block {
        all &= test(item);
    }
    all
}

/// The first index, within both slices, at which they differ.
#[inline(always)]
pub(crate) fn mismatch<T: Pod>(a: &[T], b: &[T]) -> Option<usize> {
    let size = a.len().min(b.len()) * size_of::<T>();
    // SAFETY: the items are plain data, and each slice has that many bytes.
    let bytes_of = |items: &[T]| unsafe { std::slice::from_raw_parts(items.as_ptr().cast::<u8>(), size) };
    let (a, b) = (bytes_of(a), bytes_of(b));
    let offset = match size {
        // SAFETY: the processor has the feature, and the slices fill a vector.
        #[cfg(target_arch = "x86_64")]
        32.. if is_x86_feature_detected!("avx2") => unsafe { crate::search::x86::mismatch(a, b) },
        8.. => mismatch_by::<8>(a, b),
        4.. => mismatch_by::<4>(a, b),
        _ => mismatch_by::<1>(a, b),
    };
    Some(offset? / size_of::<T>())
}

/// [`mismatch`] by words of `N` bytes, of which the last overlaps the one before it.
#[inline(always)]
fn mismatch_by<const N: usize>(a: &[u8], b: &[u8]) -> Option<usize> {
    let word = |bytes: &[u8; N]| {
        let mut padded = [0; 8];
        padded[..N].copy_from_slice(bytes);
        u64::from_le_bytes(padded)
    };
    let differing_byte = |a, b| NonZeroU64::new(word(a) ^ word(b)).map(|bits| bits.trailing_zeros() as usize / 8);
    // Long equal stretches are skipped by vector instructions.
    let start = equal_blocks::<32, _, _>(a, b);
    for (index, (a, b)) in a[start..].as_chunks().0.iter().zip(b[start..].as_chunks().0).enumerate() {
        if let Some(byte) = differing_byte(a, b) {
            return Some(start + index * N + byte);
        }
    }
    differing_byte(a.last_chunk()?, b.last_chunk()?).map(|byte| a.len() - N + byte)
}

/// The length of the whole blocks at the start of two slices that have the same numbers.
#[inline(always)]
fn equal_blocks<const N: usize, A: Copy, B: Pod + From<A> + BitXor<Output = B> + BitOr<Output = B> + Default>(
    a: &[A],
    b: &[B],
) -> usize {
    let mut end = 0;
    for (a, b) in a.as_chunks::<N>().0.iter().zip(b.as_chunks::<N>().0) {
        let mut difference = B::default();
        for index in 0..N {
            difference = difference | B::from(a[index]) ^ b[index];
        }
        if difference != B::default() {
            break;
        }
        end += N;
    }
    end
}

/// Like [`mismatch`], for a Latin-1 and a UTF-16 text.
pub(crate) fn mixed_mismatch(narrow: &[u8], wide: &[u16]) -> Option<usize> {
    with_vectors(
        size_of_val(wide),
        #[inline(always)]
        |is_long| {
            let mut start = if is_long { equal_blocks::<32, _, _>(narrow, wide) } else { 0 };
            start += equal_blocks::<8, _, _>(&narrow[start..], &wide[start..]);
            Some(start + narrow[start..].iter().zip(&wide[start..]).position(|(&a, &b)| u16::from(a) != b)?)
        },
    )
}

/// The number of items that [`polynomial_hash`] multiplies side by side.
const LANES: usize = 8;

/// The hash of `String.hashCode` and `Arrays.hashCode`, continued from `start`.
#[inline]
pub(crate) fn polynomial_hash<T: Copy + Into<i32>>(start: i32, items: &[T]) -> i32 {
    #[cfg(target_arch = "x86_64")]
    if items.len() >= 2 * LANES && is_x86_feature_detected!("avx2") {
        // SAFETY: the processor has the feature.
        return unsafe {
            if items.len() >= 8 * LANES {
                hash_with_avx2::<T, 4>(start, items)
            } else {
                hash_with_avx2::<T, 1>(start, items)
            }
        };
    }
    // Each block is summed by itself, so that only one multiplication in eight waits for the one before.
    let (blocks, rest) = items.as_chunks::<LANES>();
    let join = |hash: i32, block: &[T; LANES]| hash.wrapping_mul(power(LANES)).wrapping_add(hash_serially(0, block));
    hash_serially(blocks.iter().fold(start, join), rest)
}

#[inline(always)]
fn hash_serially<T: Copy + Into<i32>>(start: i32, items: &[T]) -> i32 {
    items.iter().fold(start, |hash, &item| hash.wrapping_mul(31).wrapping_add(item.into()))
}

/// The factor by which `count` more items multiply a hash.
const fn power(count: usize) -> i32 {
    31i32.wrapping_pow(count as u32)
}

/// Each lane of the vectors hashes the items at one position of all blocks. Several vectors hide a multiplication's latency.
#[cfg(target_arch = "x86_64")]
#[target_feature(enable = "avx2")]
fn hash_with_avx2<T: Copy + Into<i32>, const VECTORS: usize>(start: i32, items: &[T]) -> i32 {
    use std::arch::x86_64::{__m256i, _mm256_add_epi32, _mm256_mullo_epi32, _mm256_set1_epi32, _mm256_setr_epi32};
    let (blocks, _) = items.as_chunks::<LANES>().0.as_chunks::<VECTORS>();
    let rest = &items[blocks.len() * VECTORS * LANES..];
    let extend = |vector, count, next| _mm256_add_epi32(_mm256_mullo_epi32(vector, _mm256_set1_epi32(count)), next);
    let mut vectors = [_mm256_set1_epi32(0); VECTORS];
    vectors[VECTORS - 1] = _mm256_setr_epi32(0, 0, 0, 0, 0, 0, 0, start);
    for block in blocks {
        for (vector, items) in vectors.iter_mut().zip(block) {
            let at = |index: usize| items[index].into();
            let next = _mm256_setr_epi32(at(0), at(1), at(2), at(3), at(4), at(5), at(6), at(7));
            *vector = extend(*vector, const { power(VECTORS * LANES) }, next);
        }
    }
    let joined = vectors[1..].iter().fold(vectors[0], |joined, &next| extend(joined, const { power(LANES) }, next));
    // SAFETY: any bits are a value of either type.
    let lanes = unsafe { std::mem::transmute::<__m256i, [i32; LANES]>(joined) };
    let weights = const { [power(7), power(6), power(5), power(4), power(3), power(2), power(1), 1] };
    let hash = (0..LANES).fold(0i32, |sum, lane| sum.wrapping_add(lanes[lane].wrapping_mul(weights[lane])));
    if rest.len() >= LANES { hash_with_avx2::<T, 1>(hash, rest) } else { hash_serially(hash, rest) }
}

/// Sets all cells.
#[inline(always)]
pub(crate) fn fill<T: Pod>(cells: &[Cell<T>], value: T) {
    with_vectors(
        size_of_val(cells),
        #[inline(always)]
        |_| {
            for cell in cells {
                cell.set(value);
            }
        },
    );
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn blocks_agree_with_single_items_at_every_length() {
        for length in 0..300 {
            let items: Vec<u16> = (0..length).map(|index| 40_000 + 3 * index as u16).collect();
            assert_eq!(polynomial_hash(-7, &items), hash_serially(-7, &items));
            assert_eq!(prefix_length(&items, |item| item != 0), length);
            assert_eq!(mismatch(&items, &items), None);

            let target = vec![Cell::new(0u32); length + 1];
            write(&items, &target, u32::from);
            assert!(target.iter().map(Cell::get).eq(items.iter().map(|&item| item.into()).chain([0])));

            for index in 0..length {
                let mut changed = items.clone();
                changed[index] &= 0xff;
                changed[length - 1] &= 0xff;
                assert_eq!(prefix_length(&changed, |item| item > 0xff), index);
                assert_eq!(mismatch(&items, &changed), Some(index));
                let narrow = Vec::from_iter(items.iter().map(|&item| item as u8));
                let mut wide = Vec::from_iter(narrow.iter().map(|&byte| u16::from(byte)));
                assert_eq!(mixed_mismatch(&narrow, &wide), None);
                wide[index] |= 0x100;
                assert_eq!(mixed_mismatch(&narrow, &wide), Some(index));
                assert_eq!(mismatch(&items[..index], &changed), None);
            }
        }
    }
}
