//! Parsing and format checking (JVMS §4.8), in one pass.
//!
//! The checks run in HotSpot's order, so that a file with several faults gets HotSpot's message. Like HotSpot, the
//! parser reads the contents of an attribute before it compares their size with the declared length.

/// Refuses the file unless the condition holds. The error is built only when it is needed.
macro_rules! ensure {
    ($parser:expr, $condition:expr, $kind:expr) => {
        if !$condition {
            return Err($parser.error($kind));
        }
    };
}

mod attributes;
mod class_attributes;
mod code;
mod constants;
mod input;
mod members;
mod modifiers;
mod names;

use std::hash::Hash;
use std::ops::{Deref, DerefMut};

use bytes::Bytes;
use hashbrown::HashSet;

use self::input::Input;
use self::names::TextChecks;
use crate::ErrorKind::{self, *};
use crate::{Class, ClassFile, ClassFlags, ConstantPool, CpIndex, ParseError, Utf8, Version};

type Result<T = ()> = std::result::Result<T, ParseError>;

const OBJECT: &str = "java/lang/Object";

/// What a parser accepts.
#[derive(Copy, Clone, Debug, PartialEq, Eq)]
pub struct ParseOptions {
    /// The newest major version to accept: that of the Java release that runs the class.
    pub max_major: u16,
    /// Whether to accept classes that use the preview features of that release.
    pub preview: bool,
    /// Whether to check only the version and the structure that reading needs, as is safe for the JDK's own classes.
    pub trusted: bool,
    /// Whether to accept several members of one name and descriptor, as HotSpot does when it verifies nothing.
    pub duplicate_members: bool,
}

impl Default for ParseOptions {
    fn default() -> Self {
        Self { max_major: Version::NEWEST_MAJOR, preview: false, trusted: false, duplicate_members: false }
    }
}

impl ClassFile {
    /// Parses a class or interface. The caller compares [`ClassFile::name`] with the name that it asked for.
    pub fn parse(bytes: Bytes, options: &ParseOptions) -> Result<Self> {
        let mut input = Input::new(&bytes)?;
        let version = read_version(&mut input, options)?;
        let entries = constants::read(&mut input, &bytes, version.major, options.trusted)?;
        let offset = input.offset();
        let pool = ConstantPool { bytes, entries };
        let mut parser = Parser {
            input: Input::new(&pool.bytes)?.at(offset),
            pool: &pool,
            major: version.major,
            options: *options,
            flags: ClassFlags::empty(),
            text_checks: if options.trusted { Vec::new() } else { vec![TextChecks::default(); pool.len()] },
            bootstraps_needed: 0,
            variables: code::Variables::default(),
        };
        let this_class = parser.header()?;
        let file = parser.body(version, this_class).map_err(|error| error.in_class(pool.class_name(this_class)))?;
        Ok(file(pool))
    }

    /// Parses `module-info.class`. In the result, [`ClassFile::module`] is present.
    /// The rules for the names and clauses of a module are left to the module system.
    pub fn parse_module(bytes: Bytes, options: &ParseOptions) -> Result<Self> {
        let file = Self::parse(bytes, &ParseOptions { trusted: true, ..*options })?;
        if file.flags.contains(ClassFlags::MODULE) && file.module().is_some() {
            Ok(file)
        } else {
            Err(ParseError::new(NotModule, file.bytes().len()).in_class(file.name()))
        }
    }
}

/// Reads and checks the magic number and the version (JVMS §4.1).
fn read_version(input: &mut Input<'_>, options: &ParseOptions) -> Result<Version> {
    let [high, low, minor, major] = input.words()?;
    let magic = u32::from(high) << 16 | u32::from(low);
    let version = Version { major, minor };
    let max_major = options.max_major;
    ensure!(input, magic == 0xcafe_babe, BadMagic { magic });
    ensure!(input, major >= Version::OLDEST_MAJOR, VersionTooOld { version });
    ensure!(input, major <= max_major, VersionTooNew { version, max_major });
    if major >= 56 && minor != 0 {
        ensure!(input, version.is_preview(), BadMinorVersion { version });
        ensure!(input, major == max_major, PreviewOfOtherRelease { version, max_major });
        ensure!(input, options.preview, PreviewNotEnabled { version });
    }
    Ok(version)
}

/// Reads what follows the constant pool.
struct Parser<'a> {
    input: Input<'a>,
    pool: &'a ConstantPool,
    major: u16,
    options: ParseOptions,
    flags: ClassFlags,
    /// For each constant, the checks that its text has passed. Empty in a trusted file.
    text_checks: Vec<TextChecks>,
    /// One more than the highest bootstrap method that a constant names.
    bootstraps_needed: u32,
    variables: code::Variables,
}

impl<'a> Deref for Parser<'a> {
    type Target = Input<'a>;

    fn deref(&self) -> &Input<'a> {
        &self.input
    }
}

impl DerefMut for Parser<'_> {
    fn deref_mut(&mut self) -> &mut Self::Target {
        &mut self.input
    }
}

impl Parser<'_> {
    /// Checks the pool, and reads as far as the name of the class.
    fn header(&mut self) -> Result<CpIndex<Class>> {
        let checked = !self.options.trusted;
        let module_tag = self.check_constants()?;
        let [flags, index, _, _] = self.input.clone().words()?;
        self.take(4)?;
        self.flags = modifiers::class_flags(flags, self.major) - modifiers::INNER_ONLY;
        if checked {
            self.check_class_flags(self.flags)?;
            if let Some(tag) = module_tag {
                return Err(self.error(UnknownTag { tag: tag as u8 }));
            }
        }
        self.declared_class(index, "class", BadThisClass { index })
    }

    /// Reads the rest of the file. The pool is still borrowed, so the result is a function that takes it and builds the
    /// class.
    fn body(
        &mut self,
        version: Version,
        this_class: CpIndex<Class>,
    ) -> Result<impl FnOnce(ConstantPool) -> ClassFile + use<>> {
        let pool = self.pool;
        let flags = self.flags;
        let checked = !self.options.trusted;
        let is_object = pool.class_name(this_class) == OBJECT;
        let super_class = match self.u16()? {
            0 if is_object || flags.contains(ClassFlags::MODULE) => None,
            index => Some(self.declared_class(index, "superclass", BadSuperclass { index })?),
        };
        let interfaces = self.interfaces()?;
        let fields = self.fields()?;
        let methods = self.methods()?;
        let attributes = self.offset();
        let (bootstrap_offsets, ignore_inner_classes) = self.class_attributes()?;
        ensure!(self, self.remaining() == 0, ExtraBytes);
        if checked {
            ensure!(self, !is_object || interfaces.is_empty(), ObjectImplements);
            let extends_object = super_class.is_none_or(|index| pool.class_name(index) == OBJECT);
            ensure!(self, extends_object || !flags.contains(ClassFlags::INTERFACE), InterfaceExtendsClass);
        }
        Ok(move |pool| ClassFile {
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
            ignore_inner_classes,
        })
    }

    fn interfaces(&mut self) -> Result<Vec<CpIndex<Class>>> {
        let count = self.u16()?;
        let mut interfaces = Vec::with_capacity(self.capacity(count, 2));
        for _ in 0..count {
            let index = self.u16()?;
            interfaces.push(self.declared_class(index, "interface", BadInterface { index })?);
        }
        if !self.options.trusted
            && let Some(name) = first_duplicate(&interfaces, |&index| self.pool.class_name(index))
        {
            return Err(self.error(DuplicateInterface { name: name.to_string() }));
        }
        Ok(interfaces)
    }

    /// Checks that `index` names a class that is not an array.
    fn declared_class(&self, index: u16, what: &'static str, bad_index: ErrorKind) -> Result<CpIndex<Class>> {
        let class = self.pool.class_index(index).ok_or_else(|| self.error(bad_index))?;
        ensure!(self, !self.pool.class_name(class).starts_with(b"["), ArrayAsClass { what });
        Ok(class)
    }

    #[inline]
    fn utf8(&self, index: u16, error: impl FnOnce() -> ErrorKind) -> Result<CpIndex<Utf8>> {
        self.pool.utf8_index(index).ok_or_else(|| self.error(error()))
    }

    #[inline]
    fn is_class(&self, index: u16) -> bool {
        self.pool.class_index(index).is_some()
    }

    /// A constant's text, for an error.
    #[cold]
    fn quote(&self, index: u16) -> String {
        self.pool.text(index).to_string()
    }
}

/// The first key that equals an earlier one.
fn first_duplicate<T, K: Copy + Eq + Hash>(items: &[T], key: impl Fn(&T) -> K) -> Option<K> {
    let mut keys = items.iter().map(&key);
    // Most tables are short, and comparing a few pairs costs less than a hash table.
    if items.len() <= 8 {
        return keys.enumerate().find(|&(n, new)| items[..n].iter().any(|old| key(old) == new)).map(|(_, new)| new);
    }
    let mut seen = HashSet::with_capacity(items.len());
    keys.find(|&new| !seen.insert(new))
}
