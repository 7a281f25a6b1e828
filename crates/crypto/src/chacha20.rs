//! The key stream of ChaCha20 (RFC 8439).

use std::cell::Cell;

use chacha20::cipher::{Array, KeyIvInit, StreamCipherCore};
use chacha20::variants::Ietf;
use chacha20::{ChaChaCore, R20};

/// The bytes that [`key_stream`] makes, which are 16 blocks.
pub const STREAM: usize = 1024;

/// Writes the blocks from that of `state` on. Its counter wraps around, and its four constants are not read.
pub fn key_stream(state: &[u32; 16], stream: &[Cell<u8>; STREAM]) {
    #[cfg(target_arch = "x86_64")]
    if is_x86_feature_detected!("avx512f") {
        // SAFETY: the processor has the feature.
        return unsafe { avx512::key_stream(state, stream) };
    }
    for (cell, byte) in stream.iter().zip(portable_key_stream(state)) {
        cell.set(byte);
    }
}

fn portable_key_stream(state: &[u32; 16]) -> [u8; STREAM] {
    let words = state.map(u32::to_le_bytes);
    let mut cipher = ChaChaCore::<R20, Ietf>::new_from_slices(words[4..12].as_flattened(), words[13..].as_flattened())
        .expect("the key and the nonce have their sizes");
    cipher.set_block_pos(state[12]);
    let mut stream = [0; STREAM];
    cipher.write_keystream_blocks(Array::slice_as_chunks_mut(&mut stream).0);
    stream
}

/// The `chacha20` crate uses AVX-512 only if the whole build is given a flag, which `cargo install` does not.
#[cfg(target_arch = "x86_64")]
mod avx512 {
    use std::arch::x86_64::*;
    use std::cell::Cell;

    const CONSTANTS: &[u8; 16] = b"expand 32-byte k";

    /// Each vector has one word of all 16 blocks.
    #[target_feature(enable = "avx512f")]
    pub(super) fn key_stream(state: &[u32; 16], stream: &[Cell<u8>; super::STREAM]) {
        let mut start = [_mm512_setzero_si512(); 16];
        for (index, vector) in start.iter_mut().enumerate() {
            let word = CONSTANTS.as_chunks().0.get(index).map_or(state[index], |&it| u32::from_le_bytes(it));
            *vector = _mm512_set1_epi32(word.cast_signed());
        }
        start[12] =
            _mm512_add_epi32(start[12], _mm512_setr_epi32(0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15));
        let mut words = start;
        for _ in 0..10 {
            round::<0>(&mut words);
            round::<1>(&mut words);
        }
        for index in 0..16 {
            words[index] = _mm512_add_epi32(words[index], start[index]);
        }
        let mut rows = [[words[0]; 4]; 4];
        for (row, words) in rows.iter_mut().zip(words.as_chunks().0) {
            *row = transpose_words(*words);
        }
        let blocks = stream.as_chunks::<64>().0;
        for first in 0..4 {
            let transposed = transpose_lanes([rows[0][first], rows[1][first], rows[2][first], rows[3][first]]);
            for (lane, &block) in transposed.iter().enumerate() {
                // SAFETY: a block has the size of a vector, and cells may be written.
                unsafe { _mm512_storeu_si512(blocks[4 * lane + first].as_ptr().cast_mut().cast(), block) };
            }
        }
    }

    /// Mixes the columns, or with a `SLOPE` of 1 the diagonals.
    #[inline]
    #[target_feature(enable = "avx512f")]
    fn round<const SLOPE: usize>(words: &mut [__m512i; 16]) {
        step::<SLOPE, 16>(words, [0, 1, 3]);
        step::<SLOPE, 12>(words, [2, 3, 1]);
        step::<SLOPE, 8>(words, [0, 1, 3]);
        step::<SLOPE, 7>(words, [2, 3, 1]);
    }

    /// One line of all four quarter rounds, on the words of three rows.
    #[inline]
    #[target_feature(enable = "avx512f")]
    fn step<const SLOPE: usize, const ROTATION: i32>(words: &mut [__m512i; 16], [sum, addend, rotated]: [usize; 3]) {
        for column in 0..4 {
            let at = |row: usize| 4 * row + (column + row * SLOPE) % 4;
            words[at(sum)] = _mm512_add_epi32(words[at(sum)], words[at(addend)]);
            words[at(rotated)] = _mm512_rol_epi32::<ROTATION>(_mm512_xor_si512(words[at(rotated)], words[at(sum)]));
        }
    }

    /// Transposes the words within each 128-bit lane.
    #[inline]
    #[target_feature(enable = "avx512f")]
    fn transpose_words([a, b, c, d]: [__m512i; 4]) -> [__m512i; 4] {
        let low = [_mm512_unpacklo_epi32(a, b), _mm512_unpacklo_epi32(c, d)];
        let high = [_mm512_unpackhi_epi32(a, b), _mm512_unpackhi_epi32(c, d)];
        [
            _mm512_unpacklo_epi64(low[0], low[1]),
            _mm512_unpackhi_epi64(low[0], low[1]),
            _mm512_unpacklo_epi64(high[0], high[1]),
            _mm512_unpackhi_epi64(high[0], high[1]),
        ]
    }

    #[inline]
    #[target_feature(enable = "avx512f")]
    fn transpose_lanes([a, b, c, d]: [__m512i; 4]) -> [__m512i; 4] {
        let low = [_mm512_shuffle_i32x4::<0x44>(a, b), _mm512_shuffle_i32x4::<0x44>(c, d)];
        let high = [_mm512_shuffle_i32x4::<0xee>(a, b), _mm512_shuffle_i32x4::<0xee>(c, d)];
        [
            _mm512_shuffle_i32x4::<0x88>(low[0], low[1]),
            _mm512_shuffle_i32x4::<0xdd>(low[0], low[1]),
            _mm512_shuffle_i32x4::<0x88>(high[0], high[1]),
            _mm512_shuffle_i32x4::<0xdd>(high[0], high[1]),
        ]
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn agrees_with_the_chacha20_crate_and_wraps_the_counter() {
        let mut random = fastrand::Rng::with_seed(1);
        for counter in [0, 1, random.u32(..), u32::MAX - 16, u32::MAX - 5, u32::MAX] {
            let mut state = [0; 16].map(|_| random.u32(..));
            state[12] = counter;
            let stream = [const { Cell::new(0) }; STREAM];
            key_stream(&state, &stream);
            let expected = portable_key_stream(&state);
            assert_eq!(stream.map(Cell::into_inner), expected);
            state[12] = counter.wrapping_add(15);
            assert_eq!(expected[STREAM - 64..], portable_key_stream(&state)[..64]);
        }
    }
}
