//! A parsed class file and its members.

use std::fmt;

use bytes::Bytes;

use crate::{Class, ClassFlags, ConstantPool, CpIndex, FieldFlags, JavaStr, MethodFlags, Utf8};

/// The version of the class file format (JVMS §4.1).
#[derive(Copy, Clone, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct Version {
    /// 44 more than the Java release, from Java 5 on.
    pub major: u16,
    /// From major version 56 on, zero or [`Version::PREVIEW_MINOR`].
    pub minor: u16,
}

impl Version {
    /// The major version of JDK 1.0 and 1.1.
    pub const OLDEST_MAJOR: u16 = 45;
    /// The major version of Java 25, the newest whose format this crate knows.
    pub const NEWEST_MAJOR: u16 = 69;
    /// The minor version of a class that uses preview features.
    pub const PREVIEW_MINOR: u16 = 0xffff;

    /// Whether the class depends on the preview features of its release.
    pub const fn is_preview(self) -> bool {
        self.major >= 56 && self.minor == Self::PREVIEW_MINOR
    }
}

impl fmt::Display for Version {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}.{}", self.major, self.minor)
    }
}

/// A field declaration (JVMS §4.5).
#[derive(Copy, Clone, Debug, PartialEq, Eq)]
pub struct FieldInfo {
    /// The flags, without unassigned bits.
    pub flags: FieldFlags,
    /// The field's name.
    pub name: CpIndex<Utf8>,
    /// The field's type.
    pub descriptor: CpIndex<Utf8>,
    /// The offset of `attributes_count`.
    pub(crate) attributes: u32,
}

/// A method declaration (JVMS §4.6).
#[derive(Copy, Clone, Debug, PartialEq, Eq)]
pub struct MethodInfo {
    /// The flags, without unassigned bits. `<clinit>` is always static, and loses the flags that mean nothing for it.
    pub flags: MethodFlags,
    /// The method's name.
    pub name: CpIndex<Utf8>,
    /// The method's parameter and result types.
    pub descriptor: CpIndex<Utf8>,
    /// The offset of `attributes_count`.
    pub(crate) attributes: u32,
}

const _: () = assert!(size_of::<FieldInfo>() == 12 && size_of::<MethodInfo>() == 12);

/// A class file (JVMS §4.1). It owns its bytes and decodes attributes when they are asked for.
#[derive(Clone, Debug)]
pub struct ClassFile {
    /// The version of the format.
    pub version: Version,
    /// The constants.
    pub pool: ConstantPool,
    /// The flags, without unassigned bits. An interface older than version 50 is always abstract, as on HotSpot.
    pub flags: ClassFlags,
    /// The class that the file defines.
    pub this_class: CpIndex<Class>,
    /// The direct superclass; `None` for `java/lang/Object` and modules.
    pub super_class: Option<CpIndex<Class>>,
    /// The direct superinterfaces, in source order.
    pub interfaces: Vec<CpIndex<Class>>,
    /// The fields, in file order.
    pub fields: Vec<FieldInfo>,
    /// The methods, in file order.
    pub methods: Vec<MethodInfo>,
    /// The offset of `attributes_count`.
    pub(crate) attributes: u32,
    /// The offset of each entry of `BootstrapMethods`.
    pub(crate) bootstrap_offsets: Vec<u32>,
    /// Whether `InnerClasses` is circular or ambiguous, which makes HotSpot ignore it.
    pub(crate) ignore_inner_classes: bool,
}

impl ClassFile {
    /// The internal name of the class, such as `java/lang/String`.
    #[inline]
    pub fn name(&self) -> JavaStr<'_> {
        self.pool.class_name(self.this_class)
    }

    /// The internal name of the direct superclass.
    #[inline]
    pub fn super_name(&self) -> Option<JavaStr<'_>> {
        self.super_class.map(|index| self.pool.class_name(index))
    }

    /// The internal names of the direct superinterfaces.
    pub fn interface_names(&self) -> impl ExactSizeIterator<Item = JavaStr<'_>> + Clone {
        self.interfaces.iter().map(|&index| self.pool.class_name(index))
    }

    /// The bytes that were parsed.
    #[inline]
    pub fn bytes(&self) -> &Bytes {
        &self.pool.bytes
    }

    /// Whether the file defines an interface.
    #[inline]
    pub fn is_interface(&self) -> bool {
        self.flags.contains(ClassFlags::INTERFACE)
    }

    /// Searches the declared fields.
    pub fn find_field(&self, name: impl AsRef<[u8]>, descriptor: impl AsRef<[u8]>) -> Option<&FieldInfo> {
        self.fields
            .iter()
            .find(|f| self.has_text(f.name, name.as_ref()) && self.has_text(f.descriptor, descriptor.as_ref()))
    }

    /// Searches the declared methods.
    pub fn find_method(&self, name: impl AsRef<[u8]>, descriptor: impl AsRef<[u8]>) -> Option<&MethodInfo> {
        self.methods
            .iter()
            .find(|m| self.has_text(m.name, name.as_ref()) && self.has_text(m.descriptor, descriptor.as_ref()))
    }

    fn has_text(&self, index: CpIndex<Utf8>, text: &[u8]) -> bool {
        self.pool.utf8(index).0 == text
    }
}
