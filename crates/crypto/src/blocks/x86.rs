//! Blocks in the registers of x86-64.
//!
//! The types are private, and only [`run`] hands one to a kernel, once it has found the features that the type needs.
//! That is what makes their methods safe.

use std::arch::x86_64::*;
use std::cell::Cell;
use std::convert::identity;
use std::mem::{transmute, transmute_copy};

use super::{Blocks, Kernel, Plain, Polynomials, read, write};

/// The indexes of the bytes that a shuffle picks.
const REVERSED_BLOCK: u128 = 0x0001_0203_0405_0607_0809_0a0b_0c0d_0e0f;
const REVERSED_WORDS: u128 = 0x0c0d_0e0f_0809_0a0b_0405_0607_0001_0203;

#[inline]
pub(super) fn run<K: Kernel>(bytes: usize, kernel: K) -> K::Output {
    if bytes >= Zmm::BYTES && Zmm::is_available() {
        // SAFETY: the processor has the features.
        unsafe { Zmm::run(kernel) }
    } else if bytes >= Ymm::BYTES && Ymm::is_available() {
        // SAFETY: as above.
        unsafe { Ymm::run(kernel) }
    } else if bytes >= Xmm::BYTES && Xmm::is_available() {
        // SAFETY: as above.
        unsafe { Xmm::run(kernel) }
    } else {
        kernel.portably()
    }
}

/// Methods whose bodies use the features of their type.
macro_rules! methods {
    ($(fn $name:ident $([$($generic:tt)*])? ($($parameter:tt)*) $(-> $result:ty)? $body:block)*) => {$(
        #[inline(always)]
        fn $name $(<$($generic)*>)? ($($parameter)*) $(-> $result)? {
            // SAFETY: the processor has the features, as the module explains, and any bits are a vector.
            unsafe { $body }
        }
    )*};
}

macro_rules! vector {
    (
        $name:ident($register:ty) needs $($feature:tt),*;
        $broadcast:path, $xor:path, $add:path, $shuffle_bytes:path, $shuffle_words:ident, $multiply:ident, $sum:path,
        $encrypt:path, $encrypt_last:path, $decrypt:path, $decrypt_last:path
    ) => {
        #[derive(Clone, Copy)]
        struct $name($register);

        impl $name {
            #[inline]
            fn is_available() -> bool {
                $(is_x86_feature_detected!($feature))&&*
            }

            $(#[target_feature(enable = $feature)])*
            fn run<K: Kernel>(kernel: K) -> K::Output {
                kernel.with_vectors::<Self>()
            }
        }

        impl Blocks for $name {
            type Single = Xmm;

            methods! {
                fn load[T: Plain](items: &[T]) -> Self { read(items) }
                fn store(self, bytes: &[Cell<u8>]) { write(self, bytes) }
                fn splat(block: u128) -> Self { Self($broadcast(transmute::<u128, __m128i>(block))) }
                fn splat_words(words: &[u32; 4]) -> Self {
                    Self($shuffle_bytes($broadcast(transmute_copy(words)), Self::splat(REVERSED_WORDS).0))
                }
                fn first(self) -> u128 { transmute_copy(&self) }
                fn xor(self, other: Self) -> Self { Self($xor(self.0, other.0)) }
                fn add_halves(self, other: Self) -> Self { Self($add(self.0, other.0)) }
                fn reverse(self) -> Self { Self($shuffle_bytes(self.0, Self::splat(REVERSED_BLOCK).0)) }
                fn round[const DECRYPTS: bool](self, key: Self) -> Self {
                    Self(if DECRYPTS { $decrypt(self.0, key.0) } else { $encrypt(self.0, key.0) })
                }
                fn last_round[const DECRYPTS: bool](self, key: Self) -> Self {
                    Self(if DECRYPTS { $decrypt_last(self.0, key.0) } else { $encrypt_last(self.0, key.0) })
                }
            }
        }

        impl Polynomials for $name {
            methods! {
                fn multiply[const HALVES: i32](self, other: Self) -> Self { Self($multiply::<HALVES>(self.0, other.0)) }
                fn swap_halves(self) -> Self { Self($shuffle_words::<0b01_00_11_10>(self.0)) }
                fn sum(self) -> Self { Self($sum(self.0)) }
            }
        }
    };
}

vector! {
    Xmm(__m128i) needs "aes", "pclmulqdq", "ssse3";
    identity, _mm_xor_si128, _mm_add_epi64, _mm_shuffle_epi8, _mm_shuffle_epi32, _mm_clmulepi64_si128, sum_of_one,
    _mm_aesenc_si128, _mm_aesenclast_si128, _mm_aesdec_si128, _mm_aesdeclast_si128
}

vector! {
    Ymm(__m256i) needs "aes", "pclmulqdq", "avx2", "vaes", "vpclmulqdq";
    _mm256_broadcastsi128_si256, _mm256_xor_si256, _mm256_add_epi64, _mm256_shuffle_epi8, _mm256_shuffle_epi32,
    _mm256_clmulepi64_epi128, sum_of_two,
    _mm256_aesenc_epi128, _mm256_aesenclast_epi128, _mm256_aesdec_epi128, _mm256_aesdeclast_epi128
}

vector! {
    Zmm(__m512i) needs "aes", "pclmulqdq", "avx512f", "avx512bw", "avx512vl", "vaes", "vpclmulqdq";
    _mm512_broadcast_i32x4, _mm512_xor_si512, _mm512_add_epi64, _mm512_shuffle_epi8, _mm512_shuffle_epi32,
    _mm512_clmulepi64_epi128, sum_of_four,
    _mm512_aesenc_epi128, _mm512_aesenclast_epi128, _mm512_aesdec_epi128, _mm512_aesdeclast_epi128
}

#[inline]
#[target_feature(enable = "ssse3")]
fn sum_of_one(block: __m128i) -> __m128i {
    block
}

#[inline]
#[target_feature(enable = "avx2")]
fn sum_of_two(blocks: __m256i) -> __m256i {
    _mm256_zextsi128_si256(_mm_xor_si128(_mm256_castsi256_si128(blocks), _mm256_extracti128_si256::<1>(blocks)))
}

#[inline]
#[target_feature(enable = "avx512f")]
fn sum_of_four(blocks: __m512i) -> __m512i {
    let pair = _mm256_xor_si256(_mm512_castsi512_si256(blocks), _mm512_extracti64x4_epi64::<1>(blocks));
    _mm512_zextsi256_si512(sum_of_two(pair))
}
