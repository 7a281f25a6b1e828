//! Checksums and Base64, by libraries that use the processor's vector instructions.

use std::mem::MaybeUninit;

use base64_simd::{Base64, Out, STANDARD_NO_PAD, URL_SAFE_NO_PAD};
use ijen_binding::{Bindings, Unused, intrinsics};
use ijen_runtime::Obj;

use super::view::{cells, subslice, values, write};

/// The groups of three bytes, or of four letters, that are converted at once.
const GROUPS: usize = 512;

pub(crate) const CRC_32: Bindings = Bindings {
    class: "java/util/zip/CRC32",
    natives: &[],
    intrinsics: intrinsics![
        "update(II)" => |sum: u32, byte: u32| zlib_rs::crc32::crc32(sum, &[byte as u8]),
        "updateBytes(I[BII)" => |sum: u32, bytes: &[u8], from: usize, count: usize| {
            zlib_rs::crc32::crc32(sum, subslice(bytes, from, count)?)
        },
    ],
};

/// `CRC32C` keeps its checksum inverted.
pub(crate) const CRC_32C: Bindings = Bindings {
    class: "java/util/zip/CRC32C",
    natives: &[],
    intrinsics: intrinsics![
        "updateBytes(I[BII)" => |sum: u32, bytes: &[u8], from: usize, end: usize| {
            !crc32c::crc32c_append(!sum, bytes.get(from..end)?)
        },
    ],
};

pub(crate) const ADLER_32: Bindings = Bindings {
    class: "java/util/zip/Adler32",
    natives: &[],
    intrinsics: intrinsics![
        "updateBytes(I[BII)" => |sum: u32, bytes: &[u8], from: usize, count: usize| {
            zlib_rs::adler32::adler32(sum, subslice(bytes, from, count)?)
        },
    ],
};

pub(crate) const BASE_64_ENCODER: Bindings = Bindings {
    class: "java/util/Base64$Encoder",
    natives: &[],
    intrinsics: intrinsics![
        "encodeBlock([BII[BIZ)" =>
            |_this: Unused, source: Obj, from: usize, end: usize, target: Obj, to: usize, is_url: bool| {
                let bytes = values::<u8>(source, 1).get(from..end).filter(|it| it.len() % 3 == 0 && source != target)?;
                let letters = subslice(cells::<u8>(target), to, bytes.len() / 3 * 4)?;
                let mut buffer = [MaybeUninit::uninit(); 4 * GROUPS];
                for (bytes, letters) in bytes.chunks(3 * GROUPS).zip(letters.chunks(4 * GROUPS)) {
                    let converted = alphabet(is_url).encode(bytes, Out::from_uninit_slice(&mut buffer));
                    write(converted, letters, |letter| letter);
                }
            },
    ],
};

/// `decodeBlock` may stop early: its caller decodes the rest one letter at a time, as it does at padding and line ends.
pub(crate) const BASE_64_DECODER: Bindings = Bindings {
    class: "java/util/Base64$Decoder",
    natives: &[],
    intrinsics: intrinsics![
        "decodeBlock([BII[BIZZ)" =>
            |_this: Unused, source: Obj, from: usize, end: usize, target: Obj, to: usize, is_url: bool, is_mime: bool| {
                let letters = values::<u8>(source, 1).get(from..end).filter(|_| source != target && !is_mime)?;
                let letters = &letters[..letters.len().checked_sub(1)? / 4 * 4];
                let bytes = subslice(cells::<u8>(target), to, letters.len() / 4 * 3)?;
                let mut buffer = [MaybeUninit::uninit(); 3 * GROUPS];
                for (letters, bytes) in letters.chunks(4 * GROUPS).zip(bytes.chunks(3 * GROUPS)) {
                    let converted = alphabet(is_url).decode(letters, Out::from_uninit_slice(&mut buffer)).ok()?;
                    write(converted, bytes, |byte| byte);
                }
                bytes.len()
            },
    ],
};

fn alphabet(is_url: bool) -> &'static Base64 {
    if is_url { &URL_SAFE_NO_PAD } else { &STANDARD_NO_PAD }
}
