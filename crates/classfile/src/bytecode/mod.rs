//! The instruction set (JVMS chapter 6).

mod coverage;
mod decode;
mod instruction;
mod opcode;

pub use coverage::Coverage;
pub(crate) use decode::{ARRAY_TYPES, FIRST_ARRAY_TYPE};
pub use decode::{DecodeError, DecodeErrorKind, Instructions, LookupSwitch, TableSwitch};
pub use instruction::{Bci, BinaryOp, Cond, Instruction, Kind, NanResult, ShiftOp};
pub use opcode::Opcode;
