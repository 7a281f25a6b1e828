//! The VM's part of the foreign function API, since release 21.
//!
//! The library lowers each call to primitive values and says where each belongs; the VM only moves them.

mod downcall;
mod moves;
mod upcall;

use ijen_binding::Bindings;

pub use downcall::{direct_downcall, link_to_native};

/// The natives of the foreign function API.
pub const BINDINGS: &[Bindings] = &[downcall::SUPPORT, downcall::ENTRY_POINT, upcall::LINKER, upcall::STUBS];
