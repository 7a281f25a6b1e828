//! Compiles the hot methods and loops of a Java program to machine code.
//!
//! The front end reads the interpreter's register form and profile, and does what is particular to Java: it inlines,
//! folds constants, drops checks that it can prove, leaves objects unmade, and guesses that what has never happened will
//! not. A few passes then speed up the loops of its output, and Cranelift makes the machine code.
//! [`ijen_interpreter::tiering`] describes how that code keeps its frames and how it gives up.
#![warn(missing_docs)]

mod analysis;
mod backend;
mod budget;
mod cached_code;
mod code_cache;
mod code_memory;
mod compiler_thread;
mod filter;
mod lower;
mod optimize;
mod policy;
mod queue;
mod relocate;
mod saved_profile;
mod support;

pub use filter::{MethodFilter, MethodPattern};
pub use policy::Jit;
pub use queue::Options;
