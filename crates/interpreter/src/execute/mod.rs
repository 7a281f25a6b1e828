//! The handlers: the fast path of each instruction. Whatever may collect, block or throw is in [`slow`].
//!
//! A handler is generic over where its operands are, and over what follows it, so that each meaning is written once.

pub(crate) mod arithmetic;
pub(crate) mod arrays;
pub(crate) mod calls;
pub(crate) mod compiled;
pub(crate) mod control;
mod dispatch;
pub(crate) mod fields;
mod machine;
pub(crate) mod monitors;
pub(crate) mod objects;
pub(crate) mod operands;
pub(crate) mod sampling;
pub(crate) mod slow;

pub(crate) use dispatch::{
    Continuation, Dispatch, Exit, Handler, Operation, Resume, SlowPath, exit_instruction, exit_to_compiled, handler,
    run, run_from,
};
pub(crate) use machine::{Ip, Machine, Object};
