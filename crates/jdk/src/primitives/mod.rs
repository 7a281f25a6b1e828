//! Natives and intrinsics on plain objects, arrays, numbers and raw memory.
#![allow(unused)]

use ijen_classfile::*;
use ijen_loader::{ClassPath, SourceError};
use ijen_runtime::*;

#[derive(Default)]
pub(crate) struct State {}

pub(crate) const BINDINGS: &[crate::binding::Bindings] = &[];
