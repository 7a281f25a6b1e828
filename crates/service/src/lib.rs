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

pub use commands::print_threads;
pub use monitor::start;
