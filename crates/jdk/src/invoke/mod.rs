//! The VM's part of `java.lang.invoke`.
#![allow(unused)]

use ijen_classfile::*;
use ijen_loader::{ClassPath, SourceError};
use ijen_runtime::*;

#[derive(Default)]
pub(crate) struct State {}

pub(crate) const BINDINGS: &[crate::binding::Bindings] = &[];
pub(crate) const HIDDEN_FIELDS: &[(&str, &[HiddenField])] = &[];

pub(crate) fn link_constant(t: &mut Thread, class: ClassRef, constant: DynamicConstant<'_>) -> Result<Value, Thrown> {
    unimplemented!()
}

pub(crate) fn link_call(t: &mut Thread, class: ClassRef, index: u16) -> Result<LinkedCall, Thrown> {
    unimplemented!()
}

pub(crate) fn handle_layout(t: &mut Thread) -> Result<HandleLayout, Thrown> {
    unimplemented!()
}
