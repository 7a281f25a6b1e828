//! The one table of the VM's options, and the values that its `-XX:` flags have in a run.
//!
//! To honour a flag, move its row of `table.txt` to an `honoured` group, and read it from [`Flags`] where it matters.
#![forbid(unsafe_code)]
#![warn(missing_docs)]

mod flags;
mod print;
pub mod table;
mod value;

pub use flags::{FlagError, Flags, Origin};
pub use table::{Category, Effect, Flag};
pub use value::{Type, Value, parse_size};
