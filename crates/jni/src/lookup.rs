//! Finding the C functions behind native methods.

use std::ffi::{CStr, CString};
use std::fmt::Write;
use std::num::NonZeroUsize;

use ijen_binding::KnownMethod;
use ijen_classfile::JavaStr;
use ijen_runtime::{MethodRef, NativeFn, Thread, Thrown, Value};

use crate::call::body_for;

/// Looks for a native method in the loaded libraries, under the name of `named`: itself, or an agent's wrapper.
pub fn bind(t: &mut Thread, method: MethodRef, named: MethodRef) -> Result<Option<NativeFn>, Thrown> {
    let names = symbol_names(named.class().name(), named.name(), named.descriptor());
    let libjava = crate::symbols::libjava().ok().filter(|_| method.class().loader().is_boot());
    // The dynamic linker's lock may be held by a library initializer that is waiting for the VM.
    let mut found = libjava.and_then(|libjava| t.blocking(|| names.iter().find_map(|name| libjava.find(name))));
    for name in &names {
        if found.is_none() {
            found = t.scope(|t| ask_loader(t, named, name))?;
        }
    }
    for agent in crate::tools::agents() {
        found = found.or_else(|| t.blocking(|| names.iter().find_map(|name| agent.find(name))));
    }
    Ok(found.map(|function| body_for(t, method, function)))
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
        let mirror = t.root(t.mirror(class));
        let name = t.new_string(method.name())?;
        FIND_AND_CHECK_ACCESS.call(t, &[loader, mirror.into(), symbol, name.into()])?
    } else {
        FIND.call(t, &[loader, symbol])?
    };
    Ok(if let Value::Long(address) = address { NonZeroUsize::new(address as usize) } else { None })
}

/// The short and the long name of a method's function (JNI specification, "Resolving Native Method Names").
pub fn symbol_names(class: JavaStr<'_>, name: JavaStr<'_>, descriptor: JavaStr<'_>) -> Vec<CString> {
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
