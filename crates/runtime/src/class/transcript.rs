//! What the verifier was told of other classes while it passed one.
//!
//! Its verdict depends on nothing else, so a later run that gets the same answers has the verdict too. Asking again also
//! loads the same classes in the same order, which a program can see.

use ijen_classfile::{ClassFile, JavaStr};
use ijen_verifier::Hierarchy;
use indexmap::IndexSet;

use crate::ClassRef;
use crate::{Reader, Writer};

// What comes next in a transcript.
const END: u8 = 0;
const LOAD: u8 = 1;
const SUPERCLASS: u8 = 2;
const INTERFACES: u8 = 3;

/// The classes that have been mentioned, each known by its position.
#[derive(Default)]
struct Mentioned(IndexSet<ClassRef, foldhash::fast::FixedState>);

impl Mentioned {
    /// All that the verifier can learn of a class without another question; `None` if nothing stands for its file.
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

/// Writes down the answers of a hierarchy.
pub(super) struct Transcriber<'h, H> {
    hierarchy: &'h mut H,
    mentioned: Mentioned,
    method: u32,
    /// `None` if an answer cannot be written down.
    out: Option<Writer>,
}

impl<'h, H: Hierarchy<Class = ClassRef>> Transcriber<'h, H> {
    /// Without `is_wanted` it only passes the answers on.
    pub fn new(hierarchy: &'h mut H, is_wanted: bool) -> Self {
        let (current, out) = (hierarchy.current(), is_wanted.then(Writer::default));
        let mut transcriber = Self { hierarchy, mentioned: Mentioned::default(), method: u32::MAX, out };
        transcriber.write(|_| {}, Some(&[current]));
        transcriber
    }

    pub fn finish(self) -> Option<Writer> {
        self.out.map(|mut out| {
            out.array([END]);
            out
        })
    }

    fn write(&mut self, question: impl FnOnce(&mut Writer), answer: Option<&[ClassRef]>) {
        self.out = self.out.take().and_then(|mut out| {
            question(&mut out);
            out.u32(answer?.len() as u32);
            answer?.iter().try_for_each(|&class| self.mentioned.describe(class, self.hierarchy, &mut out))?;
            Some(out)
        });
    }

    fn write_about(&mut self, kind: u8, class: &ClassRef, answer: Option<&[ClassRef]>) {
        let position = self.mentioned.0.get_index_of(class);
        let question = |out: &mut Writer| {
            out.array([kind]);
            out.u32(position.unwrap_or_default() as u32);
        };
        self.write(question, position.and(answer));
    }
}

impl<H: Hierarchy<Class = ClassRef>> Hierarchy for Transcriber<'_, H> {
    type Class = ClassRef;
    type Error = H::Error;

    fn current(&self) -> ClassRef {
        self.hierarchy.current()
    }

    fn load(&mut self, name: JavaStr<'_>) -> Result<ClassRef, H::Error> {
        let (answer, method) = (self.hierarchy.load(name), self.method);
        let question = |out: &mut Writer| {
            out.array([LOAD]);
            out.u32(method);
            out.bytes(&name);
        };
        self.write(question, answer.as_ref().ok().map(std::slice::from_ref));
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

/// Asks the questions of a transcript again, for as long as the answers are the same, and says whether all were. The
/// error is that of loading a class, with its name.
pub(super) fn is_repeated<H: Hierarchy<Class = ClassRef>>(
    hierarchy: &mut H,
    transcript: &[u8],
) -> Result<bool, (Vec<u8>, H::Error)> {
    let (mut again, mut checked) = (Transcriber::new(hierarchy, true), 0);
    loop {
        match &again.out {
            Some(out) if transcript[checked..].starts_with(&out.as_bytes()[checked..]) => {
                checked = out.as_bytes().len()
            }
            _ => return Ok(false),
        }
        let mut question = Reader::new(&transcript[checked..]);
        let [kind] = question.array();
        if kind == END {
            return Ok(true);
        }
        let number = question.u32() as usize;
        if kind == LOAD {
            let name = question.bytes();
            again.begin_method(number);
            again.load(JavaStr(name)).map_err(|error| (name.to_vec(), error))?;
        } else {
            // A failure ends the writing, and so the loop.
            let class = again.mentioned.0[number];
            _ = if kind == SUPERCLASS {
                again.superclass(&class).map(drop)
            } else {
                again.interfaces(&class).map(drop)
            };
        }
    }
}
