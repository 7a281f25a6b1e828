//! What there is to know of a field or a method.

use ijen_classfile::{Code, FieldFlags, MethodFlags};
use ijen_jni::tools::Ref;

use crate::environment::{Can, Env, LIVE, Needs, STARTED};
use crate::error::{Error, Result, require};
use crate::ids::{FieldId, MethodId, mirror};
use crate::pointers::{self, Out};

type Text = Out<*mut u8>;

pub extern "C" fn field_name(
    env: Env,
    class: Ref,
    field: FieldId,
    name: Text,
    descriptor: Text,
    generic: Text,
) -> Error {
    env.run(STARTED, |t| {
        let field = field.get(t, class)?;
        name.set_optional_text(Some(&field.name()))?;
        descriptor.set_optional_text(Some(&field.descriptor()))?;
        generic.set_optional_text(field.holder().own_file().signature(field.info()).map(|it| it.0))
    })
}

pub extern "C" fn field_class(env: Env, class: Ref, field: FieldId, result: Out<Ref>) -> Error {
    env.run_with(STARTED, |t, locals| locals.set(result, Some(mirror(t, field.get(t, class)?.class()))))
}

pub extern "C" fn field_modifiers(env: Env, class: Ref, field: FieldId, result: Out<i32>) -> Error {
    env.run(STARTED, |t| result.set((field.get(t, class)?.flags() & FieldFlags::all()).bits().into()))
}

pub extern "C" fn is_field_synthetic(env: Env, class: Ref, field: FieldId, result: Out<bool>) -> Error {
    env.run(STARTED.and(Can::GET_SYNTHETIC), |t| {
        let field = field.get(t, class)?;
        result.set(
            field.flags().contains(FieldFlags::SYNTHETIC)
                || field.holder().own_file().has_synthetic_attribute(field.info()),
        )
    })
}

pub extern "C" fn method_name(env: Env, method: MethodId, name: Text, descriptor: Text, generic: Text) -> Error {
    env.run(STARTED, |t| {
        let method = method.get(t)?;
        name.set_optional_text(Some(&method.name()))?;
        descriptor.set_optional_text(Some(&method.descriptor()))?;
        generic.set_optional_text(method.class_file().signature(method.info()).map(|it| it.0))
    })
}

pub extern "C" fn method_class(env: Env, method: MethodId, result: Out<Ref>) -> Error {
    env.run_with(STARTED, |t, locals| locals.set(result, Some(mirror(t, method.get(t)?.class()))))
}

pub extern "C" fn method_modifiers(env: Env, method: MethodId, result: Out<i32>) -> Error {
    env.run(STARTED, |t| result.set((method.get(t)?.flags() & MethodFlags::all()).bits().into()))
}

pub extern "C" fn is_native(env: Env, method: MethodId, result: Out<bool>) -> Error {
    env.run(STARTED, |t| result.set(method.get(t)?.is_native()))
}

pub extern "C" fn is_method_synthetic(env: Env, method: MethodId, result: Out<bool>) -> Error {
    env.run(STARTED.and(Can::GET_SYNTHETIC), |t| {
        let method = method.get(t)?;
        result.set(
            method.flags().contains(MethodFlags::SYNTHETIC)
                || method.class_file().has_synthetic_attribute(method.info()),
        )
    })
}

pub extern "C" fn is_obsolete(env: Env, method: MethodId, result: Out<bool>) -> Error {
    env.run(STARTED, |t| method.get(t).and_then(|body| result.set(method.is_obsolete() || body.is_removed())))
}

pub extern "C" fn arguments_size(env: Env, method: MethodId, result: Out<i32>) -> Error {
    env.run(STARTED, |t| {
        let method = method.get(t)?;
        require(!method.is_native(), Error::NATIVE_METHOD)?;
        result.set(method.argument_types().map(|argument| argument.slots() as i32).sum())
    })
}

/// Answers a question about a method's code, which an abstract one lacks.
fn read_code(env: Env, needs: Needs, method: MethodId, work: impl FnOnce(Option<Code<'_>>) -> Result) -> Error {
    env.run(needs, |t| {
        let method = method.get(t)?;
        require(!method.is_native(), Error::NATIVE_METHOD)?;
        work(method.bytecode())
    })
}

pub extern "C" fn max_locals(env: Env, method: MethodId, result: Out<i32>) -> Error {
    read_code(env, STARTED, method, |code| result.set(code.map_or(0, |code| code.max_locals.into())))
}

pub extern "C" fn extent(env: Env, method: MethodId, first: Out<i64>, last: Out<i64>) -> Error {
    read_code(env, STARTED, method, |code| {
        first.set(if code.is_some() { 0 } else { -1 })?;
        last.set(code.map_or(0, |code| code.bytecode.len() as i64) - 1)
    })
}

pub extern "C" fn bytecodes(env: Env, method: MethodId, count: Out<i32>, result: Out<*mut u8>) -> Error {
    read_code(env, STARTED.and(Can::GET_BYTECODES), method, |code| {
        result.set_all(count, code.iter().flat_map(|code| code.bytecode).copied()).map(drop)
    })
}

/// A `jvmtiLineNumberEntry`.
#[repr(C)]
pub struct Line {
    start: i64,
    number: i32,
}

pub extern "C" fn lines(env: Env, method: MethodId, count: Out<i32>, result: Out<*mut Line>) -> Error {
    read_code(env, STARTED.and(Can::GET_LINE_NUMBERS), method, |code| {
        let code = code.filter(|code| code.line_numbers().next().is_some()).ok_or(Error::ABSENT_INFORMATION)?;
        result
            .set_all(count, code.line_numbers().map(|it| Line { start: it.start.0.into(), number: it.line.into() }))
            .map(drop)
    })
}

/// A `jvmtiLocalVariableEntry`.
#[repr(C)]
pub struct Variable {
    start: i64,
    length: i32,
    name: *mut u8,
    descriptor: *mut u8,
    generic: *mut u8,
    slot: i32,
}

pub extern "C" fn variables(env: Env, id: MethodId, count: Out<i32>, result: Out<*mut Variable>) -> Error {
    env.run(LIVE.and(Can::ACCESS_VARIABLES), |t| {
        let method = id.get(t)?;
        require(!method.is_native(), Error::NATIVE_METHOD)?;
        // A compiler leaves the table out of a method that has no variables, so only the class tells whether it writes any.
        let has_table =
            |other: &ijen_runtime::MethodRef| other.bytecode().is_some_and(|it| it.local_variables().next().is_some());
        require(method.version().methods().any(|other| has_table(&other)), Error::ABSENT_INFORMATION)?;
        let mut entries = Vec::new();
        for code in method.bytecode().iter() {
            for variable in code.local_variables() {
                let generic =
                    code.local_variable_types().find(|it| (it.start, it.slot) == (variable.start, variable.slot));
                entries.push(Variable {
                    start: variable.start.0.into(),
                    length: variable.length.into(),
                    name: pointers::text(&variable.name)?,
                    descriptor: pointers::text(&variable.descriptor)?,
                    generic: pointers::optional_text(generic.map(|it| it.descriptor.0))?,
                    slot: variable.slot.into(),
                });
            }
        }
        result.set_all(count, entries).map(drop)
    })
}
