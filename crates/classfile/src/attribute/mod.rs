//! Attributes (JVMS §4.7), decoded on demand.
//!
//! No accessor fails. An attribute that format checking has not seen may be malformed, and then reads as absent or short.

mod annotation;
mod class;
mod code;
mod member;
mod module;
mod renumber;
mod stack_map;
mod standard;

pub use annotation::{Annotation, AnnotationError, ElementValue, TypeAnnotation};
pub use class::{BootstrapMethod, EnclosingMethod, InnerClass, RecordComponent};
pub use code::{Code, Handler, LineNumber, LocalVariable};
pub use member::MethodParameter;
pub use module::{Module, PackageGrant, Provides, Requires};
pub use renumber::AnnotationAttribute;
pub use stack_map::{Frame, FrameKind, StackMapError, StackMapTable, VerificationType, VerificationTypes};
pub(crate) use standard::StandardAttribute;

use crate::cursor::Decoder;
use crate::{ClassFile, FieldInfo, JavaStr, MethodInfo, Table};

/// An attribute that has not been decoded.
#[derive(Copy, Clone, Debug, PartialEq, Eq)]
pub struct Attribute<'a> {
    /// The attribute's name.
    pub name: JavaStr<'a>,
    /// The attribute's contents, after its name and length.
    pub data: &'a [u8],
}

impl<'a> Attribute<'a> {
    #[inline]
    fn read(decoder: &mut Decoder<'a>) -> Option<Self> {
        Some(Self { name: decoder.utf8()?, data: decoder.input.sized()? })
    }
}

/// A structure that has attributes: a class, field, method, record component or `Code` attribute.
pub trait HasAttributes {
    /// The offset of `attributes_count` in the class file.
    fn attributes_offset(&self) -> usize;
}

macro_rules! has_attributes {
    ($($owner:ty),*) => {$(
        impl HasAttributes for $owner {
            #[inline]
            fn attributes_offset(&self) -> usize {
                self.attributes as usize
            }
        }
    )*};
}

has_attributes!(ClassFile, FieldInfo, MethodInfo, RecordComponent, Code<'_>);

impl<T: HasAttributes> HasAttributes for &T {
    #[inline]
    fn attributes_offset(&self) -> usize {
        T::attributes_offset(self)
    }
}

impl ClassFile {
    /// Every attribute of `owner`, which is this class or a part of it.
    #[inline]
    pub fn attributes(&self, owner: &impl HasAttributes) -> Table<'_, Attribute<'_>> {
        self.decoder_at(owner.attributes_offset()).table(Attribute::read)
    }

    /// The contents of the first attribute of `owner` that is called `name`.
    /// A standard attribute that is newer than the class file's version counts as absent.
    #[inline]
    pub fn attribute(&self, owner: &impl HasAttributes, name: &str) -> Option<&[u8]> {
        if StandardAttribute::of(name.as_bytes()).is_some_and(|known| self.version.major < known.first_major()) {
            return None;
        }
        self.attributes(owner).find(|attribute| attribute.name == name).map(|attribute| attribute.data)
    }

    /// The generic signature of this class or a part of it (JVMS §4.7.9).
    pub fn signature(&self, owner: &impl HasAttributes) -> Option<JavaStr<'_>> {
        self.decoder(owner, "Signature")?.utf8()
    }

    /// Whether `owner` has a `Synthetic` attribute, the older form of the flag (JVMS §4.7.8).
    pub fn has_synthetic_attribute(&self, owner: &impl HasAttributes) -> bool {
        self.attribute(owner, "Synthetic").is_some()
    }

    /// Whether `owner` has a `Deprecated` attribute (JVMS §4.7.15).
    pub fn is_deprecated(&self, owner: &impl HasAttributes) -> bool {
        self.attribute(owner, "Deprecated").is_some()
    }

    #[inline]
    fn decoder(&self, owner: &impl HasAttributes, name: &str) -> Option<Decoder<'_>> {
        self.attribute(owner, name).map(|data| Decoder::new(&self.pool, data))
    }

    #[inline]
    fn decoder_at(&self, offset: usize) -> Decoder<'_> {
        Decoder::new(&self.pool, self.bytes().get(offset..).unwrap_or_default())
    }

    /// The table that an attribute consists of; empty if the attribute is absent.
    #[inline]
    fn table<'a, T>(
        &'a self,
        owner: &impl HasAttributes,
        name: &str,
        read: fn(&mut Decoder<'a>) -> Option<T>,
    ) -> Table<'a, T> {
        Decoder::new(&self.pool, self.attribute(owner, name).unwrap_or_default()).table(read)
    }
}

impl Decoder<'_> {
    /// The cursor's offset in the class file.
    #[inline]
    fn offset(&self) -> u32 {
        self.input.0.as_ptr().addr().wrapping_sub(self.pool.bytes.as_ptr().addr()) as u32
    }
}
