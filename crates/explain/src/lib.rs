#![doc = include_str!("../README.md")]
#![warn(missing_docs)]

pub mod check;
pub mod diagnose;
mod disassemble;
mod error;
pub mod inspect;
mod offline;
mod report;
mod target;
pub mod trace;
pub mod verify;

pub use disassemble::Line;
pub use error::Error;
pub use report::{Report, TextWriter, printable};
pub use target::Scope;
