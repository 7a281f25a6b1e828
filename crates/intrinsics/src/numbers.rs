//! The bits of numbers, and checks of indices.

use ijen_binding::{Bindings, intrinsics};
use ijen_regcode::intrinsics::IntrinsicId as Id;
use ijen_runtime::{Context, Obj};

use crate::chars::TextBuffer;

pub(crate) const FLOAT: Bindings = Bindings {
    class: "java/lang/Float",
    natives: &[],
    intrinsics: intrinsics![
        Id::FloatToRawBits.signature() => |x: f32| x.to_bits(),
        Id::FloatToBits.signature() => |x: f32| if x.is_nan() { 0x7fc0_0000 } else { x.to_bits() },
        Id::FloatFromBits.signature() => |bits: u32| f32::from_bits(bits),
        Id::FloatCompare.signature() => |a: f32, b: f32| a.partial_cmp(&b).map(|_| a.total_cmp(&b) as i32)?,
    ],
};

pub(crate) const DOUBLE: Bindings = Bindings {
    class: "java/lang/Double",
    natives: &[],
    intrinsics: intrinsics![
        Id::DoubleToRawBits.signature() => |x: f64| x.to_bits(),
        Id::DoubleToBits.signature() => |x: f64| if x.is_nan() { 0x7ff8_0000_0000_0000 } else { x.to_bits() },
        Id::DoubleFromBits.signature() => |bits: u64| f64::from_bits(bits),
        Id::DoubleCompare.signature() => |a: f64, b: f64| a.partial_cmp(&b).map(|_| a.total_cmp(&b) as i32)?,
    ],
};

/// The signature of `Integer`'s method if `T` is `i32`, and otherwise of `Long`'s.
const fn by_width<T>(int: Id, long: Id) -> &'static str {
    if size_of::<T>() == size_of::<i32>() { int.signature() } else { long.signature() }
}

macro_rules! integer_class {
    ($class:literal, $letter:literal, $signed:ty, $unsigned:ty) => {
        Bindings {
            class: $class,
            natives: &[],
            intrinsics: intrinsics![
                concat!("toString(", $letter, ")") => |context: &Context, x: $signed| decimal(context, x)?,
                by_width::<$signed>(Id::IntBitCount, Id::LongBitCount) => |x: $unsigned| x.count_ones(),
                by_width::<$signed>(Id::IntLeadingZeros, Id::LongLeadingZeros) => |x: $unsigned| x.leading_zeros(),
                by_width::<$signed>(Id::IntTrailingZeros, Id::LongTrailingZeros) => |x: $unsigned| x.trailing_zeros(),
                by_width::<$signed>(Id::IntHighestOneBit, Id::LongHighestOneBit) => |x: $unsigned| {
                    x.checked_ilog2().map_or(x, |bit| 1 << bit)
                },
                by_width::<$signed>(Id::IntReverse, Id::LongReverse) => |x: $unsigned| x.reverse_bits(),
                by_width::<$signed>(Id::IntReverseBytes, Id::LongReverseBytes) => |x: $unsigned| x.swap_bytes(),
                by_width::<$signed>(Id::IntRotateLeft, Id::LongRotateLeft) => |x: $unsigned, distance: u32| {
                    x.rotate_left(distance)
                },
                by_width::<$signed>(Id::IntRotateRight, Id::LongRotateRight) => |x: $unsigned, distance: u32| {
                    x.rotate_right(distance)
                },
                by_width::<$signed>(Id::IntCompare, Id::LongCompare) => |a: $signed, b: $signed| a.cmp(&b) as i32,
                by_width::<$signed>(Id::IntCompareUnsigned, Id::LongCompareUnsigned) => |a: $unsigned, b: $unsigned| {
                    a.cmp(&b) as i32
                },
                by_width::<$signed>(Id::IntDivideUnsigned, Id::LongDivideUnsigned) => |a: $unsigned, b: $unsigned| {
                    a.checked_div(b)?
                },
                by_width::<$signed>(Id::IntRemainderUnsigned, Id::LongRemainderUnsigned) => |a: $unsigned, b: $unsigned| {
                    a.checked_rem(b)?
                },
            ],
        }
    };
}

pub(crate) const INTEGER: Bindings = integer_class!("java/lang/Integer", "I", i32, u32);
pub(crate) const LONG: Bindings = integer_class!("java/lang/Long", "J", i64, u64);

fn decimal(context: &Context, number: impl Into<i64>) -> Option<Obj<'_>> {
    if !context.runtime().config().compact_strings {
        return None;
    }
    TextBuffer::default().decimal(number.into()).try_to_string(context)
}

/// `Objects` has the same checks as `Preconditions`, without the last parameter.
macro_rules! index_checks {
    ($class:literal) => {
        Bindings {
            class: $class,
            natives: &[],
            intrinsics: intrinsics![
                Id::CheckIndexInt.signature() => |index: usize, length: usize| (index < length).then_some(index)?,
                Id::CheckIndexLong.signature() => |index: i64, length: i64| {
                    (0..length).contains(&index).then_some(index)?
                },
                Id::CheckFromToIndexInt.signature() => |from: usize, to: usize, length: usize| {
                    (from <= to && to <= length).then_some(from)?
                },
                Id::CheckFromToIndexLong.signature() => |from: i64, to: i64, length: i64| {
                    (0 <= from && from <= to && to <= length).then_some(from)?
                },
                Id::CheckFromIndexSizeInt.signature() => |from: usize, size: usize, length: usize| {
                    (from + size <= length).then_some(from)?
                },
                Id::CheckFromIndexSizeLong.signature() => |from: i64, size: i64, length: i64| {
                    (from | size | length >= 0 && size <= length - from).then_some(from)?
                },
            ],
        }
    };
}

pub(crate) const PRECONDITIONS: Bindings = index_checks!("jdk/internal/util/Preconditions");
pub(crate) const INDEX_CHECKS: Bindings = index_checks!("java/util/Objects");

pub(crate) const NULL_CHECKS: Bindings = Bindings {
    class: "java/util/Objects",
    natives: &[],
    intrinsics: intrinsics![Id::RequireNonNull.signature() => |object: Obj| object],
};
