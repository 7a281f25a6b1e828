//! The exceptions that instructions throw.

use ijen_runtime::{Exception, Thread};

use super::Slow;
use crate::frames::Position;

pub(crate) fn null_pointer(t: &mut Thread, _: Position, _: u64) -> Slow {
    Err(t.raise(Exception::NullPointerException))
}

pub(crate) fn divide_by_zero(t: &mut Thread, _: Position, _: u64) -> Slow {
    Err(t.throw(Exception::ArithmeticException, "/ by zero"))
}

pub(crate) fn out_of_bounds(t: &mut Thread, at: Position, index: u64) -> Slow {
    let (index, length) = (index as i32, at.object(t, at.ip.register(1)).map_or(0, |array| array.len()));
    Err(t.throw(
        Exception::ArrayIndexOutOfBoundsException,
        format_args!("Index {index} out of bounds for length {length}"),
    ))
}

pub(crate) fn missing_page(t: &mut Thread, at: Position, _: u64) -> Slow {
    t.check_fault().map(|()| at.again())
}

pub(crate) fn not_owner(t: &mut Thread, _: Position, _: u64) -> Slow {
    Err(t.raise(Exception::IllegalMonitorStateException))
}

pub(super) fn throw(t: &mut Thread, at: Position, _: u64) -> Slow {
    match at.object(t, at.ip.register(1)) {
        Some(throwable) => Err(t.throw_object(throwable)),
        None => null_pointer(t, at, 0),
    }
}
