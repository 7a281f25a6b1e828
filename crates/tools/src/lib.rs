#![doc = include_str!("../README.md")]
#![warn(missing_docs)]

pub mod check;
pub mod disassemble;
mod error;
pub mod flow;
pub mod inspect;
pub mod jars;
mod offline;
pub mod report;
mod target;
pub mod verify;

pub use disassemble::Line;
pub use error::Error;
pub use report::{Report, TextWriter, printable};
pub use target::Scope;
