//! Verification dependencies: the verifier's queries about other classes while it passed one, with the answers.
//!
//! The verdict depends on nothing else, so a later run that gets the same answers can skip verification. Repeating the
//! queries also loads the same classes in the same order, which a program can see.

use ijen_archive::{Reader, Writer};
use ijen_classfile::{ClassFile, JavaStr};
use ijen_verifier::Hierarchy;
use indexmap::IndexSet;

use crate::ClassRef;

// The tags of the encoded queries.
const END: u8 = 0;
const LOAD: u8 = 1;
const SUPERCLASS: u8 = 2;
const INTERFACES: u8 = 3;

/// The classes that answers have named so far. Later queries refer to each by its index here.
#[derive(Default)]
struct ClassNumbering(IndexSet<ClassRef, foldhash::fast::FixedState>);

impl ClassNumbering {
    /// Writes all that the verifier can learn of a class without another query; `None` if the class has no digest.
    fn describe(
        &mut self,
        class: ClassRef,
        hierarchy: &impl Hierarchy<Class = ClassRef>,
        out: &mut Writer,
    ) -> Option<()> {
        let (position, is_new) = self.0.insert_full(class);
        out.u32(position as u32);
        if is_new {
            out.array(class.digest()?.0);
            out.array([hierarchy.shares_package(&class).into(), class.is_hidden().into()]);
        }
        Some(())
    }
}

/// A hierarchy that records each query to another one, with its answer.
pub struct DependencyRecorder<'h, H> {
    hierarchy: &'h mut H,
    classes: ClassNumbering,
    method: u32,
    /// The encoded dependencies; `None` once an answer could not be recorded.
    out: Option<Writer>,
}

impl<'h, H: Hierarchy<Class = ClassRef>> DependencyRecorder<'h, H> {
    /// Wraps `hierarchy`. Unless `is_wanted`, nothing is recorded.
    pub fn new(hierarchy: &'h mut H, is_wanted: bool) -> Self {
        let current = hierarchy.current();
        let out = is_wanted.then(Writer::default);
        let mut recorder = Self { hierarchy, classes: ClassNumbering::default(), method: u32::MAX, out };
        recorder.write(|_| {}, Some(&[current]));
        recorder
    }

    /// The encoded dependencies, for [`dependencies_hold`]; `None` if they could not be recorded.
    pub fn finish(self) -> Option<Writer> {
        self.out.map(|mut out| {
            out.array([END]);
            out
        })
    }

    fn write(&mut self, query: impl FnOnce(&mut Writer), answer: Option<&[ClassRef]>) {
        self.out = self.out.take().and_then(|mut out| {
            query(&mut out);
            out.u32(answer?.len() as u32);
            for &class in answer? {
                self.classes.describe(class, self.hierarchy, &mut out)?;
            }
            Some(out)
        });
    }

    fn write_about(&mut self, kind: u8, class: &ClassRef, answer: Option<&[ClassRef]>) {
        let position = self.classes.0.get_index_of(class);
        let query = |out: &mut Writer| {
            out.array([kind]);
            out.u32(position.unwrap_or_default() as u32);
        };
        self.write(query, position.and(answer));
    }
}

impl<H: Hierarchy<Class = ClassRef>> Hierarchy for DependencyRecorder<'_, H> {
    type Class = ClassRef;
    type Error = H::Error;

    fn current(&self) -> ClassRef {
        self.hierarchy.current()
    }

    fn load(&mut self, name: JavaStr<'_>) -> Result<ClassRef, H::Error> {
        let answer = self.hierarchy.load(name);
        let method = self.method;
        let query = |out: &mut Writer| {
            out.array([LOAD]);
            out.u32(method);
            out.bytes(&name);
        };
        self.write(query, answer.as_ref().ok().map(std::slice::from_ref));
        answer
    }

    fn superclass(&mut self, class: &ClassRef) -> Result<Option<ClassRef>, H::Error> {
        let answer = self.hierarchy.superclass(class);
        self.write_about(SUPERCLASS, class, answer.as_ref().ok().map(Option::as_slice));
        answer
    }

    fn interfaces(&mut self, class: &ClassRef) -> Result<Vec<ClassRef>, H::Error> {
        let answer = self.hierarchy.interfaces(class);
        self.write_about(INTERFACES, class, answer.as_deref().ok());
        answer
    }

    fn file<'a>(&'a self, class: &'a ClassRef) -> &'a ClassFile {
        self.hierarchy.file(class)
    }

    fn shares_package(&self, class: &ClassRef) -> bool {
        self.hierarchy.shares_package(class)
    }

    fn begin_method(&mut self, index: usize) {
        self.method = index as u32;
        self.hierarchy.begin_method(index);
    }

    fn release(&self) -> u16 {
        self.hierarchy.release()
    }

    fn is_hidden(&self) -> bool {
        self.hierarchy.is_hidden()
    }
}

/// Repeats the recorded queries for as long as the answers are the same, and returns whether all were. The error is
/// that of loading a class, with its name.
pub fn dependencies_hold<H: Hierarchy<Class = ClassRef>>(
    hierarchy: &mut H,
    recorded: &[u8],
) -> Result<bool, (Vec<u8>, H::Error)> {
    let mut replay = DependencyRecorder::new(hierarchy, true);
    let mut checked = 0;
    loop {
        match &replay.out {
            Some(out) if recorded[checked..].starts_with(&out.as_bytes()[checked..]) => checked = out.as_bytes().len(),
            _ => return Ok(false),
        }
        let mut query = Reader::new(&recorded[checked..]);
        let [kind] = query.array();
        if kind == END {
            return Ok(true);
        }
        let number = query.u32() as usize;
        if kind == LOAD {
            let name = query.bytes();
            replay.begin_method(number);
            replay.load(JavaStr(name)).map_err(|error| (name.to_vec(), error))?;
        } else {
            // A failure ends the writing, and so the loop.
            let class = replay.classes.0[number];
            _ = if kind == SUPERCLASS {
                replay.superclass(&class).map(drop)
            } else {
                replay.interfaces(&class).map(drop)
            };
        }
    }
}
