//! Reading a class file, or else the note of an earlier reading, which leaves the file's own pages untouched.

use std::borrow::Cow;

use ijen_classfile::{BasicType, ClassFile, MethodFlags, MethodInfo, Opcode, ParseError};

use super::Class;
use super::contended;
use super::member::MemberIndex;
use crate::notes::{Identity, Key, Topic};
use crate::{Definition, Runtime, Writer};

// What a method is to its class, where its flags do not say.
const PLAIN: u8 = 0;
const CONSTRUCTOR: u8 = 1;
const INITIALIZER: u8 = 2;
const EMPTY_FINALIZER: u8 = 3;
const FINALIZER: u8 = 4;

/// A class file, and what deriving a class needs of its members' names and descriptors.
pub(super) struct Outline<'a> {
    pub file: ClassFile,
    pub identity: Option<Identity>,
    /// For each field the first letter of its descriptor, then for each method its role, then whether the class
    /// uses `@Contended`.
    members: Cow<'a, [u8]>,
    /// The bytes around what is `@Contended`; zero if nothing is, or the annotation does not count here.
    pub padding: u16,
    /// For fields and for methods. They are filled only if this comes from a note.
    pub indexes: [MemberIndex; 2],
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

impl Outline<'_> {
    pub fn field_kinds(&self) -> impl Iterator<Item = BasicType> {
        self.members[..self.file.fields.len()].iter().map(|&letter| BasicType::of(letter))
    }

    fn roles(&self) -> &[u8] {
        &self.members[self.file.fields.len()..][..self.file.methods.len()]
    }

    /// For each method its flags, and whether it is a constructor.
    pub fn methods(&self) -> impl Iterator<Item = (MethodFlags, bool)> {
        self.file.methods.iter().zip(self.roles()).map(|(info, &role)| {
            // JVMS §2.9.2: before version 51, a class initializer's flags mean nothing.
            (if role == INITIALIZER { MethodFlags::STATIC } else { info.flags }, role == CONSTRUCTOR)
        })
    }

    /// Whether the class's `finalize` does something, if it declares one.
    pub fn finalizes(&self) -> Option<bool> {
        self.roles().iter().find(|&&role| role >= EMPTY_FINALIZER).map(|&role| role == FINALIZER)
    }

    pub fn is_from_note(&self) -> bool {
        matches!(self.members, Cow::Borrowed(_))
    }
}

impl Runtime {
    /// Checks the format of a class file (JVMS §4.8), unless a note says that these bytes have passed.
    pub(super) fn outline(&self, definition: &Definition<'_>) -> Result<Outline<'_>, ParseError> {
        let identity = self.identify(definition);
        if let Some(mut note) = identity.and_then(|identity| self.note(Key::new(identity, Topic::Outline)))
            && let Some(file) = ClassFile::from_outline(definition.bytes.clone(), note.bytes())
        {
            let members = note.bytes();
            let padding = self.padding(members, definition);
            let indexes = [(); 2].map(|()| {
                note.bytes().as_chunks().0.iter().map(|&entry| u32::from_le_bytes(entry)).collect::<Box<_>>().into()
            });
            return Ok(Outline { file, identity, members: members.into(), padding, indexes });
        }
        let file = ClassFile::parse(definition.bytes.clone(), &self.config.parse_options(definition.trusted))?;
        let identity = identity.filter(|&identity| self.may_cache(identity, definition, &file));
        let members = describe_members(&file);
        let padding = self.padding(&members, definition);
        Ok(Outline { file, identity, members: members.into(), padding, indexes: Default::default() })
    }

    fn padding(&self, members: &[u8], definition: &Definition<'_>) -> u16 {
        let contention = self.config.contention;
        let is_honoured = definition.privileged || !contention.is_restricted;
        if is_honoured && members.ends_with(&[1]) { contention.padding } else { 0 }
    }
}

impl Class {
    pub(crate) fn write_outline(&self, out: &mut Writer) {
        out.bytes(&self.own_file().outline());
        out.bytes(&describe_members(self.own_file()));
        for index in self.member_indexes() {
            out.bytes(&index.iter().flat_map(|entry| entry.to_le_bytes()).collect::<Vec<_>>());
        }
    }
}
