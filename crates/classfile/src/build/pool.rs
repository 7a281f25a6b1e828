//! Building a constant pool.

use std::hash::BuildHasher;
use std::ops::Range;

use hashbrown::hash_table::Entry;
use hashbrown::{DefaultHashBuilder, HashTable};

use super::{BuildError, List, Text, put};
use crate::{FieldType, MethodDescriptor, RefKind, Tag};

/// The stack slots that the descriptor of a constant implies. A field's type counts as its result.
#[derive(Copy, Clone, Debug, Default)]
pub(super) struct Slots {
    pub parameters: usize,
    pub result: usize,
}

impl Slots {
    /// Counts the slots of a field or method descriptor. An invalid one takes none.
    pub fn of(descriptor: &[u8]) -> Self {
        match MethodDescriptor::parse(descriptor) {
            Some(method) => Self { parameters: method.parameter_slots(), result: method.result_type().slots() },
            None => Self { parameters: 0, result: FieldType::parse(descriptor).map_or(0, FieldType::slots) },
        }
    }
}

/// The constants of a class under construction. Each method gives the index of an entry, and adds it only once.
#[derive(Clone, Debug)]
pub struct PoolBuilder {
    bytes: Vec<u8>,
    /// The descriptor slots of each entry, by pool index.
    slots: Vec<Slots>,
    interned: HashTable<(Range<usize>, u16)>,
    hasher: DefaultHashBuilder,
    pub(super) bootstrap_methods: List,
    /// The first failure of any builder of this class, kept for `finish` so that calls can be chained.
    pub(super) error: Option<BuildError>,
}

impl PoolBuilder {
    pub(super) fn new() -> Self {
        Self {
            bytes: Vec::with_capacity(512),
            slots: vec![Slots::default()],
            interned: HashTable::with_capacity(32),
            hasher: DefaultHashBuilder::default(),
            bootstrap_methods: List::default(),
            error: None,
        }
    }

    /// Starts after the constants of a class file, given with their count. It may add equal ones again.
    pub(super) fn continuing(pool: &[u8]) -> Self {
        let count = u16::from_be_bytes([pool[0], pool[1]]);
        Self { bytes: pool[2..].to_vec(), slots: vec![Slots::default(); count.into()], ..Self::new() }
    }

    /// A `Utf8` entry.
    pub fn utf8(&mut self, text: impl Text) -> u16 {
        let text = text.encoded();
        let length: u16 = self.fit(text.len(), "the length of a string");
        self.intern(Tag::Utf8, &length.to_be_bytes(), &text)
    }

    /// An `Integer` entry.
    pub fn int(&mut self, value: i32) -> u16 {
        self.intern(Tag::Integer, &value.to_be_bytes(), &[])
    }

    /// A `Float` entry.
    pub fn float(&mut self, value: f32) -> u16 {
        self.intern(Tag::Float, &value.to_be_bytes(), &[])
    }

    /// A `Long` entry.
    pub fn long(&mut self, value: i64) -> u16 {
        self.intern(Tag::Long, &value.to_be_bytes(), &[])
    }

    /// A `Double` entry.
    pub fn double(&mut self, value: f64) -> u16 {
        self.intern(Tag::Double, &value.to_be_bytes(), &[])
    }

    /// A `Class` entry, from an internal name or an array descriptor.
    pub fn class(&mut self, name: impl Text) -> u16 {
        self.with_text(Tag::Class, name)
    }

    /// A `String` entry.
    pub fn string(&mut self, text: impl Text) -> u16 {
        self.with_text(Tag::String, text)
    }

    /// A `MethodType` entry.
    pub fn method_type(&mut self, descriptor: impl Text) -> u16 {
        self.with_text(Tag::MethodType, descriptor)
    }

    /// A `Module` entry.
    pub fn module(&mut self, name: impl Text) -> u16 {
        self.with_text(Tag::Module, name)
    }

    /// A `Package` entry.
    pub fn package(&mut self, name: impl Text) -> u16 {
        self.with_text(Tag::Package, name)
    }

    /// A `NameAndType` entry.
    pub fn name_and_type(&mut self, name: impl Text, descriptor: impl Text) -> u16 {
        let name = self.utf8(name);
        let descriptor = self.utf8(descriptor);
        self.intern(Tag::NameAndType, &name.to_be_bytes(), &descriptor.to_be_bytes())
    }

    /// A `Fieldref` entry.
    pub fn field(&mut self, class: impl Text, name: impl Text, descriptor: impl Text) -> u16 {
        let class = self.class(class);
        self.with_descriptor(Tag::Field, class, name, descriptor)
    }

    /// A `Methodref` entry.
    pub fn method(&mut self, class: impl Text, name: impl Text, descriptor: impl Text) -> u16 {
        let class = self.class(class);
        self.with_descriptor(Tag::Method, class, name, descriptor)
    }

    /// An `InterfaceMethodref` entry.
    pub fn interface_method(&mut self, class: impl Text, name: impl Text, descriptor: impl Text) -> u16 {
        let class = self.class(class);
        self.with_descriptor(Tag::InterfaceMethod, class, name, descriptor)
    }

    /// A `MethodHandle` entry for the field or method at index `member`.
    pub fn method_handle(&mut self, kind: RefKind, member: u16) -> u16 {
        self.intern(Tag::MethodHandle, &[kind as u8], &member.to_be_bytes())
    }

    /// Adds an entry to `BootstrapMethods` and gives its number.
    pub fn bootstrap_method(&mut self, handle: u16, arguments: &[u16]) -> u16 {
        let number = self.fit(self.bootstrap_methods.count, "the number of bootstrap methods");
        let count = self.fit(arguments.len(), "the number of bootstrap arguments");
        put(self.bootstrap_methods.push([handle, count]), arguments.iter().copied());
        number
    }

    /// A `Dynamic` entry.
    pub fn dynamic(&mut self, bootstrap: u16, name: impl Text, descriptor: impl Text) -> u16 {
        self.with_descriptor(Tag::Dynamic, bootstrap, name, descriptor)
    }

    /// An `InvokeDynamic` entry.
    pub fn invoke_dynamic(&mut self, bootstrap: u16, name: impl Text, descriptor: impl Text) -> u16 {
        self.with_descriptor(Tag::InvokeDynamic, bootstrap, name, descriptor)
    }

    /// Adds an entry from its bytes, tag first, even if the pool has an equal one.
    pub fn raw(&mut self, entry: &[u8]) -> u16 {
        self.bytes.extend_from_slice(entry);
        Self::next_index(&mut self.slots, entry.first().copied().and_then(Tag::of))
    }

    fn with_text(&mut self, tag: Tag, text: impl Text) -> u16 {
        let text = self.utf8(text);
        self.intern(tag, &text.to_be_bytes(), &[])
    }

    fn with_descriptor(&mut self, tag: Tag, first: u16, name: impl Text, descriptor: impl Text) -> u16 {
        let descriptor = descriptor.encoded();
        let name_and_type = self.name_and_type(name, &*descriptor);
        let index = self.intern(tag, &first.to_be_bytes(), &name_and_type.to_be_bytes());
        self.slots[usize::from(index)] = Slots::of(&descriptor);
        index
    }

    fn intern(&mut self, tag: Tag, head: &[u8], tail: &[u8]) -> u16 {
        let Self { bytes, interned, hasher, slots, .. } = self;
        let start = bytes.len();
        bytes.push(tag as u8);
        bytes.extend_from_slice(head);
        bytes.extend_from_slice(tail);
        let new = &bytes[start..];
        let old = |(range, _): &(Range<usize>, u16)| &bytes[range.clone()];
        match interned.entry(hasher.hash_one(new), |entry| old(entry) == new, |entry| hasher.hash_one(old(entry))) {
            Entry::Occupied(entry) => {
                bytes.truncate(start);
                entry.get().1
            }
            Entry::Vacant(entry) => entry.insert((start..bytes.len(), Self::next_index(slots, Some(tag)))).get().1,
        }
    }

    /// Reserves the next index. It wraps in a pool that is too large, which `write` reports.
    fn next_index(slots: &mut Vec<Slots>, tag: Option<Tag>) -> u16 {
        let index = slots.len();
        slots.resize(index + if matches!(tag, Some(Tag::Long | Tag::Double)) { 2 } else { 1 }, Slots::default());
        index as u16
    }

    pub(super) fn slots(&self, index: u16) -> Slots {
        self.slots.get(usize::from(index)).copied().unwrap_or_default()
    }

    pub(super) fn fail(&mut self, error: BuildError) {
        self.error.get_or_insert(error);
    }

    /// Narrows a number, or records that `what` is too large.
    pub(super) fn fit<From, To: TryFrom<From> + Default>(&mut self, number: From, what: &'static str) -> To {
        To::try_from(number).unwrap_or_else(|_| {
            self.fail(BuildError::TooLarge(what));
            To::default()
        })
    }

    pub(super) fn write(&mut self, out: &mut Vec<u8>) {
        put(out, [self.fit(self.slots.len(), "the number of constants")]);
        out.extend_from_slice(&self.bytes);
    }
}
