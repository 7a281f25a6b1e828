//! Mirrors, loaders, modules and reflection.
#![allow(unused)]

use ijen_classfile::*;
use ijen_loader::{ClassPath, SourceError};
use ijen_runtime::*;

#[derive(Default)]
pub(crate) struct State {}

pub(crate) const BINDINGS: &[crate::binding::Bindings] = &[];
pub(crate) const HIDDEN_FIELDS: &[(&str, &[HiddenField])] = &[];

pub(crate) fn find_boot_class(runtime: &Runtime, name: JavaStr<'_>) -> Result<Option<BootClass>, SourceError> {
    unimplemented!()
}

pub(crate) fn load_class(t: &mut Thread, loader: LoaderRef, name: JavaStr<'_>) -> Result<Option<ClassRef>, Thrown> {
    unimplemented!()
}

pub(crate) fn fill_mirror(t: &mut Thread, class: ClassRef, protection_domain: Option<Handle>) -> Result<(), Thrown> {
    unimplemented!()
}

pub(crate) fn add_class(t: &mut Thread, loader: Handle, class: ClassRef) -> Result<(), Thrown> {
    unimplemented!()
}

pub(crate) fn unnamed_module_name(context: &Context, loader: LoaderRef) -> String {
    unimplemented!()
}

/// Sets the path of `-Xbootclasspath/a`, before boot.
pub(crate) fn append_to_boot_path(path: ClassPath) {
    unimplemented!()
}

/// The record of a `ClassLoader`, made at first use; null is the boot loader.
pub(crate) fn loader_of(context: &Context, loader: Option<Obj<'_>>) -> LoaderRef {
    unimplemented!()
}

/// The protection domain of a class.
pub(crate) fn protection_domain(context: &Context, class: ClassRef) -> Option<Handle> {
    unimplemented!()
}

/// Makes the `Method` or `Constructor` for a method.
pub(crate) fn reflect_method(t: &mut Thread, method: MethodRef) -> Result<Handle, Thrown> {
    unimplemented!()
}

/// Makes the `Field` for a field.
pub(crate) fn reflect_field(t: &mut Thread, field: FieldRef) -> Result<Handle, Thrown> {
    unimplemented!()
}

/// The method behind a `Method` or `Constructor`; `None` for any other object.
pub(crate) fn reflected_method(context: &Context, executable: Obj<'_>) -> Option<MethodRef> {
    unimplemented!()
}

/// The field behind a `Field`; `None` for any other object.
pub(crate) fn reflected_field(context: &Context, field: Obj<'_>) -> Option<FieldRef> {
    unimplemented!()
}

/// Whether reflection and method handles must refuse to write a final field.
pub(crate) fn is_trusted_final(field: FieldRef) -> bool {
    unimplemented!()
}

/// Boxes a value of type `kind`; a reference stays as it is, and `void` is null.
pub(crate) fn boxed(t: &mut Thread, kind: BasicType, value: Value) -> Result<Option<Handle>, Thrown> {
    unimplemented!()
}

/// The type and value inside a box; `None` for any other object.
pub(crate) fn unboxed(context: &Context, object: Obj<'_>) -> Option<(BasicType, Value)> {
    unimplemented!()
}
