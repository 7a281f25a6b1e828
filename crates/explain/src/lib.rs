#![doc = include_str!("../README.md")]
#![warn(missing_docs)]

pub mod account;
pub mod check;
pub mod diagnose;
mod disassemble;
mod error;
pub mod inspect;
mod report;
mod target;
pub mod verify;
mod world;

pub use disassemble::Line;
pub use error::Error;
pub use report::{Page, Report, printable};
pub use target::Scope;
