//! Polynomials modulo 3329. Results are not reduced further than each function says.

use super::{DEGREE, Field, HALF, Twiddles, invert, polynomial, transform, vector_functions};

/// The coefficients, the lowest first.
pub type Polynomial = [i16; DEGREE];

const FIELD: Field = Field { prime: 3329, shift: 20 };
const ROOT: i32 = 17;

static FORWARD: Twiddles<7> = FIELD.twiddles(ROOT, false);
static BACKWARD: Twiddles<7> = FIELD.twiddles(ROOT, true);
/// What `x²` is in each of the factors of degree two.
static SQUARES: [i32; HALF] = {
    let mut squares = [0; HALF];
    let mut index = 0;
    while index < HALF {
        squares[index] = FIELD.montgomery(FIELD.power(ROOT, (index as u8).reverse_bits() as usize + 1));
        index += 1;
    }
    squares
};

/// The Montgomery product.
#[inline(always)]
fn times(a: i32, b: i32) -> i32 {
    const UNUSED: u32 = i32::BITS - FIELD.shift;
    let product = a.wrapping_mul(b);
    let multiple = product.wrapping_mul(const { FIELD.prime_inverse() << UNUSED }) >> UNUSED;
    (product >> FIELD.shift) - ((multiple * FIELD.prime) >> FIELD.shift)
}

/// The coefficients of even degree, and then those of odd degree.
#[inline(always)]
fn separate(values: &Polynomial) -> [i32; DEGREE] {
    let mut result = [0; DEGREE];
    for index in 0..HALF {
        result[index] = values[2 * index].into();
        result[HALF + index] = values[2 * index + 1].into();
    }
    result
}

/// A polynomial from each pair of neighbours.
#[inline(always)]
fn from_pairs(pair: impl Fn(usize) -> [i32; 2]) -> Polynomial {
    let mut result = [0; DEGREE];
    for index in 0..HALF {
        let [even, odd] = pair(index);
        result[2 * index] = even as i16;
        result[2 * index + 1] = odd as i16;
    }
    result
}

vector_functions! {
    /// The number-theoretic transform.
    pub fn ntt(values: &Polynomial) -> Polynomial {
        let values = transform(polynomial(|index| values[index].into()), &FORWARD, times);
        from_pairs(|index| [values[index], values[HALF + index]])
    }

    /// The reverse of [`ntt`].
    pub fn inverse_ntt(values: &Polynomial) -> Polynomial {
        let values = invert(separate(values), &BACKWARD, times);
        polynomial(|index| times(values[index], (1 << FIELD.shift) / HALF as i32 % FIELD.prime) as i16)
    }

    /// The product of two transformed polynomials.
    pub fn multiply(a: &Polynomial, b: &Polynomial) -> Polynomial {
        const RESTORE: i32 = FIELD.power(2, 2 * FIELD.shift as usize);
        let a = separate(a);
        let b = separate(b);
        from_pairs(#[inline(always)] |even| {
            let odd = HALF + even;
            let constant = times(a[even], b[even]) + times(times(a[odd], b[odd]), SQUARES[even]);
            [times(constant, RESTORE), times(times(a[even], b[odd]) + times(a[odd], b[even]), RESTORE)]
        })
    }

    /// The sum, with the prime added to keep it positive.
    pub fn add(a: &Polynomial, b: &Polynomial) -> Polynomial {
        polynomial(|index| a[index].wrapping_add(b[index]).wrapping_add(FIELD.prime as i16))
    }

    /// Barrett reduction, to the range from 0 to the prime inclusive.
    pub fn reduce(values: &Polynomial) -> Polynomial {
        polynomial(|index| {
            let quotient = (i32::from(values[index]) * ((1 << 26) / FIELD.prime + 1)) >> 26;
            values[index].wrapping_sub((quotient * FIELD.prime) as i16)
        })
    }

    /// Splits each three bytes into two numbers of 12 bits.
    pub fn unpack(bytes: &[[u8; 3]], pairs: &mut [[i16; 2]]) -> () {
        for (&[low, middle, high], pair) in bytes.iter().zip(pairs) {
            *pair = [i16::from(low) | i16::from(middle & 15) << 8, i16::from(middle >> 4) | i16::from(high) << 4];
        }
    }
}
