#![doc = include_str!("../README.md")]
#![warn(missing_docs)]

pub mod exceptions;
pub mod loaders;
pub mod method_traits;
pub mod modules;
mod objects;
pub mod references;
pub mod reflection;
pub mod stack_walk;
pub mod system;
pub mod threads;

use ijen_binding::Bindings;
use ijen_runtime::HiddenField;

/// The natives and intrinsics of each subject.
pub const BINDINGS: &[&[Bindings]] = &[
    reflection::BINDINGS,
    loaders::BINDINGS,
    modules::BINDINGS,
    threads::BINDINGS,
    stack_walk::BINDINGS,
    exceptions::BINDINGS,
    references::BINDINGS,
    system::BINDINGS,
];

/// For each subject, the classes to which it adds fields, with those fields.
pub const HIDDEN_FIELDS: &[&[(&str, &[HiddenField])]] = &[
    reflection::HIDDEN_FIELDS,
    loaders::HIDDEN_FIELDS,
    modules::HIDDEN_FIELDS,
    threads::HIDDEN_FIELDS,
    stack_walk::HIDDEN_FIELDS,
];
