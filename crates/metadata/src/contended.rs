//! `@Contended`, which keeps fields in cache lines of their own.

use ijen_classfile::{ClassFile, ElementValue, FieldInfo, HasAttributes, JavaStr};

const CONTENDED: &str = "Ljdk/internal/vm/annotation/Contended;";

/// What `@Contended` does.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Contention {
    /// The bytes on each side of a contended class's fields, or of a group of contended fields. Zero turns it off.
    pub padding: u16,
    /// Whether it counts only in the classes of the boot and platform loaders.
    pub is_restricted: bool,
}

impl Default for Contention {
    fn default() -> Self {
        // Two cache lines, as processors fetch them in pairs.
        Self { padding: 128, is_restricted: true }
    }
}

/// The fields that may share cache lines with each other, but with no others.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(crate) enum Group<'a> {
    Named(JavaStr<'a>),
    /// Only the field at this index.
    Single(u16),
}

pub(crate) fn is_contended(file: &ClassFile, owner: &impl HasAttributes) -> bool {
    file.annotation_names(owner).any(|name| name == CONTENDED)
}

/// Whether the class or any of its fields has the annotation.
pub(crate) fn is_used_in(file: &ClassFile) -> bool {
    is_contended(file, file) || file.fields.iter().any(|field| is_contended(file, field))
}

/// `None` for a field without the annotation.
pub(crate) fn group_of<'a>(file: &'a ClassFile, index: u16, field: &FieldInfo) -> Option<Group<'a>> {
    let annotation = file.annotations(field).ok()?.into_iter().find(|it| it.descriptor == CONTENDED)?;
    Some(match annotation.elements[..] {
        [(_, ElementValue::String(name))] if !name.is_empty() => Group::Named(name),
        _ => Group::Single(index),
    })
}
