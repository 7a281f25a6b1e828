//! The Java Native Interface, and the symbols that the JDK's libraries import.
#![allow(unused)]

use ijen_classfile::*;
use ijen_loader::{ClassPath, SourceError};
use ijen_runtime::*;

#[derive(Default)]
pub(crate) struct State {}

pub(crate) const BINDINGS: &[crate::binding::Bindings] = &[];

/// Looks for a native method in the loaded libraries.
pub(crate) fn bind(t: &mut Thread, method: MethodRef) -> Result<Option<NativeFn>, Thrown> {
    unimplemented!()
}

/// Opens `libjava`, before any Java code runs. The error says what could not be opened, and why.
pub(crate) fn start(runtime: &std::sync::Arc<Runtime>) -> Result<(), String> {
    unimplemented!()
}
