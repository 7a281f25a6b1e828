#![doc = include_str!("../README.md")]
#![warn(missing_docs)]

mod arguments;
mod cache;
mod events;
mod java;
mod notes;
mod options;
mod vm;

pub use arguments::{ArgumentError, Arguments, CLASS_PATH, words};
pub use cache::{Cache, CacheEntry, StoreError, Variant};
pub use events::{ClassView, Event, Observer, TrustedListener};
pub use ijen_flags::{FlagError, Flags, Origin as FlagOrigin};
pub use ijen_jdk::{
    Agents, Assertions, BootError, DynamicAgents, Entry, FindError, Installation, Origin, Program, Query, RecordError,
    report_crashes,
};
pub use ijen_loader::expand_wildcards;
pub use ijen_runtime::{Snapshot, StartError, StartupAllocator, Verification};
pub use java::{Exception, FromValue, Java, Object, Value};
pub use options::{HeapLimit, ModuleOption, NoteSource, Options, SnapshotSource};
pub use vm::{Error, Vm};
