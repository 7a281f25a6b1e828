//! The tables that a runtime owns. They are plain data structures, and the runtime gives none of them out.
#![forbid(unsafe_code)]

mod archived;
mod cache;
mod collections;
mod config;
mod core_classes;
mod dependencies;
mod locks;
mod pins;
mod roots;
pub mod strings;
mod waits;

pub use archived::ArchivedClasses;
pub use cache::Cache;
pub use collections::{Cause, Collections, Safepoint};
pub use config::{Config, Verification};
pub use core_classes::CoreClasses;
pub use dependencies::{CodePart, Dependencies, Dependent, PendingAssumptions};
pub use locks::{HeldLock, LockOwner, LockStack};
pub use pins::Pins;
pub use roots::{GlobalCell, RootRegistry};
pub use waits::{ThreadStatus, Wait, WaitCounts, Waits};
