//! The polynomials of ML-KEM (FIPS 203) and ML-DSA (FIPS 204), as loops that compile to vector instructions.

pub mod ml_dsa;
pub mod ml_kem;

/// The coefficients of a polynomial.
pub const DEGREE: usize = 256;
const HALF: usize = DEGREE / 2;

/// The factor of each pair of coefficients, at each level of a transform.
type Twiddles<const LEVELS: usize> = [[i32; HALF]; LEVELS];

/// Arithmetic modulo a prime, with Montgomery's factor 2 to the power of `shift`.
#[derive(Clone, Copy)]
struct Field {
    prime: i32,
    shift: u32,
}

impl Field {
    const fn power(self, base: i32, mut exponent: usize) -> i32 {
        let mut result = 1;
        let mut square = base as i64;
        while exponent > 0 {
            if exponent % 2 == 1 {
                result = result * square % self.prime as i64;
            }
            square = square * square % self.prime as i64;
            exponent /= 2;
        }
        result as i32
    }

    /// The Montgomery form of a positive number that is nearest to zero.
    const fn montgomery(self, number: i32) -> i32 {
        let residue = (((number as i64) << self.shift) % self.prime as i64) as i32;
        if residue > self.prime / 2 { residue - self.prime } else { residue }
    }

    /// The inverse of the prime modulo 2³², by Newton's method.
    const fn prime_inverse(self) -> i32 {
        let mut inverse = 1i32;
        while inverse.wrapping_mul(self.prime) != 1 {
            inverse = inverse.wrapping_mul(2i32.wrapping_sub(inverse.wrapping_mul(self.prime)));
        }
        inverse
    }

    const fn twiddles<const LEVELS: usize>(self, root: i32, is_inverse: bool) -> Twiddles<LEVELS> {
        let mut table = [[0; HALF]; LEVELS];
        let mut position = 0;
        while position < LEVELS * HALF {
            let level = position / HALF;
            let block = position % (1 << level);
            let index: usize = if is_inverse { (2 << level) - 1 - block } else { (1 << level) + block };
            let factor = self.montgomery(self.power(root, index.reverse_bits() >> (usize::BITS as usize - LEVELS)));
            table[level][position % HALF] = if is_inverse { -factor } else { factor };
            position += 1;
        }
        table
    }
}

/// The number-theoretic transform, in Pease's constant geometry: each level pairs the two halves and interleaves its
/// results, so that all levels have the same long loop. Eight levels restore the order.
#[inline(always)]
fn transform(mut values: [i32; DEGREE], twiddles: &[[i32; HALF]], times: impl Fn(i32, i32) -> i32) -> [i32; DEGREE] {
    let mut scratch = [0; DEGREE];
    let mut from = &mut values;
    let mut to = &mut scratch;
    for factors in twiddles {
        butterflies(from, to, factors, &times);
        std::mem::swap(&mut from, &mut to);
    }
    *from
}

#[inline(always)]
fn butterflies(from: &[i32; DEGREE], to: &mut [i32; DEGREE], factors: &[i32; HALF], times: &impl Fn(i32, i32) -> i32) {
    for index in 0..HALF {
        let product = times(factors[index], from[HALF + index]);
        to[2 * index] = from[index].wrapping_add(product);
        to[2 * index + 1] = from[index].wrapping_sub(product);
    }
}

/// The reverse of [`transform`], but for a factor of two for each level.
#[inline(always)]
fn invert(mut values: [i32; DEGREE], twiddles: &[[i32; HALF]], times: impl Fn(i32, i32) -> i32) -> [i32; DEGREE] {
    let mut scratch = [0; DEGREE];
    let mut from = &mut values;
    let mut to = &mut scratch;
    for factors in twiddles.iter().rev() {
        inverse_butterflies(from, to, factors, &times);
        std::mem::swap(&mut from, &mut to);
    }
    *from
}

#[inline(always)]
fn inverse_butterflies(
    from: &[i32; DEGREE],
    to: &mut [i32; DEGREE],
    factors: &[i32; HALF],
    times: &impl Fn(i32, i32) -> i32,
) {
    for index in 0..HALF {
        to[index] = from[2 * index].wrapping_add(from[2 * index + 1]);
        to[HALF + index] = times(from[2 * index].wrapping_sub(from[2 * index + 1]), factors[index]);
    }
}

/// Like `std::array::from_fn`, which might not be inlined, and would then lack the processor's features.
#[inline(always)]
fn polynomial<T: Copy + Default>(coefficient: impl Fn(usize) -> T) -> [T; DEGREE] {
    let mut result = [T::default(); DEGREE];
    for (index, value) in result.iter_mut().enumerate() {
        *value = coefficient(index);
    }
    result
}

/// Defines functions whose bodies are [`vectorized`](crate::vectorized).
macro_rules! vector_functions {
    ($($(#[$attribute:meta])* pub fn $name:ident($($parameter:tt)*) -> $result:ty $body:block)*) => {$(
        $(#[$attribute])*
        pub fn $name($($parameter)*) -> $result {
            $crate::vectorized(#[inline(always)] || $body)
        }
    )*};
}
use vector_functions;

#[cfg(test)]
mod tests {
    use super::*;

    /// The product modulo `x²⁵⁶ + 1`.
    fn schoolbook(a: [i32; DEGREE], b: [i32; DEGREE], prime: i32) -> [i32; DEGREE] {
        polynomial(|k| {
            let term = |i: usize| i64::from(a[i]) * i64::from(if i <= k { b[k - i] } else { -b[DEGREE + k - i] });
            (0..DEGREE).map(term).sum::<i64>().rem_euclid(prime.into()) as i32
        })
    }

    #[test]
    fn transforms_multiply_polynomials() {
        let mut random = fastrand::Rng::with_seed(1);
        let [a, b] = [0; 2].map(|_| [0; DEGREE].map(|_| random.i32(0..3329)));
        let [x, y] = [a, b].map(|it| ml_kem::reduce(&ml_kem::ntt(&it.map(|value| value as i16))));
        let product = ml_kem::inverse_ntt(&ml_kem::multiply(&x, &y));
        assert_eq!(product.map(|value| i32::from(value).rem_euclid(3329)), schoolbook(a, b, 3329));

        const PRIME: i32 = 8_380_417;
        let [a, b] = [0; 2].map(|_| [0; DEGREE].map(|_| random.i32(0..PRIME)));
        let product = ml_dsa::inverse_ntt(&ml_dsa::multiply(&ml_dsa::ntt(&a), &ml_dsa::ntt(&b)));
        let product = ml_dsa::scale(&product, (1 << 24) % PRIME);
        assert_eq!(product.map(|value| value.rem_euclid(PRIME)), schoolbook(a, b, PRIME));
    }
}
