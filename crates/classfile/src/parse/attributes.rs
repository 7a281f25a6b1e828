//! What the attribute tables of classes, members and record components have in common (JVMS §4.7).

use super::{Parser, Result};
use crate::ErrorKind::{self, *};
use crate::attribute::StandardAttribute;

/// What an attribute belongs to.
#[derive(Copy, Clone, PartialEq, Eq)]
pub(super) enum Owner {
    Class,
    Field,
    Method,
    Code,
    Component,
}

/// The attributes seen so far in one table.
pub(super) struct Seen {
    owner: Owner,
    bits: u32,
}

impl Seen {
    pub fn new(owner: Owner) -> Self {
        Self { owner, bits: 0 }
    }

    pub fn contains(&self, attribute: StandardAttribute) -> bool {
        self.bits & 1 << attribute as u32 != 0
    }

    /// Adds `attribute`, and returns whether it is new.
    pub fn insert(&mut self, attribute: StandardAttribute) -> bool {
        let is_new = !self.contains(attribute);
        self.bits |= 1 << attribute as u32;
        is_new
    }
}

impl Parser<'_> {
    #[inline]
    pub(super) fn skip_attributes(&mut self, count: u16) -> Result {
        for _ in 0..count {
            let _name = self.u16()?;
            let length = self.u32()?;
            self.skip(length)?;
        }
        Ok(())
    }

    /// Reads the name and the length of an attribute.
    #[inline]
    pub(super) fn attribute_header(&mut self, owner: Owner) -> Result<(Option<StandardAttribute>, u32)> {
        let index = self.u16()?;
        let length = self.u32()?;
        self.utf8(index, || match owner {
            Owner::Class => BadClassAttributeName { index },
            Owner::Field => BadFieldAttributeName { index },
            Owner::Method => BadAttributeName { what: "method", index },
            Owner::Code => BadAttributeName { what: "code", index },
            Owner::Component => BadAttributeName { what: "Record", index },
        })?;
        Ok((self.known_attribute(index), length))
    }

    #[inline]
    pub(super) fn at_most_once(&self, attribute: StandardAttribute, seen: &mut Seen) -> Result {
        if seen.insert(attribute) {
            return Ok(());
        }
        let owner = match (seen.owner, attribute) {
            (Owner::Class | Owner::Code, _)
            | (_, StandardAttribute::Code | StandardAttribute::Exceptions | StandardAttribute::MethodParameters) => "",
            (Owner::Field, _) => " for field",
            (Owner::Method, _) => " for method",
            (Owner::Component, _) => " for Record component",
        };
        Err(self.error(RepeatedAttribute { name: attribute.name(), owner }))
    }

    /// Checks an attribute that any declaration can have, or skips one that means nothing here.
    pub(super) fn common_attribute(
        &mut self,
        attribute: Option<StandardAttribute>,
        length: u32,
        seen: &mut Seen,
    ) -> Result {
        use StandardAttribute::*;
        let Some(attribute) = attribute else { return self.skip(length) };
        let marker = match (attribute, seen.owner) {
            (Signature, owner) => {
                self.at_most_once(attribute, seen)?;
                return self.check_signature(length, owner);
            }
            (RuntimeVisibleAnnotations | RuntimeInvisibleAnnotations, _)
            | (RuntimeVisibleTypeAnnotations | RuntimeInvisibleTypeAnnotations, _)
            | (RuntimeVisibleParameterAnnotations | RuntimeInvisibleParameterAnnotations, Owner::Method)
            | (AnnotationDefault, Owner::Method)
            | (SourceDebugExtension, Owner::Class) => {
                self.at_most_once(attribute, seen)?;
                return self.skip(length);
            }
            (Synthetic, Owner::Class) => "Synthetic classfile",
            (Synthetic, Owner::Field) => "Synthetic field",
            (Synthetic, Owner::Method) => "Synthetic method",
            (Deprecated, Owner::Class) => "Deprecated classfile",
            (Deprecated, Owner::Field) => "Deprecated field",
            (Deprecated, Owner::Method) => "Deprecated method",
            _ => return self.skip(length),
        };
        ensure!(self, length == 0, InvalidLength { what: marker, length });
        Ok(())
    }

    /// Checks a `Signature` attribute's length and index. Its text is left to reflection (JVMS §4.7.9.1).
    fn check_signature(&mut self, length: u32, owner: Owner) -> Result {
        let what = "Signature";
        if length != 2 {
            return Err(self.error(match owner {
                Owner::Class => WrongLength { what, length },
                Owner::Field => FieldSignatureLength { length },
                Owner::Method | Owner::Code => InvalidLength { what, length },
                Owner::Component => ComponentSignatureLength { length },
            }));
        }
        let index = self.u16()?;
        self.utf8(index, || {
            if owner == Owner::Class { BadClassSignature { index } } else { BadAttributeIndex { what, index } }
        })
        .map(drop)
    }

    /// Checks an attribute that is a list of classes.
    pub(super) fn check_class_list(
        &mut self,
        length: u32,
        bad_index: fn(u16) -> ErrorKind,
        bad_length: ErrorKind,
    ) -> Result {
        let count = self.u16()?;
        for [index] in self.rows(count)? {
            ensure!(self, self.is_class(index), bad_index(index));
        }
        ensure!(self, length == 2 + 2 * u32::from(count), bad_length);
        Ok(())
    }
}
