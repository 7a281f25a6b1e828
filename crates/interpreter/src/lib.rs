//! A register interpreter for Java bytecode (JVMS, Java SE 25 edition).
//!
//! At its first call a method is translated to the register form of [`ijen_regcode`], which is encoded as a sequence of handlers and their
//! operands. An instruction that refers to the constant pool links itself when it first runs.
//!
//! # What memory safety rests on
//!
//! Handlers check for null, bounds, casts, array stores and stack overflow. They do not check what verification proves
//! (JVMS §4.10): that each operand has the type that its instruction needs, and that a receiver is an instance of the
//! class that declares the field or method.
#![warn(missing_docs)]

mod assumptions;
mod code;
pub mod debugging;
mod encode;
mod engine;
mod execute;
mod frames;
mod packed;
mod pairs;
mod patch;
mod saved;
mod sites;
pub mod tiering;
mod variables;
mod variants;

pub use engine::Interpreter;
