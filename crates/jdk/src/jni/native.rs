//! Finding and calling the C functions behind native methods.

use std::ffi::{CStr, CString};
use std::fmt::Write;
use std::num::NonZeroUsize;

use ijen_classfile::{BasicType, JavaStr};
use ijen_runtime::{Args, MethodRef, NativeFn, Obj, Slot, Thread, Thrown, Value};

use super::env::Env;
use super::locals::Ref;
use super::processor::Call;
use super::types::{is_float, slot_from_c};
use crate::known::KnownMethod;

/// Looks for a native method in the loaded libraries, under the name of `named`: itself, or an agent's wrapper.
pub(crate) fn bind(t: &mut Thread, method: MethodRef, named: MethodRef) -> Result<Option<NativeFn>, Thrown> {
    let names = symbol_names(named.class().name(), named.name(), named.descriptor());
    let libjava = super::libjava().ok().filter(|_| method.class().loader().is_boot());
    // The dynamic linker's lock may be held by a library initializer that is waiting for the VM.
    let mut found = libjava.and_then(|libjava| t.blocking(|| names.iter().find_map(|name| libjava.find(name))));
    for name in &names {
        if found.is_none() {
            found = t.scope(|t| ask_loader(t, named, name))?;
        }
    }
    let body = found.map(|function| body_for(method, function));
    Ok(body.map(|body| crate::execution::restoring_body(method).unwrap_or(body)))
}

/// The body that makes `method` call the C function at an address.
pub(super) fn body_for(method: MethodRef, function: NonZeroUsize) -> NativeFn {
    // SAFETY: the library's author answers for the function's signature.
    unsafe { method.set_foreign_function(function.get()) };
    call
}

fn ask_loader(t: &mut Thread, method: MethodRef, symbol: &CStr) -> Result<Option<NonZeroUsize>, Thrown> {
    static FIND: KnownMethod =
        KnownMethod::new("java/lang/ClassLoader", "findNative", "(Ljava/lang/ClassLoader;Ljava/lang/String;)J");
    static FIND_AND_CHECK_ACCESS: KnownMethod = KnownMethod::new(
        "java/lang/ClassLoader",
        "findNative",
        "(Ljava/lang/ClassLoader;Ljava/lang/Class;Ljava/lang/String;Ljava/lang/String;)J",
    );
    let class = method.class();
    let loader = class.loader().object(t).map(|loader| t.root(loader)).into();
    let symbol = t.new_string(JavaStr(symbol.to_bytes()))?.into();
    let address = if FIND_AND_CHECK_ACCESS.find(t)?.is_some() {
        let (mirror, name) = (t.root(t.mirror(class)), t.new_string(method.name())?);
        FIND_AND_CHECK_ACCESS.call(t, &[loader, mirror.into(), symbol, name.into()])?
    } else {
        FIND.call(t, &[loader, symbol])?
    };
    Ok(if let Value::Long(address) = address { NonZeroUsize::new(address as usize) } else { None })
}

/// The short and the long name of a method's function (JNI specification, "Resolving Native Method Names").
fn symbol_names(class: JavaStr<'_>, name: JavaStr<'_>, descriptor: JavaStr<'_>) -> Vec<CString> {
    let Some((class, name)) = escape(class).zip(escape(name)) else { return Vec::new() };
    let short = format!("Java_{class}_{name}");
    let parameters = descriptor.0[1..].split(|&byte| byte == b')').next().map(JavaStr);
    let long = parameters.and_then(escape).map(|parameters| format!("{short}__{parameters}"));
    [short].into_iter().chain(long).filter_map(|name| CString::new(name).ok()).collect()
}

/// `None` if a part of the name starts with a digit that would read as an escape.
fn escape(name: JavaStr<'_>) -> Option<String> {
    if name.split(|&byte| byte == b'/').any(|part| matches!(part, [b'0'..=b'3', ..])) {
        return None;
    }
    let mut escaped = String::new();
    for unit in name.utf16() {
        match u8::try_from(unit) {
            Ok(byte) if byte.is_ascii_alphanumeric() => escaped.push(byte.into()),
            Ok(b'/') => escaped.push('_'),
            Ok(b'_') => escaped.push_str("_1"),
            Ok(b';') => escaped.push_str("_2"),
            Ok(b'[') => escaped.push_str("_3"),
            _ => write!(escaped, "_0{unit:04x}").ok()?,
        }
    }
    Some(escaped)
}

/// Calls the C function that `method` is bound to.
pub(crate) fn call(t: &mut Thread, method: MethodRef, args: Args) -> Result<Slot, Thrown> {
    let env = Env::of(t);
    let (parameters, result) = method.basic_types();
    env.locals().open(t, false);

    let local = |object: Option<Obj<'_>>| object.map_or(0, |object| Ref::local(t.root(object)).to_bits());
    let mut call = Call::default();
    call.push_integer(env.to_bits());
    // SAFETY: the method's descriptor has this argument, of this kind.
    call.push_integer(local(if method.is_static() {
        Some(t.mirror(method.class()))
    } else {
        unsafe { args.obj(t, 0) }
    }));
    for (index, &kind) in (usize::from(!method.is_static())..).zip(parameters) {
        match kind {
            // SAFETY: the method's descriptor has this argument, of this kind.
            BasicType::Reference => call.push_integer(local(unsafe { args.obj(t, index) })),
            // SAFETY: the method's descriptor has this argument, of this kind.
            _ if is_float(kind) => call.push_float(unsafe { args.slot(index) }.0),
            // SAFETY: the method's descriptor has this argument, of this kind.
            _ => call.push_integer(unsafe { args.slot(index) }.0),
        }
    }

    let function = method.foreign_function();
    // SAFETY: the library promises, by the function's name or by registering it, that it fits the descriptor.
    let results = env.leave(t, || unsafe { call.run(function) });
    let bits = if is_float(result) { results.float.to_bits() } else { results.integer };
    let returned = t.check_async_exception().and_then(|()| t.check_pending());
    // SAFETY: by the same promise; a function that throws may return anything.
    let outcome = returned.map(|()| unsafe { slot_from_c(t, result, bits) });
    env.locals().close_call(t);
    outcome
}

#[cfg(test)]
mod tests {
    use super::*;

    fn names(class: &str, name: &str, descriptor: &str) -> Vec<CString> {
        symbol_names(class.into(), name.into(), descriptor.into())
    }

    #[test]
    fn escapes_every_kind_of_character() {
        assert_eq!(
            names("p/A$B", "do_é", "([ILp/C;)V"),
            [c"Java_p_A_00024B_do_1_000e9", c"Java_p_A_00024B_do_1_000e9___3ILp_C_2"]
        );
    }

    #[test]
    fn refuses_names_that_read_as_escapes() {
        assert!(names("p/1A", "m", "()V").is_empty());
        assert_eq!(names("A", "m", "(Lp/2;)V"), [c"Java_A_m"]);
    }
}
