//! `java.lang.reflect.Array`.

use ijen_binding::{Bindings, Returned, allocate, intrinsics, natives};
use ijen_classfile::BasicType;
use ijen_heap::layout::ARRAY_DATA;
use ijen_regcode::intrinsics::IntrinsicId as Id;
use ijen_runtime::{ClassRef, Context, Exception, Handle, Obj, SlotValue, Thread, Thrown, Value};

use super::boxes::{boxed, throw_mismatch, unboxed_as, widened};

/// The most dimensions that an array type may have (JVMS §4.3.2).
const MAX_DIMENSIONS: usize = 255;

pub(super) const ARRAY: Bindings = Bindings {
    class: "java/lang/reflect/Array",
    natives: natives![
        "getLength" => length,
        "get" => get,
        "getBoolean" => get_primitive::<bool>,
        "getByte" => get_primitive::<i8>,
        "getChar" => get_primitive::<u16>,
        "getShort" => get_primitive::<i16>,
        "getInt" => get_primitive::<i32>,
        "getLong" => get_primitive::<i64>,
        "getFloat" => get_primitive::<f32>,
        "getDouble" => get_primitive::<f64>,
        "set" => set,
        "setBoolean" => set_primitive::<bool>,
        "setByte" => set_primitive::<i8>,
        "setChar" => set_primitive::<u16>,
        "setShort" => set_primitive::<i16>,
        "setInt" => set_primitive::<i32>,
        "setLong" => set_primitive::<i64>,
        "setFloat" => set_primitive::<f32>,
        "setDouble" => set_primitive::<f64>,
        "newArray" => new_array,
        "multiNewArray" => new_multi_array,
    ],
    intrinsics: intrinsics![
        Id::ArrayLength.signature() => |context: &Context, array: Obj| {
            context.class_of(array).is_array().then(|| array.len())?
        },
        "get" => |context: &Context, array: Obj, index: usize| {
            let component = context.class_of(array).component()?;
            (!component.is_primitive() && index < array.len()).then(|| array.ref_element(index))?
        },
        "set" => |context: &Context, array: Obj, index: usize, element: Option<Obj>| {
            let component = context.class_of(array).component()?;
            let fits = !component.is_primitive() && element.is_none_or(|it| context.is_instance(it, component));
            // SAFETY: the element's type has been checked.
            (fits && index < array.len()).then(|| unsafe { array.set_ref_element(index, element) })?
        },
        "newArray" => |context: &Context, component: ClassRef, length: usize| {
            allocate::unless_watched()?;
            allocate::try_new_array(context, component.existing_array_class()?, length as u32)?
        },
    ],
};

fn component_of(t: &mut Thread, array: Handle) -> Result<ClassRef, Thrown> {
    let component = t.class_of(t.obj(array)).component();
    component.ok_or_else(|| t.throw(Exception::IllegalArgumentException, "Argument is not an array"))
}

fn primitive_component_of(t: &mut Thread, array: Handle) -> Result<BasicType, Thrown> {
    match component_of(t, array)?.basic_type() {
        BasicType::Reference => {
            Err(t.throw(Exception::IllegalArgumentException, "Argument is not an array of primitive type"))
        }
        kind => Ok(kind),
    }
}

/// The byte offset of an element of what is known to be an array.
fn offset_of(t: &mut Thread, array: Handle, index: i32) -> Result<usize, Thrown> {
    let array = t.obj(array);
    match (usize::try_from(index), t.class_of(array).element_shift()) {
        (Ok(index), Some(shift)) if index < array.len() => Ok(ARRAY_DATA + (index << shift)),
        _ => Err(t.raise(Exception::ArrayIndexOutOfBoundsException)),
    }
}

fn length(t: &mut Thread, array: Handle) -> Result<i32, Thrown> {
    component_of(t, array).map(|_| t.obj(array).len() as i32)
}

fn get(t: &mut Thread, array: Handle, index: i32) -> Result<Option<Handle>, Thrown> {
    let kind = component_of(t, array)?.basic_type();
    let offset = offset_of(t, array, index)?;
    boxed(t, kind, Value::load(t, t.obj(array), offset, kind))
}

fn get_primitive<T: Returned + SlotValue>(t: &mut Thread, array: Handle, index: i32) -> Result<T, Thrown> {
    let kind = primitive_component_of(t, array)?;
    let offset = offset_of(t, array, index)?;
    let value = widened(kind, Value::load(t, t.obj(array), offset, kind), T::KIND).ok_or_else(|| throw_mismatch(t))?;
    Ok(value.to_slot(t).get())
}

fn set(t: &mut Thread, array: Handle, index: i32, element: Option<Handle>) -> Result<(), Thrown> {
    let component = component_of(t, array)?;
    if component.is_primitive() && element.is_none() {
        return Err(t.raise(Exception::IllegalArgumentException));
    }
    let kind = component.basic_type();
    let offset = offset_of(t, array, index)?;
    let value = match element.map(|element| t.obj(element)) {
        Some(object) if component.is_primitive() => unboxed_as(t, object, kind).ok_or_else(|| throw_mismatch(t))?,
        Some(object) if !t.is_instance(object, component) => {
            return Err(t.throw(Exception::IllegalArgumentException, "array element type mismatch"));
        }
        _ => element.into(),
    };
    // SAFETY: the index and the value's type have been checked.
    unsafe { value.store(t, t.obj(array), offset, kind) };
    Ok(())
}

fn set_primitive<T: Returned + SlotValue>(t: &mut Thread, array: Handle, index: i32, value: T) -> Result<(), Thrown> {
    let kind = primitive_component_of(t, array)?;
    let offset = offset_of(t, array, index)?;
    let value = widened(T::KIND, Value::primitive(T::KIND, value.to_slot()), kind).ok_or_else(|| throw_mismatch(t))?;
    // SAFETY: the index and the value's type have been checked.
    unsafe { value.store(t, t.obj(array), offset, kind) };
    Ok(())
}

fn new_array(t: &mut Thread, component: ClassRef, length: i32) -> Result<Handle, Thrown> {
    new_nested(t, component, &[length])
}

fn new_multi_array(t: &mut Thread, element: ClassRef, lengths: Handle) -> Result<Handle, Thrown> {
    if !(1..=MAX_DIMENSIONS).contains(&t.obj(lengths).len()) {
        return Err(t.raise(Exception::IllegalArgumentException));
    }
    let lengths = t.obj(lengths).to_vec();
    new_nested(t, element, &lengths)
}

fn new_nested(t: &mut Thread, element: ClassRef, lengths: &[i32]) -> Result<Handle, Thrown> {
    // A negative length is reported before an impossible type.
    if let Some(negative) = lengths.iter().find(|&&length| length < 0) {
        return Err(t.throw(Exception::NegativeArraySizeException, negative));
    }
    let class = lengths.iter().try_fold(element, |class, _| t.array_class(class))?;
    t.new_multi_array(class, lengths).inspect(|&made| t.announce(ijen_runtime::Notice::Made(made)))
}
