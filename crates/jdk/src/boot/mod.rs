//! Starting the class library, in the order that it expects.

mod phases;
mod properties;

use ijen_binding::Bindings;

pub use self::phases::BootError;
pub(crate) use self::phases::{FIRST_PHASE, finish, make_boot_layer, run_steps, start_core};

pub(crate) const BINDINGS: &[Bindings] = &[properties::RAW_PROPERTIES];
