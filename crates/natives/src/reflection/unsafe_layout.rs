//! The natives of `Unsafe` that give the offsets of fields and elements, and that initialize and instantiate classes.

use ijen_binding::{Bindings, Unused, allocate, intrinsics, natives, nothing_to_do};
use ijen_heap::layout::ARRAY_DATA;
use ijen_regcode::intrinsics::IntrinsicId as Id;
use ijen_runtime::{ClassRef, Context, Exception, FieldRef, Handle, Thread, Thrown, Trigger};

use super::members;

pub(super) const LAYOUT: Bindings = Bindings {
    class: "jdk/internal/misc/Unsafe",
    natives: natives![
        "registerNatives" => nothing_to_do,
        "objectFieldOffset0" => object_field_offset,
        "objectFieldOffset1" => named_field_offset,
        "staticFieldOffset0" => static_field_offset,
        "staticFieldBase0" => static_field_base,
        "arrayBaseOffset0" => array_base_offset,
        "arrayIndexScale0" => array_index_scale,
        "ensureClassInitialized0" => initialize,
        "shouldBeInitialized0" => should_be_initialized,
        "allocateInstance" => allocate_instance,
        "throwException" => throw_exception,
    ],
    intrinsics: intrinsics![
        "ensureClassInitialized0" => |_this: Unused, class: ClassRef| {
            if !class.is_initialized() {
                return None;
            }
        },
        Id::AllocateInstance.signature() => |context: &Context, _this: Unused, class: ClassRef| {
            let is_ready = class.is_initialized() && class.is_concrete() && class != context.core().class;
            if !is_ready {
                return None;
            }
            allocate::unless_watched()?;
            allocate::try_new_object(context, class)?
        },
    ],
};

fn field_of(t: &mut Thread, field: Handle, is_static: bool) -> Result<FieldRef, Thrown> {
    let field = members::reflected_field(t, t.obj(field)).filter(|it| it.is_static() == is_static);
    field.ok_or_else(|| t.raise(Exception::IllegalArgumentException))
}

fn object_field_offset(t: &mut Thread, _: Unused, field: Handle) -> Result<i64, Thrown> {
    Ok(field_of(t, field, false)?.offset() as i64)
}

fn static_field_offset(t: &mut Thread, _: Unused, field: Handle) -> Result<i64, Thrown> {
    Ok(field_of(t, field, true)?.offset() as i64)
}

fn static_field_base(t: &mut Thread, _: Unused, field: Handle) -> Result<ClassRef, Thrown> {
    Ok(field_of(t, field, true)?.holder())
}

fn named_field_offset(t: &mut Thread, _: Unused, class: ClassRef, name: Handle) -> Result<i64, Thrown> {
    let field = class.field_named(&*t.text(t.obj(name)).to_mutf8());
    field.map(|it| it.offset() as i64).ok_or_else(|| t.raise(Exception::InternalError))
}

fn array_base_offset(t: &mut Thread, this: Unused, class: ClassRef) -> Result<i32, Thrown> {
    array_index_scale(t, this, class).map(|_| ARRAY_DATA as i32)
}

fn array_index_scale(t: &mut Thread, _: Unused, class: ClassRef) -> Result<i32, Thrown> {
    // HotSpot means to throw a class that does not exist.
    let shift = class.element_shift();
    Ok(1 << shift.ok_or_else(|| t.throw(Exception::NoClassDefFoundError, "java/lang/InvalidClassException"))?)
}

fn initialize(t: &mut Thread, _: Unused, class: ClassRef) -> Result<(), Thrown> {
    t.initialize(class, Trigger::Reflection)
}

fn should_be_initialized(_: &mut Thread, _: Unused, class: ClassRef) -> Result<bool, Thrown> {
    Ok(!class.is_initialized())
}

fn allocate_instance(t: &mut Thread, _: Unused, class: ClassRef) -> Result<Handle, Thrown> {
    if class.is_primitive() {
        Err(t.raise(Exception::InstantiationException))
    } else if !class.is_concrete() {
        Err(t.throw(Exception::InstantiationException, class))
    } else if class == t.core().class {
        Err(t.throw(Exception::IllegalAccessException, class))
    } else {
        t.new_object(class).inspect(|&made| t.announce(ijen_runtime::Notice::Made(made)))
    }
}

fn throw_exception(t: &mut Thread, _: Unused, throwable: Handle) -> Result<(), Thrown> {
    Err(t.throw_object(t.obj(throwable)))
}
