//! Annotations (JVMS §4.7.16 to §4.7.22). Format checking leaves them alone, so decoding can fail.

use super::HasAttributes;
use crate::cursor::{Cursor, Decoder};
use crate::{ClassFile, Constant, ConstantPool, JavaStr, MethodInfo, Table};

/// How deep annotations and arrays may nest. It bounds the recursion.
const MAX_DEPTH: usize = 64;

/// A decoded annotation.
#[derive(Clone, Debug, PartialEq)]
pub struct Annotation<'a> {
    /// The annotation interface, as a field descriptor: `Ljava/lang/Deprecated;`.
    pub descriptor: JavaStr<'a>,
    /// The element-value pairs, without those left at their defaults.
    pub elements: Vec<(JavaStr<'a>, ElementValue<'a>)>,
}

/// The value of an annotation's element (JVMS §4.7.16.1).
#[derive(Clone, Debug, PartialEq)]
#[expect(missing_docs, reason = "the variants are Java's types")]
pub enum ElementValue<'a> {
    Boolean(bool),
    Byte(i8),
    Char(u16),
    Short(i16),
    Int(i32),
    Long(i64),
    Float(f32),
    Double(f64),
    String(JavaStr<'a>),
    Enum {
        descriptor: JavaStr<'a>,
        name: JavaStr<'a>,
    },
    /// A class literal, as a field descriptor or `V`.
    Class(JavaStr<'a>),
    Annotation(Annotation<'a>),
    Array(Vec<ElementValue<'a>>),
}

/// An annotation on a use of a type (JVMS §4.7.20).
#[derive(Clone, Debug, PartialEq)]
pub struct TypeAnnotation<'a> {
    /// The kind of target on which the type appears.
    pub target_type: u8,
    /// The raw `target_info`, which identifies the target.
    pub target_info: &'a [u8],
    /// The steps to the annotated part of the type: a kind and a type argument's number for each.
    pub path: &'a [[u8; 2]],
    /// The annotation.
    pub annotation: Annotation<'a>,
}

/// Annotation bytes that cannot be decoded.
#[derive(Copy, Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("annotation is malformed or nested more than {MAX_DEPTH} deep")]
pub struct AnnotationError;

impl ClassFile {
    /// The descriptors of the visible annotations on `owner`, such as `Ljdk/internal/reflect/CallerSensitive;`.
    /// It allocates nothing.
    pub fn annotation_names(&self, owner: &impl HasAttributes) -> Table<'_, JavaStr<'_>> {
        self.table(owner, "RuntimeVisibleAnnotations", |d| {
            let descriptor = d.utf8()?;
            skip_elements(&mut d.input, MAX_DEPTH)?;
            Some(descriptor)
        })
    }

    /// The visible annotations on `owner`.
    pub fn annotations(&self, owner: &impl HasAttributes) -> Result<Vec<Annotation<'_>>, AnnotationError> {
        self.attribute(owner, "RuntimeVisibleAnnotations")
            .map_or(Ok(Vec::new()), |data| Annotation::decode_all(&self.pool, data))
    }

    /// The default value of the element that a method of an annotation interface declares.
    pub fn annotation_default(&self, method: &MethodInfo) -> Result<Option<ElementValue<'_>>, AnnotationError> {
        self.decoder(method, "AnnotationDefault")
            .map(|mut d| value(&mut d, MAX_DEPTH).ok_or(AnnotationError))
            .transpose()
    }
}

impl<'a> Annotation<'a> {
    /// Decodes the contents of `RuntimeVisibleAnnotations` or `RuntimeInvisibleAnnotations`.
    pub fn decode_all(pool: &'a ConstantPool, data: &'a [u8]) -> Result<Vec<Self>, AnnotationError> {
        annotations(&mut Decoder::new(pool, data)).ok_or(AnnotationError)
    }

    /// Decodes the contents of either attribute for parameter annotations, giving a list for each parameter.
    pub fn decode_parameters(pool: &'a ConstantPool, data: &'a [u8]) -> Result<Vec<Vec<Self>>, AnnotationError> {
        let d = &mut Decoder::new(pool, data);
        d.input.u8().and_then(|count| (0..count).map(|_| annotations(d)).collect()).ok_or(AnnotationError)
    }
}

impl<'a> TypeAnnotation<'a> {
    /// Decodes the contents of `RuntimeVisibleTypeAnnotations` or `RuntimeInvisibleTypeAnnotations`.
    pub fn decode_all(pool: &'a ConstantPool, data: &'a [u8]) -> Result<Vec<Self>, AnnotationError> {
        list(&mut Decoder::new(pool, data), Self::read).ok_or(AnnotationError)
    }

    fn read(d: &mut Decoder<'a>) -> Option<Self> {
        let target_type = d.input.u8()?;
        let target_info = d.input.take(target_info_length(target_type, d.input.0)?)?;
        let steps = d.input.u8()?;
        let path = d.input.take(2 * usize::from(steps))?.as_chunks().0;
        Some(Self { target_type, target_info, path, annotation: annotation(d, MAX_DEPTH)? })
    }
}

/// The length of the `target_info` at the start of `rest` (JVMS tables 4.7.20-A to C).
pub(super) fn target_info_length(target_type: u8, rest: &[u8]) -> Option<usize> {
    Some(match target_type {
        0x13..=0x15 => 0,
        0x00 | 0x01 | 0x16 => 1,
        0x10..=0x12 | 0x17 | 0x42..=0x46 => 2,
        0x47..=0x4b => 3,
        0x40 | 0x41 => 2 + 6 * usize::from(Cursor(rest).u16()?),
        _ => return None,
    })
}

fn list<'a, T>(d: &mut Decoder<'a>, read: impl Fn(&mut Decoder<'a>) -> Option<T>) -> Option<Vec<T>> {
    (0..d.u16()?).map(|_| read(d)).collect()
}

fn annotations<'a>(d: &mut Decoder<'a>) -> Option<Vec<Annotation<'a>>> {
    list(d, |d| annotation(d, MAX_DEPTH))
}

fn annotation<'a>(d: &mut Decoder<'a>, depth: usize) -> Option<Annotation<'a>> {
    Some(Annotation { descriptor: d.utf8()?, elements: list(d, |d| Some((d.utf8()?, value(d, depth)?)))? })
}

fn value<'a>(d: &mut Decoder<'a>, depth: usize) -> Option<ElementValue<'a>> {
    let depth = depth.checked_sub(1)?;
    Some(match d.input.u8()? {
        b's' => ElementValue::String(d.utf8()?),
        b'e' => ElementValue::Enum { descriptor: d.utf8()?, name: d.utf8()? },
        b'c' => ElementValue::Class(d.utf8()?),
        b'@' => ElementValue::Annotation(annotation(d, depth)?),
        b'[' => ElementValue::Array(list(d, |d| value(d, depth))?),
        tag => match (tag, d.pool.constant(d.input.u16()?)?) {
            (b'Z', Constant::Integer(number)) => ElementValue::Boolean(number != 0),
            (b'B', Constant::Integer(number)) => ElementValue::Byte(number as i8),
            (b'C', Constant::Integer(number)) => ElementValue::Char(number as u16),
            (b'S', Constant::Integer(number)) => ElementValue::Short(number as i16),
            (b'I', Constant::Integer(number)) => ElementValue::Int(number),
            (b'J', Constant::Long(number)) => ElementValue::Long(number),
            (b'F', Constant::Float(number)) => ElementValue::Float(number),
            (b'D', Constant::Double(number)) => ElementValue::Double(number),
            _ => return None,
        },
    })
}

fn skip_elements(input: &mut Cursor<'_>, depth: usize) -> Option<()> {
    (0..input.u16()?).try_for_each(|_| input.u16().and_then(|_| skip_value(input, depth)))
}

fn skip_value(input: &mut Cursor<'_>, depth: usize) -> Option<()> {
    let depth = depth.checked_sub(1)?;
    let tag = input.u8()?;
    let first = input.u16()?;
    match tag {
        b'e' => input.u16().map(drop),
        b'@' => skip_elements(input, depth),
        b'[' => (0..first).try_for_each(|_| skip_value(input, depth)),
        _ => Some(()),
    }
}
