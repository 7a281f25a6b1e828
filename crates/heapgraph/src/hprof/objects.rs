//! The instances and arrays of a dump.

use std::io;
use std::ops::Range;

use ijen_classfile::BasicType;
use ijen_runtime::{ClassRef, Context, Obj};

use super::classes::{dumped_class, own_fields};
use super::output::{BLOCK, Output};
use super::{ID_SIZE, NO_TRACE, id_of, size_in_dump, type_code};
use crate::LiveObjects;

const INSTANCE_DUMP: u8 = 0x21;
const OBJECT_ARRAY_DUMP: u8 = 0x22;
const PRIMITIVE_ARRAY_DUMP: u8 = 0x23;
/// Arrays are written this many elements at a time.
const SLICE: usize = BLOCK / 16 / ID_SIZE;

/// Where a field is, and its type.
#[derive(Clone, Copy)]
pub(super) struct Slot {
    pub offset: usize,
    pub kind: BasicType,
}

/// What is the same for all objects of a class.
struct Layout {
    class_id: u64,
    element: Option<BasicType>,
    /// The class's own fields, then those of each superclass.
    fields: Vec<Slot>,
    size: u32,
}

impl Layout {
    fn of(context: &Context, class: ClassRef) -> Self {
        let fields: Vec<_> = class.superclasses().flat_map(own_fields).map(|(_, slot)| slot).collect();
        Self {
            class_id: id_of(Some(context.mirror(class))),
            element: class.component().map(|component| component.basic_type()),
            size: fields.iter().map(|slot| size_in_dump(slot.kind) as u32).sum(),
            fields,
        }
    }
}

/// # Safety
/// The object has such a field.
#[inline(always)]
pub(super) unsafe fn write_field(out: &mut Output<'_>, object: Obj<'_>, Slot { offset, kind }: Slot) {
    // SAFETY: the caller's promise.
    unsafe {
        match kind {
            BasicType::Reference => out.u64(id_of(object.get_ref_unchecked(offset))),
            BasicType::Long | BasicType::Double => out.u64(object.get_unchecked(offset)),
            BasicType::Int | BasicType::Float => out.u32(object.get_unchecked(offset)),
            BasicType::Char | BasicType::Short => out.u16(object.get_unchecked(offset)),
            BasicType::Boolean | BasicType::Byte | BasicType::Void => out.u8(object.get_unchecked(offset)),
        }
    }
}

pub(super) fn write_all(out: &mut Output<'_>, objects: &LiveObjects<'_>) -> io::Result<()> {
    let context = objects.context;
    let mut layouts = Vec::new();
    objects.try_for_each(|object| {
        if dumped_class(context, object).is_some() {
            return Ok(());
        }
        let id = object.class_id().0 as usize;
        if id >= layouts.len() {
            layouts.resize_with(id + 1, || None);
        }
        let layout = layouts[id].get_or_insert_with(|| Layout::of(context, context.class_of(object)));
        if let Some(element) = layout.element {
            return write_array(out, object, layout.class_id, element);
        }
        out.start_item(INSTANCE_DUMP)?;
        out.u64(id_of(Some(object)));
        out.u32(NO_TRACE);
        out.u64(layout.class_id);
        out.u32(layout.size);
        for &slot in &layout.fields {
            // SAFETY: the layout is that of the object's class.
            unsafe { write_field(out, object, slot) };
        }
        Ok(())
    })
}

fn write_array(out: &mut Output<'_>, array: Obj<'_>, class_id: u64, element: BasicType) -> io::Result<()> {
    let is_primitive = element != BasicType::Reference;
    let tag = if is_primitive { PRIMITIVE_ARRAY_DUMP } else { OBJECT_ARRAY_DUMP };
    let header = 1 + ID_SIZE + 8 + if is_primitive { 1 } else { ID_SIZE };
    // A segment's length has 32 bits, so a longer array is cut short, as on HotSpot.
    let length = array.len().min((u32::MAX as usize - header) / size_in_dump(element));
    let is_large = length > SLICE;
    if is_large {
        out.start_large_item(tag, (header + length * size_in_dump(element)) as u32);
    } else {
        out.start_item(tag)?;
    }
    out.u64(id_of(Some(array)));
    out.u32(NO_TRACE);
    out.u32(length as u32);
    if is_primitive {
        out.u8(type_code(element));
    } else {
        out.u64(class_id);
    }
    for first in (0..length).step_by(SLICE) {
        // SAFETY: the element type is that of the array's class.
        unsafe { write_elements(out, array, element, first..length.min(first + SLICE)) };
        if is_large {
            out.pass_on_if_full()?;
        }
    }
    Ok(())
}

/// # Safety
/// The array has elements of this type.
#[inline]
unsafe fn write_elements(out: &mut Output<'_>, array: Obj<'_>, element: BasicType, range: Range<usize>) {
    // SAFETY: the caller's promise. Only native code can write meanwhile, and any value is valid.
    unsafe {
        match element {
            BasicType::Reference => out.extend(range.flat_map(|it| id_of(array.ref_element(it)).to_be_bytes())),
            BasicType::Long | BasicType::Double => {
                out.extend(array.elements::<u64>()[range].iter().flat_map(|it| it.to_be_bytes()));
            }
            BasicType::Int | BasicType::Float => {
                out.extend(array.elements::<u32>()[range].iter().flat_map(|it| it.to_be_bytes()));
            }
            BasicType::Char | BasicType::Short => {
                out.extend(array.elements::<u16>()[range].iter().flat_map(|it| it.to_be_bytes()));
            }
            BasicType::Boolean | BasicType::Byte | BasicType::Void => out.bytes(&array.elements::<u8>()[range]),
        }
    }
}
