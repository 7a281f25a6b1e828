//! `Math` and `StrictMath`.

use std::cmp::Ordering;

use ijen_binding::{Bindings, intrinsics};
use ijen_regcode::intrinsics::IntrinsicId as Id;

/// The functions with one right answer, which both classes have. Which NaN to return is left to the Java bodies.
macro_rules! exact_functions {
    ($class:literal) => {
        Bindings {
            class: $class,
            natives: &[],
            intrinsics: intrinsics![
                Id::Sqrt.signature() => |x: f64| x.sqrt(),
                Id::Floor.signature() => |x: f64| unless_nan(x)?.floor(),
                Id::Ceil.signature() => |x: f64| unless_nan(x)?.ceil(),
                Id::Rint.signature() => |x: f64| unless_nan(x)?.round_ties_even(),
                Id::RoundDouble.signature() => |x: f64| round_half_up(x) as i64,
                Id::RoundFloat.signature() => |x: f32| round_half_up(x.into()) as i32,
                Id::FmaDouble.signature() => |a: f64, b: f64, c: f64| a.mul_add(b, c),
                Id::FmaFloat.signature() => |a: f32, b: f32, c: f32| a.mul_add(b, c),
                Id::AbsInt.signature() => |x: i32| x.wrapping_abs(),
                Id::AbsLong.signature() => |x: i64| x.wrapping_abs(),
                Id::AbsFloat.signature() => |x: f32| unless_nan(x)?.abs(),
                Id::AbsDouble.signature() => |x: f64| x.abs(),
                Id::MinInt.signature() => |a: i32, b: i32| a.min(b),
                Id::MinLong.signature() => |a: i64, b: i64| a.min(b),
                Id::MinFloat.signature() => |a: f32, b: f32| min_or_max(a, b, Ordering::Less, f32::total_cmp)?,
                Id::MinDouble.signature() => |a: f64, b: f64| min_or_max(a, b, Ordering::Less, f64::total_cmp)?,
                Id::MaxInt.signature() => |a: i32, b: i32| a.max(b),
                Id::MaxLong.signature() => |a: i64, b: i64| a.max(b),
                Id::MaxFloat.signature() => |a: f32, b: f32| min_or_max(a, b, Ordering::Greater, f32::total_cmp)?,
                Id::MaxDouble.signature() => |a: f64, b: f64| min_or_max(a, b, Ordering::Greater, f64::total_cmp)?,
                Id::AddExactInt.signature() => |a: i32, b: i32| a.checked_add(b)?,
                Id::AddExactLong.signature() => |a: i64, b: i64| a.checked_add(b)?,
                Id::SubtractExactInt.signature() => |a: i32, b: i32| a.checked_sub(b)?,
                Id::SubtractExactLong.signature() => |a: i64, b: i64| a.checked_sub(b)?,
                Id::MultiplyExactInt.signature() => |a: i32, b: i32| a.checked_mul(b)?,
                Id::MultiplyExactLong.signature() => |a: i64, b: i64| a.checked_mul(b)?,
                Id::MultiplyHigh.signature() => |a: i64, b: i64| ((i128::from(a) * i128::from(b)) >> 64) as i64,
                Id::UnsignedMultiplyHigh.signature() => |a: u64, b: u64| ((u128::from(a) * u128::from(b)) >> 64) as u64,
                // With a positive divisor, rounding down is Euclid's rule.
                Id::FloorDivInt.signature() => |a: i32, b: i32| (b > 0).then(|| a.div_euclid(b))?,
                Id::FloorDivLong.signature() => |a: i64, b: i64| (b > 0).then(|| a.div_euclid(b))?,
                Id::FloorModInt.signature() => |a: i32, b: i32| (b > 0).then(|| a.rem_euclid(b))?,
                Id::FloorModLong.signature() => |a: i64, b: i64| (b > 0).then(|| a.rem_euclid(b))?,
            ],
        }
    };
}

pub(crate) const MATH: Bindings = exact_functions!("java/lang/Math");
pub(crate) const STRICT_MATH: Bindings = exact_functions!("java/lang/StrictMath");

/// The transcendental functions are correctly rounded, which meets `Math`'s error bounds and makes them monotonic, on
/// every machine alike. The C library promises neither.
pub(crate) const TRANSCENDENTAL: Bindings = Bindings {
    class: "java/lang/Math",
    natives: &[],
    intrinsics: intrinsics![
        "sin" => |x: f64| pxfm::f_sin(x),
        "cos" => |x: f64| pxfm::f_cos(x),
        "tan" => |x: f64| pxfm::f_tan(x),
        "exp" => |x: f64| pxfm::f_exp(x),
        "log" => |x: f64| pxfm::f_log(x),
        "log10" => |x: f64| pxfm::f_log10(x),
        Id::Pow.signature() => |base: f64, exponent: f64| pow(base, exponent),
    ],
};

#[inline]
fn unless_nan<T: PartialOrd>(x: T) -> Option<T> {
    x.partial_cmp(&x).map(|_| x)
}

/// The one of two numbers that lies on `side` of the other, with -0.0 below 0.0.
#[inline]
fn min_or_max<T: PartialOrd>(a: T, b: T, side: Ordering, compare: fn(&T, &T) -> Ordering) -> Option<T> {
    a.partial_cmp(&b).map(|_| if compare(&a, &b) == side { a } else { b })
}

/// Rounds ties toward positive infinity. Adding a half before `floor` would round twice.
#[inline]
fn round_half_up(x: f64) -> f64 {
    let floor = x.floor();
    if x - floor >= 0.5 { floor + 1.0 } else { floor }
}

#[inline]
fn pow(base: f64, exponent: f64) -> f64 {
    if exponent == 2.0 {
        base * base
    } else if exponent == 0.5 && base > 0.0 {
        base.sqrt()
    } else if base.abs() == 1.0 && !exponent.is_finite() {
        // C's `pow` gives 1 here, and Java's NaN.
        f64::NAN
    } else {
        pxfm::f_pow(base, exponent)
    }
}
