//! Parsing.

use bytes::Bytes;

use crate::cursor::{Cursor, Decoder};
use crate::pool::Entry;
use crate::*;

/// What a parser accepts.
#[derive(Copy, Clone, Debug, PartialEq, Eq)]
pub struct ParseOptions {
    /// The newest major version to accept: that of the Java release that runs the class.
    pub max_major: u16,
    /// Whether to accept classes that use the preview features of that release.
    pub preview: bool,
    /// Whether to skip the checks that reading does not need, as is safe for the JDK's own classes.
    pub trusted: bool,
}

impl Default for ParseOptions {
    fn default() -> Self {
        Self { max_major: Version::NEWEST_MAJOR, preview: false, trusted: false }
    }
}

impl ClassFile {
    /// Parses a class or interface.
    pub fn parse(bytes: Bytes, options: &ParseOptions) -> Result<Self, ParseError> {
        let mut input = Cursor(&bytes);
        let magic = input.u32().ok_or(ParseError::new(ErrorKind::Truncated, 0))?;
        if magic != 0xcafe_babe {
            return Err(ParseError::new(ErrorKind::BadMagic { magic }, 4));
        }
        let file = read(&bytes, &mut input)
            .ok_or_else(|| ParseError::new(ErrorKind::Truncated, bytes.len() - input.0.len()))?;
        if file.version.major > options.max_major {
            return Err(ParseError::new(
                ErrorKind::VersionTooNew { version: file.version, max_major: options.max_major },
                8,
            ));
        }
        Ok(file)
    }

    /// Parses `module-info.class`. In the result, [`ClassFile::module`] is present.
    pub fn parse_module(bytes: Bytes, options: &ParseOptions) -> Result<Self, ParseError> {
        let file = Self::parse(bytes, options)?;
        if file.module().is_some() { Ok(file) } else { Err(ParseError::new(ErrorKind::NotModule, 0)) }
    }
}

fn read(bytes: &Bytes, input: &mut Cursor<'_>) -> Option<ClassFile> {
    let offset = |input: &Cursor<'_>| (bytes.len() - input.0.len()) as u32;
    let version = Version { minor: input.u16()?, major: input.u16()? };
    let count = usize::from(input.u16()?);
    let mut entries = vec![Entry::default()];
    while entries.len() < count {
        let tag = Tag::of(input.u8()?)?;
        let start = offset(input);
        let (first, second) = match tag {
            Tag::Utf8 => input.u16().and_then(|n| input.take(n.into()).map(|_| (n, start + 2)))?,
            Tag::Integer | Tag::Float => (0, input.u32()?),
            Tag::Long | Tag::Double => input.take(8).map(|_| (0, start))?,
            Tag::Class | Tag::String | Tag::MethodType | Tag::Module | Tag::Package => (0, input.u16()?.into()),
            Tag::MethodHandle => (input.u8()?.into(), input.u16()?.into()),
            _ => (input.u16()?, input.u16()?.into()),
        };
        entries.push(Entry { tag: Some(tag), first, second });
        if matches!(tag, Tag::Long | Tag::Double) {
            entries.push(Entry::default());
        }
    }
    let pool = ConstantPool { bytes: bytes.clone(), entries };
    let d = &mut Decoder::new(&pool, input.0);
    let (flags, this_class, super_class) =
        (ClassFlags::from_bits_truncate(d.u16()?), d.class()?, d.optional(Decoder::class)?);
    let interfaces = d.pass_table(Decoder::class)?.collect();
    let member = |d: &mut Decoder<'_>| {
        let member = (d.u16()?, d.utf8_index()?, d.utf8_index()?, offset(&d.input));
        d.pass_table(|d| d.u16().and_then(|_| d.input.sized()))?;
        Some(member)
    };
    let fields = (0..d.u16()?)
        .map(|_| {
            member(d).map(|(f, name, descriptor, attributes)| FieldInfo {
                flags: FieldFlags::from_bits_truncate(f),
                name,
                descriptor,
                attributes,
            })
        })
        .collect::<Option<_>>()?;
    let methods = (0..d.u16()?)
        .map(|_| {
            member(d).map(|(f, name, descriptor, attributes)| MethodInfo {
                flags: MethodFlags::from_bits_truncate(f),
                name,
                descriptor,
                attributes,
            })
        })
        .collect::<Option<_>>()?;
    let attributes = offset(&d.input);
    let mut bootstrap_offsets = Vec::new();
    for _ in 0..d.u16()? {
        let (name, mut data) = (d.utf8()?, Cursor(d.input.sized()?));
        if name == "BootstrapMethods" {
            for _ in 0..data.u16()? {
                bootstrap_offsets.push(offset(&d.input) - data.0.len() as u32);
                let (_, count) = (data.u16()?, data.u16()?);
                data.take(2 * usize::from(count))?;
            }
        }
    }
    Some(ClassFile {
        version,
        pool,
        flags,
        this_class,
        super_class,
        interfaces,
        fields,
        methods,
        attributes,
        bootstrap_offsets,
    })
}
