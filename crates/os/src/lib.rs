#![doc = include_str!("../README.md")]
#![warn(missing_docs)]

pub mod allocator;
mod cgroup;
pub mod clock;
pub mod executable;
pub mod fault;
pub mod file;
pub mod float;
pub mod library;
pub mod limits;
pub mod mapping;
pub mod memory;
pub mod process;
pub mod signal;
pub mod thread;
