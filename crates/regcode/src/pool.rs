//! The operands that refer to the constant pool.

use ijen_classfile::{BasicType, Opcode};
use ijen_runtime::{CallKind, CallTarget, MethodRef, Thread, Thrown};

/// An index into the constant pool of the class version that has the method.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct PoolIndex(pub u16);

/// The element type of a new array.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum ArrayElement {
    /// The operand of `newarray`.
    Primitive(BasicType),
    /// The operand of `anewarray`.
    Class(PoolIndex),
}

/// The symbolic reference of a call.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum CallRef {
    /// A method, and the instruction that invokes it.
    Method(CallKind, PoolIndex),
    /// The call site of an `invokedynamic`.
    Dynamic(PoolIndex),
}

impl CallRef {
    /// The reference of the instruction with which `bytecode` starts; `None` if that is not a call.
    #[inline]
    pub fn decode(bytecode: &[u8]) -> Option<Self> {
        let &[opcode, high, low] = bytecode.first_chunk()?;
        let index = PoolIndex(u16::from_be_bytes([high, low]));
        Some(match Opcode::of(opcode)? {
            Opcode::Invokestatic => Self::Method(CallKind::Static, index),
            Opcode::Invokespecial => Self::Method(CallKind::Special, index),
            Opcode::Invokevirtual => Self::Method(CallKind::Virtual, index),
            Opcode::Invokeinterface => Self::Method(CallKind::Interface, index),
            Opcode::Invokedynamic => Self::Dynamic(index),
            _ => return None,
        })
    }

    /// How the call passes its arguments. A dynamic call site has no receiver, and so counts as static.
    #[inline]
    pub fn kind(self) -> CallKind {
        match self {
            Self::Method(kind, _) => kind,
            Self::Dynamic(_) => CallKind::Static,
        }
    }

    /// Links the call at offset `bci` of `caller` (JVMS §5.4.3), or repeats the result of having done so.
    #[inline]
    pub fn link(self, t: &mut Thread, caller: MethodRef, bci: u16) -> Result<CallTarget, Thrown> {
        match self {
            Self::Method(kind, index) => t.link_call(caller.version(), index.0, kind),
            Self::Dynamic(index) => t.link_call_site(caller, bci, index.0).map(CallTarget::Dynamic),
        }
    }
}
