//! The tables that a runtime owns. They know nothing of threads.

mod archived;
mod cache;
mod core_classes;
mod gc_locker;
mod roots;
pub(crate) mod strings;

pub(crate) use archived::ArchivedClasses;
pub(crate) use cache::Cache;
pub use core_classes::CoreClasses;
pub(crate) use gc_locker::GcLocker;
pub(crate) use roots::{GlobalCell, RootRegistry};
