//! The bits of numbers, and checks of indices.

use ijen_binding::{Bindings, intrinsics};
use ijen_runtime::{Context, Obj};

use crate::chars::TextBuffer;

pub(crate) const FLOAT: Bindings = Bindings {
    class: "java/lang/Float",
    natives: &[],
    intrinsics: intrinsics![
        "floatToRawIntBits" => |x: f32| x.to_bits(),
        "floatToIntBits" => |x: f32| if x.is_nan() { 0x7fc0_0000 } else { x.to_bits() },
        "intBitsToFloat" => |bits: u32| f32::from_bits(bits),
        "compare(FF)" => |a: f32, b: f32| a.partial_cmp(&b).map(|_| a.total_cmp(&b) as i32)?,
    ],
};

pub(crate) const DOUBLE: Bindings = Bindings {
    class: "java/lang/Double",
    natives: &[],
    intrinsics: intrinsics![
        "doubleToRawLongBits" => |x: f64| x.to_bits(),
        "doubleToLongBits" => |x: f64| if x.is_nan() { 0x7ff8_0000_0000_0000 } else { x.to_bits() },
        "longBitsToDouble" => |bits: u64| f64::from_bits(bits),
        "compare(DD)" => |a: f64, b: f64| a.partial_cmp(&b).map(|_| a.total_cmp(&b) as i32)?,
    ],
};

macro_rules! integer_class {
    ($class:literal, $letter:literal, $signed:ty, $unsigned:ty) => {
        Bindings {
            class: $class,
            natives: &[],
            intrinsics: intrinsics![
                concat!("toString(", $letter, ")") => |context: &Context, x: $signed| decimal(context, x)?,
                "bitCount" => |x: $unsigned| x.count_ones(),
                "numberOfLeadingZeros" => |x: $unsigned| x.leading_zeros(),
                "numberOfTrailingZeros" => |x: $unsigned| x.trailing_zeros(),
                "highestOneBit" => |x: $unsigned| x.checked_ilog2().map_or(x, |bit| 1 << bit),
                "reverse" => |x: $unsigned| x.reverse_bits(),
                "reverseBytes" => |x: $unsigned| x.swap_bytes(),
                "rotateLeft" => |x: $unsigned, distance: u32| x.rotate_left(distance),
                "rotateRight" => |x: $unsigned, distance: u32| x.rotate_right(distance),
                "compare" => |a: $signed, b: $signed| a.cmp(&b) as i32,
                "compareUnsigned" => |a: $unsigned, b: $unsigned| a.cmp(&b) as i32,
                "divideUnsigned" => |a: $unsigned, b: $unsigned| a.checked_div(b)?,
                "remainderUnsigned" => |a: $unsigned, b: $unsigned| a.checked_rem(b)?,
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
                "checkIndex(II" => |index: usize, length: usize| (index < length).then_some(index)?,
                "checkIndex(JJ" => |index: i64, length: i64| (0..length).contains(&index).then_some(index)?,
                "checkFromToIndex(III" => |from: usize, to: usize, length: usize| {
                    (from <= to && to <= length).then_some(from)?
                },
                "checkFromToIndex(JJJ" => |from: i64, to: i64, length: i64| {
                    (0 <= from && from <= to && to <= length).then_some(from)?
                },
                "checkFromIndexSize(III" => |from: usize, size: usize, length: usize| {
                    (from + size <= length).then_some(from)?
                },
                "checkFromIndexSize(JJJ" => |from: i64, size: i64, length: i64| {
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
    intrinsics: intrinsics!["requireNonNull" => |object: Obj| object],
};
