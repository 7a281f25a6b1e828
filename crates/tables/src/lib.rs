//! The tables that a runtime owns. They know nothing of threads, and the runtime gives none of them out.
#![forbid(unsafe_code)]

mod archived;
mod cache;
mod core_classes;
mod gc_locker;
mod roots;
pub mod strings;

pub use archived::ArchivedClasses;
pub use cache::Cache;
pub use core_classes::CoreClasses;
pub use gc_locker::GcLocker;
pub use roots::{GlobalCell, RootRegistry};
