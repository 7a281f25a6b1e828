//! A parsed class file, and the index that lets a later run skip parsing and leave the file's own pages untouched.

use std::borrow::Cow;

use bytes::Bytes;
use ijen_archive::{Reader, Writer};
use ijen_classfile::{BasicType, ClassFile, MethodFlags, MethodInfo, Opcode};

use crate::member::MemberIndex;
use crate::{Class, contended};

// The special roles of methods, which their flags do not show.
const PLAIN: u8 = 0;
const CONSTRUCTOR: u8 = 1;
const INITIALIZER: u8 = 2;
const EMPTY_FINALIZER: u8 = 3;
const FINALIZER: u8 = 4;

/// Identifies the content of a class file, together with the options under which it was parsed.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct Digest(pub [u8; 20]);

/// A class file, and what deriving a class needs of its members' names and descriptors.
pub struct ParsedClass<'a> {
    pub(crate) file: ClassFile,
    /// The key of the class's cache records; `None` if the class is not cached.
    pub digest: Option<Digest>,
    /// The bytes around what is `@Contended`; zero if the annotation does not count here.
    pub contended_padding: u16,
    /// For each field the first letter of its descriptor, then for each method its role, then whether the class
    /// uses `@Contended`.
    members: Cow<'a, [u8]>,
    /// The lookup indexes of the fields and of the methods. They start empty unless [`ParsedClass::from_index`] made
    /// this.
    pub(crate) indexes: [MemberIndex; 2],
}

fn describe_members(file: &ClassFile) -> Vec<u8> {
    let role = |method: &MethodInfo| match file.pool.utf8(method.name).0 {
        b"<init>" => CONSTRUCTOR,
        b"<clinit>" => INITIALIZER,
        b"finalize" if file.pool.utf8(method.descriptor) == "()V" && !method.flags.contains(MethodFlags::STATIC) => {
            let is_empty = file.code(method).is_some_and(|code| code.bytecode == [Opcode::Return as u8]);
            if is_empty { EMPTY_FINALIZER } else { FINALIZER }
        }
        _ => PLAIN,
    };
    let letters = file.fields.iter().map(|field| file.pool.utf8(field.descriptor).first().copied().unwrap_or(b'L'));
    letters.chain(file.methods.iter().map(role)).chain([contended::is_used_in(file).into()]).collect()
}

impl<'a> ParsedClass<'a> {
    /// Describes a class file that has passed format checking (JVMS §4.8).
    pub fn new(file: ClassFile) -> Self {
        let members = describe_members(&file).into();
        Self { file, digest: None, contended_padding: 0, members, indexes: Default::default() }
    }

    /// Rebuilds a parsed class from the parsed-class index that [`Class::write_index`] wrote for the same bytes.
    pub fn from_index(bytes: Bytes, index: &mut Reader<'a>) -> Option<Self> {
        let file = ClassFile::from_index(bytes, index.bytes())?;
        let members = index.bytes().into();
        let indexes = [(); 2].map(|()| {
            index.bytes().as_chunks().0.iter().map(|&entry| u32::from_le_bytes(entry)).collect::<Box<_>>().into()
        });
        Some(Self { file, digest: None, contended_padding: 0, members, indexes })
    }

    /// The class file.
    pub fn file(&self) -> &ClassFile {
        &self.file
    }

    /// Whether it comes from [`ParsedClass::from_index`].
    pub fn is_from_index(&self) -> bool {
        matches!(self.members, Cow::Borrowed(_))
    }

    /// The padding that its layout needs.
    pub(crate) fn padding(&self) -> u32 {
        if self.members.ends_with(&[1]) { self.contended_padding.into() } else { 0 }
    }

    pub(crate) fn field_kinds(&self) -> impl Iterator<Item = BasicType> {
        self.members[..self.file.fields.len()].iter().map(|&letter| BasicType::of(letter))
    }

    fn roles(&self) -> &[u8] {
        &self.members[self.file.fields.len()..][..self.file.methods.len()]
    }

    /// For each method its flags, and whether it is a constructor.
    pub(crate) fn methods(&self) -> impl Iterator<Item = (MethodFlags, bool)> {
        self.file.methods.iter().zip(self.roles()).map(|(info, &role)| {
            // JVMS §2.9.2: before version 51, a class initializer's flags mean nothing.
            (if role == INITIALIZER { MethodFlags::STATIC } else { info.flags }, role == CONSTRUCTOR)
        })
    }

    /// Whether the class's `finalize` does something, if it declares one.
    pub(crate) fn finalizes(&self) -> Option<bool> {
        self.roles().iter().find(|&&role| role >= EMPTY_FINALIZER).map(|&role| role == FINALIZER)
    }
}

impl Class {
    /// Writes the index for [`ParsedClass::from_index`].
    pub fn write_index(&self, out: &mut Writer) {
        out.bytes(&self.own_file().to_index());
        out.bytes(&describe_members(self.own_file()));
        for index in self.member_indexes() {
            out.bytes(&index.iter().flat_map(|entry| entry.to_le_bytes()).collect::<Vec<_>>());
        }
    }
}
