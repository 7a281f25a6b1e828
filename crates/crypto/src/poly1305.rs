//! The polynomial of Poly1305 (RFC 8439), modulo 2¹³⁰ − 5.

/// The bytes in a block.
pub const BLOCK: usize = 16;

const LOW_44: u64 = (1 << 44) - 1;
const LOW_42: u64 = (1 << 42) - 1;

/// A residue in limbs of 44, 44 and 42 bits, which may each be a few bits over.
#[derive(Clone, Copy)]
pub struct Residue([u64; 3]);

impl Residue {
    /// From signed limbs that are 26 bits apart; `None` if one has over 28 bits.
    #[inline]
    pub fn from_limbs(limbs: [i64; 5]) -> Option<Self> {
        if limbs.iter().fold(0, |bits, limb| bits | limb.wrapping_add(1 << 28)) >> 29 != 0 {
            return None;
        }
        // Adding 32 times the modulus makes the number positive.
        let low = limbs[0] + (limbs[1] << 26) - 32 * 5;
        let middle = (limbs[2] << 8) + (limbs[3] << 34) + (low >> 44);
        let high = (limbs[4] << 16) + (32 << 42) + (middle >> 44);
        Some(Self::carried([low as u64 & LOW_44, middle as u64 & LOW_44, high as u64].map(u128::from)))
    }

    /// As limbs that are 26 bits apart. The last may be slightly over.
    #[inline]
    pub fn to_limbs(self) -> [i64; 5] {
        let [low, middle, high] = self.0;
        let below = u128::from(low) + (u128::from(middle) << 44);
        let limb = |index: u32| (below >> (26 * index)) as u64 & ((1 << 26) - 1);
        let above = (below >> 78) as u64 + (high << 10);
        [limb(0), limb(1), limb(2), above & ((1 << 26) - 1), above >> 26].map(u64::cast_signed)
    }

    #[inline(always)]
    fn carried([low, middle, high]: [u128; 3]) -> Self {
        let middle = middle + (low >> 44);
        let high = high + (middle >> 44);
        let low = (low as u64 & LOW_44) + 5 * (high >> 42) as u64;
        Self([low & LOW_44, (middle as u64 & LOW_44) + (low >> 44), high as u64 & LOW_42])
    }

    #[inline(always)]
    fn times(self, other: Self) -> Self {
        let [a, b, c] = self.0.map(u128::from);
        let [x, y, z] = other.0.map(u128::from);
        // A fourth limb would count 2¹³², which is 20.
        let wrapped_y = u128::from(20 * other.0[1]);
        let wrapped_z = u128::from(20 * other.0[2]);
        Self::carried([a * x + b * wrapped_z + c * wrapped_y, a * y + b * x + c * wrapped_z, a * z + b * y + c * x])
    }
}

/// Adds each block to `sum`, with a 1 above it, and multiplies by `key`.
pub fn update(key: Residue, sum: Residue, blocks: &[[u8; BLOCK]]) -> Residue {
    #[cfg(target_arch = "x86_64")]
    if blocks.len() >= avx512::BATCH && is_x86_feature_detected!("avx512ifma") {
        let (batches, rest) = blocks.as_chunks();
        // SAFETY: the processor has the feature.
        return update_serially(key, unsafe { avx512::update(key, sum, batches) }, rest);
    }
    update_serially(key, sum, blocks)
}

fn update_serially(key: Residue, sum: Residue, blocks: &[[u8; BLOCK]]) -> Residue {
    blocks.iter().fold(sum, |Residue([low, middle, high]), block| {
        let block = u128::from_le_bytes(*block);
        let low = low + (block as u64 & LOW_44);
        let middle = middle + ((block >> 44) as u64 & LOW_44);
        Residue([low, middle, high + ((block >> 88) as u64 | 1 << 40)]).times(key)
    })
}

#[cfg(target_arch = "x86_64")]
mod avx512 {
    use std::arch::x86_64::*;

    use super::{BLOCK, LOW_42, LOW_44, Residue};

    /// The blocks of two vectors, whose multiplications overlap in time.
    pub(super) const BATCH: usize = 16;

    /// The limbs of eight residues.
    type Residues = [__m512i; 3];

    /// Each lane sums every 16th block, and is multiplied by a power of its own at the end.
    #[target_feature(enable = "avx512ifma")]
    pub(super) fn update(key: Residue, sum: Residue, batches: &[[[u8; BLOCK]; BATCH]]) -> Residue {
        let Some((first, rest)) = batches.split_first() else { return sum };
        let mut powers = [key; 8];
        for index in 1..8 {
            powers[index] = powers[index / 2].times(powers[(index - 1) / 2]);
        }
        // The lanes are in the order in which `load` leaves the blocks.
        let lanes = |limb: usize| {
            let of = |block: usize| powers[7 - block].0[limb].cast_signed();
            _mm512_setr_epi64(of(0), of(4), of(1), of(5), of(2), of(6), of(3), of(7))
        };
        let late_powers = [lanes(0), lanes(1), lanes(2)];
        let early_powers = times(late_powers, splat(powers[7], 0xff));
        let step = splat(powers[7].times(powers[7]), 0xff);

        let mut early = add(load(&first[..8]), splat(sum, 1));
        let mut late = load(&first[8..]);
        for batch in rest {
            early = add(times(early, step), load(&batch[..8]));
            late = add(times(late, step), load(&batch[8..]));
        }
        let sums = add(times(early, early_powers), times(late, late_powers));
        let total = |limb: usize| u128::from(_mm512_reduce_add_epi64(sums[limb]).cast_unsigned());
        Residue::carried([total(0), total(1), total(2)])
    }

    /// A residue in the lanes of a mask, and zero in the others.
    #[inline]
    #[target_feature(enable = "avx512ifma")]
    fn splat(residue: Residue, lanes: u8) -> Residues {
        let limb = |index: usize| _mm512_maskz_set1_epi64(lanes, residue.0[index].cast_signed());
        [limb(0), limb(1), limb(2)]
    }

    #[inline]
    #[target_feature(enable = "avx512ifma")]
    fn mask(limbs: __m512i, bits: u64) -> __m512i {
        _mm512_and_si512(limbs, _mm512_set1_epi64(bits.cast_signed()))
    }

    #[inline]
    #[target_feature(enable = "avx512ifma")]
    fn load(blocks: &[[u8; BLOCK]]) -> Residues {
        // SAFETY: four blocks have the size of a vector.
        let four_from = |start: usize| unsafe { _mm512_loadu_si512(blocks[start..start + 4].as_ptr().cast()) };
        let low = _mm512_unpacklo_epi64(four_from(0), four_from(4));
        let high = _mm512_unpackhi_epi64(four_from(0), four_from(4));
        let middle = _mm512_or_si512(_mm512_srli_epi64::<44>(low), _mm512_slli_epi64::<20>(high));
        let top = _mm512_or_si512(_mm512_srli_epi64::<24>(high), _mm512_set1_epi64(1 << 40));
        [mask(low, LOW_44), mask(middle, LOW_44), top]
    }

    #[inline]
    #[target_feature(enable = "avx512ifma")]
    fn add(a: Residues, b: Residues) -> Residues {
        [_mm512_add_epi64(a[0], b[0]), _mm512_add_epi64(a[1], b[1]), _mm512_add_epi64(a[2], b[2])]
    }

    /// The sums of the low and of the high 52 bits of three products.
    #[inline]
    #[target_feature(enable = "avx512ifma")]
    fn column(a: Residues, b: Residues) -> [__m512i; 2] {
        let mut sums = [_mm512_setzero_si512(); 2];
        for index in 0..3 {
            sums[0] = _mm512_madd52lo_epu64(sums[0], a[index], b[index]);
            sums[1] = _mm512_madd52hi_epu64(sums[1], a[index], b[index]);
        }
        sums
    }

    #[inline]
    #[target_feature(enable = "avx512ifma")]
    fn times(a: Residues, [x, y, z]: Residues) -> Residues {
        let five_times = |limbs| _mm512_add_epi64(limbs, _mm512_slli_epi64::<2>(limbs));
        let wrapped_y = _mm512_slli_epi64::<2>(five_times(y));
        let wrapped_z = _mm512_slli_epi64::<2>(five_times(z));
        let columns = [column(a, [x, wrapped_z, wrapped_y]), column(a, [y, x, wrapped_z]), column(a, [z, y, x])];
        let low = _mm512_add_epi64(columns[0][0], _mm512_slli_epi64::<10>(five_times(columns[2][1])));
        let middle = _mm512_add_epi64(columns[1][0], _mm512_slli_epi64::<8>(columns[0][1]));
        let high = _mm512_add_epi64(columns[2][0], _mm512_slli_epi64::<8>(columns[1][1]));
        add(
            [mask(low, LOW_44), mask(middle, LOW_44), mask(high, LOW_42)],
            [five_times(_mm512_srli_epi64::<42>(high)), _mm512_srli_epi64::<44>(low), _mm512_srli_epi64::<44>(middle)],
        )
    }
}

#[cfg(test)]
mod tests {
    use num_bigint::BigInt;

    use super::*;
    use crate::testing::{bytes, number};

    #[test]
    fn agrees_with_plain_arithmetic() {
        let modulus = (BigInt::from(1) << 130) - 5;
        let mut random = fastrand::Rng::with_seed(1);
        for round in 0..300 {
            let mut limbs = || [0; 5].map(|_| [random.i64(-1 << 28..1 << 28), -1 << 28, (1 << 28) - 1][round % 3]);
            let [key, start] = [limbs(), limbs()];
            let data =
                if round % 2 == 0 { bytes(&mut random, round / 4 * BLOCK) } else { vec![0xff; round / 4 * BLOCK] };
            let blocks = data.as_chunks().0;
            let expected = blocks.iter().fold(number(&start, 26), |sum, block| {
                (sum + number(block, 8) + (BigInt::from(1) << 128)) * number(&key, 26) % &modulus
            });
            for update in [update, update_serially] {
                let sum = update(Residue::from_limbs(key).unwrap(), Residue::from_limbs(start).unwrap(), blocks);
                assert_eq!((number(&sum.to_limbs(), 26) - &expected) % &modulus, BigInt::ZERO);
                assert!(sum.to_limbs().iter().all(|limb| (0..=1 << 26).contains(limb)));
            }
        }
        assert!(Residue::from_limbs([0, 0, i64::MIN, 0, 0]).is_none());
    }
}
