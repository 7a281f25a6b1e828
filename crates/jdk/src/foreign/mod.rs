//! The VM's part of the foreign function API, since release 21.
//!
//! The library lowers each call to primitive values and says where each belongs; the VM only moves them.

mod downcall;
mod moves;
mod upcall;

pub(crate) use downcall::link_to_native;

use crate::binding::Bindings;

#[derive(Default)]
pub(crate) struct State {
    linkers: downcall::Linkers,
    stubs: parking_lot::RwLock<upcall::Stubs>,
}

fn state() -> &'static State {
    &crate::state::jdk().foreign
}

pub(crate) const BINDINGS: &[Bindings] = &[downcall::SUPPORT, downcall::ENTRY_POINT, upcall::LINKER, upcall::STUBS];
