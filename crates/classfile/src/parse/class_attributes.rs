//! Checking the attributes of a class (JVMS §4.7).

use hashbrown::HashMap;

use super::attributes::{Owner, Seen};
use super::{Parser, Result, modifiers};
use crate::ErrorKind::*;
use crate::attribute::StandardAttribute;
use crate::{ClassFlags, Tag};

/// The attributes whose contents are checked after the whole table has been read, in that order.
const DEFERRED: [StandardAttribute; 4] = [
    StandardAttribute::InnerClasses,
    StandardAttribute::NestMembers,
    StandardAttribute::Record,
    StandardAttribute::PermittedSubclasses,
];

impl Parser<'_> {
    /// Reads the class's attributes. Returns the offset of each bootstrap method, and whether to ignore `InnerClasses`.
    pub(super) fn class_attributes(&mut self) -> Result<(Vec<u32>, bool)> {
        if self.options.trusted {
            return Ok((self.find_bootstrap_methods()?, false));
        }
        let mut seen = Seen::new(Owner::Class);
        let mut deferred = [None; DEFERRED.len()];
        let mut bootstraps = Vec::new();
        for _ in 0..self.u16()? {
            let (attribute, length) = self.attribute_header(Owner::Class)?;
            match attribute {
                Some(
                    attribute @ (StandardAttribute::SourceFile
                    | StandardAttribute::EnclosingMethod
                    | StandardAttribute::NestHost
                    | StandardAttribute::BootstrapMethods),
                ) => {
                    ensure!(
                        self,
                        attribute != StandardAttribute::SourceFile || length == 2,
                        WrongSize { what: "SourceFile" }
                    );
                    self.check_allowed(attribute, &mut seen)?;
                    match attribute {
                        StandardAttribute::SourceFile => self.check_source_file()?,
                        StandardAttribute::EnclosingMethod => self.check_enclosing_method(length)?,
                        StandardAttribute::NestHost => self.check_nest_host(length)?,
                        _ => bootstraps = self.bootstrap_methods(length)?,
                    }
                }
                _ => match DEFERRED.iter().position(|&known| Some(known) == attribute) {
                    Some(n) => {
                        self.check_allowed(DEFERRED[n], &mut seen)?;
                        deferred[n] = Some((self.offset(), length));
                        self.skip(length)?;
                    }
                    None => self.common_attribute(attribute, length, &mut seen)?,
                },
            }
        }
        let ignore_inner_classes = self.check_deferred(deferred)?;
        ensure!(
            self,
            self.bootstraps_needed == 0 || seen.contains(StandardAttribute::BootstrapMethods),
            MissingBootstrapMethods
        );
        Ok((bootstraps, ignore_inner_classes))
    }

    fn check_allowed(&self, attribute: StandardAttribute, seen: &mut Seen) -> Result {
        self.at_most_once(attribute, seen)?;
        let conflicting = match attribute {
            StandardAttribute::NestHost => StandardAttribute::NestMembers,
            StandardAttribute::NestMembers => StandardAttribute::NestHost,
            StandardAttribute::PermittedSubclasses if self.flags.contains(ClassFlags::FINAL) => {
                return Err(self.error(SealedAndFinal));
            }
            _ => return Ok(()),
        };
        ensure!(
            self,
            !seen.contains(conflicting),
            ConflictingAttributes { first: conflicting.name(), second: attribute.name() }
        );
        Ok(())
    }

    /// Checks the [`DEFERRED`] attributes, given the offset and length of each. Returns whether to ignore
    /// `InnerClasses`.
    fn check_deferred(&mut self, ranges: [Option<(u32, u32)>; DEFERRED.len()]) -> Result<bool> {
        let end = self.input.clone();
        let mut ignore_inner_classes = false;
        for (attribute, range) in DEFERRED.into_iter().zip(ranges) {
            let Some((offset, length)) = range else { continue };
            self.input = end.at(offset);
            let bad_length = WrongSize { what: attribute.name() };
            match attribute {
                StandardAttribute::InnerClasses => ignore_inner_classes = self.check_inner_classes(length)?,
                StandardAttribute::Record => self.check_record(length)?,
                StandardAttribute::NestMembers => {
                    let bad_index = |index| BadConstantType { what: "Nest member class_info_index", index };
                    self.check_class_list(length, bad_index, bad_length)?;
                }
                _ => {
                    let bad_index = |index| BadConstantType { what: "Permitted subclass class_info_index", index };
                    self.check_class_list(length, bad_index, bad_length)?;
                }
            }
        }
        self.input = end;
        Ok(ignore_inner_classes)
    }

    fn check_source_file(&mut self) -> Result {
        let index = self.u16()?;
        self.utf8(index, || BadAttributeIndex { what: "SourceFile", index }).map(drop)
    }

    fn check_enclosing_method(&mut self, length: u32) -> Result {
        ensure!(self, length == 4, WrongLength { what: "EnclosingMethod", length });
        let [class, method] = self.words()?;
        ensure!(self, class != 0, BadEnclosingMethod { what: "class" });
        ensure!(self, self.is_class(class), BadEnclosingMethod { what: "or out-of-bounds class" });
        let is_method = method == 0 || self.pool.tag(method) == Some(Tag::NameAndType);
        ensure!(self, is_method, BadEnclosingMethod { what: "or out-of-bounds method" });
        Ok(())
    }

    fn check_nest_host(&mut self, length: u32) -> Result {
        ensure!(self, length == 2, WrongSize { what: "NestHost" });
        let index = self.u16()?;
        ensure!(self, self.is_class(index), BadConstantType { what: "Nest-host class_info_index", index });
        Ok(())
    }

    /// Skips the attributes of a trusted class, and returns the offset of each bootstrap method.
    fn find_bootstrap_methods(&mut self) -> Result<Vec<u32>> {
        let mut offsets = Vec::new();
        for _ in 0..self.u16()? {
            let name = self.u16()?;
            let length = self.u32()?;
            if self.major >= StandardAttribute::BootstrapMethods.first_major()
                && self.pool.text(name) == StandardAttribute::BootstrapMethods.name()
            {
                offsets = self.bootstrap_methods(length)?;
            } else {
                self.skip(length)?;
            }
        }
        Ok(offsets)
    }

    /// Checks `BootstrapMethods`, and returns the offset of each entry (JVMS §4.7.23).
    fn bootstrap_methods(&mut self, length: u32) -> Result<Vec<u32>> {
        ensure!(self, length as usize <= self.remaining(), Truncated);
        let end = self.offset() + length;
        let count = self.u16()?;
        ensure!(self, self.bootstraps_needed <= count.into(), TooFewBootstrapMethods);
        ensure!(self, length >= 2, InvalidLength { what: "BootstrapMethods", length });
        let mut offsets = Vec::with_capacity(self.capacity(count, 4));
        for _ in 0..count {
            offsets.push(self.offset());
            let [index, arguments] = self.words()?;
            let is_handle = self.pool.tag(index) == Some(Tag::MethodHandle);
            ensure!(self, is_handle, BadConstantType { what: "bootstrap_method_index", index });
            ensure!(self, self.offset() + 2 * u32::from(arguments) <= end, BootstrapMethodsOverrun);
            for [index] in self.rows(arguments)? {
                let is_loadable = self.pool.tag(index).is_some_and(Tag::is_loadable);
                ensure!(self, is_loadable, BadConstantType { what: "argument_index", index });
            }
        }
        ensure!(self, self.offset() == end, BootstrapMethodsLength);
        Ok(offsets)
    }

    /// Checks the `Record` attribute (JVMS §4.7.30).
    fn check_record(&mut self, length: u32) -> Result {
        let start = self.offset();
        for _ in 0..self.u16()? {
            let [name, descriptor, count] = self.words()?;
            self.utf8(name, || BadComponentIndex { what: "name", index: name })?;
            self.check_field_name(name)?;
            self.utf8(descriptor, || BadComponentIndex { what: "descriptor", index: descriptor })?;
            self.check_field_descriptor(name, descriptor)?;
            let mut seen = Seen::new(Owner::Component);
            for _ in 0..count {
                let (attribute, length) = self.attribute_header(Owner::Component)?;
                self.common_attribute(attribute, length, &mut seen)?;
            }
        }
        ensure!(self, self.offset() - start == length, WrongContentLength { what: "Record attribute" });
        Ok(())
    }

    /// Checks `InnerClasses`, and returns whether to ignore it (JVMS §4.7.6).
    fn check_inner_classes(&mut self, length: u32) -> Result<bool> {
        let count = self.u16()?;
        let mut entries: Vec<[u16; 4]> = self.rows(count)?.collect();
        for &mut [inner, outer, name, ref mut bits] in &mut entries {
            ensure!(self, self.is_class(inner), BadConstantType { what: "inner_class_info_index", index: inner });
            if outer != 0 {
                ensure!(self, self.is_class(outer), BadConstantType { what: "outer_class_info_index", index: outer });
                ensure!(self, !self.name_of_class(outer).starts_with(b"["), OuterIsArray);
            }
            if name != 0 {
                self.utf8(name, || BadConstantType { what: "inner_name_index", index: name })?;
            }
            ensure!(self, inner != outer, InnerIsOuter);
            let flags = modifiers::class_flags(*bits, self.major);
            self.check_class_flags(flags)?;
            *bits = flags.bits();
        }
        let is_inconsistent = self.is_nesting_inconsistent(&entries)?;
        ensure!(self, self.major < 49 || length == 2 + 8 * u32::from(count), WrongSize { what: "InnerClasses" });
        Ok(is_inconsistent)
    }

    /// Whether a class encloses itself or has two entries. The first entry with either fault decides, and if it has an
    /// exact copy, that is an error.
    fn is_nesting_inconsistent(&self, entries: &[[u16; 4]]) -> Result<bool> {
        let mut first_entry = HashMap::with_capacity(entries.len());
        let mut duplicates = vec![None; entries.len()];
        for (n, &entry) in entries.iter().enumerate().rev() {
            duplicates[n] = first_entry.insert(self.name_of_class(entry[0]), n);
        }
        let outer_entry = |&n: &usize| match entries[n] {
            [_, 0, ..] => None,
            [_, outer, ..] => first_entry.get(self.name_of_class(outer)).copied(),
        };
        // The walk that first reached each entry. An earlier walk found no cycle, so none is repeated.
        let mut walks = vec![None; entries.len()];
        for (walk, duplicate) in duplicates.into_iter().enumerate() {
            let mut outwards = std::iter::successors(Some(walk), outer_entry);
            if outwards.find_map(|n| walks[n].replace(walk)) == Some(walk) {
                return Ok(true);
            }
            if let Some(duplicate) = duplicate {
                ensure!(self, self.major < 49 || entries[duplicate] != entries[walk], DuplicateInnerClass);
                return Ok(true);
            }
        }
        Ok(false)
    }

    fn name_of_class(&self, index: u16) -> &[u8] {
        self.pool.text(self.pool.entry(index).target()).0
    }
}
