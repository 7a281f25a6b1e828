//! GHASH, the authenticator of GCM. Vectors compute it as POLYVAL of reversed blocks (RFC 8452, appendix A).

use ghash::GHash;
use ghash::universal_hash::UniversalHash;

use crate::blocks::{self, BLOCK, Kernel, Polynomials};

/// How many vectors share one reduction.
const BATCH: usize = 4;
/// The terms of the modulus below the highest.
const MODULUS: u128 = 0xc2 << 120 | 1;

/// Continues a hash from `state`. The key and the state are blocks, read as big-endian numbers.
#[inline]
pub fn update(key: u128, mut state: u128, data: &[[u8; BLOCK]]) -> u128 {
    let mut data = data.as_flattened();
    // Wide vectors need more powers of the key, which only a long input repays.
    const WIDEST: usize = 64;
    if data.len() >= 2 * BATCH * WIDEST {
        let batches;
        (batches, data) = data.split_at(data.len() - data.len() % (BATCH * WIDEST));
        state = blocks::run(WIDEST, Hash { key, state, data: batches });
    }
    blocks::run(BLOCK, Hash { key, state, data })
}

struct Hash<'a> {
    key: u128,
    state: u128,
    data: &'a [u8],
}

impl Kernel for Hash<'_> {
    type Output = u128;

    #[inline(always)]
    fn with_vectors<V: Polynomials>(self) -> u128 {
        let key = self.key << 1 ^ (self.key.cast_signed() >> 127).cast_unsigned() & MODULUS;
        let mut state = V::load(&[self.state, 0, 0, 0]);
        let mut data = self.data;
        if data.len() >= BATCH * V::BYTES {
            let powers = powers::<V>(key);
            let batches = data.chunks_exact(BATCH * V::BYTES);
            data = batches.remainder();
            for batch in batches {
                let mut sum = Product::of(V::load(&batch[V::BYTES..]).reverse(), powers[1]);
                for index in 2..BATCH {
                    sum = sum.add(Product::of(V::load(&batch[index * V::BYTES..]).reverse(), powers[index]));
                }
                // This term comes last, because it alone waits for the batch before.
                state = sum.add(Product::of(V::load(batch).reverse().xor(state), powers[0])).reduce().sum();
            }
        }
        for block in data.as_chunks().0 {
            state = Product::of(state.xor(V::splat(u128::from_le_bytes(*block)).reverse()), V::splat(key)).reduce();
        }
        state.first()
    }

    /// Continuing from a state is the same as starting with the state added to the first block.
    #[inline(never)]
    fn portably(self) -> u128 {
        let Some((first, rest)) = self.data.split_first_chunk() else { return self.state };
        let mut hash = GHash::new(&self.key.to_be_bytes().into());
        hash.update_padded(&(u128::from_be_bytes(*first) ^ self.state).to_be_bytes());
        hash.update_padded(rest);
        u128::from_be_bytes(hash.finalize().into())
    }
}

/// The power of the key for each block of a batch, from the highest down to the first.
#[inline(always)]
fn powers<V: Polynomials>(key: u128) -> [V; BATCH] {
    let mut lowest = [key; 4];
    let mut step = V::splat(key);
    for index in (0..V::BYTES / BLOCK - 1).rev() {
        step = Product::of(step, V::splat(key)).reduce();
        lowest[index] = step.first();
    }
    let mut powers = [V::load(&lowest); BATCH];
    for index in (0..BATCH - 1).rev() {
        powers[index] = Product::of(powers[index + 1], step).reduce();
    }
    powers
}

/// Products of 256 bits, in three parts that overlap by halves.
#[derive(Clone, Copy)]
struct Product<V> {
    low: V,
    middle: V,
    high: V,
}

impl<V: Polynomials> Product<V> {
    #[inline(always)]
    fn of(a: V, b: V) -> Self {
        let middle = a.multiply::<0x01>(b).xor(a.multiply::<0x10>(b));
        Self { low: a.multiply::<0x00>(b), middle, high: a.multiply::<0x11>(b) }
    }

    #[inline(always)]
    fn add(self, other: Self) -> Self {
        Self { low: self.low.xor(other.low), middle: self.middle.xor(other.middle), high: self.high.xor(other.high) }
    }

    /// Montgomery reduction, by 64 bits at a time.
    #[inline(always)]
    fn reduce(self) -> V {
        let modulus = V::splat(MODULUS);
        let middle = self.middle.xor(self.low.swap_halves()).xor(self.low.multiply::<0x10>(modulus));
        self.high.xor(middle.swap_halves()).xor(middle.multiply::<0x10>(modulus))
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::testing::bytes;

    #[test]
    fn each_width_agrees_with_the_ghash_crate() {
        let mut random = fastrand::Rng::with_seed(1);
        for length in 0..70 {
            let key = random.u128(..);
            let state = random.u128(..);
            let data = &bytes(&mut random, length * BLOCK);
            let expected = Hash { key, state, data }.portably();
            for width in blocks::WIDTHS {
                assert_eq!(blocks::run(width, Hash { key, state, data }), expected);
            }
            assert_eq!(update(key, state, data.as_chunks().0), expected);
        }
    }
}
