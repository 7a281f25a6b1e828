#![doc = include_str!("../README.md")]
#![warn(missing_docs)]

mod agents;
mod debugger;
mod environment;
mod error;
mod events;
mod functions;
mod ids;
mod listener;
mod pointers;
mod stacks;
mod state;
mod suspension;
mod table;
mod tags;
mod threads;
mod walk;

pub use agents::{end, go_live, load, request_dump, start, with_agents_properties};
pub use listener::native;
