#![doc = include_str!("../README.md")]
#![warn(missing_docs)]

mod boot;
mod home;
mod launch;
mod library;
mod process;
mod registry;
mod settings;
mod snapshot;

pub use boot::BootError;
pub use home::{FindError, Installation, Origin};
pub use ijen_jni::invocation;
pub use ijen_jni::symbol_names;
pub use ijen_natives::exceptions::evidence;
pub use ijen_natives::loaders::{Assertions, application_loader};
pub use ijen_natives::method_traits::is_hidden;
pub use ijen_os::limits::memory as available_memory;
pub use ijen_service::agents::{Agents, DynamicAgents, NativeAgent};
pub use ijen_service::counters;
pub use launch::{Entry, Program, Query, answer, run_program};
pub use library::{OpenJdk, boot};
pub use process::{report_crashes, shut_down};
pub use settings::Settings;
pub use snapshot::{RecordError, record};
