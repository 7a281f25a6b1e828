//! Compiles the hot methods and loops of a Java program to machine code.
//!
//! One compiler has two budgets. Warm code is compiled quickly, with counters. Code that stays hot is compiled again from
//! those counts: the builder inlines by frequency, folds constants, drops the checks that it can prove, replaces objects
//! with their fields, and leaves out what has never happened. [`ijen_ir`] has the graph and its passes, and
//! [`ijen_backend`] makes the machine code.

#![warn(missing_docs)]

mod analyses;
mod bailout;
mod broker;
mod build;
mod cached_code;
mod code_cache;
mod compiler_thread;
mod helpers;
mod log;
mod method_state;
mod options;
mod policy;
mod profile;
mod queue;
mod speculation;

pub use ijen_regcode::filter::{MethodFilter, MethodPattern};
pub use options::Options;
pub use policy::Jit;
