//! Compiles the hot methods and loops of a Java program to machine code.
//! The front end reads a method's register form and profile, and does what is particular to Java: it inlines, folds
//! constants, drops checks that it can prove, replaces objects by their fields, and speculates that what has never
//! happened will not. A few passes then speed up the loops of its output, and Cranelift makes the machine code.
//! [`ijen_regcode::frame`] describes how that code keeps its frames and how it deoptimizes.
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
