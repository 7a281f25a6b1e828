//! The exceptions that instructions throw.

use ijen_runtime::{Exception, Thread};

use super::SlowResult;
use crate::frames::Position;

pub(crate) fn null_pointer(t: &mut Thread, _: Position, _: u64) -> SlowResult {
    Err(t.raise(Exception::NullPointerException))
}

pub(crate) fn divide_by_zero(t: &mut Thread, _: Position, _: u64) -> SlowResult {
    Err(t.throw(Exception::ArithmeticException, "/ by zero"))
}

pub(crate) fn out_of_bounds(t: &mut Thread, at: Position, index: u64) -> SlowResult {
    let index = index as i32;
    let length = at.object(t, at.ip.register(1)).map_or(0, |array| array.len());
    Err(t.throw(
        Exception::ArrayIndexOutOfBoundsException,
        format_args!("Index {index} out of bounds for length {length}"),
    ))
}

/// An intrinsic or compiled code has touched a page that a mapped file no longer has.
pub(crate) fn page_fault(t: &mut Thread, at: Position, _: u64) -> SlowResult {
    t.check_fault()?;
    Ok(at.retry())
}

pub(crate) fn not_owner(t: &mut Thread, _: Position, _: u64) -> SlowResult {
    Err(t.raise(Exception::IllegalMonitorStateException))
}

pub(super) fn throw(t: &mut Thread, at: Position, _: u64) -> SlowResult {
    match at.object(t, at.ip.register(1)) {
        Some(throwable) => Err(t.throw_object(throwable)),
        None => null_pointer(t, at, 0),
    }
}
