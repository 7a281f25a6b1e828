//! Field and method descriptors (JVMS §4.3).

use std::fmt;

use crate::{JavaStr, Kind};

/// A type with all classes and arrays folded into one.
#[derive(Copy, Clone, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
#[expect(missing_docs, reason = "the variants are Java's keywords")]
pub enum BasicType {
    Boolean,
    Byte,
    Char,
    Short,
    Int,
    Long,
    Float,
    Double,
    Reference,
    Void,
}

impl BasicType {
    /// The type of a descriptor that starts with `first`. Any byte that names no primitive means a reference.
    #[inline]
    pub const fn of(first: u8) -> Self {
        match first {
            b'Z' => Self::Boolean,
            b'B' => Self::Byte,
            b'C' => Self::Char,
            b'S' => Self::Short,
            b'I' => Self::Int,
            b'J' => Self::Long,
            b'F' => Self::Float,
            b'D' => Self::Double,
            b'V' => Self::Void,
            _ => Self::Reference,
        }
    }

    /// The first byte of the descriptor; `L` for a reference.
    pub const fn letter(self) -> u8 {
        b"ZBCSIJFDLV"[self as usize]
    }

    /// The size of a value in bytes. A reference counts as 32 bits.
    #[inline]
    pub const fn size(self) -> usize {
        [1, 1, 2, 2, 4, 8, 4, 8, 4, 0][self as usize]
    }

    /// How many local variables or operand stack slots a value takes.
    #[inline]
    pub const fn slots(self) -> usize {
        match self {
            Self::Long | Self::Double => 2,
            Self::Void => 0,
            _ => 1,
        }
    }

    /// The Java keyword; `object` for a reference, which has none.
    pub const fn keyword(self) -> &'static str {
        ["boolean", "byte", "char", "short", "int", "long", "float", "double", "object", "void"][self as usize]
    }

    /// The type that a value has on the operand stack (JVMS §2.11.1); `None` for `void`.
    #[inline]
    pub const fn kind(self) -> Option<Kind> {
        Some(match self {
            Self::Boolean | Self::Byte | Self::Char | Self::Short | Self::Int => Kind::Int,
            Self::Long => Kind::Long,
            Self::Float => Kind::Float,
            Self::Double => Kind::Double,
            Self::Reference => Kind::Reference,
            Self::Void => return None,
        })
    }
}

impl fmt::Display for BasicType {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(self.keyword())
    }
}

/// A field descriptor (JVMS §4.3.2). It displays as in Java source: `java.lang.String[]`.
#[derive(Copy, Clone, Debug, PartialEq, Eq, Hash)]
pub struct FieldType<'a>(JavaStr<'a>);

impl<'a> FieldType<'a> {
    /// Checks the grammar of a descriptor. The spelling of a class name in it is left to format checking.
    #[inline]
    pub fn parse(descriptor: impl Into<JavaStr<'a>>) -> Option<Self> {
        let (parsed, rest) = Self::split(descriptor.into().0)?;
        rest.is_empty().then_some(parsed)
    }

    /// Parses the descriptor at the start of `bytes`, and gives what follows it.
    #[inline]
    pub(crate) fn split(bytes: &'a [u8]) -> Option<(Self, &'a [u8])> {
        let start = bytes.iter().position(|&byte| byte != b'[')?;
        let last = match bytes[start] {
            b'Z' | b'B' | b'C' | b'S' | b'I' | b'J' | b'F' | b'D' => start,
            b'L' => start + bytes[start..].iter().position(|&byte| byte == b';')?,
            _ => return None,
        };
        let (descriptor, rest) = bytes.split_at(last + 1);
        Some((Self(JavaStr(descriptor)), rest))
    }

    /// The descriptor's text.
    #[inline]
    pub fn descriptor(self) -> JavaStr<'a> {
        self.0
    }

    /// The primitive type, or `Reference`.
    #[inline]
    pub fn basic_type(self) -> BasicType {
        BasicType::of(self.0[0])
    }

    /// How many local variables or operand stack slots a value takes.
    #[inline]
    pub fn slots(self) -> usize {
        self.basic_type().slots()
    }

    /// The number of array dimensions; zero for any other type.
    #[inline]
    pub fn dimensions(self) -> usize {
        self.0.iter().take_while(|&&byte| byte == b'[').count()
    }

    /// For an array, the type with one dimension less.
    #[inline]
    pub fn component(self) -> Option<Self> {
        self.0.0.strip_prefix(b"[").map(|rest| Self(JavaStr(rest)))
    }

    /// The type without any dimensions.
    #[inline]
    pub fn element(self) -> Self {
        Self(JavaStr(&self.0.0[self.dimensions()..]))
    }

    /// For a reference type, its name in a `Class` constant: `java/lang/String`, or the descriptor of an array.
    #[inline]
    pub fn class_name(self) -> Option<JavaStr<'a>> {
        match self.0.0 {
            [b'L', name @ .., b';'] => Some(JavaStr(name)),
            [b'[', ..] => Some(self.0),
            _ => None,
        }
    }
}

impl fmt::Display for FieldType<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let element = self.element();
        match element.class_name() {
            Some(name) => f.write_str(&name.dotted())?,
            None => f.write_str(element.basic_type().keyword())?,
        }
        (0..self.dimensions()).try_for_each(|_| f.write_str("[]"))
    }
}

/// A method descriptor (JVMS §4.3.3). It displays as in Java source: `void (int, java.lang.String)`.
#[derive(Copy, Clone, Debug, PartialEq, Eq, Hash)]
pub struct MethodDescriptor<'a> {
    text: JavaStr<'a>,
    result: Option<FieldType<'a>>,
    parameter_slots: usize,
}

impl<'a> MethodDescriptor<'a> {
    /// Checks the grammar of a descriptor. The spelling of class names in it is left to format checking.
    #[inline]
    pub fn parse(descriptor: impl Into<JavaStr<'a>>) -> Option<Self> {
        let text = descriptor.into();
        let mut parameters = Parameters(text.0.strip_prefix(b"(")?);
        let parameter_slots = parameters.by_ref().map(FieldType::slots).sum();
        let result = match parameters.0.strip_prefix(b")")? {
            b"V" => None,
            result => Some(FieldType::parse(result)?),
        };
        Some(Self { text, result, parameter_slots })
    }

    /// The descriptor's text.
    #[inline]
    pub fn descriptor(self) -> JavaStr<'a> {
        self.text
    }

    /// The parameter types, without the receiver.
    #[inline]
    pub fn parameters(self) -> Parameters<'a> {
        Parameters(&self.text.0[1..])
    }

    /// How many local variables the parameters take, without the receiver.
    #[inline]
    pub fn parameter_slots(self) -> usize {
        self.parameter_slots
    }

    /// The result type; `None` for `void`.
    #[inline]
    pub fn result(self) -> Option<FieldType<'a>> {
        self.result
    }

    /// The basic type of the result, which may be `Void`.
    #[inline]
    pub fn result_type(self) -> BasicType {
        self.result.map_or(BasicType::Void, FieldType::basic_type)
    }

    /// Displays a declaration of a method called `name`: `void main(java.lang.String[])`.
    pub fn named(self, name: impl fmt::Display) -> impl fmt::Display {
        fmt::from_fn(move |f| match self.result {
            Some(result) => write!(f, "{result} {name}({})", self.parameters()),
            None => write!(f, "void {name}({})", self.parameters()),
        })
    }
}

impl fmt::Display for MethodDescriptor<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}", self.named(""))
    }
}

/// The parameter types of a method. It displays as in Java source: `int, java.lang.String`.
#[derive(Clone, Debug)]
pub struct Parameters<'a>(&'a [u8]);

impl<'a> Iterator for Parameters<'a> {
    type Item = FieldType<'a>;

    #[inline]
    fn next(&mut self) -> Option<FieldType<'a>> {
        let (parameter, rest) = FieldType::split(self.0)?;
        self.0 = rest;
        Some(parameter)
    }
}

impl fmt::Display for Parameters<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.clone()
            .enumerate()
            .try_for_each(|(n, parameter)| write!(f, "{}{parameter}", if n == 0 { "" } else { ", " }))
    }
}
