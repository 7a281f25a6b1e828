#![doc = include_str!("../README.md")]
#![warn(missing_docs)]

pub mod agents;
pub mod attach;
mod commands;
pub mod counters;
pub mod figures;
pub mod heap_dump;
mod java;
pub mod jmx_agent;
mod logs;
pub mod management;
mod monitor;
mod process;
pub mod recorder;

pub use commands::{print_threads, start_recordings};
pub use logs::set_verbose;
pub use monitor::start;
