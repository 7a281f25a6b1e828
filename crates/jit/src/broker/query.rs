//! The questions that a compilation asks of the VM, and their answers, in a form that another run can compare.
//!
//! Classes and methods are named by their ids, which a cached class keeps from run to run. Objects are numbered in the
//! order in which answers bring them up.

use serde::{Deserialize, Serialize};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub(crate) enum Query {
    /// A hash of all that a class's layout, subtypes and selection follow from.
    Class(u32),
    /// The number of a method in the compilation's list, if it has its newest body and code for the interpreter.
    Method(u64),
    IsInitialized(u32),
    /// What the instruction at a position of a listed method has been linked to.
    Link {
        method: u16,
        position: u32,
        operand: PoolOperand,
    },
    /// The class that a constant of a listed method has been resolved to.
    Resolved {
        method: u16,
        index: u16,
    },
    ArrayClass(u32),
    /// The loaded class that the verifier guarantees for a value.
    Declared(Declaration),
    Mirror(u32),
    /// The class that an object is the mirror of.
    Mirrored(u16),
    Length(u16),
    /// The value of a field or an element, unless it is large. A default counts only if the field `is_final`.
    Read {
        object: u16,
        offset: u32,
        letter: u8,
        is_final: bool,
    },
    /// The method that a member names, or that is behind a handle's form.
    HandleTarget {
        object: u16,
        is_handle: bool,
    },
    /// The offsets that lead there, packed.
    HandleLayout,
    /// The arguments and the result type of the call that a native entry point stands for, packed.
    DirectDowncall(u16),
    /// The class with the boxes that a listed `valueOf` shares.
    BoxCache(u16),
    UniqueTarget {
        receiver: u32,
        method: u64,
    },
    OnlySubtype(u32),
}

/// The constant pool operand of an instruction.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub(crate) enum PoolOperand {
    Constant(u16),
    Class(u16),
    Field(u16),
    /// The call at this bytecode offset.
    Call(u16),
    /// The extra argument of that call.
    Appendix(u16),
}

/// Where a value's type is written.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub(crate) enum Declaration {
    Field {
        class: u32,
        index: u16,
    },
    Result(u64),
    /// It does not count the receiver.
    Parameter(u64, u8),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) enum Answer {
    /// A number, the bits of a primitive value, or null.
    Number(u64),
    Class(u32),
    Field {
        class: u32,
        index: u16,
        offset: u32,
    },
    Method(u64),
    /// A method that is selected by the receiver, and the class or interface that the call names.
    Selected {
        method: u64,
        named: u32,
    },
    /// One of [`super::HANDLE_INTRINSICS`].
    Handle(u8),
    Object {
        number: u16,
        class: u32,
    },
}
