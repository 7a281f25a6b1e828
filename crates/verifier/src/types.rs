//! Verification types (JVMS §4.10.1.2), each in one word.

use std::borrow::Cow;
use std::fmt;
use std::hash::BuildHasher;

use hashbrown::{DefaultHashBuilder, HashTable};
use ijen_classfile::{BasicType, Bci, FieldType, JavaStr, Kind};

use crate::Problem;
use crate::fault::Checked;

/// The type of one slot. From the lowest bit: 4 bits of tag, 8 of array dimensions, 20 of class or position.
#[derive(Copy, Clone, Debug, PartialEq, Eq)]
pub(crate) struct Type(u32);

const TAG: u32 = 0xf;
const DIMENSION: u32 = 1 << 4;
const DIMENSIONS: u32 = 0xff * DIMENSION;
const PAYLOAD_SHIFT: u32 = 12;

const UNINITIALIZED: u32 = 13;
const RETURN_ADDRESS: u32 = 14;
const CLASS: u32 = 15;

/// The classes that the rules name, in the order of their constants in [`Type`].
const WELL_KNOWN: [&str; 8] = [
    "java/lang/Object",
    "java/lang/String",
    "java/lang/Throwable",
    "java/lang/Cloneable",
    "java/io/Serializable",
    "java/lang/Class",
    "java/lang/invoke/MethodHandle",
    "java/lang/invoke/MethodType",
];

/// The element types, in the order of their tags.
const PRIMITIVES: [BasicType; 8] = {
    use BasicType::*;
    [Boolean, Byte, Char, Short, Int, Long, Float, Double]
};

impl Type {
    pub const INT: Self = Self::primitive(BasicType::Int);
    pub const LONG: Self = Self::primitive(BasicType::Long);
    pub const FLOAT: Self = Self::primitive(BasicType::Float);
    pub const DOUBLE: Self = Self::primitive(BasicType::Double);
    pub const TOP: Self = Self(8);
    pub const LONG_HIGH: Self = Self(9);
    pub const DOUBLE_HIGH: Self = Self(10);
    pub const NULL: Self = Self(11);
    pub const UNINITIALIZED_THIS: Self = Self(12);

    pub const OBJECT: Self = Self::with(CLASS, 0);
    pub const STRING: Self = Self::with(CLASS, 1);
    pub const THROWABLE: Self = Self::with(CLASS, 2);
    pub const CLONEABLE: Self = Self::with(CLASS, 3);
    pub const SERIALIZABLE: Self = Self::with(CLASS, 4);
    pub const CLASS: Self = Self::with(CLASS, 5);
    pub const METHOD_HANDLE: Self = Self::with(CLASS, 6);
    pub const METHOD_TYPE: Self = Self::with(CLASS, 7);

    pub const MAX_DIMENSIONS: usize = 255;

    const fn with(tag: u32, payload: u32) -> Self {
        Self(tag | payload << PAYLOAD_SHIFT)
    }

    /// A primitive as an array holds it: `byte` is not `int`.
    pub const fn primitive(basic: BasicType) -> Self {
        Self(basic as u32)
    }

    /// The widest type of a kind.
    #[inline]
    pub const fn of(kind: Kind) -> Self {
        [Self::INT, Self::LONG, Self::FLOAT, Self::DOUBLE, Self::OBJECT][kind as usize]
    }

    /// The type that a value of a basic type has on the stack.
    #[inline]
    pub fn on_stack(basic: BasicType) -> Self {
        basic.kind().map_or(Self::TOP, Self::of)
    }

    /// The result of the `new` at `bci`.
    pub const fn uninitialized(bci: Bci) -> Self {
        Self::with(UNINITIALIZED, bci.0 as u32)
    }

    /// What a `jsr` to `subroutine` pushes.
    pub const fn return_address(subroutine: Bci) -> Self {
        Self::with(RETURN_ADDRESS, subroutine.0 as u32)
    }

    #[inline]
    fn position(self, tag: u32) -> Option<Bci> {
        (self.0 & TAG == tag).then_some(Bci((self.0 >> PAYLOAD_SHIFT) as u16))
    }

    /// The `new` that made an object which is not yet initialized.
    #[inline]
    pub fn allocation_site(self) -> Option<Bci> {
        self.position(UNINITIALIZED)
    }

    /// The subroutine that a return address leaves.
    #[inline]
    pub fn subroutine(self) -> Option<Bci> {
        self.position(RETURN_ADDRESS)
    }

    /// The number of the class, or of the element class, in [`Names`].
    #[inline]
    pub fn class_number(self) -> usize {
        (self.0 >> PAYLOAD_SHIFT) as usize
    }

    /// Whether it is a class or interface.
    #[inline]
    pub fn is_class(self) -> bool {
        self.0 & (TAG | DIMENSIONS) == CLASS
    }

    #[inline]
    pub fn is_array(self) -> bool {
        self.0 & DIMENSIONS != 0
    }

    /// Whether it is null or an initialized object.
    #[inline]
    pub fn is_object(self) -> bool {
        self.0 & (TAG | DIMENSIONS) >= CLASS || self == Self::NULL
    }

    /// Whether it is null or an object, initialized or not.
    #[inline]
    pub fn is_reference(self) -> bool {
        self.is_object() || self == Self::UNINITIALIZED_THIS || self.allocation_site().is_some()
    }

    /// Whether it is one of the interfaces that arrays implement.
    pub fn is_array_interface(self) -> bool {
        self == Self::CLONEABLE || self == Self::SERIALIZABLE
    }

    /// The second slot of a long or double.
    #[inline]
    pub fn high(self) -> Option<Self> {
        match self {
            Self::LONG => Some(Self::LONG_HIGH),
            Self::DOUBLE => Some(Self::DOUBLE_HIGH),
            _ => None,
        }
    }

    #[inline]
    pub fn is_high(self) -> bool {
        self == Self::LONG_HIGH || self == Self::DOUBLE_HIGH
    }

    /// Adds the one or two slots of a value.
    #[inline]
    pub fn append_to(self, slots: &mut Vec<Self>) {
        slots.push(self);
        if let Some(high) = self.high() {
            slots.push(high);
        }
    }

    #[inline]
    pub fn dimensions(self) -> usize {
        ((self.0 & DIMENSIONS) / DIMENSION) as usize
    }

    /// The same element type with a number of dimensions up to [`Self::MAX_DIMENSIONS`].
    #[inline]
    pub fn with_dimensions(self, dimensions: usize) -> Self {
        Self(self.0 & !DIMENSIONS | (dimensions as u32 * DIMENSION))
    }

    #[inline]
    pub fn element(self) -> Self {
        self.with_dimensions(0)
    }

    #[inline]
    pub fn component(self) -> Option<Self> {
        self.is_array().then(|| Self(self.0 - DIMENSION))
    }

    /// The keyword of a primitive; `None` for anything else.
    fn basic_type(self) -> Option<BasicType> {
        PRIMITIVES.get(self.0 as usize).copied()
    }

    /// The word for an operand of this type in type inference's messages.
    pub fn noun(self) -> &'static str {
        match self {
            Self::INT => "integer",
            Self::FLOAT => "float",
            Self::LONG | Self::LONG_HIGH => "long",
            Self::DOUBLE | Self::DOUBLE_HIGH => "double",
            _ => "object/array",
        }
    }
}

/// Numbers the classes that one class file mentions.
pub(crate) struct Names<'a> {
    names: Vec<Cow<'a, [u8]>>,
    by_name: HashTable<Type>,
    hasher: DefaultHashBuilder,
}

impl<'a> Names<'a> {
    pub fn with_capacity(capacity: usize) -> Self {
        let capacity = capacity + WELL_KNOWN.len();
        let mut names = Self {
            names: Vec::with_capacity(capacity),
            by_name: HashTable::with_capacity(capacity),
            hasher: DefaultHashBuilder::default(),
        };
        for name in WELL_KNOWN {
            let class = names.push(name.as_bytes().into());
            names.index(class, names.hasher.hash_one(name.as_bytes()));
        }
        names
    }

    fn push(&mut self, name: Cow<'a, [u8]>) -> Type {
        self.names.push(name);
        Type::with(CLASS, self.names.len() as u32 - 1)
    }

    fn index(&mut self, class: Type, hash: u64) {
        self.by_name.insert_unique(hash, class, |class| self.hasher.hash_one(&*self.names[class.class_number()]));
    }

    fn lookup(&self, name: &[u8], hash: u64) -> Option<Type> {
        self.by_name.find(hash, |class| *self.names[class.class_number()] == *name).copied()
    }

    /// The class that `name` stands for, if it has been mentioned.
    pub fn find(&self, name: &[u8]) -> Option<Type> {
        self.lookup(name, self.hasher.hash_one(name))
    }

    /// Adds a class that a lookup by name does not find.
    pub fn unlisted(&mut self, name: Cow<'a, [u8]>) -> Checked<Type> {
        if self.names.len() >> (u32::BITS - PAYLOAD_SHIFT) != 0 {
            return Err(Problem::TooComplex.into());
        }
        Ok(self.push(name))
    }

    /// The class or interface of a name.
    pub fn class(&mut self, name: JavaStr<'a>) -> Checked<Type> {
        let hash = self.hasher.hash_one(name.0);
        if let Some(class) = self.lookup(name.0, hash) {
            return Ok(class);
        }
        let class = self.unlisted(name.0.into())?;
        self.index(class, hash);
        Ok(class)
    }

    /// The type that a value of a descriptor has on the stack.
    pub fn of_descriptor(&mut self, descriptor: FieldType<'a>) -> Checked<Type> {
        let dimensions = descriptor.dimensions();
        let element = descriptor.element();
        let element = match element.class_name() {
            _ if dimensions > Type::MAX_DIMENSIONS => return Err(Problem::BadDescriptor.into()),
            Some(name) => self.class(name)?,
            None if dimensions == 0 => Type::on_stack(element.basic_type()),
            None => Type::primitive(element.basic_type()),
        };
        Ok(element.with_dimensions(dimensions))
    }

    /// The name of a class, or of the element class of an array.
    pub fn name(&self, class: Type) -> JavaStr<'_> {
        JavaStr(&self.names[class.class_number()])
    }

    /// Displays a type as HotSpot does, but without the quotes around a class or array.
    pub fn show(&self, shown: Type) -> impl fmt::Display {
        fmt::from_fn(move |f| match shown {
            _ if shown.is_class() => write!(f, "{}", self.name(shown)),
            _ if shown.is_array() => {
                f.write_str(&"[".repeat(shown.dimensions()))?;
                match shown.element().basic_type() {
                    Some(basic) => write!(f, "{}", char::from(basic.letter())),
                    None => write!(f, "L{};", self.name(shown)),
                }
            }
            Type::TOP => f.write_str("top"),
            Type::NULL => f.write_str("null"),
            Type::UNINITIALIZED_THIS => f.write_str("uninitializedThis"),
            _ if shown.is_high() => write!(f, "{}_2nd", shown.noun()),
            _ => match (shown.allocation_site(), shown.subroutine()) {
                (Some(bci), _) => write!(f, "uninitialized {bci}"),
                (_, Some(bci)) => write!(f, "returnAddress {bci}"),
                _ => f.write_str(shown.noun()),
            },
        })
    }

    /// Displays a type as HotSpot does.
    pub fn quote(&self, shown: Type) -> String {
        let quote = if shown.is_class() || shown.is_array() { "'" } else { "" };
        format!("{quote}{}{quote}", self.show(shown))
    }
}
