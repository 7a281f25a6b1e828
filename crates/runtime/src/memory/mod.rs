//! The runtime's side of the heap: allocation, roots, strings and collections.

mod allocate;
mod collect;
mod gc_locker;
mod hash;
mod reach;
mod strings;
mod text;
mod unload;

pub use allocate::MAX_ARRAY_LENGTH;
pub use reach::RootKind;
pub use text::Text;
