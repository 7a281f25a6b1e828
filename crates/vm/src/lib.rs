#![doc = include_str!("../README.md")]
#![forbid(unsafe_code)]
#![warn(missing_docs)]

mod arguments;
mod cache;
mod java;
mod notes;
mod options;
mod vm;

pub use arguments::{ArgumentError, Arguments, CLASS_PATH, words};
pub use cache::{Cache, CacheEntry, StoreError, Variant};
pub use ijen_flags::{FlagError, Flags, Origin as FlagOrigin};
pub use ijen_jdk::{
    Agents, Assertions, BootError, DynamicAgents, Entry, FindError, Installation, Origin, Program, Query, RecordError,
    report_crashes,
};
pub use ijen_loader::expand_wildcards;
pub use ijen_runtime::{Event, Observer, Snapshot, StartError, StartupAllocator, Verification, Witness};
pub use java::{Exception, FromValue, Java, Object, Value};
pub use options::{HeapLimit, ModuleOption, NoteSource, Options, SnapshotSource};
pub use vm::{Error, Vm};
