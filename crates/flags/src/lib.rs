//! The one table of the VM's options, and the values that its `-XX:` flags have in a run.
//!
//! To honour a flag, move its row of `table.txt` to an `honoured` group, and read it from [`Flags`] in the code
//! that it affects.
//!
//! ```
//! use ijen_flags::{Flags, Origin};
//!
//! let mut flags = Flags::default();
//! flags.parse("MaxHeapSize=64m".as_ref(), Origin::CommandLine)?;
//! assert_eq!(flags.number("MaxHeapSize"), Some(64 << 20));
//! # Ok::<(), ijen_flags::FlagError>(())
//! ```
#![forbid(unsafe_code)]
#![warn(missing_docs)]

mod flags;
mod print;
pub mod table;
mod value;

pub use flags::{FlagError, Flags, Origin};
pub use table::{Category, Effect, Flag};
pub use value::{Type, Value, parse_size};
