//! The fields of `Class` objects that the VM fills.

use ijen_binding::{KnownField, Reference};
use ijen_classfile::{ClassFlags, JavaStr};
use ijen_heap::Obj;
use ijen_runtime::{ClassRef, Context, Exception, Handle, Thread, Thrown};

use super::nesting;
use crate::objects::CLASS;
use crate::{loaders, modules};

static CLASS_LOADER: KnownField<Reference> = KnownField::new(CLASS, "classLoader");
static COMPONENT_TYPE: KnownField<Reference> = KnownField::new(CLASS, "componentType");
static MODIFIERS: KnownField<u16> = KnownField::new(CLASS, "modifiers");
static PRIMITIVE: KnownField<bool> = KnownField::new(CLASS, "primitive");

/// Fills the fields of a new `Class` object, before any program can see it.
pub(super) fn fill_mirror(t: &mut Thread, class: ClassRef, protection_domain: Option<Handle>) -> Result<(), Thrown> {
    // Every way of defining a class passes here, also those that give no name beforehand.
    if !loaders::may_define(t, class.loader(), class.package()) {
        let loader = class.loader();
        let package = JavaStr(class.package()).dotted();
        let message = format!("Class loader (instance of): {loader} tried to load prohibited package name: {package}");
        return Err(t.throw(Exception::SecurityException, message));
    }
    let mirror = t.mirror(class);
    CLASS_LOADER.set(t, mirror, class.loader().object(t));
    MODIFIERS.set(t, mirror, source_modifiers(class).bits());
    if let Some(domain) = protection_domain {
        loaders::DOMAIN_OF_CLASS.set(t, mirror, Some(t.obj(domain)));
    }
    if let Some(component) = class.component() {
        COMPONENT_TYPE.set(t, mirror, Some(t.mirror(component)));
    }
    if class.is_primitive() && PRIMITIVE.find(t).is_some() {
        PRIMITIVE.set(t, mirror, true);
    }
    modules::assign_module(t, class);
    Ok(())
}

/// What `Class.getModifiers` returns.
#[inline]
pub(super) fn modifiers(context: &Context, mirror: Obj<'_>) -> u16 {
    MODIFIERS.get(context, mirror)
}

/// The flags of the class file, where a `Synthetic` attribute counts as the flag (JVMS §4.7.8).
pub(super) fn access_flags(class: ClassRef) -> ClassFlags {
    match class.file() {
        Some(file) if file.has_synthetic_attribute(file) => class.flags() | ClassFlags::SYNTHETIC,
        _ => class.flags(),
    }
}

/// The modifiers that a class has in source code, which for a nested class are in `InnerClasses`.
pub fn source_modifiers(class: ClassRef) -> ClassFlags {
    if let Some(component) = class.component() {
        let access = ClassFlags::PUBLIC | ClassFlags::PROTECTED | ClassFlags::PRIVATE;
        return (source_modifiers(component) & access) | ClassFlags::ABSTRACT | ClassFlags::FINAL;
    }
    nesting::own_entry(&class).map_or_else(|| access_flags(class), |entry| entry.flags) - ClassFlags::SUPER
}
