//! Why a class fails verification.

use std::fmt;

use ijen_classfile::{Bci, MethodDescriptor, Opcode};

use crate::Problem;
use crate::types::{Names, Type};

/// Why a method did not pass.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub enum Failure<E> {
    /// The method breaks a rule.
    #[error("{0}")]
    Fault(Box<Fault>),
    /// The method cannot be verified, because the hierarchy could not supply a class.
    #[error("{0}")]
    Hierarchy(E),
}

impl<E> Failure<E> {
    /// The fault, unless the failure is the hierarchy's.
    pub fn fault(&self) -> Option<&Fault> {
        match self {
            Self::Fault(fault) => Some(fault),
            Self::Hierarchy(_) => None,
        }
    }
}

/// The way in which a class is verified.
#[derive(Copy, Clone, Debug, PartialEq, Eq)]
pub enum Algorithm {
    /// Against the `StackMapTable` (JVMS §4.10.1), from version 50 on.
    TypeChecking,
    /// By data flow (JVMS §4.10.2), below version 50, and for version 50 after type checking has failed.
    TypeInference,
}

/// The Java error that a fault causes.
#[derive(Copy, Clone, Debug, PartialEq, Eq)]
pub enum JavaError {
    /// `java.lang.VerifyError`
    Verify,
    /// `java.lang.ClassFormatError`
    ClassFormat,
}

impl JavaError {
    /// The internal name of the error's class.
    pub const fn class_name(self) -> &'static str {
        match self {
            Self::Verify => "java/lang/VerifyError",
            Self::ClassFormat => "java/lang/ClassFormatError",
        }
    }
}

/// A broken rule and its location. It displays as the message of the Java error.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Fault {
    /// The rule that is broken.
    pub problem: Problem,
    /// The algorithm that found it.
    pub algorithm: Algorithm,
    /// The internal name of the class.
    pub class_name: String,
    /// The method's index in `ClassFile::methods`.
    pub method: usize,
    /// The method's name.
    pub method_name: String,
    /// The method's descriptor.
    pub method_descriptor: String,
    /// The offset in the code; `None` for a fault in a table. For frames that disagree, it is the stack map's.
    pub bci: Option<Bci>,
    /// The instruction at that offset, if there is one.
    pub opcode: Option<Opcode>,
    /// The type that was needed, such as `integer` or `java/lang/String`.
    pub expected: Option<String>,
    /// The type that was there.
    pub found: Option<String>,
    /// The details, in a sentence.
    pub reason: String,
    /// The types before the instruction that was being verified.
    pub frame: Option<FrameState>,
}

/// The types at one instruction, spelled as in HotSpot's messages.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct FrameState {
    /// The instruction.
    pub bci: Bci,
    /// Whether a constructor has yet to call another.
    pub this_uninitialized: bool,
    /// The local variables, by slot.
    pub locals: Vec<String>,
    /// The operand stack, by slot from the bottom.
    pub stack: Vec<String>,
}

impl Fault {
    /// The error to throw.
    pub const fn java_error(&self) -> JavaError {
        self.problem.java_error()
    }

    /// The first line of the message.
    pub fn headline(&self) -> String {
        let Self { class_name: class, method_name: name, method_descriptor: descriptor, .. } = self;
        let dotted = class.replace('/', ".");
        let message = self.problem.message(self.algorithm, &dotted);
        if self.algorithm == Algorithm::TypeInference {
            return format!("(class: {class}, method: {name} signature: {descriptor}) {message}");
        }
        match MethodDescriptor::parse(descriptor.as_str()) {
            Some(descriptor)
                if self.java_error() == JavaError::ClassFormat
                    && !matches!(self.problem, Problem::MalformedStackMap { .. }) =>
            {
                format!("{message} in method '{}'", descriptor.named(format!("{dotted}.{name}")))
            }
            _ => message,
        }
    }
}

impl fmt::Display for Fault {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.headline())?;
        if self.java_error() == JavaError::ClassFormat {
            return Ok(());
        }
        write!(f, "\nException Details:\n  Location:\n    {}.{}", self.class_name, self.method_name)?;
        f.write_str(&self.method_descriptor)?;
        if let Some(bci) = self.bci {
            write!(f, " @{bci}: {}", self.opcode.map_or("<illegal>", Opcode::mnemonic))?;
        }
        writeln!(f, "\n  Reason:\n    {}", self.reason)?;
        let Some(frame) = &self.frame else { return Ok(()) };
        let braced = |types: &[String]| match types {
            [] => "{ }".to_owned(),
            _ => format!("{{ {} }}", types.join(", ")),
        };
        writeln!(f, "  Current Frame:\n    bci: @{}", frame.bci)?;
        writeln!(f, "    flags: {{ {}}}", if frame.this_uninitialized { "flagThisUninit " } else { "" })?;
        writeln!(f, "    locals: {}\n    stack: {}", braced(&frame.locals), braced(&frame.stack))
    }
}

impl std::error::Error for Fault {}

/// The result of a step of verification. The error is one word wide.
pub(crate) type Checked<T = ()> = Result<T, Box<Violation>>;

/// A broken rule, before the class and method are added to make a [`Fault`].
pub(crate) struct Violation {
    pub problem: Problem,
    pub reason: Reason,
    /// The offset to report, if it is not that of the current instruction.
    pub bci: Option<Bci>,
}

/// The position of a slot in a frame.
#[derive(Copy, Clone)]
pub(crate) enum FrameSlot {
    Local(usize),
    Stack(usize),
}

/// The type that a rule expects.
#[derive(Copy, Clone)]
pub(crate) enum Expected {
    Type(Type),
    /// The type that the stack map frame has in the same slot.
    Mapped(Type),
    /// Any of several types.
    Group(&'static str),
}

/// The details of a fault.
#[derive(Copy, Clone)]
pub(crate) enum Reason {
    Text(&'static str),
    BadIndex(&'static str, usize),
    Mismatch { found: Type, slot: Option<FrameSlot>, wanted: Expected },
}

impl Problem {
    #[cold]
    pub(crate) fn because(self, reason: Reason) -> Box<Violation> {
        Box::new(Violation { problem: self, reason, bci: None })
    }

    #[cold]
    pub(crate) fn mismatch(self, found: Type, slot: FrameSlot, wanted: Expected) -> Box<Violation> {
        self.because(Reason::Mismatch { found, slot: Some(slot), wanted })
    }
}

impl From<Problem> for Box<Violation> {
    #[cold]
    fn from(problem: Problem) -> Self {
        problem.because(match problem {
            Problem::StackUnderflow => Reason::Text("Attempt to pop empty stack."),
            Problem::StackOverflow => Reason::Text("Exceeded max stack size."),
            Problem::MissingFrame | Problem::BadTarget { .. } => {
                Reason::Text("Expected stackmap frame at this location.")
            }
            Problem::BadFrameOffset => Reason::Text("Invalid stackmap specification."),
            Problem::TooComplex => Reason::Text("Verifying it would exceed the limit on work or memory."),
            Problem::BadConstantIndex { index } | Problem::BadConstantKind { index } => {
                Reason::BadIndex("Constant pool", index.into())
            }
            _ => Reason::Text("Error exists in the bytecode"),
        })
    }
}

impl Violation {
    #[cold]
    pub fn at(mut self: Box<Self>, bci: Bci) -> Box<Self> {
        self.bci = Some(bci);
        self
    }
}

impl Reason {
    /// The type that was needed and the type that was there.
    pub fn types(self, names: &Names<'_>) -> Option<(String, String)> {
        let Self::Mismatch { found, wanted, .. } = self else { return None };
        let wanted = match wanted {
            Expected::Type(wanted) | Expected::Mapped(wanted) => names.show(wanted).to_string(),
            Expected::Group(group) => group.to_owned(),
        };
        Some((wanted, names.show(found).to_string()))
    }

    pub fn sentence(self, names: &Names<'_>) -> String {
        match self {
            Self::Text(text) => text.to_owned(),
            Self::BadIndex(table, index) => format!("{table} index {index} is invalid"),
            Self::Mismatch { found, slot, wanted } => {
                let origin = |frame| match slot {
                    Some(FrameSlot::Local(index)) => format!(" ({frame}, locals[{index}])"),
                    Some(FrameSlot::Stack(index)) => format!(" ({frame}, stack[{index}])"),
                    None => String::new(),
                };
                let wanted = match wanted {
                    Expected::Type(wanted) => names.quote(wanted),
                    Expected::Mapped(wanted) => names.quote(wanted) + &origin("stack map"),
                    Expected::Group(group) => group.to_owned(),
                };
                format!("Type {}{} is not assignable to {wanted}", names.quote(found), origin("current frame"))
            }
        }
    }
}
