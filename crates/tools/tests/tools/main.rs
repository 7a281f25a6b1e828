//! The tools, on classes that the tests build or compile.

mod check;
mod inspect;
mod support;
mod verify;
