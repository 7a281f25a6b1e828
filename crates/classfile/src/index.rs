//! The parsed-class index: the parser's results in serialized form, so that the same bytes need not be parsed again.

use bytes::{Buf, BufMut, Bytes};

use crate::pool::Entry;
use crate::{
    ClassFile, ClassFlags, ConstantPool, CpIndex, FieldFlags, FieldInfo, MethodFlags, MethodInfo, Tag, Utf8, Version,
};

/// A member's flags, name, descriptor and the offset of its attributes.
struct Member {
    flags: u16,
    name: CpIndex<Utf8>,
    descriptor: CpIndex<Utf8>,
    attributes: u32,
}

const TAGS: [Option<Tag>; 256] = {
    let mut tags = [None; _];
    let mut byte = 0;
    while byte < tags.len() {
        tags[byte] = Tag::of(byte as u8);
        byte += 1;
    }
    tags
};

fn put_table<const N: usize>(out: &mut Vec<u8>, rows: impl ExactSizeIterator<Item = [u8; N]>) {
    out.put_u16_le(rows.len() as u16);
    for row in rows {
        out.extend_from_slice(&row);
    }
}

fn table<'a, const N: usize>(input: &mut &'a [u8]) -> Option<impl Iterator<Item = [u8; N]> + use<'a, N>> {
    let rows = usize::from(input.try_get_u16_le().ok()?);
    Some(input.split_off(..rows * N)?.as_chunks().0.iter().copied())
}

fn member_row(member: Member) -> [u8; 10] {
    let mut row = [0; 10];
    let mut out = &mut row[..];
    out.put_u16_le(member.flags);
    out.put_u16_le(member.name.get());
    out.put_u16_le(member.descriptor.get());
    out.put_u32_le(member.attributes);
    row
}

fn members<T>(input: &mut &[u8], pool: &ConstantPool, make: impl Fn(Member) -> T) -> Option<Vec<T>> {
    let rows = table::<10>(input)?;
    let mut members = Vec::with_capacity(rows.size_hint().0);
    for row in rows {
        let word = |at: usize| u16::from_le_bytes([row[at], row[at + 1]]);
        members.push(make(Member {
            flags: word(0),
            name: pool.utf8_index(word(2))?,
            descriptor: pool.utf8_index(word(4))?,
            attributes: u32::from_le_bytes([row[6], row[7], row[8], row[9]]),
        }));
    }
    Some(members)
}

impl ClassFile {
    /// Serializes the positions of the file's parts, for [`ClassFile::from_index`] of the same version of this crate.
    pub fn to_index(&self) -> Vec<u8> {
        let mut out = Vec::with_capacity(8 * self.pool.len() + 10 * (self.fields.len() + self.methods.len()) + 64);
        let entry = |entry: &Entry| {
            u64::from(entry.tag.map_or(0, |tag| tag as u8))
                | u64::from(entry.first) << 16
                | u64::from(entry.second) << 32
        };
        put_table(&mut out, self.pool.entries.iter().map(|it| entry(it).to_le_bytes()));
        let super_class = self.super_class.map_or(0, CpIndex::get);
        let Version { major, minor } = self.version;
        let ignores = self.ignore_inner_classes.into();
        let words = [major, minor, self.flags.bits(), self.this_class.get(), super_class, ignores];
        for word in words {
            out.put_u16_le(word);
        }
        out.put_u32_le(self.attributes);
        put_table(&mut out, self.interfaces.iter().map(|index| index.get().to_le_bytes()));
        put_table(
            &mut out,
            self.fields.iter().map(|it| {
                member_row(Member {
                    flags: it.flags.bits(),
                    name: it.name,
                    descriptor: it.descriptor,
                    attributes: it.attributes,
                })
            }),
        );
        put_table(
            &mut out,
            self.methods.iter().map(|it| {
                member_row(Member {
                    flags: it.flags.bits(),
                    name: it.name,
                    descriptor: it.descriptor,
                    attributes: it.attributes,
                })
            }),
        );
        put_table(&mut out, self.bootstrap_offsets.iter().map(|offset| offset.to_le_bytes()));
        out
    }

    /// Rebuilds a class file from its bytes and the result of [`ClassFile::to_index`], without reading or checking the
    /// bytes. Returns `None` if the index is malformed.
    ///
    /// An index that is forged, or belongs to other bytes, gives a class with wrong contents that has passed no format
    /// check. That is memory-safe here, since every access is bounds-checked; a VM must not run such a class.
    pub fn from_index(bytes: Bytes, mut index: &[u8]) -> Option<Self> {
        let input = &mut index;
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
            fields: members(input, &pool, |Member { flags, name, descriptor, attributes }| FieldInfo {
                flags: FieldFlags::from_bits_retain(flags),
                name,
                descriptor,
                attributes,
            })?,
            methods: members(input, &pool, |Member { flags, name, descriptor, attributes }| MethodInfo {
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
