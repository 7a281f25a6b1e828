//! Multiplication in the fields of P-256 and Curve25519.

use std::hint::black_box;

const LOW_52: u64 = (1 << 52) - 1;
/// 2²⁵⁶ − 2²²⁴ + 2¹⁹² + 2⁹⁶ − 1, in limbs of 52 bits.
const P256: [u64; 5] = [LOW_52, (1 << 44) - 1, 0, 1 << 36, (1 << 48) - (1 << 16)];

/// The Montgomery product `a * b / 2²⁶⁰` modulo the prime of P-256, in limbs of 52 bits; `None` if a limb has more.
#[inline]
pub fn p256_multiply(a: [u64; 5], b: [u64; 5]) -> Option<[u64; 5]> {
    if a.iter().chain(&b).fold(0, |bits, limb| bits | limb) > LOW_52 {
        return None;
    }
    // The factors by which the prime is added, and then the result.
    let mut limbs = [0; 10];
    let mut sum = 0u128;
    // A loop would not be unrolled, and the limbs of the prime would then not be constants.
    macro_rules! columns {
        ($($column:literal)*) => {$({
            let column: usize = $column;
            for index in column.saturating_sub(4)..column.min(4) + 1 {
                sum += u128::from(a[index]) * u128::from(b[column - index]);
                if index < column {
                    sum += u128::from(limbs[index]) * u128::from(P256[column - index]);
                }
            }
            limbs[column] = sum as u64 & LOW_52;
            sum >>= 52;
            // The prime is −1 modulo 2⁵², so the factor that clears a limb is that limb, and it carries itself.
            if column < 5 {
                sum += u128::from(limbs[column]);
            }
        })*};
    }
    columns!(0 1 2 3 4 5 6 7 8);
    limbs[9] = sum as u64;
    let result = &limbs[5..];

    let mut reduced = [0; 5];
    let mut borrow = 0;
    for index in 0..5 {
        let difference = result[index].cast_signed() - P256[index].cast_signed() + borrow;
        reduced[index] = difference.cast_unsigned() & LOW_52;
        borrow = difference >> 52;
    }
    // The compiler must not know that this is all ones or none, or it might branch on it.
    let keeps = black_box(borrow >> 63).cast_unsigned();
    Some(std::array::from_fn(|index| result[index] & keeps | reduced[index] & !keeps))
}

/// A product modulo 2²⁵⁵ − 19, in signed limbs that are 26 bits apart. Those of the result are at most about 2²⁵ in
/// size; it is `None` if one of a factor has over 29 bits.
#[inline(always)]
pub fn curve25519_multiply(a: &[i64; 10], b: &[i64; 10]) -> Option<[i64; 10]> {
    if a.iter().chain(b).fold(0, |bits, limb| bits | limb.wrapping_add(1 << 29)) >> 30 != 0 {
        return None;
    }
    // Joining pairs of limbs leaves a quarter of the multiplications.
    let join = |limbs: &[i64; 10], index: usize| i128::from(limbs[2 * index] + (limbs[2 * index + 1] << 26));
    let mut columns = [0i128; 9];
    for i in 0..5 {
        for j in 0..5 {
            columns[i + j] += join(a, i) * join(b, j);
        }
    }
    // A sixth limb would count 2²⁶⁰.
    const WRAPPED: i128 = 19 << 5;
    // With half of each limb's range added before the carries and taken away after them, the limbs center on zero.
    const HALF: i64 = 1 << 25;
    const HALVES: i128 = (HALF + (HALF << 26)) as i128;
    let mut joined = [0; 5];
    let mut carry = 0;
    for index in 0..5 {
        let sum = columns[index] + columns.get(index + 5).map_or(0, |high| high * WRAPPED) + HALVES + carry;
        joined[index] = (sum as u64 & LOW_52).cast_signed();
        carry = sum >> 52;
    }
    let lowest = i128::from(joined[0]) + carry * WRAPPED;
    joined[0] = (lowest as u64 & LOW_52).cast_signed();
    joined[1] += (lowest >> 52) as i64;
    Some(std::array::from_fn(|index| {
        let pair = joined[index / 2];
        (if index % 2 == 0 { pair & ((1 << 26) - 1) } else { pair >> 26 }) - HALF
    }))
}

#[cfg(test)]
mod tests {
    use num_bigint::BigInt;

    use super::*;
    use crate::testing::number;

    #[test]
    fn p256_agrees_with_plain_arithmetic() {
        let modulus = number(&P256, 52);
        assert_eq!(format!("{modulus:x}"), "ffffffff00000001000000000000000000000000ffffffffffffffffffffffff");
        let mut random = fastrand::Rng::with_seed(1);
        for _ in 0..3000 {
            let [a, b] = [0; 2].map(|_| {
                let mut limbs = P256.map(|limb| [0, 1, limb, LOW_52, random.u64(..=LOW_52)][random.usize(..5)]);
                limbs[4] &= (1 << 48) - 1;
                limbs
            });
            let product = number(&p256_multiply(a, b).unwrap(), 52);
            assert!(product < modulus);
            assert_eq!((product << 260) % &modulus, number(&a, 52) * number(&b, 52) % &modulus);
        }
        assert_eq!(p256_multiply([0, 1 << 52, 0, 0, 0], [0; 5]), None);
    }

    #[test]
    fn curve25519_agrees_with_plain_arithmetic() {
        const LIMIT: i64 = 1 << 29;
        let modulus = (BigInt::from(1) << 255) - 19;
        let mut random = fastrand::Rng::with_seed(1);
        for round in 0..3000 {
            let mut limb = || [-LIMIT, LIMIT - 1, 0, random.i64(-LIMIT..LIMIT)][random.usize(..=round % 4)];
            let [a, b] = [0; 2].map(|_| [0; 10].map(|_| limb()));
            let product = curve25519_multiply(&a, &b).unwrap();
            assert!(product.iter().all(|limb| limb.abs() <= (1 << 25) + 64));
            assert_eq!((number(&product, 26) - number(&a, 26) * number(&b, 26)) % &modulus, BigInt::ZERO);
        }
        assert_eq!(curve25519_multiply(&[LIMIT; 10], &[0; 10]), None);
    }
}
