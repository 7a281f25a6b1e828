//! The attributes of a class.

use super::Attribute;
use crate::cursor::Decoder;
use crate::{Class, ClassFile, ClassFlags, CpIndex, JavaStr, Table, Utf8};

/// An entry of `InnerClasses` (JVMS §4.7.6).
#[derive(Copy, Clone, Debug, PartialEq, Eq)]
pub struct InnerClass<'a> {
    /// The nested class.
    pub inner: CpIndex<Class>,
    /// The class of which it is a member; `None` if it is local or anonymous.
    pub outer: Option<CpIndex<Class>>,
    /// Its simple name; `None` if it is anonymous.
    pub name: Option<JavaStr<'a>>,
    /// Its modifiers in the source.
    pub flags: ClassFlags,
}

/// Where a local or anonymous class is declared (JVMS §4.7.7).
#[derive(Copy, Clone, Debug, PartialEq, Eq)]
pub struct EnclosingMethod<'a> {
    /// The innermost enclosing class.
    pub class: CpIndex<Class>,
    /// The name and descriptor of the method; `None` in an initializer.
    pub method: Option<(JavaStr<'a>, JavaStr<'a>)>,
}

/// An entry of `BootstrapMethods` (JVMS §4.7.23).
#[derive(Clone, Debug)]
pub struct BootstrapMethod<'a> {
    /// The index of a `MethodHandle` constant.
    pub handle: u16,
    /// The indices of the static arguments, which are loadable constants.
    pub arguments: Table<'a, u16>,
}

/// A component of a record class (JVMS §4.7.30). It has attributes of its own.
#[derive(Copy, Clone, Debug, PartialEq, Eq)]
pub struct RecordComponent {
    /// The component's name.
    pub name: CpIndex<Utf8>,
    /// The component's type.
    pub descriptor: CpIndex<Utf8>,
    pub(super) attributes: u32,
}

impl ClassFile {
    /// The name of the source file (JVMS §4.7.10).
    pub fn source_file(&self) -> Option<JavaStr<'_>> {
        self.decoder(self, "SourceFile")?.utf8()
    }

    /// Debugging text for tools (JVMS §4.7.11).
    pub fn source_debug_extension(&self) -> Option<JavaStr<'_>> {
        self.attribute(self, "SourceDebugExtension").map(JavaStr)
    }

    /// The nested classes that this class declares or mentions.
    /// As on HotSpot, there are none if the entries form a cycle or describe a class twice.
    pub fn inner_classes(&self) -> Table<'_, InnerClass<'_>> {
        let data = self.attribute(self, "InnerClasses").filter(|_| !self.ignore_inner_classes);
        Decoder::new(&self.pool, data.unwrap_or_default()).table(|d| {
            Some(InnerClass {
                inner: d.class()?,
                outer: d.optional(Decoder::class)?,
                name: d.optional(Decoder::utf8)?,
                flags: ClassFlags::from_bits_truncate(d.u16()?) - ClassFlags::MODULE,
            })
        })
    }

    /// Where this class is declared, if it is local or anonymous.
    pub fn enclosing_method(&self) -> Option<EnclosingMethod<'_>> {
        let mut d = self.decoder(self, "EnclosingMethod")?;
        Some(EnclosingMethod { class: d.class()?, method: self.pool.name_and_type(d.u16()?) })
    }

    /// The host of the nest that this class claims to belong to (JVMS §4.7.28).
    pub fn nest_host(&self) -> Option<CpIndex<Class>> {
        self.decoder(self, "NestHost")?.class()
    }

    /// The other members of the nest that this class hosts (JVMS §4.7.29).
    pub fn nest_members(&self) -> Table<'_, CpIndex<Class>> {
        self.table(self, "NestMembers", Decoder::class)
    }

    /// The classes that may extend this one; `None` unless it is sealed (JVMS §4.7.31).
    pub fn permitted_subclasses(&self) -> Option<Table<'_, CpIndex<Class>>> {
        Some(self.decoder(self, "PermittedSubclasses")?.table(Decoder::class))
    }

    /// The components; `None` without a `Record` attribute.
    pub fn record_components(&self) -> Option<Table<'_, RecordComponent>> {
        Some(self.decoder(self, "Record")?.table(|d| {
            let component =
                RecordComponent { name: d.utf8_index()?, descriptor: d.utf8_index()?, attributes: d.offset() };
            d.read_table(Attribute::read)?;
            Some(component)
        }))
    }

    /// The bootstrap method with the given number, in constant time.
    pub fn bootstrap_method(&self, number: u16) -> Option<BootstrapMethod<'_>> {
        let mut d = self.decoder_at(*self.bootstrap_offsets.get(usize::from(number))? as usize);
        Some(BootstrapMethod { handle: d.u16()?, arguments: d.table(Decoder::u16) })
    }

    /// Every bootstrap method, in order.
    pub fn bootstrap_methods(&self) -> impl Iterator<Item = BootstrapMethod<'_>> {
        (0..=u16::MAX).map_while(|number| self.bootstrap_method(number))
    }
}
