//! ChaCha20 and Poly1305.

use ijen_binding::{Bindings, Unused, intrinsics};
use ijen_crypto::chacha20::{STREAM, key_stream};
use ijen_crypto::poly1305::{self, Residue};
use ijen_crypto::stream;
use ijen_runtime::{Context, Obj};

use super::{exactly, overtakes, replace};
use crate::pieces::{FAST_PIECE, fold_pieces};
use crate::view::{cells, subslice};

/// `implChaCha20Block` may make as many blocks as fit, and says how many bytes that is.
pub(crate) const CHACHA_20: Bindings = Bindings {
    class: "com/sun/crypto/provider/ChaCha20Cipher",
    natives: &[],
    intrinsics: intrinsics![
        "implChaCha20Block([I[B)" => |state: Obj, result: Obj| {
            key_stream(exactly(state)?, cells(result).try_into().ok()?);
            STREAM
        },
        "xor([BI[BI[BII)" => |a: Obj, a_from: usize, b: Obj, b_from: usize, output: Obj, to: usize, count: usize| {
            let a = subslice(cells(a), a_from, count)?;
            let b = subslice(cells(b), b_from, count)?;
            let output = subslice(cells(output), to, count).filter(|it| !overtakes(it, a) && !overtakes(it, b))?;
            stream::xor(a, b, output)
        },
    ],
};

pub(crate) const POLY_1305: Bindings = Bindings {
    class: "com/sun/crypto/provider/Poly1305",
    natives: &[],
    intrinsics: intrinsics![
        "processMultipleBlocks([BII[J[J)" =>
            |context: &Context, _this: Unused, input: &[u8], from: usize, count: usize, sum: Obj, key: Obj| {
                let blocks = subslice(input, from, count)?.as_chunks().0;
                let key = Residue::from_limbs(*exactly(key)?)?;
                let start = Residue::from_limbs(*exactly(sum)?)?;
                let update = |sum, blocks| poly1305::update(key, sum, blocks);
                replace(sum, &fold_pieces(context, blocks, FAST_PIECE, start, update)?.to_limbs())?
            },
    ],
};
