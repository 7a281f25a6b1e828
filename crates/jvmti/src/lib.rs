#![doc = include_str!("../README.md")]
#![warn(missing_docs)]

mod agents;
mod allocations;
mod debugger;
mod deferred;
mod environment;
mod error;
mod events;
mod functions;
mod ids;
mod listener;
mod natives;
mod pointers;
mod stacks;
mod state;
mod suspension;
mod table;
mod tags;
mod threads;
mod walk;

pub use agents::{end, go_live, load, request_dump, start, start_early, with_agents_properties};
pub use natives::BINDINGS;
