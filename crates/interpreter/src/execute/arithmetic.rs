//! Moves, constants and arithmetic (JVMS §2.11.3, §2.11.4).

use ijen_runtime::Slot;

use super::operands::{InFrame, Location, Word, operation};
use crate::execute::slow;

operation!(Move<T: Word, A: Location>, |m, K| K::run(m.produce(A::read::<T>(m, 2, 2)).advance(2 + A::words::<T>())));

operation!(
    /// A resolved `ldc` of a number.
    LoadWord,
    |m, K| K::run(m.produce_any(m.ip.register(0), Slot(m.ip.word(2))).advance(3))
);

operation!(
    /// A resolved `ldc` of an object, or an appendix.
    LoadRoot,
    |m, K| K::run(m.produce(m.ip.root(2).raw()).advance(3))
);

/// An operator on a `T` and a `Right`; `None` is a division by zero.
pub(crate) trait Operator<T>: 'static {
    type Right: Word;
    fn apply(left: T, right: Self::Right) -> Option<T>;
}

macro_rules! operators {
    ($($name:ident $(, [$($type:ty),*] $right:ident |$a:ident, $b:ident| $result:expr)*;)*) => {$(
        pub(crate) struct $name;
        $($(impl Operator<$type> for $name {
            type Right = operators!(@right $right $type);

            #[inline(always)]
            fn apply($a: $type, $b: Self::Right) -> Option<$type> {
                $result
            }
        })*)*
    )*};
    (@right same $type:ty) => { $type };
    (@right int $type:ty) => { i32 };
}

operators! {
    Add, [i32, i64] same |a, b| Some(a.wrapping_add(b)), [f32, f64] same |a, b| Some(a + b);
    Sub, [i32, i64] same |a, b| Some(a.wrapping_sub(b)), [f32, f64] same |a, b| Some(a - b);
    Mul, [i32, i64] same |a, b| Some(a.wrapping_mul(b)), [f32, f64] same |a, b| Some(a * b);
    Div, [i32, i64] same |a, b| (b != 0).then(|| a.wrapping_div(b)), [f32, f64] same |a, b| Some(a / b);
    Rem, [i32, i64] same |a, b| (b != 0).then(|| a.wrapping_rem(b)), [f32, f64] same |a, b| Some(a % b);
    And, [i32, i64] same |a, b| Some(a & b);
    Or, [i32, i64] same |a, b| Some(a | b);
    Xor, [i32, i64] same |a, b| Some(a ^ b);
    Shl, [i32, i64] int |a, b| Some(a.wrapping_shl(b.cast_unsigned()));
    Shr, [i32, i64] int |a, b| Some(a.wrapping_shr(b.cast_unsigned()));
    Ushr, [i32, i64] int |a, b| Some(a.cast_unsigned().wrapping_shr(b.cast_unsigned()).cast_signed());
}

operation!(Binary<T: Word, O: Operator<T>, A: Location, B: Location>, |m, K| {
    match O::apply(A::read(m, 1, 2), B::read(m, 2, 2)) {
        Some(result) => K::run(m.produce(result).advance(2 + B::words::<O::Right>())),
        None => m.slow(slow::divide_by_zero),
    }
});

/// A type that has negation and all conversions. Rust's `as` rounds and saturates as JVMS §2.8 and §2.11.4 ask.
pub(crate) trait Number: Word + PartialOrd {
    fn negated(self) -> Self;
    fn convert<T: Converted>(self) -> T;
}

pub(crate) trait Converted: Word {
    fn from_long(value: i64) -> Self;
    fn from_double(value: f64) -> Self;
}

macro_rules! numbers {
    ($($type:ty: $negate:expr, $widest:ident;)*) => {
        $(impl Number for $type {
            #[inline(always)]
            fn negated(self) -> Self {
                $negate(self)
            }

            #[inline(always)]
            fn convert<T: Converted>(self) -> T {
                T::$widest(self.into())
            }
        })*
    };
}

macro_rules! converted {
    ($($type:ty),*) => {$(
        impl Converted for $type {
            #[inline(always)]
            fn from_long(value: i64) -> Self {
                value as Self
            }

            #[inline(always)]
            fn from_double(value: f64) -> Self {
                value as Self
            }
        }
    )*};
}

numbers! {
    i32: i32::wrapping_neg, from_long;
    i64: i64::wrapping_neg, from_long;
    f32: std::ops::Neg::neg, from_double;
    f64: std::ops::Neg::neg, from_double;
}

converted!(i8, u16, i16, i32, i64, f32, f64);

operation!(Negate<T: Number, A: Location>, |m, K| K::run(m.produce(A::read::<T>(m, 1, 2).negated()).advance(2)));

operation!(Convert<T: Number, U: Converted, A: Location>, |m, K| {
    K::run(m.produce(A::read::<T>(m, 1, 2).convert::<U>()).advance(2))
});

operation!(Compare<T: Number; const NAN: i32>, |m, K| {
    let order = InFrame::read::<T>(m, 1, 2).partial_cmp(&InFrame::read(m, 2, 2));
    K::run(m.produce(order.map_or(NAN, |order| order as i32)).advance(2))
});
