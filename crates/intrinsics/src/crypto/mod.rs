//! The inner loops of the library's cryptographic providers, where signed jars, key stores and TLS spend their time.

pub(super) mod aes;
pub(super) mod chacha20;
pub(super) mod curves;
pub(super) mod digests;
pub(super) mod lattice;

use std::cell::Cell;

use ijen_runtime::Obj;

use crate::view::{Pod, cells, values};

/// The elements of a primitive array, which are as wide as `T`, if it has just `N`.
#[inline(always)]
fn exactly<'t, T: Pod, const N: usize>(array: Obj<'t>) -> Option<&'t [T; N]> {
    values(array, size_of::<T>()).try_into().ok()
}

/// Copies `source` over a primitive array, whose elements are as wide as `T`, if it has just as many.
#[inline(always)]
fn replace<T: Pod, const N: usize>(array: Obj<'_>, source: &[T; N]) -> Option<()> {
    let target: &[Cell<T>; N] = cells(array).try_into().ok()?;
    // SAFETY: cells may be written, and have the layout of their values.
    unsafe { target.as_ptr().cast::<T>().cast_mut().copy_from(source.as_ptr(), N) };
    Some(())
}

/// Whether writing `output` from its start would change bytes of `input` before they are read.
#[inline(always)]
fn overtakes(output: &[Cell<u8>], input: &[Cell<u8>]) -> bool {
    (1..input.len()).contains(&output.as_ptr().addr().wrapping_sub(input.as_ptr().addr()))
}
