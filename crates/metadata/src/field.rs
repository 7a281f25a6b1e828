//! Fields.

use std::fmt;

use ijen_classfile::{BasicType, FieldFlags, FieldInfo, FieldType, JavaStr};

use crate::ClassRef;
use crate::Meta;

/// A field of a loaded class.
pub type FieldRef = Meta<Field>;

/// A field of a loaded class, with its offset.
pub struct Field {
    pub(crate) class: ClassRef,
    pub(crate) holder: ClassRef,
    pub(crate) offset: u32,
    pub(crate) index: u16,
    /// Its index in the class file of `holder`.
    pub(crate) position: u16,
    pub(crate) flags: FieldFlags,
    pub(crate) kind: BasicType,
}

impl Field {
    /// The class that declares the field.
    #[inline]
    pub fn class(&self) -> ClassRef {
        self.class
    }

    /// The class, or else the version of it that has added the field. That has its `field_info` and, in its mirror, a
    /// static field's value.
    #[inline]
    pub fn holder(&self) -> ClassRef {
        self.holder
    }

    /// The field's index in the `fields` table of the class file. Those that redefinitions have added count on.
    pub fn index(&self) -> u16 {
        self.index
    }

    /// The field's `field_info` structure.
    pub fn info(&self) -> &FieldInfo {
        &self.holder.own_file().fields[usize::from(self.position)]
    }

    /// The field's name.
    pub fn name(&self) -> JavaStr<'_> {
        self.holder.own_file().pool.utf8(self.info().name)
    }

    /// The field's descriptor (JVMS §4.3.2).
    pub fn descriptor(&self) -> JavaStr<'_> {
        self.holder.own_file().pool.utf8(self.info().descriptor)
    }

    /// The field's descriptor, parsed.
    pub fn field_type(&self) -> FieldType<'_> {
        FieldType::parse(self.descriptor()).expect("format checking has read the descriptor")
    }

    /// The field's access flags.
    #[inline]
    pub fn flags(&self) -> FieldFlags {
        self.flags
    }

    /// Whether the field is static.
    #[inline]
    pub fn is_static(&self) -> bool {
        self.flags.contains(FieldFlags::STATIC)
    }

    /// The field's primitive type, or `Reference`.
    #[inline]
    pub fn kind(&self) -> BasicType {
        self.kind
    }

    /// The field's byte offset in an instance or, if it is static, in the mirror of its [holder](Field::holder).
    #[inline]
    pub fn offset(&self) -> usize {
        self.offset as usize
    }
}

impl fmt::Display for Field {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}.{}", self.class, self.name())
    }
}
