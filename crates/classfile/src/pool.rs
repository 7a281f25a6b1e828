//! The constant pool (JVMS §4.4).

use std::fmt;
use std::marker::PhantomData;
use std::num::NonZeroU16;

use bytes::Bytes;

use crate::JavaStr;

/// Marks the index of a `CONSTANT_Utf8` entry.
#[derive(Copy, Clone, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub enum Utf8 {}

/// Marks the index of a `CONSTANT_Class` entry.
#[derive(Copy, Clone, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub enum Class {}

/// An index that is known to name an entry of kind `T` in the pool that it came from.
#[derive(Copy, Clone, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct CpIndex<T>(NonZeroU16, PhantomData<T>);

impl<T> CpIndex<T> {
    /// The index as the class file has it.
    #[inline]
    pub const fn get(self) -> u16 {
        self.0.get()
    }
}

impl<T> fmt::Debug for CpIndex<T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "#{}", self.0)
    }
}

/// The kind of a constant pool entry, with the value of its tag byte.
#[derive(Copy, Clone, Debug, PartialEq, Eq, Hash)]
#[repr(u8)]
#[expect(missing_docs, reason = "the variants are the JVMS's names")]
pub enum Tag {
    Utf8 = 1,
    Integer = 3,
    Float = 4,
    Long = 5,
    Double = 6,
    Class = 7,
    String = 8,
    Field = 9,
    Method = 10,
    InterfaceMethod = 11,
    NameAndType = 12,
    MethodHandle = 15,
    MethodType = 16,
    Dynamic = 17,
    InvokeDynamic = 18,
    Module = 19,
    Package = 20,
}

impl Tag {
    /// The kind that a tag byte stands for.
    #[inline]
    pub const fn of(byte: u8) -> Option<Self> {
        Some(match byte {
            1 => Self::Utf8,
            3 => Self::Integer,
            4 => Self::Float,
            5 => Self::Long,
            6 => Self::Double,
            7 => Self::Class,
            8 => Self::String,
            9 => Self::Field,
            10 => Self::Method,
            11 => Self::InterfaceMethod,
            12 => Self::NameAndType,
            15 => Self::MethodHandle,
            16 => Self::MethodType,
            17 => Self::Dynamic,
            18 => Self::InvokeDynamic,
            19 => Self::Module,
            20 => Self::Package,
            _ => return None,
        })
    }

    /// Whether `ldc` or a bootstrap argument may name an entry of this kind (JVMS table 4.4-C).
    pub const fn is_loadable(self) -> bool {
        use Tag::*;
        matches!(self, Integer | Float | Long | Double | Class | String | MethodHandle | MethodType | Dynamic)
    }
}

/// What a method handle does with its member (JVMS §5.4.3.5).
#[derive(Copy, Clone, Debug, PartialEq, Eq, Hash)]
#[repr(u8)]
#[expect(missing_docs, reason = "the variants are the JVMS's names")]
pub enum RefKind {
    GetField = 1,
    GetStatic,
    PutField,
    PutStatic,
    InvokeVirtual,
    InvokeStatic,
    InvokeSpecial,
    NewInvokeSpecial,
    InvokeInterface,
}

impl RefKind {
    /// The kind with the given number.
    pub fn of(number: u8) -> Option<Self> {
        use RefKind::*;
        [
            GetField,
            GetStatic,
            PutField,
            PutStatic,
            InvokeVirtual,
            InvokeStatic,
            InvokeSpecial,
            NewInvokeSpecial,
            InvokeInterface,
        ]
        .get(usize::from(number).checked_sub(1)?)
        .copied()
    }

    /// Whether the member is a field.
    pub const fn is_field(self) -> bool {
        self as u8 <= Self::PutStatic as u8
    }
}

/// A symbolic reference to a field or method.
#[derive(Copy, Clone, Debug, PartialEq, Eq)]
pub struct MemberRef<'a> {
    /// The entry of the class in which to look.
    pub class: CpIndex<Class>,
    /// That class's internal name, or an array descriptor.
    pub class_name: JavaStr<'a>,
    /// The member's name.
    pub name: JavaStr<'a>,
    /// The member's descriptor.
    pub descriptor: JavaStr<'a>,
    /// The index of the `NameAndType` entry.
    pub name_and_type: u16,
}

/// A dynamically computed constant or call site.
#[derive(Copy, Clone, Debug, PartialEq, Eq)]
pub struct DynamicRef<'a> {
    /// The number to give to [`ClassFile::bootstrap_method`](crate::ClassFile::bootstrap_method).
    pub bootstrap: u16,
    /// The name that the bootstrap method receives.
    pub name: JavaStr<'a>,
    /// A field descriptor for a constant, a method descriptor for a call site.
    pub descriptor: JavaStr<'a>,
}

/// A constant pool entry with its indices followed.
#[derive(Copy, Clone, Debug, PartialEq)]
#[expect(missing_docs, reason = "the variants are the JVMS's names")]
pub enum Constant<'a> {
    Utf8(JavaStr<'a>),
    Integer(i32),
    Float(f32),
    Long(i64),
    Double(f64),
    Class(JavaStr<'a>),
    String(JavaStr<'a>),
    Field(MemberRef<'a>),
    Method(MemberRef<'a>),
    InterfaceMethod(MemberRef<'a>),
    NameAndType { name: JavaStr<'a>, descriptor: JavaStr<'a> },
    MethodHandle { kind: RefKind, member: u16 },
    MethodType(JavaStr<'a>),
    Dynamic(DynamicRef<'a>),
    InvokeDynamic(DynamicRef<'a>),
    Module(JavaStr<'a>),
    Package(JavaStr<'a>),
}

/// One slot of the pool, in a word.
#[derive(Copy, Clone, Default)]
#[repr(align(8))]
pub(crate) struct Entry {
    /// `None` in slot zero and in the slot after a long or double.
    pub tag: Option<Tag>,
    /// The two bytes after the tag: the length of text, or the first of two indices.
    pub first: u16,
    /// The offset of text or of a 64-bit number, a 32-bit number, or the last or only index.
    pub second: u32,
}

const _: () = assert!(size_of::<Entry>() == 8);

impl Entry {
    /// The last or only index.
    #[inline]
    pub fn target(self) -> u16 {
        self.second as u16
    }

    pub fn handle_kind(self) -> Option<RefKind> {
        RefKind::of(self.first.to_be_bytes()[0])
    }
}

/// The constants of one class. Every reference from one entry to another has been checked.
#[derive(Clone)]
pub struct ConstantPool {
    /// The whole class file.
    pub(crate) bytes: Bytes,
    pub(crate) entries: Vec<Entry>,
}

impl ConstantPool {
    /// `constant_pool_count`: one more than the highest index.
    #[inline]
    pub fn len(&self) -> usize {
        self.entries.len()
    }

    /// Whether there are no constants.
    pub fn is_empty(&self) -> bool {
        self.entries.len() <= 1
    }

    /// The kind of the entry at `index`, if there is one.
    #[inline]
    pub fn tag(&self, index: u16) -> Option<Tag> {
        self.entry(index).tag
    }

    /// Returns a typed index if `index` refers to a `Utf8` entry.
    #[inline]
    pub fn utf8_index(&self, index: u16) -> Option<CpIndex<Utf8>> {
        self.typed(index, Tag::Utf8)
    }

    /// Returns a typed index if `index` refers to a `Class` entry.
    #[inline]
    pub fn class_index(&self, index: u16) -> Option<CpIndex<Class>> {
        self.typed(index, Tag::Class)
    }

    /// The text of an entry.
    #[inline]
    pub fn utf8(&self, index: CpIndex<Utf8>) -> JavaStr<'_> {
        self.text(index.get())
    }

    /// The text of an entry, as a handle that shares the class file's buffer.
    pub fn utf8_bytes(&self, index: CpIndex<Utf8>) -> Bytes {
        self.bytes.slice_ref(self.utf8(index).0)
    }

    /// The internal name of a class, or the descriptor of an array class.
    #[inline]
    pub fn class_name(&self, index: CpIndex<Class>) -> JavaStr<'_> {
        self.text(self.entry(index.get()).target())
    }

    /// The class of the member reference at `index`; `None` for any other kind of entry.
    #[inline]
    pub fn member_class(&self, index: u16) -> Option<CpIndex<Class>> {
        let entry = self.entry(index);
        match entry.tag? {
            Tag::Field | Tag::Method | Tag::InterfaceMethod => self.class_index(entry.first),
            _ => None,
        }
    }

    /// The field, method or interface method reference at `index`; `None` for any other kind of entry.
    #[inline]
    pub fn member(&self, index: u16) -> Option<MemberRef<'_>> {
        let entry = self.entry(index);
        let class = self.member_class(index)?;
        let (name, descriptor) = self.name_and_type(entry.target())?;
        Some(MemberRef { class, class_name: self.class_name(class), name, descriptor, name_and_type: entry.target() })
    }

    /// The `NameAndType` index of the member reference or call site at `index`; `None` for any other kind of entry.
    pub fn name_and_type_index(&self, index: u16) -> Option<u16> {
        let entry = self.entry(index);
        matches!(entry.tag?, Tag::Field | Tag::Method | Tag::InterfaceMethod | Tag::InvokeDynamic)
            .then(|| entry.target())
    }

    /// The `NameAndType` entry at `index`; `None` for any other kind of entry.
    #[inline]
    pub fn name_and_type(&self, index: u16) -> Option<(JavaStr<'_>, JavaStr<'_>)> {
        let entry = self.entry(index);
        (entry.tag? == Tag::NameAndType).then(|| (self.text(entry.first), self.text(entry.target())))
    }

    /// The entry at any index; `None` for zero, past the end, and after a long or double.
    pub fn constant(&self, index: u16) -> Option<Constant<'_>> {
        let entry = self.entry(index);
        let text = || self.text(entry.target());
        let wide = || self.bytes.get(entry.second as usize..)?.first_chunk().copied();
        let dynamic = || {
            let (name, descriptor) = self.name_and_type(entry.target())?;
            Some(DynamicRef { bootstrap: entry.first, name, descriptor })
        };
        Some(match entry.tag? {
            Tag::Utf8 => Constant::Utf8(self.text(index)),
            Tag::Integer => Constant::Integer(entry.second.cast_signed()),
            Tag::Float => Constant::Float(f32::from_bits(entry.second)),
            Tag::Long => Constant::Long(i64::from_be_bytes(wide()?)),
            Tag::Double => Constant::Double(f64::from_be_bytes(wide()?)),
            Tag::Class => Constant::Class(text()),
            Tag::String => Constant::String(text()),
            Tag::Field => Constant::Field(self.member(index)?),
            Tag::Method => Constant::Method(self.member(index)?),
            Tag::InterfaceMethod => Constant::InterfaceMethod(self.member(index)?),
            Tag::NameAndType => Constant::NameAndType { name: self.text(entry.first), descriptor: text() },
            Tag::MethodHandle => Constant::MethodHandle { kind: entry.handle_kind()?, member: entry.target() },
            Tag::MethodType => Constant::MethodType(text()),
            Tag::Dynamic => Constant::Dynamic(dynamic()?),
            Tag::InvokeDynamic => Constant::InvokeDynamic(dynamic()?),
            Tag::Module => Constant::Module(text()),
            Tag::Package => Constant::Package(text()),
        })
    }

    /// Every constant with its index.
    pub fn iter(&self) -> impl Iterator<Item = (u16, Constant<'_>)> {
        (1..self.entries.len() as u16).filter_map(|index| Some((index, self.constant(index)?)))
    }

    #[inline]
    pub(crate) fn entry(&self, index: u16) -> Entry {
        self.entries.get(usize::from(index)).copied().unwrap_or_default()
    }

    /// The text at an index that is known to name text. Another index gives nonsense, never a panic.
    #[inline]
    pub(crate) fn text(&self, index: u16) -> JavaStr<'_> {
        let entry = self.entry(index);
        let start = entry.second as usize;
        JavaStr(self.bytes.get(start..start + usize::from(entry.first)).unwrap_or_default())
    }

    #[inline]
    fn typed<T>(&self, index: u16, tag: Tag) -> Option<CpIndex<T>> {
        NonZeroU16::new(index).filter(|_| self.tag(index) == Some(tag)).map(|index| CpIndex(index, PhantomData))
    }
}

impl fmt::Debug for ConstantPool {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_map().entries(self.iter()).finish()
    }
}
