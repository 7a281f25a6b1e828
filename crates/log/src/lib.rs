//! The logs of `-Xlog`, in the syntax and the layout of HotSpot's unified logging.
//!
//! A [`Command`] says which [`Topic`]s go to which output. A process has one set of outputs.
//!
//! ```
//! use ijen_log::{Command, Level, Topic};
//!
//! Command::parse("gc*=debug:stderr:uptime".as_ref())?.apply()?;
//! assert!(Topic::GC_HEAP.is_on(Level::Info) && !Topic::SAFEPOINT.is_on(Level::Info));
//! # Ok::<(), ijen_log::LogError>(())
//! ```
#![forbid(unsafe_code)]
#![warn(missing_docs)]

mod command;
mod date;
mod decorators;
mod file;
mod outputs;
mod topic;

pub use command::{Command, LogError, help};
pub use date::local_date;
pub use decorators::set_start;
pub use outputs::{describe_outputs, rotate_files};
pub use topic::{Level, Topic};
