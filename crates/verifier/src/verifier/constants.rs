//! The types in the constant pool, each worked out once for the whole class.

use std::ops::Range;

use hashbrown::HashMap;
use ijen_classfile::{Class, Constant, CpIndex, FieldType, JavaStr, MethodDescriptor, Tag};

use crate::fault::Checked;
use crate::types::Type;
use crate::verifier::Verifier;
use crate::{Hierarchy, Problem};

/// A descriptor as verification types. A field's has no parameters.
#[derive(Copy, Clone)]
pub(crate) struct Signature {
    first_slot: u32,
    /// How many slots the parameters take.
    pub slots: u32,
    /// The type of a field or the result of a method; top for `void`.
    pub result: Type,
}

impl Signature {
    /// Where the parameters' slots are in [`Constants::parameters`].
    #[inline]
    pub fn parameters(self) -> Range<usize> {
        self.first_slot as usize..(self.first_slot + self.slots) as usize
    }
}

/// The method names that the rules treat specially.
#[derive(Copy, Clone, PartialEq, Eq)]
pub(crate) enum MemberName {
    Init,
    /// Any other name that starts with `<`.
    Internal,
    Clone,
    Other,
}

/// A reference to a field, method, call site or dynamic constant.
#[derive(Copy, Clone)]
pub(crate) struct Member {
    pub index: u16,
    pub name: MemberName,
    /// The class that the reference names; top for a call site or dynamic constant.
    pub class: Type,
    pub signature: Signature,
}

#[derive(Copy, Clone)]
enum Entry {
    Unread,
    Class(Type),
    /// An index into `members`.
    Member(u16),
}

pub(crate) struct Constants {
    entries: Vec<Entry>,
    members: Vec<Member>,
    /// The decoded descriptors, by their address in the class file, since many members share one.
    signatures: HashMap<usize, Signature>,
    pub parameters: Vec<Type>,
}

impl Constants {
    pub fn new(pool_length: usize) -> Self {
        let members = pool_length / 4;
        Self {
            entries: vec![Entry::Unread; pool_length],
            members: Vec::with_capacity(members),
            signatures: HashMap::with_capacity(members),
            parameters: Vec::with_capacity(members),
        }
    }

    pub fn set_class(&mut self, index: CpIndex<Class>, class: Type) {
        self.entries[usize::from(index.get())] = Entry::Class(class);
    }
}

impl<'a, H: Hierarchy> Verifier<'a, H> {
    /// The violation for an operand that refers to no constant of a kind that its instruction takes.
    #[cold]
    pub fn bad_constant<T>(&self, index: u16) -> Checked<T> {
        let in_pool = (1..self.file.pool.len()).contains(&index.into());
        Err(if in_pool { Problem::BadConstantKind { index } } else { Problem::BadConstantIndex { index } }.into())
    }

    /// The class, interface or array type at an unchecked index.
    #[inline]
    pub fn class_at(&mut self, index: u16) -> Checked<Type> {
        match self.constants.entries.get(usize::from(index)) {
            Some(&Entry::Class(class)) => Ok(class),
            _ => self.read_class(index),
        }
    }

    fn read_class(&mut self, index: u16) -> Checked<Type> {
        let Some(index) = self.file.pool.class_index(index) else { return self.bad_constant(index) };
        let name = self.file.pool.class_name(index);
        self.budget.spend(name.len())?;
        let class = match name.first() {
            Some(b'[') => self.names.of_descriptor(FieldType::parse(name).ok_or(Problem::BadDescriptor)?)?,
            _ => self.names.class(name)?,
        };
        self.constants.set_class(index, class);
        Ok(class)
    }

    /// The member at an unchecked index, which must be of a kind that `allows`.
    #[inline]
    pub fn member_at(&mut self, index: u16, allows: impl FnOnce(Tag) -> bool) -> Checked<Member> {
        if !self.file.pool.tag(index).is_some_and(allows) {
            return self.bad_constant(index);
        }
        match self.constants.entries[usize::from(index)] {
            Entry::Member(number) => Ok(self.constants.members[usize::from(number)]),
            _ => self.read_member(index),
        }
    }

    fn read_member(&mut self, index: u16) -> Checked<Member> {
        let pool = &self.file.pool;
        let (class, name, descriptor) = match pool.member(index) {
            Some(member) => (self.class_at(member.class.get())?, member.name, member.descriptor),
            None => match pool.constant(index) {
                Some(Constant::Dynamic(site) | Constant::InvokeDynamic(site)) => {
                    (Type::TOP, site.name, site.descriptor)
                }
                _ => return self.bad_constant(index),
            },
        };
        let name = match name.0 {
            b"<init>" => MemberName::Init,
            [b'<', ..] => MemberName::Internal,
            b"clone" => MemberName::Clone,
            _ => MemberName::Other,
        };
        let is_method = !matches!(pool.tag(index), Some(Tag::Field | Tag::Dynamic));
        let member = Member { index, name, class, signature: self.signature(descriptor, is_method)? };
        self.constants.entries[usize::from(index)] = Entry::Member(self.constants.members.len() as u16);
        self.constants.members.push(member);
        Ok(member)
    }

    /// The types in a descriptor from the pool.
    pub fn signature(&mut self, descriptor: JavaStr<'a>, is_method: bool) -> Checked<Signature> {
        if descriptor.starts_with(b"(") != is_method {
            return Err(Problem::BadDescriptor.into());
        }
        let address = descriptor.as_ptr().addr();
        if let Some(&signature) = self.constants.signatures.get(&address) {
            return Ok(signature);
        }
        self.budget.spend(descriptor.len())?;
        let first_slot = self.constants.parameters.len() as u32;
        let result = if is_method {
            let method = MethodDescriptor::parse(descriptor).ok_or(Problem::BadDescriptor)?;
            for parameter in method.parameters() {
                self.names.of_descriptor(parameter)?.append_to(&mut self.constants.parameters);
            }
            method.result()
        } else {
            Some(FieldType::parse(descriptor).ok_or(Problem::BadDescriptor)?)
        };
        let result = result.map_or(Ok(Type::TOP), |result| self.names.of_descriptor(result))?;
        let signature = Signature { first_slot, slots: self.constants.parameters.len() as u32 - first_slot, result };
        self.constants.signatures.insert(address, signature);
        Ok(signature)
    }
}
