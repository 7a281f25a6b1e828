//! Finding, reading and writing fields.

use std::sync::atomic::Ordering::Relaxed;

use ijen_natives::reflection::{reflect_field, reflected_field};
use ijen_runtime::{Exception, Field, FieldRef, Handle, Notice, Thread, Thrown, Trigger, Value};

use crate::env::Env;
use crate::locals::Ref;
use crate::pointers::{CText, Id};
use crate::types::JniType;

pub extern "C" fn find<const STATIC: bool>(env: Env, class: Ref, name: CText, descriptor: CText) -> Id<Field> {
    env.run(|t| {
        let class = class.class(t)?;
        let name = name.or_empty();
        let descriptor = descriptor.or_empty();
        t.initialize(class, Trigger::Reflection)?;
        let found = match STATIC {
            true => class.find_field(name, descriptor).filter(|field| field.is_static()),
            false => {
                class.superclasses().filter_map(|it| it.declared_field(name, descriptor)).find(|it| !it.is_static())
            }
        };
        match found {
            Some(_) => Ok(found.into()),
            None if STATIC => Err(t.throw(Exception::NoSuchFieldError, name)),
            None => Err(t.throw(Exception::NoSuchFieldError, format_args!("{class}.{name} {descriptor}"))),
        }
    })
}

pub extern "C" fn from_reflected(env: Env, field: Ref) -> Id<Field> {
    env.run(|t| {
        let field = field.require(t)?;
        let field = reflected_field(t, t.obj(field));
        if let Some(field) = field {
            t.initialize(field.class(), Trigger::Reflection)?;
        }
        Ok(field.into())
    })
}

pub extern "C" fn to_reflected(env: Env, _class: Ref, field: Id<Field>) -> Ref {
    env.run_for_value(|t| field.get(t).and_then(|field| reflect_field(t, field)))
}

/// The field and the object that holds it. For a static one `object` may be a subclass, and is not used.
#[inline]
fn locate(t: &mut Thread, object: Ref, field: Id<Field>, value: Option<Value>) -> Result<(FieldRef, Handle), Thrown> {
    let field = field.get(t)?;
    let holder = if field.is_static() { t.root(t.mirror(field.holder())) } else { object.require(t)? };
    if crate::tools::ANNOUNCES_FIELDS.load(Relaxed) {
        t.announce(Notice::Accessing { field, holder, value });
    }
    Ok((field, holder))
}

pub extern "C" fn get<T: JniType>(env: Env, object: Ref, field: Id<Field>) -> T {
    env.run_for_value(|t| {
        let (field, holder) = locate(t, object, field, None)?;
        Ok(Value::load(t, t.obj(holder), field.offset(), T::KIND))
    })
}

pub extern "C" fn set<T: JniType>(env: Env, object: Ref, field: Id<Field>, value: T) {
    env.run(|t| {
        let value = value.into_value(t);
        let (field, holder) = locate(t, object, field, Some(value))?;
        // SAFETY: the JNI specification makes the C code answer for the holder and the type.
        unsafe { value.store(t, t.obj(holder), field.offset(), T::KIND) };
        Ok(())
    });
}
