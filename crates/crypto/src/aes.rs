//! AES and its modes, from an expanded key.

use std::cell::Cell;

use crate::blocks::{self, Blocks, Kernel, Polynomials};

/// The bytes in a block.
pub const BLOCK: usize = blocks::BLOCK;
/// How many vectors go through a round together, to hide its latency.
const BATCH: usize = 8;

/// An expanded key in big-endian words. One for decryption is that of the equivalent inverse cipher, with the key of
/// the last round moved to the front.
#[derive(Clone, Copy)]
pub struct RoundKeys<'a>(&'a [[u32; 4]]);

impl<'a> RoundKeys<'a> {
    /// `None` unless the words are as many as AES-128, AES-192 or AES-256 has.
    pub fn new(words: &'a [u32]) -> Option<Self> {
        matches!(words.len(), 44 | 52 | 60).then(|| Self(words.as_chunks().0))
    }

    #[inline(always)]
    fn apply<const DECRYPTS: bool, V: Blocks, const N: usize>(self, mut vectors: [V; N]) -> [V; N] {
        let (first, middle, last) = match self.0 {
            [last, first, middle @ ..] if DECRYPTS => (first, middle, last),
            [first, middle @ .., last] => (first, middle, last),
            _ => unreachable!("`new` has counted the keys"),
        };
        for vector in &mut vectors {
            *vector = vector.xor(V::splat_words(first));
        }
        for words in middle {
            let key = V::splat_words(words);
            for vector in &mut vectors {
                *vector = vector.round::<DECRYPTS>(key);
            }
        }
        for vector in &mut vectors {
            *vector = vector.last_round::<DECRYPTS>(V::splat_words(last));
        }
        vectors
    }
}

/// Whole blocks to convert. The output may overlap the input if it starts no later, or for [`Job::decrypt_chained`] at
/// least a block earlier.
#[derive(Clone, Copy)]
pub struct Job<'a> {
    keys: RoundKeys<'a>,
    input: &'a [Cell<u8>],
    output: &'a [Cell<u8>],
    /// The most bytes that a vector may have.
    width: usize,
}

impl<'a> Job<'a> {
    /// `None` unless the input and the output have the same whole number of blocks.
    #[inline]
    pub fn new(keys: RoundKeys<'a>, input: &'a [Cell<u8>], output: &'a [Cell<u8>]) -> Option<Self> {
        let fits = input.len() == output.len() && input.len().is_multiple_of(BLOCK);
        fits.then_some(Self { keys, input, output, width: input.len() })
    }

    /// Encrypts each block by itself (ECB).
    #[inline]
    pub fn encrypt(self) {
        self.run(Codebook::<false>);
    }

    /// Decrypts each block by itself (ECB).
    #[inline]
    pub fn decrypt(self) {
        self.run(Codebook::<true>);
    }

    /// Runs counter mode (CTR), and advances the counter.
    pub fn count(mut self, counter: &mut u128) {
        while !self.input.is_empty() {
            // Vectors count in the low half alone, so a run ends where that wraps around.
            let until_carry = (1 << 64) - u128::from(*counter as u64);
            let blocks = until_carry.min((self.input.len() / BLOCK) as u128);
            let run;
            (run, self) = self.split_at(blocks as usize * BLOCK);
            run.run(Counter(*counter));
            *counter = counter.wrapping_add(blocks);
        }
    }

    /// Encrypts with cipher block chaining (CBC). `previous` is the last block of ciphertext, before and after.
    pub fn encrypt_chained(self, previous: &mut [u8; BLOCK]) {
        *previous = blocks::run(self.width.min(BLOCK), EncryptChain(self, *previous)).to_le_bytes();
    }

    /// The reverse of [`Job::encrypt_chained`].
    pub fn decrypt_chained(self, previous: &mut [u8; BLOCK]) {
        let Some(last) = self.input.last_chunk::<BLOCK>() else { return };
        let first = std::mem::replace(previous, u128::load(last).to_le_bytes());
        self.run(DecryptChain(first));
    }

    #[inline]
    fn run(self, mode: impl ParallelMode) {
        blocks::run(self.width, Parallel(self, mode));
    }

    fn split_at(self, length: usize) -> (Self, Self) {
        let head = Self { input: &self.input[..length], output: &self.output[..length], ..self };
        (head, Self { input: &self.input[length..], output: &self.output[length..], ..self })
    }
}

#[inline(always)]
fn load<V: Blocks, const N: usize>(bytes: &[Cell<u8>]) -> [V; N] {
    let bytes = &bytes[..N * V::BYTES];
    let mut vectors = [V::splat(0); N];
    for (index, vector) in vectors.iter_mut().enumerate() {
        *vector = V::load(&bytes[index * V::BYTES..]);
    }
    vectors
}

#[inline(always)]
fn xor<V: Blocks, const N: usize>(mut vectors: [V; N], others: [V; N]) -> [V; N] {
    for index in 0..N {
        vectors[index] = vectors[index].xor(others[index]);
    }
    vectors
}

/// A mode in which no block waits for the result of another.
trait ParallelMode {
    /// Whether the first block must be converted by itself.
    const STARTS_ALONE: bool = false;

    /// The output for `N` vectors from `offset`.
    fn convert<V: Blocks, const N: usize>(&self, job: Job<'_>, offset: usize) -> [V; N];
}

struct Codebook<const DECRYPTS: bool>;

impl<const DECRYPTS: bool> ParallelMode for Codebook<DECRYPTS> {
    #[inline(always)]
    fn convert<V: Blocks, const N: usize>(&self, job: Job<'_>, offset: usize) -> [V; N] {
        job.keys.apply::<DECRYPTS, V, N>(load(&job.input[offset..]))
    }
}

/// The counter of the first block.
struct Counter(u128);

impl ParallelMode for Counter {
    #[inline(always)]
    fn convert<V: Blocks, const N: usize>(&self, job: Job<'_>, offset: usize) -> [V; N] {
        let mut next = V::splat(self.0 + (offset / BLOCK) as u128).add_halves(V::load(&[0u128, 1, 2, 3]));
        let mut counters = [next; N];
        for counter in &mut counters {
            *counter = next.reverse();
            next = next.add_halves(V::splat((V::BYTES / BLOCK) as u128));
        }
        xor(job.keys.apply::<false, V, N>(counters), load(&job.input[offset..]))
    }
}

/// The block of ciphertext before the first.
struct DecryptChain([u8; BLOCK]);

impl ParallelMode for DecryptChain {
    const STARTS_ALONE: bool = true;

    #[inline(always)]
    fn convert<V: Blocks, const N: usize>(&self, job: Job<'_>, offset: usize) -> [V; N] {
        let decrypted = Codebook::<true>.convert(job, offset);
        match offset.checked_sub(BLOCK) {
            Some(previous) => xor(decrypted, load(&job.input[previous..])),
            None => xor(decrypted, [V::splat(u128::from_le_bytes(self.0)); N]),
        }
    }
}

struct Parallel<'a, M>(Job<'a>, M);

impl<M: ParallelMode> Parallel<'_, M> {
    #[inline(always)]
    fn convert_all<V: Blocks>(self) {
        let end = self.0.input.len();
        let mut offset = 0;
        if M::STARTS_ALONE {
            self.convert_until::<V::Single, 1>(&mut offset, end.min(BLOCK));
        }
        self.convert_until::<V, BATCH>(&mut offset, end);
        self.convert_until::<V, 1>(&mut offset, end);
        self.convert_until::<V::Single, 1>(&mut offset, end);
    }

    #[inline(always)]
    fn convert_until<V: Blocks, const N: usize>(&self, offset: &mut usize, end: usize) {
        while end - *offset >= N * V::BYTES {
            let vectors = self.1.convert::<V, N>(self.0, *offset);
            let output = &self.0.output[*offset..][..N * V::BYTES];
            for (index, vector) in vectors.iter().enumerate() {
                vector.store(&output[index * V::BYTES..]);
            }
            *offset += N * V::BYTES;
        }
    }
}

impl<M: ParallelMode> Kernel for Parallel<'_, M> {
    type Output = ();

    #[inline(always)]
    fn with_vectors<V: Polynomials>(self) {
        self.convert_all::<V>();
    }

    #[inline(never)]
    fn portably(self) {
        self.convert_all::<u128>();
    }
}

struct EncryptChain<'a>(Job<'a>, [u8; BLOCK]);

impl EncryptChain<'_> {
    #[inline(always)]
    fn convert_all<V: Blocks>(self) -> u128 {
        let mut previous = V::load(&self.1);
        for (input, output) in self.0.input.chunks_exact(BLOCK).zip(self.0.output.chunks_exact(BLOCK)) {
            [previous] = self.0.keys.apply::<false, V, 1>([previous.xor(V::load(input))]);
            previous.store(output);
        }
        previous.first()
    }
}

impl Kernel for EncryptChain<'_> {
    type Output = u128;

    #[inline(always)]
    fn with_vectors<V: Polynomials>(self) -> u128 {
        self.convert_all::<V::Single>()
    }

    fn portably(self) -> u128 {
        self.convert_all::<u128>()
    }
}

#[cfg(test)]
mod tests {
    use ::aes::cipher::{BlockCipherEncrypt, KeyInit};
    use ::aes::{Aes128, hazmat};

    use super::*;
    use crate::testing::bytes;

    /// The words of an AES-128 key for encryption and for decryption (FIPS 197 §5.2).
    fn expand(key: [u8; BLOCK]) -> [Vec<u32>; 2] {
        let words_of = |block: [u8; BLOCK]| block.as_chunks().0.iter().map(|&it| u32::from_be_bytes(it)).collect();
        let mut forward: Vec<u32> = words_of(key);
        for constant in [1, 2, 4, 8, 16, 32, 64, 128, 0x1b, 0x36] {
            // With equal columns, a last round only substitutes bytes.
            let rotated = u128::splat_words(&[forward[forward.len() - 1].rotate_left(8); 4]);
            let mut word = (rotated.last_round::<false>(0) as u32).swap_bytes() ^ constant << 24;
            for _ in 0..4 {
                word ^= forward[forward.len() - 4];
                forward.push(word);
            }
        }
        let mut backward = [&forward[..4], &forward[40..]].concat();
        for words in forward[4..40].as_chunks().0.iter().rev() {
            let mut block = u128::splat_words(words).to_le_bytes().into();
            hazmat::inv_mix_columns(&mut block);
            backward.extend(words_of(block.into()));
        }
        [forward, backward]
    }

    #[test]
    fn each_mode_agrees_with_the_aes_crate_at_each_width() {
        let mut random = fastrand::Rng::with_seed(1);
        for width in blocks::WIDTHS {
            for length in (0..12).chain([16, 31, 32, 33, 39, 70]) {
                let key = random.u128(..).to_le_bytes();
                let [forward, backward] = expand(key);
                let encrypt = |block: u128| {
                    let mut block = block.to_be_bytes().into();
                    Aes128::new(&key.into()).encrypt_block(&mut block);
                    u128::from_be_bytes(block.into())
                };
                // The output overlaps the input, and starts a block before it.
                let convert = |words: &[u32], input: &[u128], run: &mut dyn FnMut(Job<'_>)| -> Vec<u128> {
                    let mut buffer: Vec<u8> = [0].iter().chain(input).flat_map(|it| it.to_be_bytes()).collect();
                    let cells = Cell::from_mut(&mut buffer[..]).as_slice_of_cells();
                    let job = Job::new(RoundKeys::new(words).unwrap(), &cells[BLOCK..], &cells[..length * BLOCK]);
                    run(Job { width, ..job.unwrap() });
                    buffer.as_chunks().0[..length].iter().map(|&it| u128::from_be_bytes(it)).collect()
                };
                let plain: Vec<u128> = (0..length).map(|_| random.u128(..)).collect();

                let sealed = convert(&forward, &plain, &mut |job| job.encrypt());
                assert!(sealed.iter().copied().eq(plain.iter().map(|&block| encrypt(block))));
                assert_eq!(convert(&backward, &sealed, &mut |job| job.decrypt()), plain);

                for start in [random.u128(..), u128::from(u64::MAX - 5), u128::MAX - 9] {
                    let mut counter = start;
                    let sealed = convert(&forward, &plain, &mut |job| job.count(&mut counter));
                    let stream = (0..).map(|index| encrypt(start.wrapping_add(index)));
                    assert!(sealed.into_iter().eq(plain.iter().zip(stream).map(|(block, key)| block ^ key)));
                    assert_eq!(counter, start.wrapping_add(length as u128));
                }

                let start: [u8; BLOCK] = bytes(&mut random, BLOCK).try_into().unwrap();
                let mut chains = [start; 2];
                let sealed = convert(&forward, &plain, &mut |job| job.encrypt_chained(&mut chains[0]));
                assert_eq!(convert(&backward, &sealed, &mut |job| job.decrypt_chained(&mut chains[1])), plain);
                let mut previous = u128::from_be_bytes(start);
                for (block, &sealed) in plain.iter().zip(&sealed) {
                    previous = encrypt(block ^ previous);
                    assert_eq!(sealed, previous);
                }
                assert_eq!(chains, [previous.to_be_bytes(); 2]);
            }
        }
    }
}
