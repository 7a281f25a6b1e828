//! Vectors of 16-byte blocks, so that AES and GHASH are written once for every width.
//!
//! Code that is generic over them must be `#[inline(always)]` and use no closure on a vector. Otherwise it is compiled
//! without the processor's features, and each operation becomes a call.

#[cfg(target_arch = "x86_64")]
mod x86;

use std::cell::Cell;

use aes::hazmat;

/// The bytes in a block.
pub(crate) const BLOCK: usize = 16;

/// A type without padding, which can be read as bytes.
pub(crate) trait Plain {}

impl Plain for u8 {}
impl Plain for Cell<u8> {}
impl Plain for u128 {}

/// One or more blocks. As a `u128`, a block has its first byte lowest.
pub(crate) trait Blocks: Copy {
    /// The bytes in a vector.
    const BYTES: usize = size_of::<Self>();
    /// A vector of one block.
    type Single: Blocks;

    /// Reads the start of `items`, and panics if they are too few.
    fn load<T: Plain>(items: &[T]) -> Self;
    /// Writes the start of `bytes`, and panics if they are too few.
    fn store(self, bytes: &[Cell<u8>]);
    fn splat(block: u128) -> Self;
    /// Copies of the block that has these words in big-endian order.
    fn splat_words(words: &[u32; 4]) -> Self;
    fn first(self) -> u128;
    fn xor(self, other: Self) -> Self;
    /// Adds the halves of each block as numbers of their own.
    fn add_halves(self, other: Self) -> Self;
    /// Reverses the bytes of each block.
    fn reverse(self) -> Self;
    /// A round of AES, or of its equivalent inverse cipher (FIPS 197 §5.3.5).
    fn round<const DECRYPTS: bool>(self, key: Self) -> Self;
    fn last_round<const DECRYPTS: bool>(self, key: Self) -> Self;
}

/// Blocks that the processor can multiply as polynomials.
#[cfg_attr(not(target_arch = "x86_64"), expect(dead_code))]
pub(crate) trait Polynomials: Blocks {
    /// The products of one half of each block. Bit 0 of `HALVES` picks the high half of `self`, and bit 4 of `other`.
    fn multiply<const HALVES: i32>(self, other: Self) -> Self;
    fn swap_halves(self) -> Self;
    /// The exclusive or of all the blocks, followed by zeros.
    fn sum(self) -> Self;
}

/// Work that can be done at any width.
pub(crate) trait Kernel {
    type Output;

    #[cfg_attr(not(target_arch = "x86_64"), expect(dead_code))]
    fn with_vectors<V: Polynomials>(self) -> Self::Output;
    fn portably(self) -> Self::Output;
}

/// Runs a kernel with the processor's widest vectors that have at most `bytes`, or else portably.
#[inline]
#[cfg_attr(not(target_arch = "x86_64"), expect(unused_variables))]
pub(crate) fn run<K: Kernel>(bytes: usize, kernel: K) -> K::Output {
    #[cfg(target_arch = "x86_64")]
    return x86::run(bytes, kernel);
    #[cfg(not(target_arch = "x86_64"))]
    kernel.portably()
}

/// The arguments of [`run`] that select each implementation.
#[cfg(test)]
pub(crate) const WIDTHS: [usize; 4] = [0, 16, 32, 64];

/// # Safety
/// Any bits are a `V`.
#[inline(always)]
unsafe fn read<V, T: Plain>(items: &[T]) -> V {
    assert!(size_of_val(items) >= size_of::<V>());
    // SAFETY: that many bytes are there, and are initialized.
    unsafe { items.as_ptr().cast::<V>().read_unaligned() }
}

/// # Safety
/// `V` has no padding.
#[inline(always)]
unsafe fn write<V>(vector: V, bytes: &[Cell<u8>]) {
    assert!(bytes.len() >= size_of::<V>());
    // SAFETY: that many bytes are there, and cells may be written through a shared reference.
    unsafe { bytes.as_ptr().cast::<V>().cast_mut().write_unaligned(vector) }
}

/// The portable block, whose rounds are those of the `aes` crate.
impl Blocks for u128 {
    type Single = Self;

    fn load<T: Plain>(items: &[T]) -> Self {
        // SAFETY: it is an integer.
        Self::from_le(unsafe { read(items) })
    }

    fn store(self, bytes: &[Cell<u8>]) {
        // SAFETY: it is an integer.
        unsafe { write(self.to_le(), bytes) }
    }

    fn splat(block: u128) -> Self {
        block
    }

    fn splat_words(words: &[u32; 4]) -> Self {
        words.iter().fold(0, |block: Self, &word| block << 32 | Self::from(word)).swap_bytes()
    }

    fn first(self) -> u128 {
        self
    }

    fn xor(self, other: Self) -> Self {
        self ^ other
    }

    fn add_halves(self, other: Self) -> Self {
        ((self >> 64) + (other >> 64)) << 64 | Self::from((self as u64).wrapping_add(other as u64))
    }

    fn reverse(self) -> Self {
        self.swap_bytes()
    }

    fn round<const DECRYPTS: bool>(self, key: Self) -> Self {
        let round = if DECRYPTS { hazmat::equiv_inv_cipher_round } else { hazmat::cipher_round };
        let mut block = self.to_le_bytes().into();
        round(&mut block, &key.to_le_bytes().into());
        Self::from_le_bytes(block.into())
    }

    fn last_round<const DECRYPTS: bool>(self, key: Self) -> Self {
        // The last round mixes no columns, so that step is undone before the key is added.
        let undo = if DECRYPTS { hazmat::mix_columns } else { hazmat::inv_mix_columns };
        let mut block = self.round::<DECRYPTS>(0).to_le_bytes().into();
        undo(&mut block);
        Self::from_le_bytes(block.into()) ^ key
    }
}
