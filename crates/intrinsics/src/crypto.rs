//! The block functions of digests and of AES in its common modes, where signed jars, key stores and TLS spend their time.

use std::cell::Cell;

use aes::cipher::{BlockCipherDecrypt, BlockCipherEncrypt, KeyInit};
use aes::{Aes128, Aes192, Aes256, Block, hazmat};
use ghash::GHash;
use ghash::universal_hash::UniversalHash;
use ijen_binding::{Bindings, KnownClass, KnownField, Reference, intrinsics};
use ijen_runtime::{Context, Obj};
use smallvec::SmallVec;

use super::view::{Plain, cells, part, values, write};

/// The bindings of a subclass of `DigestBase`, whose field `state` is what `$compress` updates.
macro_rules! digest {
    ($class:literal, $compress:path) => {
        Bindings {
            class: $class,
            natives: &[],
            intrinsics: intrinsics![
                "implCompress0([BI)" => |context: &Context, this: Obj, input: Obj, start: usize| {
                    static STATE: KnownField<Reference> = KnownField::new($class, "state");
                    digest_block(STATE.get(context, this)?, values(input, 1).get(start..)?, $compress)?
                },
            ],
        }
    };
}

pub(crate) const MD5: Bindings = digest!("sun/security/provider/MD5", md5::block_api::compress);
pub(crate) const SHA_1: Bindings = digest!("sun/security/provider/SHA", sha1::block_api::compress);
pub(crate) const SHA_256: Bindings = digest!("sun/security/provider/SHA2", sha2::block_api::compress256);
pub(crate) const SHA_512: Bindings = digest!("sun/security/provider/SHA5", sha2::block_api::compress512);

const AES_CRYPT: &str = "com/sun/crypto/provider/AESCrypt";

/// Counter modes, which TLS uses, encrypt in both directions.
pub(crate) const AES: Bindings = Bindings {
    class: AES_CRYPT,
    natives: &[],
    intrinsics: intrinsics![
        "implEncryptBlock([BI[BI)" => |context: &Context, this: Obj, input: Obj, from: usize, output: Obj, to: usize| {
            static ROUND_KEYS: KnownField<Reference> = KnownField::new(AES_CRYPT, "K");
            let block = *values(input, 1).get(from..)?.first_chunk()?;
            // SAFETY: the array is of this type, and this thread does not write it meanwhile.
            let encrypted = encrypt(unsafe { ROUND_KEYS.get(context, this)?.elements() }, block)?;
            write(&encrypted, part(cells(output), to, encrypted.len())?, |byte| byte);
        },
    ],
};

const FEEDBACK: &str = "com/sun/crypto/provider/FeedbackCipher";
const COUNTER: &str = "com/sun/crypto/provider/CounterMode";
const CHAINING: &str = "com/sun/crypto/provider/CipherBlockChaining";
const BLOCK: usize = size_of::<Block>();
/// The blocks that the processor works on side by side.
const BATCH: usize = 64;
/// Fewer blocks do not repay expanding the key.
const MIN_BLOCKS: usize = 4;

pub(crate) const COUNTER_MODE: Bindings = Bindings {
    class: COUNTER,
    natives: &[],
    intrinsics: intrinsics![
        "implCrypt([BII[BI)" => |context: &Context, this: Obj, input: Obj, from: usize, count: usize, output: Obj, to: usize| {
            count_blocks(context, this, Transfer::of(context, this, (input, from), (output, to), count)?)?;
            count
        },
    ],
};

pub(crate) const BLOCK_CHAINING: Bindings = Bindings {
    class: CHAINING,
    natives: &[],
    intrinsics: intrinsics![
        "implEncrypt([BII[BI)" => |context: &Context, this: Obj, input: Obj, from: usize, count: usize, output: Obj, to: usize| {
            chain_blocks(context, this, Transfer::of(context, this, (input, from), (output, to), count)?, true)?;
            count
        },
        "implDecrypt([BII[BI)" => |context: &Context, this: Obj, input: Obj, from: usize, count: usize, output: Obj, to: usize| {
            chain_blocks(context, this, Transfer::of(context, this, (input, from), (output, to), count)?, false)?;
            count
        },
    ],
};

/// The bytes that a mode of AES is to convert, and its key.
struct Transfer<'t> {
    input: &'t [u8],
    output: &'t [Cell<u8>],
    key: SmallVec<[u8; 32]>,
}

impl<'t> Transfer<'t> {
    fn of(
        context: &Context,
        mode: Obj<'t>,
        (input, from): (Obj<'t>, usize),
        (output, to): (Obj<'t>, usize),
        count: usize,
    ) -> Option<Self> {
        static CIPHER: KnownField<Reference> = KnownField::new(FEEDBACK, "embeddedCipher");
        static CLASS: KnownClass = KnownClass::new(AES_CRYPT);
        static SCHEDULES: KnownField<Reference> = KnownField::new(AES_CRYPT, "sessionK");
        (count >= MIN_BLOCKS * BLOCK && (input != output || to <= from)).then_some(())?;
        let cipher = CIPHER.get(context, mode).filter(|&cipher| CLASS.is_instance(context, cipher))?;
        // The round keys for encrypting start with the key itself (FIPS 197 §5.2).
        // SAFETY: the array is of this type, and this thread does not write it meanwhile.
        let words = unsafe { SCHEDULES.get(context, cipher)?.ref_element(0)?.elements::<u32>() };
        let key = words.iter().take((words.len() / 4).checked_sub(7)?).flat_map(|word| word.to_be_bytes()).collect();
        Some(Self { input: part(values(input, 1), from, count)?, output: part(cells(output), to, count)?, key })
    }
}

/// Runs `$body` with the cipher for a key of any length.
macro_rules! with_cipher {
    ($key:expr, |$cipher:ident| $body:expr) => {
        match $key.len() {
            16 => Aes128::new_from_slice(&$key).ok().map(|$cipher| $body),
            24 => Aes192::new_from_slice(&$key).ok().map(|$cipher| $body),
            _ => Aes256::new_from_slice(&$key).ok().map(|$cipher| $body),
        }
    };
}

fn block_in(array: Obj<'_>) -> Option<Block> {
    Some((*values::<u8>(array, 1).first_chunk::<BLOCK>()?).into())
}

fn xor(target: &mut [u8], other: &[u8]) {
    target.iter_mut().zip(other).for_each(|(byte, other)| *byte ^= other);
}

/// Declines while a part of the last block of the key stream is unused.
fn count_blocks(context: &Context, mode: Obj<'_>, transfer: Transfer<'_>) -> Option<()> {
    static NEXT: KnownField<Reference> = KnownField::new(COUNTER, "counter");
    static STREAM: KnownField<Reference> = KnownField::new(COUNTER, "encryptedCounter");
    static USED: KnownField<u32> = KnownField::new(COUNTER, "used");
    let (next, stream) = (NEXT.get(context, mode)?, STREAM.get(context, mode)?);
    let mut counter = u128::from_be_bytes(block_in(next).filter(|_| USED.get(context, mode) as usize >= BLOCK)?.into());
    let mut batch = [Block::default(); BATCH];
    with_cipher!(transfer.key, |cipher| {
        for (input, output) in transfer.input.chunks(BATCH * BLOCK).zip(transfer.output.chunks(BATCH * BLOCK)) {
            let blocks = &mut batch[..input.len().div_ceil(BLOCK)];
            for block in blocks.iter_mut() {
                (*block, counter) = (counter.to_be_bytes().into(), counter.wrapping_add(1));
            }
            cipher.encrypt_blocks(blocks);
            write(&blocks[blocks.len() - 1], cells(stream), |byte| byte);
            let bytes = Block::slice_as_flattened_mut(blocks);
            xor(bytes, input);
            write(bytes, output, |byte| byte);
        }
    })?;
    write(&counter.to_be_bytes(), cells(next), |byte| byte);
    USED.set(context, mode, ((transfer.input.len() - 1) % BLOCK + 1) as u32);
    Some(())
}

fn chain_blocks(context: &Context, mode: Obj<'_>, transfer: Transfer<'_>, encrypts: bool) -> Option<()> {
    static PREVIOUS: KnownField<Reference> = KnownField::new(CHAINING, "r");
    let state = PREVIOUS.get(context, mode).filter(|_| transfer.input.len().is_multiple_of(BLOCK))?;
    let (mut previous, mut batch) = (block_in(state)?, [Block::default(); BATCH]);
    with_cipher!(transfer.key, |cipher| {
        for (input, output) in transfer.input.chunks(BATCH * BLOCK).zip(transfer.output.chunks(BATCH * BLOCK)) {
            let blocks = &mut batch[..input.len() / BLOCK];
            Block::slice_as_flattened_mut(blocks).copy_from_slice(input);
            if encrypts {
                for block in blocks.iter_mut() {
                    xor(block, &previous);
                    cipher.encrypt_block(block);
                    previous = *block;
                }
            } else {
                let first = std::mem::replace(&mut previous, blocks[blocks.len() - 1]);
                cipher.decrypt_blocks(blocks);
                xor(&mut blocks[0], &first);
                xor(Block::slice_as_flattened_mut(&mut blocks[1..]), input);
            }
            write(Block::slice_as_flattened(blocks), output, |byte| byte);
        }
    })?;
    write(&previous, cells(state), |byte| byte);
    Some(())
}

pub(crate) const GHASH: Bindings = Bindings {
    class: "com/sun/crypto/provider/GHASH",
    natives: &[],
    intrinsics: intrinsics![
        "processBlocks([BII[J[J)" => |data: Obj, start: usize, blocks: usize, state: Obj, key: Obj| {
            let data = part(values(data, 1), start, blocks * size_of::<u128>())?;
            let hash = authenticate(read_block(key)?, read_block(state)?, data)?;
            write(&[hash >> 64, hash], cells(state), |half| half as u64);
        },
    ],
};

fn digest_block<Word: Plain, const WORDS: usize, const BYTES: usize>(
    state: Obj<'_>,
    input: &[u8],
    compress: impl Fn(&mut [Word; WORDS], &[[u8; BYTES]]),
) -> Option<()> {
    let mut words = *values(state, size_of::<Word>()).first_chunk()?;
    compress(&mut words, std::slice::from_ref(input.first_chunk()?));
    write(&words, cells(state), |word| word);
    Some(())
}

fn encrypt(round_keys: &[u32], block: [u8; 16]) -> Option<[u8; 16]> {
    let [first, middle @ .., last] = round_keys.as_chunks::<4>().0 else { return None };
    let key = |words: &[u32; 4]| words.iter().fold(0, |key, &word| key << 32 | u128::from(word));
    let mut state = (u128::from_be_bytes(block) ^ key(first)).to_be_bytes().into();
    for words in middle {
        hazmat::cipher_round(&mut state, &key(words).to_be_bytes().into());
    }
    // The last round mixes no columns, so that step is undone before its key is added.
    hazmat::cipher_round(&mut state, &[0; 16].into());
    hazmat::inv_mix_columns(&mut state);
    Some((u128::from_be_bytes(state.into()) ^ key(last)).to_be_bytes())
}

/// The first two elements of a `long[]`, the high half first.
fn read_block(array: Obj<'_>) -> Option<u128> {
    let &[high, low] = values::<u64>(array, size_of::<u64>()).first_chunk()?;
    Some(u128::from(high) << 64 | u128::from(low))
}

/// Continues a hash from `state`, which is the same as starting one with the state added to the first block.
fn authenticate(key: u128, state: u128, data: &[u8]) -> Option<u128> {
    let (first, rest) = data.split_first_chunk()?;
    let mut hash = GHash::new(&key.to_be_bytes().into());
    hash.update_padded(&(u128::from_be_bytes(*first) ^ state).to_be_bytes());
    hash.update_padded(rest);
    Some(u128::from_be_bytes(hash.finalize().into()))
}
