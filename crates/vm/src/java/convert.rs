//! Conversions between an embedder's values and the runtime's, with every type checked.

use ijen_classfile::{BasicType, FieldType};
use ijen_runtime::{MethodRef, Thread, Thrown};

use super::{Object, Value};

type Raw = ijen_runtime::Value;

pub(super) fn to_embedder(t: &mut Thread, kind: BasicType, value: Raw) -> Result<Value, Thrown> {
    let string = t.string_class()?;
    Ok(match (value, kind) {
        (Raw::Void, _) => Value::Void,
        (Raw::Int(value), BasicType::Boolean) => Value::Boolean(value != 0),
        (Raw::Int(value), BasicType::Byte) => Value::Byte(value as i8),
        (Raw::Int(value), BasicType::Char) => Value::Char(value as u16),
        (Raw::Int(value), BasicType::Short) => Value::Short(value as i16),
        (Raw::Int(value), _) => Value::Int(value),
        (Raw::Long(value), _) => Value::Long(value),
        (Raw::Float(value), _) => Value::Float(value),
        (Raw::Double(value), _) => Value::Double(value),
        (Raw::Reference(handle), _) => match handle.map(|handle| t.obj(handle)) {
            Some(object) if t.class_of(object) == string => Value::String(t.text(object).to_string()),
            Some(object) => Value::Object(Object::new(t, object)),
            None => Value::Null,
        },
    })
}

/// The runtime's form of a value, with its basic type.
pub(super) fn to_runtime(t: &mut Thread, value: &Value) -> Result<(BasicType, Raw), Thrown> {
    Ok(match *value {
        Value::Void => (BasicType::Void, Raw::Void),
        Value::Null => (BasicType::Reference, Raw::NULL),
        Value::Boolean(value) => (BasicType::Boolean, value.into()),
        Value::Byte(value) => (BasicType::Byte, Raw::Int(value.into())),
        Value::Char(value) => (BasicType::Char, Raw::Int(value.into())),
        Value::Short(value) => (BasicType::Short, Raw::Int(value.into())),
        Value::Int(value) => (BasicType::Int, value.into()),
        Value::Long(value) => (BasicType::Long, value.into()),
        Value::Float(value) => (BasicType::Float, value.into()),
        Value::Double(value) => (BasicType::Double, value.into()),
        Value::String(ref text) => (BasicType::Reference, t.new_string(text.as_str())?.into()),
        Value::Object(ref object) => (BasicType::Reference, object.handle(t).into()),
    })
}

/// Whether a value has a type of a method's descriptor; `None` is `void`.
pub(super) fn fits(
    t: &mut Thread,
    method: MethodRef,
    wanted: Option<FieldType<'_>>,
    (kind, value): (BasicType, Raw),
) -> Result<bool, Thrown> {
    match value.handle() {
        _ if kind != wanted.map_or(BasicType::Void, FieldType::basic_type) => Ok(false),
        Some(object) => t.load_type(method.class(), wanted).map(|class| t.is_instance(t.obj(object), class)),
        None => Ok(true),
    }
}
