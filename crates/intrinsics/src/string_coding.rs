//! The loops under `String`, the string builders and the charsets, which work on bare arrays.

use ijen_binding::{Bindings, allocate, intrinsics};
use ijen_classfile::BasicType;
use ijen_regcode::intrinsics::IntrinsicId as Id;
use ijen_runtime::{Context, Obj};
use smallvec::SmallVec;

use super::chars::Chars;
use super::strings::index;
use super::view::{cells, prefix_length, subslice, unit_cells, units, write};

pub(crate) const LATIN1: Bindings = Bindings {
    class: "java/lang/StringLatin1",
    natives: &[],
    intrinsics: intrinsics![
        "equals([B[B)" => |a: &[u8], b: &[u8]| a == b,
        "compareTo([B[BII)" => |a: Obj, b: Obj, a_length: usize, b_length: usize| {
            latin1(a, a_length)?.compare(latin1(b, b_length)?)
        },
        "indexOf([BI[BII)" => |text: Obj, length: usize, wanted: Obj, wanted_length: usize, from: usize| {
            find(latin1(text, length)?, latin1(wanted, wanted_length)?, from)?
        },
        "indexOfChar([BIII)" => |text: Obj, unit: i32, from: usize, end: usize| {
            index(latin1(text, end)?.find_unit(u8::try_from(unit).ok()?.into(), from))
        },
        Id::Inflate.signature() => |source: &[u8], from: usize, target: Obj, to: usize, count: usize| {
            write(subslice(source, from, count)?, subslice(cells(target), to, count)?, u16::from)
        },
        "inflate([BI[BII)" => |source: Obj, from: usize, target: Obj, to: usize, count: usize| {
            Chars::of_array(apart(source, target)?, false).subslice(from, count)?.write_to(target, true, to)?
        },
    ],
};

pub(crate) const UTF16: Bindings = Bindings {
    class: "java/lang/StringUTF16",
    natives: &[],
    intrinsics: intrinsics![
        Id::Utf16GetChar.signature() => |text: Obj, index: usize| *units(text).get(index)?,
        Id::Utf16PutChar.signature() => |text: Obj, index: usize, unit: i32| {
            unit_cells(text).get(index)?.set(unit as u16)
        },
        "getChars([BII[CI)" => |source: Obj, start: usize, end: usize, target: Obj, to: usize| {
            let source = units(source).get(start..end)?;
            write(source, subslice(cells(target), to, source.len())?, u16::from)
        },
        "putChars([BI[CII)" => |target: Obj, to: usize, source: &[u16], start: usize, end: usize| {
            Chars::Utf16(source.get(start..end)?).write_to(target, true, to)?
        },
        "toBytes([CII)" => |context: &Context, source: &[u16], from: usize, count: usize| {
            let source = subslice(source, from, count)?;
            let target = allocate::try_new_array(context, context.core().array_of(BasicType::Byte), (2 * count).try_into().ok()?)?;
            Chars::Utf16(source).write_to(target, true, 0).map(|()| target)?
        },
        "compareValues([B[BII)" => |a: Obj, b: Obj, a_length: usize, b_length: usize| {
            utf16(a, a_length)?.compare(utf16(b, b_length)?)
        },
        "indexOfUnsafe([BI[BII)" => |text: Obj, length: usize, wanted: Obj, wanted_length: usize, from: usize| {
            find(utf16(text, length)?, utf16(wanted, wanted_length)?, from)?
        },
        "indexOfLatin1Unsafe([BI[BII)" => |text: Obj, length: usize, wanted: Obj, wanted_length: usize, from: usize| {
            find(utf16(text, length)?, latin1(wanted, wanted_length)?, from)?
        },
        // For text that does not fit, release 17 returns 0, but its callers only compare the result with `count`.
        Id::Compress.signature() => |source: &[u16], from: usize, target: Obj, to: usize, count: usize| {
            compress(subslice(source, from, count)?, target, to, 0xff)?
        },
        "compress([BI[BII)" => |source: Obj, from: usize, target: Obj, to: usize, count: usize| {
            compress(subslice(units(apart(source, target)?), from, count)?, target, to, 0xff)?
        },
    ],
};

pub(crate) const STRING_CODING: Bindings = Bindings {
    class: "java/lang/StringCoding",
    natives: &[],
    intrinsics: intrinsics![
        Id::HasNegatives.signature() => |bytes: &[u8], from: usize, count: usize| !subslice(bytes, from, count)?.is_ascii(),
        Id::CountPositives.signature() => |bytes: &[i8], from: usize, count: usize| {
            prefix_length(subslice(bytes, from, count)?, |byte| byte >= 0)
        },
        "countNonZeroAsciiLatin1([BII)" => |bytes: &[i8], from: usize, count: usize| {
            prefix_length(subslice(bytes, from, count)?, |byte| byte > 0)
        },
        Id::EncodeAscii.signature() => |source: &[u16], from: usize, target: Obj, to: usize, count: usize| {
            compress(subslice(source, from, count)?, target, to, 0x7f)?
        },
        "implEncodeISOArray([BI[BII)" => |source: Obj, from: usize, target: Obj, to: usize, count: usize| {
            compress(subslice(units(apart(source, target)?), from, count)?, target, to, 0xff)?
        },
    ],
};

pub(crate) const ISO_8859_1: Bindings = Bindings {
    class: "sun/nio/cs/ISO_8859_1$Encoder",
    natives: &[],
    intrinsics: intrinsics![
        Id::EncodeLatin1.signature() => |source: &[u16], from: usize, target: Obj, to: usize, count: usize| {
            compress(subslice(source, from, count)?, target, to, 0xff)?
        },
    ],
};

/// The source of a conversion, unless that is in place: then its result depends on the order of the stores.
fn apart<'t>(source: Obj<'t>, target: Obj<'_>) -> Option<Obj<'t>> {
    (source != target).then_some(source)
}

fn latin1(bytes: Obj<'_>, length: usize) -> Option<Chars<'_>> {
    Chars::of_array(bytes, false).subslice(0, length)
}

fn utf16(bytes: Obj<'_>, length: usize) -> Option<Chars<'_>> {
    Chars::of_array(bytes, true).subslice(0, length)
}

/// Searches for `wanted`. It declines for an empty one, since the Java bodies read its first character anyway.
fn find(text: Chars<'_>, wanted: Chars<'_>, from: usize) -> Option<i32> {
    if wanted.len() > 0 { text.index_of(wanted, from) } else { None }
}

/// Copies units to a `byte[]` up to the first that exceeds `greatest`, and returns their number.
#[inline(always)]
fn compress(source: &[u16], target: Obj<'_>, to: usize, greatest: u16) -> Option<usize> {
    const PIECE: usize = 1024;
    let target = subslice(cells(target), to, source.len())?;
    let mut count = 0;
    for piece in source.chunks(PIECE) {
        // What is written must be what was tested, though another thread may change the source.
        let copy = SmallVec::<[u16; PIECE]>::from_slice(piece);
        let units = std::hint::black_box(&copy[..]);
        let fitting = prefix_length(units, move |unit| unit <= greatest);
        write(&units[..fitting], &target[count..], |unit| unit as u8);
        count += fitting;
        if fitting < piece.len() {
            break;
        }
    }
    Some(count)
}
