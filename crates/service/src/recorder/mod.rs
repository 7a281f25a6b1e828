//! The VM's side of Flight Recorder.
//!
//! The library keeps the recordings and their settings, instruments event classes and encodes their events. The VM adds
//! events of its own, gives ids to stacks, classes and threads, and writes the chunks. Nothing here runs until the
//! library asks for it, except that event classes get their members.

mod constants;
mod event_classes;
mod events;
mod logging;
mod natives;
mod output;
mod periodic;
mod sampler;
mod settings;
mod stacks;
mod state;
mod writers;

use ijen_binding::Bindings;

pub use self::event_classes::{add_members, before_initializer};

/// The natives of `jdk.jfr`.
pub const BINDINGS: &[Bindings] = &[natives::JVM];
