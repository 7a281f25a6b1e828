//! The block functions of digests and of AES-GCM, where signed jars, key stores and TLS spend their time.

use aes::hazmat;
use ghash::GHash;
use ghash::universal_hash::UniversalHash;
use ijen_runtime::{Context, Obj};

use super::intrinsics;
use super::view::{Plain, cells, part, values, write};
use crate::binding::Bindings;
use crate::known::{KnownField, Reference};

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

pub(super) const MD5: Bindings = digest!("sun/security/provider/MD5", md5::block_api::compress);
pub(super) const SHA_1: Bindings = digest!("sun/security/provider/SHA", sha1::block_api::compress);
pub(super) const SHA_256: Bindings = digest!("sun/security/provider/SHA2", sha2::block_api::compress256);
pub(super) const SHA_512: Bindings = digest!("sun/security/provider/SHA5", sha2::block_api::compress512);

const AES_CRYPT: &str = "com/sun/crypto/provider/AESCrypt";

/// Counter modes, which TLS uses, encrypt in both directions.
pub(super) const AES: Bindings = Bindings {
    class: AES_CRYPT,
    natives: &[],
    intrinsics: intrinsics![
        "implEncryptBlock([BI[BI)" => |context: &Context, this: Obj, input: Obj, from: usize, output: Obj, to: usize| {
            static ROUND_KEYS: KnownField<Reference> = KnownField::new(AES_CRYPT, "K");
            let block = *values(input, 1).get(from..)?.first_chunk()?;
            let encrypted = encrypt(ROUND_KEYS.get(context, this)?.elements(), block)?;
            write(&encrypted, part(cells(output), to, encrypted.len())?, |byte| byte);
        },
    ],
};

pub(super) const GHASH: Bindings = Bindings {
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

fn digest_block<Word: Plain, const WORDS: usize, const BLOCK: usize>(
    state: Obj<'_>,
    input: &[u8],
    compress: impl Fn(&mut [Word; WORDS], &[[u8; BLOCK]]),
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
