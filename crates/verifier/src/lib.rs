//! Verifies the bytecode of a class (JVMS §4.9, §4.10), with HotSpot's verdicts and messages.
//!
//! The class must have passed format checking. Other classes are seen through a [`Hierarchy`].
#![forbid(unsafe_code)]
#![warn(missing_docs)]

mod budget;
mod fault;
mod frame;
mod hierarchy;
mod order;
mod problem;
mod types;
mod verifier;

use ijen_classfile::ClassFile;

pub use budget::{MAX_CLASS_STEPS, MAX_METHOD_SLOTS, MAX_METHOD_STEPS};
pub use fault::{Algorithm, Failure, Fault, FrameState, JavaError};
pub use hierarchy::Hierarchy;
pub use problem::Problem;
use verifier::Verifier;

/// Verifies the methods of a class, and stops at the first that fails.
pub fn verify<H: Hierarchy>(file: &ClassFile, hierarchy: &mut H) -> Result<(), Failure<H::Error>> {
    Verifier::new(file, hierarchy).run(1).pop().map_or(Ok(()), Err)
}

/// Verifies every method of a class, and gives the first failure of each that has one, in file order.
pub fn failures<H: Hierarchy>(file: &ClassFile, hierarchy: &mut H) -> Vec<Failure<H::Error>> {
    Verifier::new(file, hierarchy).run(usize::MAX)
}
