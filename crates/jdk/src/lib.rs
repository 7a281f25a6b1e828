//! Plugs the runtime into an installed OpenJDK: its boot sequence, the natives that it leaves to the VM, and JNI.
#![warn(missing_docs)]

mod agents;
mod binding;
mod classes;
mod direct_buffer;
mod execution;
mod foreign;
mod invoke;
mod jni;
mod known;
mod library;
mod management;
mod primitives;
mod state;

pub use agents::{Agents, DynamicAgents};
pub use classes::{Assertions, application_loader};
pub use execution::*;
pub use library::OpenJdk;
