//! The classes of a dump.

use std::io;

use ijen_classfile::BasicType;
use ijen_runtime::{ClassRef, Context, Obj};

use super::objects::{Slot, write_field};
use super::output::Output;
use super::{NO_TRACE, Names, id_of, size_in_dump, tag, type_code};
use crate::LiveObjects;

const CLASS_DUMP: u8 = 0x20;

/// A class, with the ids of the names of its fields.
pub(super) struct DumpedClass<'w> {
    class: ClassRef,
    statics: Vec<(u64, Slot)>,
    /// What the mirror's own fields and the VM hold. Without these, readers would take those objects for garbage.
    held: Vec<(u64, Obj<'w>)>,
    fields: Vec<(u64, Slot)>,
}

/// The class that a mirror is dumped as. That of a primitive type or of a redefined class's version is an instance.
#[inline]
pub(super) fn dumped_class(context: &Context, object: Obj<'_>) -> Option<ClassRef> {
    context.mirrored(object).filter(|&class| !class.is_primitive() && class.original() == class)
}

/// The instance fields that a class declares, and those that the VM adds.
pub(super) fn own_fields(class: ClassRef) -> Vec<(Vec<u8>, Slot)> {
    let declared = class.fields().filter(|field| !field.is_static());
    let declared = declared.map(|it| (it.name().to_vec(), Slot { offset: it.offset(), kind: it.kind() }));
    declared.chain(class.hidden_fields().map(|(it, offset)| (it.name.into(), Slot { offset, kind: it.kind }))).collect()
}

/// Writes the names of the classes and of their fields.
pub(super) fn announce<'w>(
    out: &mut Output<'_>,
    objects: &LiveObjects<'w>,
    names: &mut Names,
) -> io::Result<Vec<DumpedClass<'w>>> {
    let context = objects.context;
    let mut mirror_fields = own_fields(context.core().class);
    mirror_fields.retain(|(name, slot)| {
        slot.kind == BasicType::Reference && !matches!(&name[..], b"classLoader" | b"module" | b"componentType")
    });
    let mut classes = Vec::new();
    for &mirror in &objects.mirrors {
        let Some(class) = dumped_class(context, mirror) else { continue };
        // A dot comes only before the suffix of a hidden class.
        let name: Vec<_> = class.name().iter().map(|&byte| if byte == b'.' { b'+' } else { byte }).collect();
        let name = names.id(out, &name)?;
        out.record(tag::LOAD_CLASS, |out| {
            out.u32(class.id().0);
            out.u64(id_of(Some(mirror)));
            out.u32(NO_TRACE);
            out.u64(name);
        })?;
        let mut dumped = DumpedClass { class, statics: Vec::new(), held: Vec::new(), fields: Vec::new() };
        for field in class.held_statics() {
            dumped.statics.push((names.id(out, &field.name())?, Slot { offset: field.offset(), kind: field.kind() }));
        }
        for (name, slot) in &mirror_fields {
            if let Some(object) = mirror.get_ref(slot.offset) {
                dumped.held.push((names.id(out, &[b"<", &name[..], b">"].concat())?, object));
            }
        }
        for object in context.kept_by(class) {
            if !context.mirrored(object).is_some_and(|other| other.is_permanent() || class.is_subtype_of(other)) {
                dumped
                    .held
                    .push((names.id(out, format!("<resolved_reference_{}>", dumped.held.len()).as_bytes())?, object));
            }
        }
        dumped.held.truncate(usize::from(u16::MAX) - dumped.statics.len());
        for (name, slot) in own_fields(class) {
            dumped.fields.push((names.id(out, &name)?, slot));
        }
        classes.push(dumped);
    }
    Ok(classes)
}

pub(super) fn write_all(out: &mut Output<'_>, context: &Context, classes: &[DumpedClass<'_>]) -> io::Result<()> {
    for DumpedClass { class, statics, held, fields } in classes {
        let mirror = context.mirror(*class);
        out.start_item(CLASS_DUMP)?;
        out.u64(id_of(Some(mirror)));
        out.u32(NO_TRACE);
        out.u64(id_of(class.superclass().filter(|_| !class.is_interface()).map(|it| context.mirror(it))));
        out.u64(id_of(class.loader().object(context)));
        // The signers and the protection domain are among what it holds. Two more ids are reserved.
        out.bytes(&[0; 4 * super::ID_SIZE]);
        let all_fields = class.superclasses().flat_map(own_fields);
        out.u32(all_fields.map(|(_, slot)| size_in_dump(slot.kind) as u32).sum());
        let constants = 0;
        out.u16(constants);
        out.u16((statics.len() + held.len()) as u16);
        for &(name, slot) in statics {
            out.u64(name);
            out.u8(type_code(slot.kind));
            // SAFETY: a mirror has the static fields of its class.
            unsafe { write_field(out, mirror, slot) };
        }
        for &(name, object) in held {
            out.u64(name);
            out.u8(type_code(BasicType::Reference));
            out.u64(id_of(Some(object)));
        }
        out.u16(fields.len() as u16);
        for &(name, slot) in fields {
            out.u64(name);
            out.u8(type_code(slot.kind));
        }
    }
    Ok(())
}
