//! Boxing, unboxing and widening, as reflection does them.

use ijen_binding::{KnownClass, KnownField};
use ijen_classfile::BasicType;
use ijen_classfile::BasicType::{Boolean, Byte, Char, Double, Float, Int, Long, Short};
use ijen_runtime::{ClassRef, Context, Exception, Handle, Obj, Slot, Thread, Thrown, Value};

struct Wrapper {
    kind: BasicType,
    name: &'static str,
    class: KnownClass,
    value: KnownField<()>,
}

const fn wrapper(kind: BasicType, class: &'static str) -> Wrapper {
    Wrapper { kind, name: class, class: KnownClass::new(class), value: KnownField::new(class, "value") }
}

/// The wrapper classes, the most common first.
static WRAPPERS: [Wrapper; 8] = [
    wrapper(Int, "java/lang/Integer"),
    wrapper(Long, "java/lang/Long"),
    wrapper(Boolean, "java/lang/Boolean"),
    wrapper(Double, "java/lang/Double"),
    wrapper(Char, "java/lang/Character"),
    wrapper(Float, "java/lang/Float"),
    wrapper(Byte, "java/lang/Byte"),
    wrapper(Short, "java/lang/Short"),
];

/// The name of the class that boxes a primitive type other than `void`.
pub fn wrapper_name(kind: BasicType) -> &'static str {
    WRAPPERS.iter().find(|wrapper| wrapper.kind == kind).expect("a primitive type").name
}

/// The primitive type that a class boxes.
pub fn wrapped_type(class: ClassRef) -> Option<BasicType> {
    WRAPPERS.iter().find(|wrapper| class.name() == wrapper.name && class.loader().is_boot()).map(|it| it.kind)
}

/// Whether an identity or a widening conversion (JLS §5.1.2) leads from one primitive type to another.
pub fn widens(from: BasicType, to: BasicType) -> bool {
    widened(from, Value::primitive(from, Slot::default()), to).is_some()
}

/// Boxes a value of type `kind`; a reference stays as it is, and `void` is null.
pub fn boxed(t: &mut Thread, kind: BasicType, value: Value) -> Result<Option<Handle>, Thrown> {
    let Some(wrapper) = WRAPPERS.iter().find(|wrapper| wrapper.kind == kind) else { return Ok(value.handle()) };
    let object = wrapper.class.allocate(t)?;
    // SAFETY: the box is of the class that has this field, of this type.
    unsafe { value.store(t, t.obj(object), wrapper.value.offset(t), kind) };
    Ok(Some(object))
}

/// The type and value inside a box; `None` for any other object.
pub fn unboxed(context: &Context, object: Obj<'_>) -> Option<(BasicType, Value)> {
    let wrapper = WRAPPERS.iter().find(|wrapper| wrapper.class.is_instance(context, object))?;
    Some((wrapper.kind, Value::load(context, object, wrapper.value.offset(context), wrapper.kind)))
}

/// Converts a value of type `from` by an identity or a widening primitive conversion (JLS §5.1.2), if there is one.
pub(super) fn widened(from: BasicType, value: Value, to: BasicType) -> Option<Value> {
    Some(match (from, value, to) {
        _ if from == to => value,
        (Boolean, ..) => return None,
        (Byte, _, Short) | (_, Value::Int(_), Int) => value,
        (_, Value::Int(int), Long) => Value::Long(int.into()),
        (_, Value::Int(int), Float) => Value::Float(int as f32),
        (_, Value::Int(int), Double) => Value::Double(int.into()),
        (_, Value::Long(long), Float) => Value::Float(long as f32),
        (_, Value::Long(long), Double) => Value::Double(long as f64),
        (_, Value::Float(float), Double) => Value::Double(float.into()),
        _ => return None,
    })
}

/// The content of a box as a value of the primitive type `to`, if it widens to that.
pub(super) fn unboxed_as(context: &Context, object: Obj<'_>, to: BasicType) -> Option<Value> {
    unboxed(context, object).and_then(|(from, value)| widened(from, value, to))
}

pub(super) fn throw_mismatch(t: &mut Thread) -> Thrown {
    t.throw(Exception::IllegalArgumentException, "argument type mismatch")
}
