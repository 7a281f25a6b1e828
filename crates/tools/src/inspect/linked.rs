//! The run-time form of a class: its loader and module, its field layout, and its dispatch tables.

use ijen_classfile::BasicType;
use ijen_runtime::{ClassRef, FieldRef, MethodRef, Thread};
use serde::Serialize;

use super::{Inspection, registers};
use crate::offline::try_catch;

/// A class as the VM holds it.
#[derive(Debug, Serialize)]
pub struct Linked {
    /// Its defining loader.
    pub loader: String,
    /// Its module, unless that is unnamed.
    pub module: Option<String>,
    /// The size of an instance in bytes, with header and padding; none for an interface.
    pub instance_size: Option<u32>,
    /// The fields of an instance, inherited and hidden ones too, by offset.
    pub instance_fields: Vec<FieldLayout>,
    /// Its static fields, by their offset in its `Class` object.
    pub static_fields: Vec<FieldLayout>,
    /// A slot for each virtual method that it or a superclass declares.
    pub vtable: Vec<TableSlot>,
    /// A table for each superinterface that has methods.
    pub itables: Vec<Itable>,
}

/// A field and its position in the layout.
#[derive(Debug, Serialize)]
pub struct FieldLayout {
    /// Its offset in bytes.
    pub offset: usize,
    /// Its size in bytes.
    pub size: usize,
    /// Its type.
    pub r#type: String,
    /// The class that declares it.
    pub class: String,
    /// Its name.
    pub name: String,
    /// Whether the VM added it.
    pub hidden: bool,
}

/// The slots for one interface.
#[derive(Debug, Serialize)]
pub struct Itable {
    /// The interface.
    pub interface: String,
    /// A slot for each of its instance methods.
    pub slots: Vec<TableSlot>,
}

/// What a call of one method runs on an instance of the class (JVMS §5.4.6).
#[derive(Debug, Serialize)]
pub struct TableSlot {
    /// The index in the class's dispatch table, where the itables follow the vtable.
    pub slot: usize,
    /// The name and descriptor of the method.
    pub method: String,
    /// The class whose declaration the slot belongs to.
    pub declared_by: String,
    /// The class whose method runs. There is none if the method is abstract, and several if defaults conflict.
    pub selected: Vec<String>,
}

/// Adds the run-time form of a loaded class to `inspection`, and links the class. The error says why linking failed.
pub fn add(t: &mut Thread, class: ClassRef, inspection: &mut Inspection) -> Result<(), String> {
    let runtime = t.runtime();
    let module = runtime.module_of(class);
    let superclasses: Vec<_> = class.superclasses().filter(|_| !class.is_interface()).collect();
    let instance_fields = superclasses.iter().flat_map(|&holder| {
        let hidden = holder.hidden_fields().map(move |(field, offset)| FieldLayout {
            offset,
            size: size_of(field.kind),
            r#type: field.kind.to_string(),
            class: holder.to_string(),
            name: field.name.to_owned(),
            hidden: true,
        });
        holder.fields().filter(|field| !field.is_static()).map(field_layout).chain(hidden).collect::<Vec<_>>()
    });
    let itables = class.all_interfaces().iter().filter(|_| !class.is_interface());
    let itables = itables.map(|&interface| Itable { interface: interface.to_string(), slots: slots(class, interface) });
    inspection.linked = Some(Linked {
        loader: class.loader().to_string().trim_matches('\'').to_owned(),
        module: runtime.modules().read().get(module).name().map(str::to_owned),
        instance_size: (!class.is_interface()).then(|| class.instance_size()),
        instance_fields: by_offset(instance_fields),
        static_fields: by_offset(class.fields().filter(|field| field.is_static()).map(field_layout)),
        vtable: superclasses.iter().rev().flat_map(|&holder| slots(class, holder)).collect(),
        itables: itables.filter(|table| !table.slots.is_empty()).collect(),
    });

    try_catch(t, |t| t.link(class)).map_err(|error| error.to_string().lines().next().unwrap_or_default().to_owned())?;
    for (member, method) in inspection.methods.iter_mut().zip(class.methods()) {
        if let Some(body) = &mut member.code {
            body.register_code = registers::listing(method);
        }
    }
    Ok(())
}

fn size_of(kind: BasicType) -> usize {
    if kind == BasicType::Reference { std::mem::size_of::<ijen_runtime::RawRef>() } else { kind.size() }
}

fn field_layout(field: FieldRef) -> FieldLayout {
    FieldLayout {
        offset: field.offset(),
        size: size_of(field.kind()),
        r#type: field.field_type().to_string(),
        class: field.class().to_string(),
        name: field.name().to_string(),
        hidden: false,
    }
}

fn by_offset(fields: impl Iterator<Item = FieldLayout>) -> Vec<FieldLayout> {
    let mut fields: Vec<_> = fields.collect();
    fields.sort_by_key(|field| field.offset);
    fields
}

/// The slots of `class` for the methods that `holder` declares.
fn slots(class: ClassRef, holder: ClassRef) -> Vec<TableSlot> {
    let slot = |method: MethodRef| {
        let runnable = class.selection(method).into_iter().filter(|selected| !selected.is_abstract());
        Some(TableSlot {
            slot: class.table_index(method)?,
            method: format!("{}{}", method.name(), method.descriptor()),
            declared_by: holder.to_string(),
            selected: runnable.map(|selected| selected.class().to_string()).collect(),
        })
    };
    holder.methods().filter_map(slot).collect()
}
