//! The runtime's side of the heap: allocation, roots, strings and collections.

mod allocate;
mod collect;
mod gc_locker;
mod hash;
mod reach;
mod roots;
mod strings;
mod text;
mod unload;

pub use allocate::MAX_ARRAY_LENGTH;
pub(crate) use gc_locker::GcLocker;
pub use reach::RootKind;
pub(crate) use roots::RootRegistry;
pub use roots::{Global, Root};
pub(crate) use strings::Strings;
pub use text::Text;
