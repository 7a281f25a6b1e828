//! Reading and checking the constant pool (JVMS §4.4).

use super::{Input, Parser, Result};
use crate::ErrorKind::*;
use crate::pool::Entry;
use crate::{RefKind, Tag, mutf8};

pub(super) fn read(outer: &mut Input<'_>, major: u16, trusted: bool) -> Result<Vec<Entry>> {
    // A local copy of the cursor stays in registers.
    let mut input = outer.clone();
    let count = input.u16()?;
    ensure!(input, count > 0, BadPoolSize);
    let mut entries = Vec::with_capacity(input.capacity(count, 3) + 1);
    entries.push(Entry::default());
    while entries.len() < count.into() {
        let byte = input.u8()?;
        let Some(tag) = Tag::of(byte) else { return Err(input.error(UnknownTag { tag: byte })) };
        let (first, second) = match tag {
            Tag::Utf8 => {
                let (length, start) = (input.u16()?, input.offset());
                let text = input.take(length.into())?;
                ensure!(input, trusted || mutf8::validate(text, major <= 47), BadUtf8);
                (length, start)
            }
            Tag::Field | Tag::Method | Tag::InterfaceMethod | Tag::NameAndType => pair(&mut input)?,
            Tag::Class | Tag::String => (0, input.u16()?.into()),
            Tag::Integer | Tag::Float => (0, input.u32()?),
            Tag::Long | Tag::Double => {
                ensure!(input, entries.len() + 1 < count.into(), WideConstantAtEnd { index: count - 1 });
                entries.extend([Entry { tag: Some(tag), first: 0, second: input.offset() }, Entry::default()]);
                input.skip(8)?;
                continue;
            }
            Tag::MethodHandle if major >= 51 => (input.u8()?.into(), input.u16()?.into()),
            Tag::MethodType if major >= 51 => (0, input.u16()?.into()),
            Tag::InvokeDynamic if major >= 51 => pair(&mut input)?,
            Tag::Dynamic if major >= 55 => pair(&mut input)?,
            Tag::Module | Tag::Package if major >= 53 => (0, input.u16()?.into()),
            Tag::Module | Tag::Package => return Err(input.error(UnknownTag { tag: byte })),
            _ => return Err(input.error(TagTooNew { tag: byte })),
        };
        entries.push(Entry { tag: Some(tag), first, second });
    }
    *outer = input;
    Ok(entries)
}

#[inline]
fn pair(input: &mut Input<'_>) -> Result<(u16, u32)> {
    input.words().map(|[first, second]| (first, second.into()))
}

impl Parser<'_> {
    /// Checks the entries against each other. An untrusted pool with a module's constants is bound to be refused, and
    /// for it the result is the first such tag.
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
            match entry.tag {
                None | Some(Tag::Utf8 | Tag::Integer | Tag::Float | Tag::Long | Tag::Double) => {}
                Some(Tag::Class | Tag::String | Tag::MethodType | Tag::Module | Tag::Package) => {
                    self.link(entry.target(), Tag::Utf8)?;
                }
                Some(Tag::Field | Tag::Method | Tag::InterfaceMethod) => {
                    self.link(entry.first, Tag::Class)?;
                    self.link(entry.target(), Tag::NameAndType)?;
                }
                Some(Tag::NameAndType) => {
                    self.link(entry.first, Tag::Utf8)?;
                    self.link(entry.target(), Tag::Utf8)?;
                }
                Some(Tag::Dynamic | Tag::InvokeDynamic) => {
                    self.link(entry.target(), Tag::NameAndType)?;
                    self.bootstraps_needed = self.bootstraps_needed.max(u32::from(entry.first) + 1);
                }
                Some(Tag::MethodHandle) => self.link_handle(index as u16, entry)?,
            }
        }
        Ok(())
    }

    #[inline]
    fn link(&self, index: u16, tag: Tag) -> Result {
        ensure!(self, self.pool.tag(index) == Some(tag), BadPoolIndex { index });
        Ok(())
    }

    /// JVMS §4.4.8.
    fn link_handle(&self, handle: u16, entry: Entry) -> Result {
        use RefKind::*;
        let index = entry.target();
        ensure!(self, (1..self.pool.len()).contains(&index.into()), BadPoolIndex { index });
        let is = |tag| self.pool.tag(index) == Some(tag);
        let (fits, wanted) = match RefKind::of(entry.first as u8) {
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
        // From Java 18 on, HotSpot does not hold a name against its descriptor here.
        if self.options.max_major <= 61 {
            self.check_method_type(name, descriptor).map(drop)
        } else {
            self.check_method_descriptor(Some(name), descriptor).map(drop)
        }
    }

    /// Checks that a `NameAndType` suits the entry that uses it (JVMS §4.4.2, §4.4.10).
    fn check_reference(&self, tag: Tag, name_and_type: Entry) -> Result {
        let (name, descriptor) = (name_and_type.first, name_and_type.target());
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
        match RefKind::of(handle.first as u8) {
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
