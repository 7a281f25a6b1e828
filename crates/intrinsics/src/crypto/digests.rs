//! The compression functions of digests.

use std::cell::Cell;

use ijen_binding::{Bindings, KnownField, Reference, intrinsics};
use ijen_runtime::{Context, Obj};
use keccak::{Backend, BackendClosure, Keccak, ParState1600, State1600};

use super::{exactly, replace};
use crate::pieces::{SLOW_PIECE, fold_pieces};
use crate::view::{Pod, cells_of, subslice};

const BASE: &str = "sun/security/provider/DigestBase";
const SHA_3_CLASS: &str = "sun/security/provider/SHA3";

/// Updates the state of a digest with whole blocks.
type Compress = fn(&Context, Obj<'_>, &[u8]) -> Option<()>;

/// Defines the bindings of the subclasses of `DigestBase` whose field `state` is what a function updates.
macro_rules! digests {
    ($($name:ident: $class:literal => $function:path;)*) => {
        const COMPRESSORS: &[(&str, Compress)] = &[$(($class, digests!(@compress $class, $function)),)* (SHA_3_CLASS, absorb)];

        $(pub(crate) const $name: Bindings = Bindings {
            class: $class,
            natives: &[],
            intrinsics: intrinsics![
                "implCompress0([BI)" => |context: &Context, this: Obj, input: &[u8], start: usize| {
                    let compress: Compress = digests!(@compress $class, $function);
                    compress(context, this, subslice(input, start, block_size(context, this))?)?
                },
            ],
        };)*
    };
    (@compress $class:literal, $function:path) => {
        |context, this, blocks| {
            static STATE: KnownField<Reference> = KnownField::new($class, "state");
            compress(context, STATE.get(context, this)?, blocks, $function)
        }
    };
}

digests! {
    SHA_256: "sun/security/provider/SHA2" => sha2::block_api::compress256;
    SHA_512: "sun/security/provider/SHA5" => sha2::block_api::compress512;
    SHA_1: "sun/security/provider/SHA" => sha1::block_api::compress;
    MD5: "sun/security/provider/MD5" => md5::block_api::compress;
}

/// `last` is the greatest offset at which a block may start, and the result is the offset after the blocks.
pub(crate) const DIGEST_BASE: Bindings = Bindings {
    class: BASE,
    natives: &[],
    intrinsics: intrinsics![
        "implCompressMultiBlock0([BII)" => |context: &Context, this: Obj, input: &[u8], start: usize, last: usize| {
            let size = block_size(context, this);
            let length = (last.checked_sub(start)?.checked_div(size)? + 1) * size;
            compressor(context, this)?(context, this, subslice(input, start, length)?)?;
            start + length
        },
    ],
};

pub(crate) const SHA_3: Bindings = Bindings {
    class: SHA_3_CLASS,
    natives: &[],
    intrinsics: intrinsics![
        "implCompress0([BI)" => |context: &Context, this: Obj, input: &[u8], start: usize| {
            absorb(context, this, subslice(input, start, block_size(context, this))?)?
        },
        "keccak()" => |context: &Context, this: Obj| permute(sponge(context, this)?),
        "keccak([J)" => |lanes: Obj| permute(cells_of(lanes, size_of::<u64>()).try_into().ok()?),
    ],
};

pub(crate) const SHA_3_PARALLEL: Bindings = Bindings {
    class: "sun/security/provider/SHA3Parallel",
    natives: &[],
    intrinsics: intrinsics![
        "doubleKeccak([J[J)" => |first: Obj, second: Obj| {
            let mut states = [*exactly(first)?, *exactly(second).filter(|_| first != second)?];
            Keccak::new().with_backend(PermuteAll(&mut states));
            replace(first, &states[0])?;
            replace(second, &states[1])?;
            1
        },
    ],
};

#[inline(always)]
fn block_size(context: &Context, digest: Obj<'_>) -> usize {
    static BLOCK_SIZE: KnownField<u32> = KnownField::new(BASE, "blockSize");
    BLOCK_SIZE.get(context, digest) as usize
}

fn compressor(context: &Context, digest: Obj<'_>) -> Option<Compress> {
    let mut classes = std::iter::successors(Some(context.class_of(digest)), |class| class.superclass());
    classes.find_map(|class| Some(COMPRESSORS.iter().find(|(name, _)| class.name() == *name)?.1))
}

#[inline(always)]
fn compress<Word: Pod, const WORDS: usize, const BYTES: usize>(
    context: &Context,
    state: Obj<'_>,
    blocks: &[u8],
    function: impl Fn(&mut [Word; WORDS], &[[u8; BYTES]]),
) -> Option<()> {
    let mut words = *exactly(state)?;
    fold_pieces(context, blocks.as_chunks().0, SLOW_PIECE, (), |(), blocks| function(&mut words, blocks))?;
    replace(state, &words)
}

type Lanes = [Cell<u64>; 25];

/// The state of SHA-3, which is a `byte[]` before JDK 25 and a `long[]` from then on.
fn sponge<'t>(context: &Context, digest: Obj<'t>) -> Option<&'t Lanes> {
    static STATE: KnownField<Reference> = KnownField::new(SHA_3_CLASS, "state");
    let state = STATE.get(context, digest)?;
    let width = if context.class_of(state).name() == "[J" { size_of::<u64>() } else { 1 };
    cells_of(state, width).try_into().ok()
}

fn permute(lanes: &Lanes) {
    let mut state = lanes.each_ref().map(Cell::get);
    Keccak::new().with_f1600(|permute| permute(&mut state));
    store(lanes, &state);
}

fn store(lanes: &Lanes, state: &State1600) {
    for (lane, &value) in lanes.iter().zip(state) {
        lane.set(value);
    }
}

fn absorb(context: &Context, digest: Obj<'_>, blocks: &[u8]) -> Option<()> {
    let lanes = sponge(context, digest)?;
    let rate = Some(block_size(context, digest)).filter(|rate| (1..=size_of::<Lanes>()).contains(rate))?;
    let mut state = lanes.each_ref().map(Cell::get);
    fold_pieces(context, blocks, SLOW_PIECE / size_of::<Lanes>() * rate, (), |(), blocks| {
        Keccak::new().with_f1600(|permute| {
            for block in blocks.chunks(rate) {
                for (lane, &bytes) in state.iter_mut().zip(block.as_chunks().0) {
                    *lane ^= u64::from_le_bytes(bytes);
                }
                permute(&mut state);
            }
        });
    })?;
    store(lanes, &state);
    Some(())
}

/// Permutes states side by side, as far as the processor can.
struct PermuteAll<'a>(&'a mut [State1600]);

impl BackendClosure for PermuteAll<'_> {
    fn call_once<B: Backend>(self) {
        let mut batch = ParState1600::<B>::default();
        for states in self.0.chunks_mut(batch.len()) {
            batch[..states.len()].copy_from_slice(states);
            B::get_par_f1600()(&mut batch);
            states.copy_from_slice(&batch[..states.len()]);
        }
    }
}
