#![doc = include_str!("../README.md")]
#![warn(missing_docs)]

mod arguments;
mod cache;
mod events;
mod hosted;
mod java;
mod options;
mod store;
mod unwind;
mod vm;

pub use arguments::{ArgumentError, Arguments, CLASS_PATH, options_in_variable, with_environment, words};
pub use cache::{Cache, Snapshot, Variant};
pub use events::{ClassView, Event, Observer, TrustedListener};
pub use hosted::boot_hosted;
pub use ijen_archive::{CacheEntry, CacheFolder};
pub use ijen_flags::{FlagError, Flags, Origin as FlagOrigin};
pub use ijen_jdk::invocation;
pub use ijen_jdk::{
    Agents, Assertions, BootError, DynamicAgents, Entry, FindError, Installation, NativeAgent, Origin, Program, Query,
    RecordError, report_crashes,
};
pub use ijen_loader::expand_wildcards;
pub use ijen_log::Command as LogCommand;
pub use ijen_os::allocator::StartupAllocator;
pub use ijen_runtime::StartError;
pub use java::{Exception, FromValue, Java, Object, Value};
pub use options::{CacheSource, HeapLimit, ModuleOption, Options, SnapshotSource, Unverified, Verification};
pub use store::StoreError;
pub use vm::{Error, Vm};
