#![doc = include_str!("../README.md")]
#![warn(missing_docs)]

pub mod agents;
pub mod management;
