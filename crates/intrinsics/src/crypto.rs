//! The block functions of digests and of AES in its common modes, where signed jars, key stores and TLS spend their
//! time.

use std::cell::Cell;

use aes::cipher::{BlockCipherDecrypt, BlockCipherEncrypt, KeyInit};
use aes::{Aes128, Aes192, Aes256, Block, hazmat};
use ghash::GHash;
use ghash::universal_hash::UniversalHash;
use ijen_binding::{Bindings, KnownClass, KnownField, Reference, intrinsics};
use ijen_runtime::{Context, Obj};
use smallvec::SmallVec;

use super::view::{Pod, cells, subslice, values, write};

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

/// Only encryption is bound: the counter modes, which TLS uses, decrypt by encrypting.
pub(crate) const AES: Bindings = Bindings {
    class: AES_CRYPT,
    natives: &[],
    intrinsics: intrinsics![
        "implEncryptBlock([BI[BI)" => |context: &Context, this: Obj, input: Obj, from: usize, output: Obj, to: usize| {
            static ROUND_KEYS: KnownField<Reference> = KnownField::new(AES_CRYPT, "K");
            let block = *values(input, 1).get(from..)?.first_chunk()?;
            // SAFETY: round keys are an `int[]`, which is only read here.
            let encrypted = encrypt(unsafe { ROUND_KEYS.get(context, this)?.elements() }, block)?;
            write(&encrypted, subslice(cells(output), to, encrypted.len())?, |byte| byte);
        },
    ],
};

const FEEDBACK: &str = "com/sun/crypto/provider/FeedbackCipher";
const COUNTER: &str = "com/sun/crypto/provider/CounterMode";
const CHAINING: &str = "com/sun/crypto/provider/CipherBlockChaining";
const BLOCK: usize = size_of::<Block>();
/// How many blocks are given to the cipher at once, so that it can pipeline them.
const BATCH: usize = 64;
/// Fewer blocks do not repay expanding the key.
const MIN_BLOCKS: usize = 4;

pub(crate) const COUNTER_MODE: Bindings = Bindings {
    class: COUNTER,
    natives: &[],
    intrinsics: intrinsics![
        "implCrypt([BII[BI)" =>
            |context: &Context, this: Obj, input: Obj, from: usize, count: usize, output: Obj, to: usize| {
                let job = CipherJob::of(context, this, (input, from), (output, to), count)?;
                run_counter_mode(context, this, job)?;
                count
            },
    ],
};

pub(crate) const BLOCK_CHAINING: Bindings = Bindings {
    class: CHAINING,
    natives: &[],
    intrinsics: intrinsics![
        "implEncrypt([BII[BI)" =>
            |context: &Context, this: Obj, input: Obj, from: usize, count: usize, output: Obj, to: usize| {
                let job = CipherJob::of(context, this, (input, from), (output, to), count)?;
                run_block_chaining(context, this, job, true)?;
                count
            },
        "implDecrypt([BII[BI)" =>
            |context: &Context, this: Obj, input: Obj, from: usize, count: usize, output: Obj, to: usize| {
                let job = CipherJob::of(context, this, (input, from), (output, to), count)?;
                run_block_chaining(context, this, job, false)?;
                count
            },
    ],
};

/// The bytes that a mode of AES is to convert, and its key.
struct CipherJob<'t> {
    input: &'t [u8],
    output: &'t [Cell<u8>],
    key: SmallVec<[u8; 32]>,
}

impl<'t> CipherJob<'t> {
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
        let overwrites_input = input == output && to > from;
        if count < MIN_BLOCKS * BLOCK || overwrites_input {
            return None;
        }
        let cipher = CIPHER.get(context, mode).filter(|&cipher| CLASS.is_instance(context, cipher))?;
        // SAFETY: round keys are an `int[]`, which is only read here.
        let words = unsafe { SCHEDULES.get(context, cipher)?.ref_element(0)?.elements::<u32>() };
        let key = words.iter().take((words.len() / 4).checked_sub(7)?).flat_map(|word| word.to_be_bytes()).collect();
        Some(Self { input: subslice(values(input, 1), from, count)?, output: subslice(cells(output), to, count)?, key })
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
    for (byte, other) in target.iter_mut().zip(other) {
        *byte ^= other;
    }
}

/// Runs counter mode (CTR). It declines while a part of the key stream's last block is unused.
fn run_counter_mode(context: &Context, mode: Obj<'_>, job: CipherJob<'_>) -> Option<()> {
    static NEXT: KnownField<Reference> = KnownField::new(COUNTER, "counter");
    static STREAM: KnownField<Reference> = KnownField::new(COUNTER, "encryptedCounter");
    static USED: KnownField<u32> = KnownField::new(COUNTER, "used");
    let next = NEXT.get(context, mode)?;
    let stream = STREAM.get(context, mode)?;
    let mut counter = u128::from_be_bytes(block_in(next).filter(|_| USED.get(context, mode) as usize >= BLOCK)?.into());
    let mut batch = [Block::default(); BATCH];
    with_cipher!(job.key, |cipher| {
        for (input, output) in job.input.chunks(BATCH * BLOCK).zip(job.output.chunks(BATCH * BLOCK)) {
            let blocks = &mut batch[..input.len().div_ceil(BLOCK)];
            for block in blocks.iter_mut() {
                *block = counter.to_be_bytes().into();
                counter = counter.wrapping_add(1);
            }
            cipher.encrypt_blocks(blocks);
            write(&blocks[blocks.len() - 1], cells(stream), |byte| byte);
            let bytes = Block::slice_as_flattened_mut(blocks);
            xor(bytes, input);
            write(bytes, output, |byte| byte);
        }
    })?;
    write(&counter.to_be_bytes(), cells(next), |byte| byte);
    USED.set(context, mode, ((job.input.len() - 1) % BLOCK + 1) as u32);
    Some(())
}

/// Runs cipher block chaining (CBC).
fn run_block_chaining(context: &Context, mode: Obj<'_>, job: CipherJob<'_>, encrypts: bool) -> Option<()> {
    static PREVIOUS: KnownField<Reference> = KnownField::new(CHAINING, "r");
    let state = PREVIOUS.get(context, mode).filter(|_| job.input.len().is_multiple_of(BLOCK))?;
    let mut previous = block_in(state)?;
    let mut batch = [Block::default(); BATCH];
    with_cipher!(job.key, |cipher| {
        for (input, output) in job.input.chunks(BATCH * BLOCK).zip(job.output.chunks(BATCH * BLOCK)) {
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
            let data = subslice(values(data, 1), start, blocks * size_of::<u128>())?;
            let hash = continue_ghash(read_block(key)?, read_block(state)?, data)?;
            write(&[hash >> 64, hash], cells(state), |half| half as u64);
        },
    ],
};

fn digest_block<Word: Pod, const WORDS: usize, const BYTES: usize>(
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

/// Continues a GHASH from `state`, which is the same as starting one with the state added to the first block.
fn continue_ghash(key: u128, state: u128, data: &[u8]) -> Option<u128> {
    let (first, rest) = data.split_first_chunk()?;
    let mut hash = GHash::new(&key.to_be_bytes().into());
    hash.update_padded(&(u128::from_be_bytes(*first) ^ state).to_be_bytes());
    hash.update_padded(rest);
    Some(u128::from_be_bytes(hash.finalize().into()))
}
