//! Java bytecode in register form, and what the interpreter and the compiler of that form must agree on.
//!
//! [`translate()`] turns a method into a [`Form`]. The interpreter encodes and runs that form, and the compiler reads it
//! with its [`analysis`] and a [`profile::Profile`].
//! [`frame`] lays out the frames that compiled code deoptimizes to.
#![warn(missing_docs)]
#![forbid(unsafe_code)]

pub mod analysis;
pub mod filter;
mod form;
pub mod frame;
pub mod intrinsics;
pub mod library;
mod pool;
pub mod profile;
mod translate;
pub mod vectors;

pub use form::{Block, BlockId, Form, Live, Op, Operand, Outcomes, Probe, Register, Step, Style};
pub use pool::{ArrayElement, CallRef, PoolIndex};
pub use translate::{
    Locations, MAX_REGISTERS, MAX_WORK, TranslateError, ValueLocation, kind_of_tag, locate_values, translate,
    translate_as,
};
