//! `jdk.internal.reflect.ConstantPool`, through which the library reads the constants that annotations name.

use ijen_binding::{Bindings, KnownClass, KnownField, Reference, Unused, natives};
use ijen_classfile::{Constant, JavaStr, MemberRef};
use ijen_runtime::{ClassRef, Exception, Handle, Thread, Thrown};

use super::members::{reflect_field, reflect_method};
use crate::objects::{mirror_handle, string_array};

/// A native that takes the constant at an index, if it has the form `$pattern`.
macro_rules! with_constant {
    (|$t:tt, $class:ident, $index:ident, $pattern:pat => $body:expr) => {
        |t: &mut Thread, _: Unused, $class: ClassRef, $index: i32| match constant(t, &$class, $index)? {
            Some($pattern) => {
                let $t = t;
                $body
            }
            _ => Err(throw_wrong_type(t)),
        }
    };
}

pub(super) const CONSTANT_POOL: Bindings = Bindings {
    class: "jdk/internal/reflect/ConstantPool",
    natives: natives![
        "getSize0" => size,
        "getTagAt0" => tag,
        "getUTF8At0" => |t: &mut Thread, _: Unused, class, index| utf8(t, class, index),
        "getIntAt0" => with_constant!(|_, class, index, Constant::Integer(value) => Ok(value)),
        "getLongAt0" => with_constant!(|_, class, index, Constant::Long(value) => Ok(value)),
        "getFloatAt0" => with_constant!(|_, class, index, Constant::Float(value) => Ok(value)),
        "getDoubleAt0" => with_constant!(|_, class, index, Constant::Double(value) => Ok(value)),
        "getStringAt0" => with_constant!(|t, class, index, Constant::String(text) => t.intern(text)),
        "getClassAt0" => with_constant!(|t, class, index, Constant::Class(_) => t.resolve_class(class, index as u16)),
        "getClassAtIfLoaded0" => with_constant!(|_, class, index, Constant::Class(name) => Ok(if_loaded(class, name))),
        "getNameAndTypeRefInfoAt0" => with_constant!(|t, class, index, Constant::NameAndType { name, descriptor } => {
            string_array(t, [name, descriptor])
        }),
        "getClassRefIndexAt0" => class_index,
        "getNameAndTypeRefIndexAt0" => name_and_type_index,
        "getMemberRefInfoAt0" => member_names,
        "getFieldAt0" => field::<true>,
        "getFieldAtIfLoaded0" => field::<false>,
        "getMethodAt0" => method::<true>,
        "getMethodAtIfLoaded0" => method::<false>,
    ],
    intrinsics: &[],
};

/// Makes the `ConstantPool` of a class. The library passes its `constantPoolOop`, the class's mirror, to each native.
pub(super) fn of_class(t: &mut Thread, class: ClassRef) -> Result<Option<Handle>, Thrown> {
    static CLASS: KnownClass = KnownClass::new(CONSTANT_POOL.class);
    static OWNER: KnownField<Reference> = KnownField::new(CONSTANT_POOL.class, "constantPoolOop");
    if class.file().is_none() {
        return Ok(None);
    }
    let pool = CLASS.allocate(t)?;
    OWNER.store(t, pool, mirror_handle(t, class));
    Ok(Some(pool))
}

/// The constant at an index; `None` for the unusable entry after a `long` or a `double`.
fn constant<'c>(t: &mut Thread, class: &'c ClassRef, index: i32) -> Result<Option<Constant<'c>>, Thrown> {
    match (class.file(), u16::try_from(index)) {
        (Some(file), Ok(index @ 1..)) if usize::from(index) < file.pool.len() => Ok(file.pool.constant(index)),
        (_, Ok(index)) if class.merged_constant(index).is_some() => Ok(class.merged_constant(index)),
        _ => Err(t.throw(Exception::IllegalArgumentException, "Constant pool index out of bounds")),
    }
}

fn throw_wrong_type(t: &mut Thread) -> Thrown {
    t.throw(Exception::IllegalArgumentException, "Wrong type at constant pool index")
}

pub(super) fn utf8(t: &mut Thread, class: ClassRef, index: i32) -> Result<Handle, Thrown> {
    match constant(t, &class, index)? {
        Some(Constant::Utf8(text)) => t.new_string(text),
        _ => Err(throw_wrong_type(t)),
    }
}

fn size(_: &mut Thread, _: Unused, class: ClassRef) -> Result<i32, Thrown> {
    Ok(class.file().map_or(0, |file| file.pool.len() as i32))
}

fn tag(t: &mut Thread, _: Unused, class: ClassRef, index: i32) -> Result<i8, Thrown> {
    constant(t, &class, index)?;
    Ok(class.file().and_then(|file| file.pool.tag(index as u16)).map_or(0, |tag| tag as i8))
}

fn if_loaded(class: ClassRef, name: JavaStr<'_>) -> Option<ClassRef> {
    class.loader().find_loaded(name)
}

fn member<'c>(t: &mut Thread, class: &'c ClassRef, index: i32) -> Result<MemberRef<'c>, Thrown> {
    match constant(t, class, index)? {
        Some(Constant::Field(member) | Constant::Method(member) | Constant::InterfaceMethod(member)) => Ok(member),
        _ => Err(throw_wrong_type(t)),
    }
}

fn class_index(t: &mut Thread, _: Unused, class: ClassRef, index: i32) -> Result<i32, Thrown> {
    member(t, &class, index).map(|member| member.class.get().into())
}

fn name_and_type_index(t: &mut Thread, _: Unused, class: ClassRef, index: i32) -> Result<i32, Thrown> {
    constant(t, &class, index)?;
    let found = class.file().and_then(|file| file.pool.name_and_type_index(index as u16));
    found.map(i32::from).ok_or_else(|| throw_wrong_type(t))
}

fn member_names(t: &mut Thread, _: Unused, class: ClassRef, index: i32) -> Result<Handle, Thrown> {
    let member = member(t, &class, index)?;
    string_array(t, [member.class_name, member.name, member.descriptor])
}

fn field<const LOAD: bool>(t: &mut Thread, _: Unused, class: ClassRef, index: i32) -> Result<Option<Handle>, Thrown> {
    let Some(Constant::Field(member)) = constant(t, &class, index)? else { return Err(throw_wrong_type(t)) };
    if !LOAD && if_loaded(class, member.class_name).is_none() {
        return Ok(None);
    }
    let field = t.resolve_field_at(class, index as u16)?;
    reflect_field(t, field).map(Some)
}

fn method<const LOAD: bool>(t: &mut Thread, _: Unused, class: ClassRef, index: i32) -> Result<Option<Handle>, Thrown> {
    let Some(Constant::Method(member) | Constant::InterfaceMethod(member)) = constant(t, &class, index)? else {
        return Err(throw_wrong_type(t));
    };
    if !LOAD && if_loaded(class, member.class_name).is_none() {
        return Ok(None);
    }
    let (_, method) = t.resolve_method_at(class, index as u16)?;
    reflect_method(t, method).map(Some)
}
