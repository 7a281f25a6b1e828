//! A primitive array as a slice of any integer type, for reading or for writing.
//!
//! The views trust the element width that they are given: each caller has it from the descriptor that its binding
//! names, or from the type of a library field. Java threads may race on an array, so as with [`Obj::elements`] nothing
//! may rely on two reads agreeing.

use std::cell::Cell;

use ijen_heap::layout::ARRAY_DATA;
use ijen_runtime::Obj;

/// Plain data: any bits are a value, and it is no wider than the alignment of an array's elements.
pub(crate) trait Pod: Copy + Eq + 'static {}

impl Pod for u8 {}
impl Pod for u16 {}
impl Pod for u32 {}
impl Pod for u64 {}

/// Views a primitive array, whose elements have `width` bytes, as writable `T`s.
#[inline(always)]
fn cells_of<'t, T: Pod>(array: Obj<'t>, width: usize) -> &'t [Cell<T>] {
    debug_assert!(ARRAY_DATA + array.len() * width <= array.size());
    // SAFETY: the range is the array's own, is aligned for `T`, and stays in place for `'t`.
    unsafe { std::slice::from_raw_parts(array.address().add(ARRAY_DATA).cast(), array.len() * width / size_of::<T>()) }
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

/// Converts each item of `source` into `target`, up to the end of the shorter one.
#[inline(always)]
pub(crate) fn write<S: Copy, T>(source: &[S], target: &[Cell<T>], convert: impl Fn(S) -> T) {
    for (&item, cell) in source.iter().zip(target) {
        cell.set(convert(item));
    }
}

/// The length of the longest prefix whose items all pass `test`.
#[inline(always)]
pub(crate) fn prefix_length<T: Copy>(items: &[T], test: impl Fn(T) -> bool) -> usize {
    // Without an early exit, the test of a block compiles to vector instructions.
    const BLOCK: usize = 32;
    let blocks = items.as_chunks::<BLOCK>().0.iter();
    let start = BLOCK * blocks.take_while(|block| block.iter().fold(true, |all, &item| all & test(item))).count();
    start + items[start..].iter().take_while(|&&item| test(item)).count()
}

/// The first index, within both slices, at which they differ.
#[inline]
pub(crate) fn mismatch<T: Pod>(a: &[T], b: &[T]) -> Option<usize> {
    const BLOCK: usize = 16;
    let blocks = a.as_chunks::<BLOCK>().0.iter().zip(b.as_chunks::<BLOCK>().0);
    let start = BLOCK * blocks.take_while(|(a, b)| a == b).count();
    a[start..].iter().zip(&b[start..]).position(|(a, b)| a != b).map(|index| start + index)
}

/// The hash of `String.hashCode` and `Arrays.hashCode`, continued from `start`.
#[inline]
pub(crate) fn polynomial_hash<T: Copy + Into<i32>>(start: i32, items: &[T]) -> i32 {
    let step = |hash: i32, &item: &T| hash.wrapping_mul(31).wrapping_add(item.into());
    // Each block is summed by itself, so that only one multiplication in eight waits for the one before.
    let (blocks, rest) = items.as_chunks::<8>();
    let join =
        |hash: i32, block: &[T; 8]| hash.wrapping_mul(31i32.wrapping_pow(8)).wrapping_add(block.iter().fold(0, step));
    rest.iter().fold(blocks.iter().fold(start, join), step)
}
