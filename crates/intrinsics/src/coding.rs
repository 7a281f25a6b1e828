//! Checksums and Base64, by libraries that use the processor's vector instructions.

use std::cell::Cell;
use std::mem::MaybeUninit;
use std::ops::Range;

use base64_simd::{Base64, Out, STANDARD_NO_PAD, URL_SAFE_NO_PAD};
use crc32c::crc32c_append;
use ijen_binding::{Bindings, Unused, intrinsics};
use ijen_runtime::{Context, Obj};
use zlib_rs::adler32::adler32;

use super::pieces::{FAST_PIECE, SLOW_PIECE, fold_pieces};
use super::unsafe_api::memory::readable_length;
use super::view::{cells, subslice, values, write};

/// The groups of four letters that are decoded at once.
const GROUPS: usize = 512;

/// The methods of `CRC32` and `Adler32` are native, and hold off a collection too, so no input is too long for these.
pub(crate) const CRC_32: Bindings = Bindings {
    class: "java/util/zip/CRC32",
    natives: &[],
    intrinsics: intrinsics![
        "update(II)" => |sum: u32, byte: u32| {
            !(zlib_rs::crc32::get_crc_table()[usize::from((!sum ^ byte) as u8)] ^ !sum >> 8)
        },
        "updateBytes(I[BII)" => |sum: u32, bytes: &[u8], from: usize, count: usize| {
            crc32(sum, subslice(bytes, from, count)?)
        },
        "updateByteBuffer0(IJII)" => |context: &Context, sum: u32, address: u64, from: usize, count: usize| {
            sum_memory(context, sum, address, from..from + count, crc32)?
        },
    ],
};

/// `CRC32C` keeps its checksum inverted.
pub(crate) const CRC_32C: Bindings = Bindings {
    class: "java/util/zip/CRC32C",
    natives: &[],
    intrinsics: intrinsics![
        "updateBytes(I[BII)" => |context: &Context, sum: u32, bytes: &[u8], from: usize, end: usize| {
            !fold_pieces(context, bytes.get(from..end)?, FAST_PIECE, !sum, crc32c_append)?
        },
        "updateDirectByteBuffer(IJII)" => |context: &Context, sum: u32, address: u64, from: usize, end: usize| {
            !sum_memory(context, !sum, address, from..end, crc32c_append)?
        },
    ],
};

pub(crate) const ADLER_32: Bindings = Bindings {
    class: "java/util/zip/Adler32",
    natives: &[],
    intrinsics: intrinsics![
        "update(II)" => |sum: u32, byte: u32| adler32(sum, &[byte as u8]),
        "updateBytes(I[BII)" => |sum: u32, bytes: &[u8], from: usize, count: usize| {
            adler32(sum, subslice(bytes, from, count)?)
        },
        "updateByteBuffer(IJII)" => |context: &Context, sum: u32, address: u64, from: usize, count: usize| {
            sum_memory(context, sum, address, from..from + count, adler32)?
        },
    ],
};

fn crc32(sum: u32, bytes: &[u8]) -> u32 {
    let mut hasher = crc32fast::Hasher::new_with_initial(sum);
    hasher.update(bytes);
    hasher.finalize()
}

/// Continues a checksum over a range of a direct buffer. It leaves out the missing pages of a mapped file, for which
/// the thread then gets an `InternalError`.
fn sum_memory(
    context: &Context,
    sum: u32,
    address: u64,
    range: Range<usize>,
    update: impl Fn(u32, &[u8]) -> u32,
) -> Option<u32> {
    let start = std::ptr::with_exposed_provenance::<u8>(address as usize).wrapping_add(range.start);
    if range.is_empty() || address == 0 {
        return None;
    }
    // SAFETY: the library passes a range of a buffer that it keeps alive.
    let bytes = unsafe { std::slice::from_raw_parts(start, range.len()) };
    // The pages may have to come from a disk, so the pieces are small.
    fold_pieces(context, bytes, SLOW_PIECE, sum, |sum, it| update(sum, &it[..readable_length(it.as_ptr(), it.len())]))
}

pub(crate) const BASE_64_ENCODER: Bindings = Bindings {
    class: "java/util/Base64$Encoder",
    natives: &[],
    intrinsics: intrinsics![
        "encodeBlock([BII[BIZ)" =>
            |context: &Context, _this: Unused, source: Obj, from: usize, end: usize, target: Obj, to: usize, is_url: bool| {
                let bytes = values::<u8>(source, 1).get(from..end).filter(|it| it.len() % 3 == 0 && source != target)?;
                let letters = subslice(cells::<u8>(target), to, bytes.len() / 3 * 4)?;
                // If it declines after a piece, the bytecode writes the same letters again.
                fold_pieces(context, bytes, FAST_PIECE / 4 * 3, letters, |letters, bytes| {
                    let (piece, rest) = letters.split_at(bytes.len() / 3 * 4);
                    // SAFETY: cells may be written, and no other slice of this call has these.
                    let piece = unsafe { std::slice::from_raw_parts_mut(piece.as_ptr().cast_mut().cast(), piece.len()) };
                    let _ = alphabet(is_url).encode(bytes, Out::from_uninit_slice(piece));
                    rest
                })?;
            },
    ],
};

/// `decodeBlock` may stop early: its caller decodes a group one letter at a time, and then calls it again.
pub(crate) const BASE_64_DECODER: Bindings = Bindings {
    class: "java/util/Base64$Decoder",
    natives: &[],
    intrinsics: intrinsics![
        "decodeBlock([BII[BIZZ)" =>
            |_this: Unused, source: Obj, from: usize, end: usize, target: Obj, to: usize, is_url: bool, is_mime: bool| {
                let letters = values::<u8>(source, 1).get(from..end).filter(|_| source != target)?;
                // Only the last group may have padding.
                let mut letters = &letters[..letters.len().checked_sub(1)?.min(SLOW_PIECE)];
                if is_mime {
                    letters = &letters[..letters.len().min(4 * GROUPS)];
                    letters = &letters[..memchr::memchr3(b'\r', b'\n', b'=', letters).unwrap_or(letters.len())];
                }
                decode(alphabet(is_url), letters.as_chunks().0, cells::<u8>(target).get(to..)?)?
            },
    ],
};

/// Decodes as many runs of groups as are valid and fit, and counts their bytes. It declines if the first is not.
fn decode(alphabet: &Base64, groups: &[[u8; 4]], target: &[Cell<u8>]) -> Option<usize> {
    let mut buffer = [MaybeUninit::uninit(); 3 * GROUPS];
    let mut written = 0;
    for groups in groups.chunks(GROUPS) {
        let bytes = alphabet.decode(groups.as_flattened(), Out::from_uninit_slice(&mut buffer)).ok();
        let Some((bytes, cells)) = bytes.zip(subslice(target, written, 3 * groups.len())) else {
            return (written > 0).then_some(written);
        };
        write(bytes, cells, |byte| byte);
        written += bytes.len();
    }
    Some(written)
}

fn alphabet(is_url: bool) -> &'static Base64 {
    if is_url { &URL_SAFE_NO_PAD } else { &STANDARD_NO_PAD }
}
