//! AES in its common modes, and GHASH.

use std::cell::Cell;

use ijen_binding::{Bindings, KnownClass, KnownField, Reference, intrinsics};
use ijen_crypto::aes::{BLOCK, Job, RoundKeys};
use ijen_crypto::{ghash, stream};
use ijen_runtime::{Context, Obj};

use super::{exactly, overtakes, replace};
use crate::pieces::{FAST_PIECE, SLOW_PIECE, fold_pieces};
use crate::view::{cells, subslice, values};

const AES_CRYPT: &str = "com/sun/crypto/provider/AESCrypt";
const FEEDBACK: &str = "com/sun/crypto/provider/FeedbackCipher";
const COUNTER: &str = "com/sun/crypto/provider/CounterMode";
const CHAINING: &str = "com/sun/crypto/provider/CipherBlockChaining";

pub(crate) const AES: Bindings = Bindings {
    class: AES_CRYPT,
    natives: &[],
    intrinsics: intrinsics![
        "implEncryptBlock([BI[BI)" => |context: &Context, this: Obj, input: Obj, from: usize, output: Obj, to: usize| {
            Job::new(round_keys(context, this)?, block_at(input, from)?, block_at(output, to)?)?.encrypt()
        },
        "implDecryptBlock([BI[BI)" => |context: &Context, this: Obj, input: Obj, from: usize, output: Obj, to: usize| {
            Job::new(round_keys(context, this)?, block_at(input, from)?, block_at(output, to)?)?.decrypt()
        },
    ],
};

/// The bindings of a mode, whose methods convert a range of one array into another and return its length.
macro_rules! mode {
    ($class:expr, $($name:literal => $run:expr),*) => {
        Bindings {
            class: $class,
            natives: &[],
            intrinsics: intrinsics![$(
                concat!($name, "([BII[BI)") =>
                    |context: &Context, this: Obj, input: Obj, from: usize, count: usize, output: Obj, to: usize| {
                        let input = subslice(cells(input), from, count)?;
                        $run(Conversion::new(context, this, input, subslice(cells(output), to, count)?)?)?;
                        count
                    }
            ),*],
        }
    };
}

pub(crate) const CODEBOOK: Bindings = mode!(
    "com/sun/crypto/provider/ElectronicCodeBook",
    "implECBEncrypt" => |it: Conversion| it.in_pieces(FAST_PIECE, Job::encrypt),
    "implECBDecrypt" => |it: Conversion| it.in_pieces(FAST_PIECE, Job::decrypt)
);
pub(crate) const COUNTER_MODE: Bindings = mode!(COUNTER, "implCrypt" => Conversion::count);
pub(crate) const BLOCK_CHAINING: Bindings =
    mode!(CHAINING, "implEncrypt" => Conversion::encrypt_chained, "implDecrypt" => Conversion::decrypt_chained);

pub(crate) const GHASH: Bindings = Bindings {
    class: "com/sun/crypto/provider/GHASH",
    natives: &[],
    intrinsics: intrinsics![
        "processBlocks([BII[J[J)" => |context: &Context, data: &[u8], start: usize, blocks: usize, state: Obj, key: Obj| {
            continue_ghash(context, subslice(data, start, blocks * BLOCK)?, state, key)?
        },
        "processBlock([BI[J[J)" => |context: &Context, data: &[u8], start: usize, state: Obj, key: Obj| {
            continue_ghash(context, subslice(data, start, BLOCK)?, state, key)?
        },
    ],
};

#[inline(always)]
fn block_at(array: Obj<'_>, start: usize) -> Option<&[Cell<u8>]> {
    subslice(cells(array), start, BLOCK)
}

#[inline(always)]
fn round_keys<'t>(context: &Context, cipher: Obj<'t>) -> Option<RoundKeys<'t>> {
    static KEYS: KnownField<Reference> = KnownField::new(AES_CRYPT, "K");
    RoundKeys::new(values(KEYS.get(context, cipher)?, size_of::<u32>()))
}

/// A call of a mode whose cipher is AES.
#[derive(Clone, Copy)]
struct Conversion<'t> {
    context: &'t Context,
    mode: Obj<'t>,
    keys: RoundKeys<'t>,
    input: &'t [Cell<u8>],
    output: &'t [Cell<u8>],
}

impl<'t> Conversion<'t> {
    #[inline(always)]
    fn new(context: &'t Context, mode: Obj<'t>, input: &'t [Cell<u8>], output: &'t [Cell<u8>]) -> Option<Self> {
        static CIPHER: KnownField<Reference> = KnownField::new(FEEDBACK, "embeddedCipher");
        static CLASS: KnownClass = KnownClass::new(AES_CRYPT);
        let cipher = CIPHER.get(context, mode).filter(|&cipher| CLASS.is_instance(context, cipher))?;
        let conversion = Self { context, mode, keys: round_keys(context, cipher)?, input, output };
        (!overtakes(output, input)).then_some(conversion)
    }

    /// Runs jobs of `size` bytes. If it declines after one, the bytecode writes the same output again.
    #[inline(always)]
    fn in_pieces(self, size: usize, mut run: impl FnMut(Job<'t>)) -> Option<()> {
        // Work that overwrites its input cannot start over, so it is one larger piece or none.
        let is_in_place = self.input.as_ptr().addr().abs_diff(self.output.as_ptr().addr()) < self.input.len();
        let size = if is_in_place { 8 * size } else { size };
        if is_in_place && self.input.len() > size || !self.input.len().is_multiple_of(BLOCK) {
            return None;
        }
        fold_pieces(self.context, self.input, size, self.output, |output, input| {
            let (output, rest) = output.split_at(input.len());
            run(Job::new(self.keys, input, output).expect("a piece has whole blocks"));
            rest
        })?;
        Some(())
    }

    /// Runs counter mode (CTR), which keeps the unused part of its last block of key stream.
    fn count(self) -> Option<()> {
        static NEXT: KnownField<Reference> = KnownField::new(COUNTER, "counter");
        static STREAM: KnownField<Reference> = KnownField::new(COUNTER, "encryptedCounter");
        static USED: KnownField<u32> = KnownField::new(COUNTER, "used");
        let Self { context, mode, input, output, .. } = self;
        let next = NEXT.get(context, mode)?;
        let mut counter = u128::from_be_bytes(*exactly(next)?);
        let key_stream = block_at(STREAM.get(context, mode)?, 0)?;
        let mut used = USED.get(context, mode) as usize;
        let start = input.len().min(BLOCK.checked_sub(used)?);
        let end = input.len() - (input.len() - start) % BLOCK;

        // The first bytes are converted aside, because the blocks after them may still decline.
        let head = [const { Cell::new(0) }; BLOCK];
        if start > 0 {
            stream::xor(&key_stream[used..], &input[..start], &head);
            used += start;
        }
        let blocks = Self { input: &input[start..end], output: &output[start..end], ..self };
        blocks.in_pieces(FAST_PIECE, |job| job.count(&mut counter))?;
        for (cell, byte) in output[..start].iter().zip(head) {
            cell.set(byte.get());
        }
        if end < input.len() {
            Job::new(self.keys, &[const { Cell::new(0) }; BLOCK], key_stream)?.count(&mut counter);
            stream::xor(key_stream, &input[end..], &output[end..]);
            used = input.len() - end;
        }
        USED.set(context, mode, used as u32);
        replace(next, &counter.to_be_bytes())
    }

    fn encrypt_chained(self) -> Option<()> {
        self.chain(SLOW_PIECE, Job::encrypt_chained)
    }

    fn decrypt_chained(self) -> Option<()> {
        // A block of ciphertext is read again after its plaintext is written.
        let is_too_close = self.input.as_ptr().addr().wrapping_sub(self.output.as_ptr().addr()) < BLOCK;
        if is_too_close { None } else { self.chain(FAST_PIECE, Job::decrypt_chained) }
    }

    /// Runs cipher block chaining (CBC).
    #[inline(always)]
    fn chain(self, size: usize, run: impl Fn(Job<'t>, &mut [u8; BLOCK])) -> Option<()> {
        static PREVIOUS: KnownField<Reference> = KnownField::new(CHAINING, "r");
        let state = PREVIOUS.get(self.context, self.mode)?;
        let mut previous = *exactly(state)?;
        self.in_pieces(size, |job| run(job, &mut previous))?;
        replace(state, &previous)
    }
}

/// The state and the key each start a `long[]`, with the high half first.
fn continue_ghash(context: &Context, data: &[u8], state: Obj<'_>, key: Obj<'_>) -> Option<()> {
    let join = |&[high, low]: &[u64; 2]| u128::from(high) << 64 | u128::from(low);
    let key = join(values(key, size_of::<u64>()).first_chunk().filter(|_| key != state)?);
    let update = |hash, blocks| ghash::update(key, hash, blocks);
    let hash = fold_pieces(context, data.as_chunks().0, FAST_PIECE, join(exactly(state)?), update)?;
    replace(state, &[(hash >> 64) as u64, hash as u64])
}
