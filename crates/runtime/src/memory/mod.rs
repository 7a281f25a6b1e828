//! The runtime's side of the heap: allocation, roots, strings and collections.

mod allocate;
mod collect;
mod cycle;
mod fields;
mod hash;
mod pins;
mod root_kinds;
mod roots;
mod strings;
mod unload;

pub use allocate::MAX_ARRAY_LENGTH;
pub use root_kinds::RootKind;
