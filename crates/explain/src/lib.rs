#![doc = include_str!("../README.md")]
#![warn(missing_docs)]

pub mod diagnose;
pub mod trace;

pub use ijen_tools::{Error, Line, Report, Scope, TextWriter, check, inspect, printable, verify};
use ijen_tools::{disassemble, report};
