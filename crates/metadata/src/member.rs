//! Finding the fields and methods that a class declares.

use std::hash::BuildHasher;
use std::sync::OnceLock;

use ijen_classfile::JavaStr;

use crate::Meta;
use crate::{Class, Field, FieldRef, Method, MethodRef};

/// A member's name and descriptor.
type Key<'a> = (JavaStr<'a>, JavaStr<'a>);

/// For each member, 16 bits of a hash of its key above its index, sorted. It is made at the first search.
pub(crate) type MemberIndex = OnceLock<Box<[u32]>>;

trait Named {
    fn key(&self) -> Key<'_>;
}

impl Named for Field {
    fn key(&self) -> Key<'_> {
        (self.name(), self.descriptor())
    }
}

impl Named for Method {
    fn key(&self) -> Key<'_> {
        (self.name(), self.descriptor())
    }
}

fn hash((name, descriptor): Key<'_>) -> u32 {
    foldhash::fast::FixedState::default().hash_one((name.0, descriptor.0)) as u32 & !0xffff
}

fn built_index<'a>(index: &'a MemberIndex, members: &[impl Named]) -> &'a [u32] {
    index.get_or_init(|| {
        let mut index: Box<[u32]> = (0..).zip(members).map(|(position, it)| hash(it.key()) | position).collect();
        index.sort_unstable();
        index
    })
}

fn find_member<M: Named>(members: &[M], index: &MemberIndex, key: Key<'_>) -> Option<Meta<M>> {
    let index = built_index(index, members);
    let wanted = hash(key);
    let candidates =
        index[index.partition_point(|&entry| entry < wanted)..].iter().take_while(|&&entry| entry & !0xffff == wanted);
    candidates.map(|&entry| &members[usize::from(entry as u16)]).find(|member| member.key() == key).map(Meta::new)
}

impl Class {
    /// The indexes of its fields and of its methods.
    pub(crate) fn member_indexes(&self) -> [&[u32]; 2] {
        [built_index(&self.field_index, &self.fields), built_index(&self.method_index, &self.methods)]
    }

    /// The fields that the class declares, in class file order, and then those that redefinitions have added.
    pub fn fields(&self) -> impl Iterator<Item = FieldRef> {
        self.all_fields().filter(|field| !self.has_changed_members() || !field.is_removed())
    }

    /// The methods that the class declares, in class file order, and then those that redefinitions have added.
    pub fn methods(&self) -> impl Iterator<Item = MethodRef> {
        self.all_methods().filter(|method| !self.has_changed_members() || !method.is_removed())
    }

    /// Also those that a redefinition has removed. It borrows from no version, since one may be freed meanwhile.
    pub(crate) fn all_fields(&self) -> impl Iterator<Item = FieldRef> {
        (0..).map_while(|index| self.field_at(index))
    }

    /// Like [`Class::methods`], with those that redefinitions have removed.
    pub fn all_methods(&self) -> impl Iterator<Item = MethodRef> {
        (0..).map_while(|index| self.method_at(index))
    }

    /// The methods of this version's own class file, each with its body there, whatever a later version has done.
    pub fn bodies(&self) -> impl Iterator<Item = MethodRef> {
        self.methods.iter().map(Meta::new)
    }

    /// The static fields that are in this version's mirror.
    pub fn held_statics(&self) -> impl Iterator<Item = FieldRef> {
        self.fields.iter().filter(|field| field.is_static() && field.holder == self.this()).map(Meta::new)
    }

    /// The byte offset in a class of the address of its first method, which the others follow. For machine code.
    pub fn methods_offset() -> usize {
        let empty: Box<[Method]> = Box::new([]);
        // SAFETY: a boxed slice is an address and a length, in an order that Rust leaves open.
        let words = unsafe { std::mem::transmute_copy::<_, [usize; 2]>(&empty) };
        std::mem::offset_of!(Self, methods) + if words[0] == 0 { size_of::<usize>() } else { 0 }
    }

    /// The field with this [`Field::index`].
    pub fn field_at(&self, index: usize) -> Option<FieldRef> {
        let added = || self.replacement()?.members().added_fields.get(index - self.fields.len()).copied();
        self.fields.get(index).map(Meta::new).or_else(added)
    }

    /// The method with this [`Method::index`].
    #[inline]
    pub fn method_at(&self, index: usize) -> Option<MethodRef> {
        self.methods.get(index).map(Meta::new).or_else(|| self.added_method(index - self.methods.len()))
    }

    #[cold]
    fn added_method(&self, number: usize) -> Option<MethodRef> {
        self.replacement()?.members().added_methods.get(number).copied()
    }

    /// The last field of this name and descriptor that a redefinition has removed. Code that names it goes on using it.
    pub(crate) fn removed_field(&self, key: Key<'_>) -> Option<FieldRef> {
        self.has_changed_members().then(|| self.all_fields().filter(|it| it.key() == key && it.is_removed()).last())?
    }

    /// Like [`Class::removed_field`].
    pub(crate) fn removed_method(&self, key: Key<'_>) -> Option<MethodRef> {
        self.has_changed_members().then(|| self.all_methods().filter(|it| it.key() == key && it.is_removed()).last())?
    }

    /// The first field with this name that the class declares.
    pub fn field_named<'a>(&self, name: impl Into<JavaStr<'a>>) -> Option<FieldRef> {
        let name = name.into();
        self.fields().find(|field| field.name() == name)
    }

    /// The field that the class itself declares.
    pub fn declared_field(&self, name: JavaStr<'_>, descriptor: JavaStr<'_>) -> Option<FieldRef> {
        if self.has_changed_members() {
            return self.fields().find(|field| field.key() == (name, descriptor));
        }
        find_member(&self.fields, &self.field_index, (name, descriptor))
    }

    /// The method that the class itself declares.
    pub fn declared_method<'a>(
        &self,
        name: impl Into<JavaStr<'a>>,
        descriptor: impl Into<JavaStr<'a>>,
    ) -> Option<MethodRef> {
        let key = (name.into(), descriptor.into());
        if self.has_changed_members() {
            return self.methods().find(|method| method.key() == key);
        }
        find_member(&self.methods, &self.method_index, key)
    }

    /// The byte offset of one of the class's own [`crate::HiddenField`]s.
    pub fn hidden_field(&self, name: &str) -> Option<usize> {
        self.hidden_fields().find(|(field, _)| field.name == name).map(|(_, offset)| offset)
    }

    /// The class's own hidden fields, with their byte offsets.
    pub fn hidden_fields(&self) -> impl Iterator<Item = (crate::HiddenField, usize)> {
        self.layout.hidden.iter().map(|&(field, offset)| (field, offset as usize))
    }
}
