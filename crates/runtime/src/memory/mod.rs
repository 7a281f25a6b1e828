//! The runtime's side of the heap: allocation, roots, strings and collections.

mod allocate;
mod collect;
mod fields;
mod gc_locker;
mod hash;
mod root_kinds;
mod strings;
mod unload;

pub use allocate::MAX_ARRAY_LENGTH;
pub use root_kinds::RootKind;
