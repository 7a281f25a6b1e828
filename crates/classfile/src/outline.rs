//! Keeping what the parser has found, so that the same bytes need not be parsed again.

use bytes::{Buf, BufMut, Bytes};

use crate::pool::Entry;
use crate::{
    ClassFile, ClassFlags, ConstantPool, CpIndex, FieldFlags, FieldInfo, MethodFlags, MethodInfo, Tag, Utf8, Version,
};

/// A member's flags, name, descriptor and the offset of its attributes.
type Member = (u16, CpIndex<Utf8>, CpIndex<Utf8>, u32);

const TAGS: [Option<Tag>; 256] = {
    let (mut tags, mut byte) = ([None; _], 0);
    while byte < tags.len() {
        tags[byte] = Tag::of(byte as u8);
        byte += 1;
    }
    tags
};

fn put_table<const N: usize>(out: &mut Vec<u8>, rows: impl ExactSizeIterator<Item = [u8; N]>) {
    out.put_u16_le(rows.len() as u16);
    rows.for_each(|row| out.extend_from_slice(&row));
}

fn table<'a, const N: usize>(input: &mut &'a [u8]) -> Option<impl Iterator<Item = [u8; N]> + use<'a, N>> {
    let rows = usize::from(input.try_get_u16_le().ok()?);
    Some(input.split_off(..rows * N)?.as_chunks().0.iter().copied())
}

fn member_row((flags, name, descriptor, attributes): Member) -> [u8; 10] {
    let ([a, b], [c, d], [e, f]) = (flags.to_le_bytes(), name.get().to_le_bytes(), descriptor.get().to_le_bytes());
    let [g, h, i, j] = attributes.to_le_bytes();
    [a, b, c, d, e, f, g, h, i, j]
}

fn members<T>(input: &mut &[u8], pool: &ConstantPool, make: impl Fn(Member) -> T) -> Option<Vec<T>> {
    let rows = table(input)?;
    let mut members = Vec::with_capacity(rows.size_hint().0);
    for [a, b, c, d, e, f, g, h, i, j] in rows {
        let text = |index| pool.utf8_index(u16::from_le_bytes(index));
        members.push(make((
            u16::from_le_bytes([a, b]),
            text([c, d])?,
            text([e, f])?,
            u32::from_le_bytes([g, h, i, j]),
        )));
    }
    Some(members)
}

impl ClassFile {
    /// Where the parts of the file are, for [`ClassFile::from_outline`] of the same version of this crate.
    pub fn outline(&self) -> Vec<u8> {
        let mut out = Vec::with_capacity(8 * self.pool.len() + 10 * (self.fields.len() + self.methods.len()) + 64);
        let entry = |entry: &Entry| {
            u64::from(entry.tag.map_or(0, |tag| tag as u8))
                | u64::from(entry.first) << 16
                | u64::from(entry.second) << 32
        };
        put_table(&mut out, self.pool.entries.iter().map(|it| entry(it).to_le_bytes()));
        let super_class = self.super_class.map_or(0, CpIndex::get);
        let (Version { major, minor }, ignores) = (self.version, self.ignore_inner_classes.into());
        let words = [major, minor, self.flags.bits(), self.this_class.get(), super_class, ignores];
        words.into_iter().for_each(|word| out.put_u16_le(word));
        out.put_u32_le(self.attributes);
        put_table(&mut out, self.interfaces.iter().map(|index| index.get().to_le_bytes()));
        put_table(
            &mut out,
            self.fields.iter().map(|it| member_row((it.flags.bits(), it.name, it.descriptor, it.attributes))),
        );
        put_table(
            &mut out,
            self.methods.iter().map(|it| member_row((it.flags.bits(), it.name, it.descriptor, it.attributes))),
        );
        put_table(&mut out, self.bootstrap_offsets.iter().map(|offset| offset.to_le_bytes()));
        out
    }

    /// The file that gave an [`outline`](Self::outline), from the same bytes, which this neither reads nor checks.
    /// `None` if the outline is malformed; with other bytes the result is nonsense.
    pub fn from_outline(bytes: Bytes, mut outline: &[u8]) -> Option<Self> {
        let input = &mut outline;
        let entry = |word: u64| Entry {
            tag: TAGS[usize::from(word as u8)],
            first: (word >> 16) as u16,
            second: (word >> 32) as u32,
        };
        let pool = ConstantPool { bytes, entries: table(input)?.map(u64::from_le_bytes).map(entry).collect() };
        let mut head = input.split_off(..16)?;
        let [major, minor, flags, this_class, super_class, ignores] = [(); 6].map(|()| head.get_u16_le());
        Some(Self {
            version: Version { major, minor },
            flags: ClassFlags::from_bits_retain(flags),
            this_class: pool.class_index(this_class)?,
            super_class: pool.class_index(super_class),
            attributes: head.get_u32_le(),
            ignore_inner_classes: ignores != 0,
            interfaces: table(input)?
                .map(|index| pool.class_index(u16::from_le_bytes(index)))
                .collect::<Option<_>>()?,
            fields: members(input, &pool, |(flags, name, descriptor, attributes)| FieldInfo {
                flags: FieldFlags::from_bits_retain(flags),
                name,
                descriptor,
                attributes,
            })?,
            methods: members(input, &pool, |(flags, name, descriptor, attributes)| MethodInfo {
                flags: MethodFlags::from_bits_retain(flags),
                name,
                descriptor,
                attributes,
            })?,
            bootstrap_offsets: table(input)?.map(u32::from_le_bytes).collect(),
            pool,
        })
    }
}
