//! Building fields and methods.

use super::pool::Slots;
use super::{CodeBuilder, List, PoolBuilder, Text, put};
use crate::MethodFlags;

/// A field or method under construction.
#[derive(Clone, Debug)]
pub(super) struct Member {
    header: [u16; 3],
    attributes: List,
    annotations: List,
    exceptions: List,
}

impl Member {
    pub fn new(pool: &mut PoolBuilder, flags: u16, name: impl Text, descriptor: impl Text) -> Self {
        let header = [flags, pool.utf8(name), pool.utf8(descriptor)];
        Self { header, attributes: List::default(), annotations: List::default(), exceptions: List::default() }
    }

    pub fn write(&self, pool: &mut PoolBuilder, out: &mut Vec<u8>) {
        let mut attributes = self.attributes.clone();
        attributes.table_attribute(pool, "Exceptions", &self.exceptions);
        attributes.table_attribute(pool, "RuntimeVisibleAnnotations", &self.annotations);
        put(out, self.header);
        attributes.write(pool, out);
    }
}

/// Adds attributes to a field.
#[derive(Debug)]
pub struct FieldBuilder<'a> {
    pub(super) pool: &'a mut PoolBuilder,
    pub(super) member: &'a mut Member,
}

/// Adds a body and other attributes to a method.
#[derive(Debug)]
pub struct MethodBuilder<'a> {
    pool: &'a mut PoolBuilder,
    member: &'a mut Member,
    /// The slots of the receiver and the parameters.
    argument_slots: usize,
}

macro_rules! member_methods {
    () => {
        /// The constants of the class.
        pub fn pool(&mut self) -> &mut PoolBuilder {
            self.pool
        }

        /// Adds an attribute from its contents.
        pub fn attribute(&mut self, name: impl Text, data: &[u8]) -> &mut Self {
            self.member.attributes.attribute(self.pool, name, data);
            self
        }

        /// Adds a visible annotation without elements, given its descriptor.
        pub fn annotation(&mut self, descriptor: impl Text) -> &mut Self {
            self.member.annotations.push([self.pool.utf8(descriptor), 0]);
            self
        }
    };
}

impl FieldBuilder<'_> {
    member_methods!();

    /// Adds a `ConstantValue` attribute: `field.constant_value(|pool| pool.int(42))`.
    pub fn constant_value(&mut self, constant: impl FnOnce(&mut PoolBuilder) -> u16) -> &mut Self {
        let index = constant(self.pool);
        self.attribute("ConstantValue", &index.to_be_bytes())
    }
}

impl<'a> MethodBuilder<'a> {
    pub(super) fn new(
        pool: &'a mut PoolBuilder,
        member: &'a mut Member,
        flags: MethodFlags,
        descriptor: &[u8],
    ) -> Self {
        let argument_slots = Slots::of(descriptor).parameters + usize::from(!flags.contains(MethodFlags::STATIC));
        Self { pool, member, argument_slots }
    }

    member_methods!();

    /// Adds an entry to `Exceptions`.
    pub fn throws(&mut self, class: impl Text) -> &mut Self {
        self.member.exceptions.push([self.pool.class(class)]);
        self
    }

    /// Adds a `Code` attribute with what `assemble` emits.
    pub fn code(&mut self, assemble: impl FnOnce(&mut CodeBuilder<'_>)) -> &mut Self {
        let mut code = CodeBuilder::new(self.pool);
        assemble(&mut code);
        let data = code.finish(self.argument_slots);
        self.attribute("Code", &data)
    }
}
