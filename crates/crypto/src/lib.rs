#![doc = include_str!("../README.md")]
#![warn(missing_docs)]

pub mod aes;
mod blocks;
pub mod chacha20;
pub mod curves;
pub mod ghash;
pub mod lattice;
pub mod limbs;
pub mod poly1305;
pub mod stream;

/// Runs `work`, which must be `#[inline(always)]`, compiled for the widest vectors that the processor has.
#[inline(always)]
fn vectorized<T>(work: impl FnOnce() -> T) -> T {
    #[cfg(target_arch = "x86_64")]
    {
        #[target_feature(enable = "avx512bw,avx512dq,avx512vl")]
        fn with_avx512<T>(work: impl FnOnce() -> T) -> T {
            work()
        }
        #[target_feature(enable = "avx2")]
        fn with_avx2<T>(work: impl FnOnce() -> T) -> T {
            work()
        }
        if is_x86_feature_detected!("avx512bw")
            && is_x86_feature_detected!("avx512dq")
            && is_x86_feature_detected!("avx512vl")
        {
            // SAFETY: the processor has the features.
            return unsafe { with_avx512(work) };
        } else if is_x86_feature_detected!("avx2") {
            // SAFETY: as above.
            return unsafe { with_avx2(work) };
        }
    }
    work()
}

#[cfg(test)]
mod testing {
    use num_bigint::BigInt;

    pub(crate) fn bytes(random: &mut fastrand::Rng, count: usize) -> Vec<u8> {
        (0..count).map(|_| random.u8(..)).collect()
    }

    /// The number whose digits are `limbs`, the least significant first.
    pub(crate) fn number<T: Copy + Into<BigInt>>(limbs: &[T], bits: usize) -> BigInt {
        limbs.iter().rev().fold(BigInt::ZERO, |sum, &limb| (sum << bits) + limb.into())
    }
}
