//! Products of numbers in 64-bit limbs, the least significant first.
//!
//! They are summed by columns, which keeps the sum in registers. Each function panics if its lengths do not agree.

use std::hint::black_box;

/// The sum of a column, with the carry from the columns below it.
#[derive(Clone, Copy, Default)]
struct Column {
    low: u128,
    high: u64,
}

impl Column {
    #[inline(always)]
    fn add(&mut self, value: u128) {
        let overflows;
        (self.low, overflows) = self.low.overflowing_add(value);
        self.high += u64::from(overflows);
    }

    #[inline(always)]
    fn add_product(&mut self, a: u64, b: u64) {
        self.add(u128::from(a) * u128::from(b));
    }

    /// Adds the products of the limbs of `a` with those of `b` in reverse order.
    #[inline(always)]
    fn add_products(&mut self, a: &[u64], b: &[u64]) {
        for (&a, &b) in a.iter().zip(b.iter().rev()) {
            self.add_product(a, b);
        }
    }

    /// Adds a column of the square of a number, given the limbs that take part in it.
    #[inline(always)]
    fn add_square(&mut self, limbs: &[u64]) {
        let half = limbs.len() / 2;
        let mut pairs = Self::default();
        pairs.add_products(&limbs[..half], &limbs[limbs.len() - half..]);
        self.high += pairs.high << 1 | (pairs.low >> 127) as u64;
        self.add(pairs.low << 1);
        if limbs.len() % 2 == 1 {
            self.add_product(limbs[half], limbs[half]);
        }
    }

    /// Gives the column's limb, and keeps the carry.
    #[inline(always)]
    fn finish(&mut self) -> u64 {
        let limb = self.low as u64;
        *self = Self { low: self.low >> 64 | u128::from(self.high) << 64, high: 0 };
        limb
    }
}

/// The limbs of a factor that take part in a column of its product with one of `other` limbs.
#[inline(always)]
fn in_column(limbs: &[u64], other: usize, column: usize) -> &[u64] {
    &limbs[(column + 1).saturating_sub(other)..limbs.len().min(column + 1)]
}

/// Writes the product, which has as many limbs as both factors.
pub fn multiply(a: &[u64], b: &[u64], product: &mut [u64]) {
    assert_eq!(product.len(), a.len() + b.len());
    let mut sum = Column::default();
    for (column, limb) in product.iter_mut().enumerate() {
        sum.add_products(in_column(a, b.len(), column), in_column(b, a.len(), column));
        *limb = sum.finish();
    }
}

/// Like [`multiply`] with equal factors, in half the multiplications.
pub fn square(a: &[u64], product: &mut [u64]) {
    assert_eq!(product.len(), 2 * a.len());
    let mut sum = Column::default();
    for (column, limb) in product.iter_mut().enumerate() {
        sum.add_square(in_column(a, a.len(), column));
        *limb = sum.finish();
    }
}

/// Montgomery reduction of a number twice as long as the modulus, whose negative inverse modulo 2⁶⁴ is `inverse`.
///
/// The result is the upper half. It is `None` if that is not less than the modulus, which cannot be for a product of
/// two numbers that are.
pub fn montgomery_reduce<'a>(number: &'a mut [u64], modulus: &[u64], inverse: u64) -> Option<&'a [u64]> {
    let length = modulus.len();
    assert_eq!(number.len(), 2 * length);
    // Each limb of the lower half gives way to the multiple of the modulus that clears it.
    let (factors, result) = number.split_at_mut(length);
    let mut sum = Column::default();
    for column in 0..length {
        sum.add(factors[column].into());
        sum.add_products(&factors[..column], &modulus[1..=column]);
        factors[column] = (sum.low as u64).wrapping_mul(inverse);
        sum.add_product(factors[column], modulus[0]);
        sum.finish();
    }
    for (index, limb) in result.iter_mut().enumerate() {
        sum.add((*limb).into());
        sum.add_products(&factors[index + 1..], &modulus[index + 1..]);
        *limb = sum.finish();
    }
    let mut borrows = false;
    for index in 0..length {
        (factors[index], borrows) = result[index].borrowing_sub(modulus[index], borrows);
    }
    // The compiler must not know that this is all ones or none, or it might branch on it.
    let keeps = black_box(u64::from(borrows & (sum.low == 0)).wrapping_neg());
    for (limb, reduced) in result.iter_mut().zip(factors) {
        *limb = *limb & keeps | *reduced & !keeps;
    }
    let is_less =
        result.iter().zip(modulus).fold(false, |borrows, (limb, &other)| limb.borrowing_sub(other, borrows).1);
    (is_less & (sum.low <= borrows.into())).then_some(result)
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::testing::number;

    #[test]
    fn agrees_with_plain_arithmetic() {
        let mut random = fastrand::Rng::with_seed(1);
        for round in 0..2000 {
            let length = 1 + round % 19;
            let mut limbs = |count: usize| -> Vec<u64> {
                (0..count).map(|_| [u64::MAX, random.u64(..), 0][random.usize(..=round % 3)]).collect()
            };
            let [mut a, b, mut modulus] = [limbs(length), limbs(1 + round % 23), limbs(length)];
            let mut product = vec![0; a.len() + b.len()];
            multiply(&a, &b, &mut product);
            assert_eq!(number(&product, 64), number(&a, 64) * number(&b, 64));

            modulus[0] |= 1;
            modulus[length - 1] |= 1;
            a[length - 1] = a[length - 1].min(modulus[length - 1] - 1);
            let mut product = vec![0; 2 * length];
            square(&a, &mut product);
            let expected = number(&a, 64).pow(2);
            assert_eq!(number(&product, 64), expected);

            let inverse = (0..6).fold(1u64, |it, _| it.wrapping_mul(2u64.wrapping_sub(modulus[0].wrapping_mul(it))));
            let result = number(montgomery_reduce(&mut product, &modulus, inverse.wrapping_neg()).unwrap(), 64);
            let modulus = number(&modulus, 64);
            assert!(result < modulus);
            assert_eq!((result << (64 * length)) % &modulus, expected % &modulus);
        }
    }
}
