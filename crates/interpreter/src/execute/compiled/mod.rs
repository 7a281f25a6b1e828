//! Compiled code, as the interpreter meets it: entering it, being called by it, and taking over from it.

mod activation;
mod deoptimize;
mod entry;
mod foreign;
mod runtime;
pub(crate) mod stubs;
mod unwind;

pub(crate) use activation::Activation;
pub(crate) use entry::{EnterLoop, EnterMethod, resume_activation};
