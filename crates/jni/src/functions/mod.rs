//! The functions of a `JNIEnv`. The module `table` gives the JNI name of each.

pub(super) mod arrays;
pub(super) mod calls;
pub(super) mod check;
pub(super) mod classes;
pub(super) mod critical;
pub(super) mod exceptions;
pub(super) mod fields;
pub(super) mod objects;
pub(super) mod references;
pub(super) mod strings;

use std::ops::Range;

/// The `count` indices from `start`, if they all lie below `length`.
fn checked_range(start: i32, count: i32, length: usize) -> Option<Range<usize>> {
    let start = usize::try_from(start).ok()?;
    let count = usize::try_from(count).ok()?;
    (start + count <= length).then_some(start..start + count)
}
