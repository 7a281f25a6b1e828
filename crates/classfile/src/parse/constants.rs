//! Reading and checking the constant pool (JVMS §4.4).

use std::hint::select_unpredictable;

use super::{Input, Parser, Result};
use crate::ErrorKind::*;
use crate::pool::Entry;
use crate::{ConstantPool, RefKind, Tag, Version, mutf8, swar};

/// The layout of the entries with one tag. Tags follow each other unpredictably, so the loops over all entries look
/// this up instead of branching: that takes a third off a trusted parse.
#[derive(Copy, Clone)]
#[repr(align(8))]
struct EntryLayout {
    tag: Option<Tag>,
    /// The first major version that has it.
    since: u8,
    /// The bytes after the tag, apart from text.
    size: u8,
    /// How many bits of the first four bytes belong to whatever comes next.
    excess: u8,
    /// The kinds that [`Entry::first`] and [`Entry::target`] must name, if they are indices.
    links: [Option<Tag>; 2],
    /// Whether the entry needs checks beyond `links`.
    is_special: bool,
}

impl EntryLayout {
    #[inline]
    fn of(entry: &Entry) -> Self {
        LAYOUTS[entry.tag.map_or(0, |tag| tag as usize)]
    }
}

const LAYOUTS: [EntryLayout; 256] = {
    use Tag::*;
    let mut layouts =
        [EntryLayout { tag: None, since: 0, size: 0, excess: 0, links: [None; 2], is_special: false }; 256];
    let mut byte = 0;
    while byte < layouts.len() {
        if let Some(tag) = Tag::of(byte as u8) {
            let (since, size, links) = match tag {
                Utf8 => (0, 2, [None, None]),
                Integer | Float => (0, 4, [None, None]),
                Long | Double => (0, 8, [None, None]),
                Class | String => (0, 2, [None, Some(Utf8)]),
                Field | Method | InterfaceMethod => (0, 4, [Some(Class), Some(NameAndType)]),
                NameAndType => (0, 4, [Some(Utf8), Some(Utf8)]),
                MethodHandle => (51, 3, [None, None]),
                MethodType => (51, 2, [None, Some(Utf8)]),
                InvokeDynamic => (51, 4, [None, Some(NameAndType)]),
                Dynamic => (55, 4, [None, Some(NameAndType)]),
                Module | Package => (53, 2, [None, Some(Utf8)]),
            };
            let excess = 8 * 4u8.saturating_sub(size);
            let is_special = matches!(tag, MethodHandle | Dynamic | InvokeDynamic);
            layouts[byte] = EntryLayout { tag: Some(tag), since, size, excess, links, is_special };
        }
        byte += 1;
    }
    layouts
};

/// The offset of the first entry in the file.
const POOL_START: usize = 10;

pub(super) fn read(input: &mut Input<'_>, file: &[u8], major: u16, trusted: bool) -> Result<Vec<Entry>> {
    let mut entries = Vec::new();
    let outcome = read_entries(input, major, &mut entries);
    // Malformed text is reported before a fault in a later entry.
    let bad_text = if trusted { None } else { end_of_bad_text(file, &entries, major) };
    match bad_text {
        Some(offset) => Err(input.at(offset).error(BadUtf8)),
        None => outcome.map(|()| entries),
    }
}

#[inline]
fn read_entries(outer: &mut Input<'_>, major: u16, entries: &mut Vec<Entry>) -> Result {
    // A local copy of the cursor stays in registers.
    let mut input = outer.clone();
    let count = input.u16()?;
    ensure!(input, count > 0, BadPoolSize);
    entries.reserve_exact(input.capacity(count, 3) + 1);
    entries.push(Entry::default());
    while entries.len() < count.into() {
        let tag = input.u8()?;
        let layout = LAYOUTS[usize::from(tag)];
        if layout.tag.is_none() || major < layout.since.into() {
            let is_unknown = matches!(layout.tag, None | Some(Tag::Module | Tag::Package));
            return Err(input.error(if is_unknown { UnknownTag { tag } } else { TagTooNew { tag } }));
        }
        let word = input.peek_u32();
        let start = input.offset();
        if layout.size == 8 {
            ensure!(input, entries.len() + 1 < count.into(), WideConstantAtEnd { index: count - 1 });
            input.skip(8)?;
            entries.extend([Entry { tag: layout.tag, first: 0, second: start }, Entry::default()]);
            continue;
        }
        let is_text = tag == Tag::Utf8 as u8;
        let first = (word >> 16) as u16;
        input.take(select_unpredictable(is_text, 2 + usize::from(first), layout.size.into()))?;
        entries.push(Entry {
            tag: layout.tag,
            first,
            second: select_unpredictable(is_text, start + 2, word >> layout.excess),
        });
    }
    *outer = input;
    Ok(())
}

/// The offset after the first text that is not modified UTF-8.
fn end_of_bad_text(file: &[u8], entries: &[Entry], major: u16) -> Option<u32> {
    if is_all_ascii(file, entries) {
        return None;
    }
    let texts = entries.iter().filter(|entry| entry.tag == Some(Tag::Utf8));
    let mut ranges = texts.map(|entry| (entry.second, entry.second + u32::from(entry.first)));
    ranges.find(|&(start, end)| !mutf8::validate(&file[start as usize..end as usize], major <= 47)).map(|(_, end)| end)
}

/// Whether all text is of the bytes 1 to 127, which it is if the entries' other parts account for all the other bytes
/// of the pool. Counting is three times as fast as a loop for each text.
fn is_all_ascii(file: &[u8], entries: &[Entry]) -> bool {
    let mut end = POOL_START;
    let mut outside_text = 0;
    for entry in entries {
        let size = usize::from(EntryLayout::of(entry).size);
        let part = swar::load(file.get(end + 1..).unwrap_or_default());
        outside_text += swar::count(swar::not_plain_ascii(part) & swar::first_bytes(size));
        end += usize::from(size > 0) + size + select_unpredictable(entry.tag == Some(Tag::Utf8), entry.first.into(), 0);
    }
    // A sum that fits a byte is vectorized best.
    let count = |chunk: &[u8]| usize::from(chunk.iter().map(|&byte| u8::from(byte.cast_signed() <= 0)).sum::<u8>());
    file.get(POOL_START..end).is_some_and(|pool| pool.chunks(224).map(count).sum::<usize>() == outside_text)
}

impl ConstantPool {
    /// Whether all text is modified UTF-8 in its shortest form, which a trusted parse leaves unchecked.
    pub fn has_valid_text(&self) -> bool {
        end_of_bad_text(&self.bytes, &self.entries, Version::NEWEST_MAJOR).is_none()
    }
}

impl Parser<'_> {
    /// Checks the entries against each other. If an untrusted pool has a `Module` or `Package` entry, returns that tag
    /// instead: the class will be refused.
    pub(super) fn check_constants(&mut self) -> Result<Option<Tag>> {
        if self.options.trusted {
            return self.check_links().map(|()| None);
        }
        let mut tags = self.pool.entries.iter().filter_map(|entry| entry.tag);
        if let Some(tag) = tags.find(|tag| matches!(tag, Tag::Module | Tag::Package)) {
            return Ok(Some(tag));
        }
        self.check_links()?;
        self.check_texts().map(|()| None)
    }

    /// Checks that each index in the pool names an entry of the right kind.
    fn check_links(&mut self) -> Result {
        for (index, &entry) in self.pool.entries.iter().enumerate() {
            let EntryLayout { links: [first, target], is_special, .. } = EntryLayout::of(&entry);
            for (wanted, index) in [(first, entry.first), (target, entry.target())] {
                // Slot zero has no tag, so it matches where no tag is required.
                let found = self.pool.tag(select_unpredictable(wanted.is_some(), index, 0));
                ensure!(
                    self,
                    found.map_or(0, |tag| tag as u8) == wanted.map_or(0, |tag| tag as u8),
                    BadPoolIndex { index }
                );
            }
            if is_special {
                self.check_special(index as u16, entry)?;
            }
        }
        Ok(())
    }

    fn check_special(&mut self, index: u16, entry: Entry) -> Result {
        if entry.tag == Some(Tag::MethodHandle) {
            return self.link_handle(index, entry);
        }
        self.bootstraps_needed = self.bootstraps_needed.max(u32::from(entry.first) + 1);
        Ok(())
    }

    /// Checks that a `MethodHandle` entry refers to a member of the right kind (JVMS §4.4.8).
    fn link_handle(&self, handle: u16, entry: Entry) -> Result {
        use RefKind::*;
        let index = entry.target();
        ensure!(self, (1..self.pool.len()).contains(&index.into()), BadPoolIndex { index });
        let is = |tag| self.pool.tag(index) == Some(tag);
        let (fits, wanted) = match entry.handle_kind() {
            Some(GetField | GetStatic | PutField | PutStatic) => (is(Tag::Field), "a field"),
            Some(InvokeVirtual | NewInvokeSpecial) => (is(Tag::Method), "a method"),
            Some(InvokeStatic | InvokeSpecial) => {
                (is(Tag::Method) || (self.major >= 52 && is(Tag::InterfaceMethod)), "a method")
            }
            Some(InvokeInterface) => (is(Tag::InterfaceMethod), "an interface method"),
            None => return Err(self.error(BadHandleKind { index: handle })),
        };
        ensure!(self, fits, BadHandleMember { index, wanted });
        Ok(())
    }

    /// Checks the names and descriptors that the entries use.
    fn check_texts(&mut self) -> Result {
        for &entry in &self.pool.entries {
            match entry.tag {
                Some(Tag::Class) => self.check_class_name(entry.target())?,
                Some(Tag::NameAndType) => self.check_name_and_type(entry.first, entry.target())?,
                Some(tag @ (Tag::Field | Tag::Method | Tag::InterfaceMethod | Tag::Dynamic | Tag::InvokeDynamic)) => {
                    self.check_reference(tag, self.pool.entry(entry.target()))?;
                }
                Some(Tag::MethodHandle) => self.check_handle_name(entry)?,
                Some(Tag::MethodType) => drop(self.check_method_descriptor(None, entry.target())?),
                _ => {}
            }
        }
        Ok(())
    }

    fn check_name_and_type(&mut self, name: u16, descriptor: u16) -> Result {
        for index in [descriptor, name] {
            ensure!(self, !self.pool.text(index).is_empty(), EmptyConstant { index });
        }
        if !self.pool.text(descriptor).starts_with(b"(") {
            self.check_field_name(name)?;
            return self.check_field_descriptor(name, descriptor);
        }
        self.check_method_name(name)?;
        // From Java 18 on, HotSpot does not check here that the name suits the descriptor.
        if self.options.max_major <= 61 {
            self.check_method_type(name, descriptor).map(drop)
        } else {
            self.check_method_descriptor(Some(name), descriptor).map(drop)
        }
    }

    /// Checks that a `NameAndType` suits the entry that uses it (JVMS §4.4.2, §4.4.10).
    fn check_reference(&self, tag: Tag, name_and_type: Entry) -> Result {
        let name = name_and_type.first;
        let descriptor = name_and_type.target();
        let (what, wants_method) = match tag {
            Tag::Field => ("Field", false),
            Tag::Dynamic => ("CONSTANT_Dynamic", false),
            _ => ("Method", true),
        };
        let text = self.pool.text(descriptor);
        ensure!(self, text.starts_with(b"(") == wants_method, self.bad_descriptor(what, Some(name), descriptor));
        if tag == Tag::Method && self.pool.text(name).starts_with(b"<") {
            ensure!(self, self.pool.text(name) == "<init>", BadReferenceName { what: "method", index: name });
            ensure!(self, text.ends_with(b"V"), self.bad_descriptor(what, Some(name), descriptor));
        }
        Ok(())
    }

    fn check_handle_name(&self, handle: Entry) -> Result {
        let index = self.pool.entry(self.pool.entry(handle.target()).target()).first;
        let is_constructor = self.pool.text(index) == "<init>";
        match handle.handle_kind() {
            Some(RefKind::NewInvokeSpecial) => {
                ensure!(self, is_constructor, BadReferenceName { what: "constructor", index })
            }
            Some(RefKind::InvokeVirtual | RefKind::InvokeStatic | RefKind::InvokeSpecial) => {
                ensure!(self, !is_constructor, BadReferenceName { what: "method", index });
            }
            _ => {}
        }
        Ok(())
    }
}
