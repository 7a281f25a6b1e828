//! Defining and finding classes, and registering their natives.

use std::num::NonZeroUsize;
use std::ops::ControlFlow;

use bytes::Bytes;
use ijen_binding::{KnownField, KnownMethod, Reference};
use ijen_classfile::JavaStr;
use ijen_natives::loaders::{self, loader_of};
use ijen_runtime::{ClassRef, Definition, Exception, Signature, Thread, Thrown, Trigger};

use crate::call::body_for;
use crate::env::Env;
use crate::locals::Ref;
use crate::pointers::{CText, Elements};

const NATIVE_LIBRARIES: &str = "jdk/internal/loader/NativeLibraries";

pub extern "C" fn define(env: Env, name: CText, loader: Ref, bytes: Elements<u8>, length: i32) -> Ref {
    env.run_for_value(|t| {
        // SAFETY: the C code passes that many elements.
        let bytes = Bytes::copy_from_slice(unsafe { bytes.read(usize::try_from(length).unwrap_or(0)) });
        let loader = loader_of(t, loader.handle(t).map(|loader| t.obj(loader)));
        let class = t.define_class(loader, Definition { name: name.get(), ..Definition::new(bytes) })?;
        Ok(t.root(t.mirror(class)))
    })
}

pub extern "C" fn find(env: Env, name: CText) -> Ref {
    env.run_for_value(|t| {
        let name = match name.get() {
            None => return Err(t.throw(Exception::NoClassDefFoundError, "No class name given")),
            // HotSpot accepts a descriptor too, and libraries rely on it.
            Some(JavaStr([b'L', name @ .., b';'])) => JavaStr(name),
            Some(name) => name,
        };
        t.check_name_length(name)?;
        let class = load_for_caller(t, name)?;
        let mirror = t.root(t.mirror(class));
        t.initialize(class, Trigger::Reflection).map(|()| mirror)
    })
}

/// Loads a class for `FindClass`, by the loader of the running native method; in `JNI_OnLoad` by that of the class that
/// loads the library; else by the system loader. As on HotSpot, a security manager is asked only in `JNI_OnLoad`.
fn load_for_caller(t: &mut Thread, name: JavaStr<'_>) -> Result<ClassRef, Thrown> {
    static LOADING_CLASS: KnownMethod = KnownMethod::new(NATIVE_LIBRARIES, "getFromClass", "()Ljava/lang/Class;");
    let mut caller = t.walk(|frame| ControlFlow::Break(frame.method.class()));
    if caller.is_some_and(|class| class.loader().is_boot() && class.name() == NATIVE_LIBRARIES) {
        caller = LOADING_CLASS.call(t, &[])?.handle().and_then(|mirror| t.mirrored(t.obj(mirror)));
        if let Some(loading) = caller {
            return t.load_class_for(loading, name);
        }
    }
    let loader = caller.map_or_else(|| loaders::application_loader(t), |class| Ok(class.loader()))?;
    t.load_class(loader, name)
}

pub extern "C" fn superclass(env: Env, class: Ref) -> Ref {
    env.run_for_value(|t| {
        let class = class.class(t)?;
        Ok(class.superclass().filter(|_| !class.is_interface()).map(|superclass| t.root(t.mirror(superclass))))
    })
}

pub extern "C" fn is_assignable(env: Env, from: Ref, to: Ref) -> bool {
    env.run(|t| Ok(from.class(t)?.is_subtype_of(to.class(t)?)))
}

pub extern "C" fn module(env: Env, class: Ref) -> Ref {
    static MODULE: KnownField<Reference> = KnownField::new("java/lang/Class", "module");
    env.run_for_value(|t| class.class(t).map(|class| MODULE.load(t, t.root(t.mirror(class)))))
}

#[derive(Clone, Copy)]
#[repr(C)]
pub struct Registration {
    name: CText,
    descriptor: CText,
    function: Option<NonZeroUsize>,
}

pub extern "C" fn register_natives(env: Env, class: Ref, natives: Elements<Registration>, count: i32) -> i32 {
    env.run_for_status(|t| {
        let class = class.class(t)?;
        // SAFETY: the C code passes that many elements.
        let natives = unsafe { natives.read(usize::try_from(count).unwrap_or(0)) };
        for native in natives {
            register(t, class, native)?;
        }
        Ok(())
    })
}

fn register(t: &mut Thread, class: ClassRef, native: &Registration) -> Result<(), Thrown> {
    let name = native.name.or_empty();
    let descriptor = native.descriptor.or_empty();
    let method = class.find_method(name, descriptor);
    let wrapped = method.filter(|it| !it.is_native()).and_then(|_| crate::vm::wrapped_native(class, name, descriptor));
    let problem = match wrapped.or(method) {
        Some(method) if method.is_native() => {
            let body = native.function.map(|function| body_for(t, method, function));
            // SAFETY: the library's author answers for the function's signature.
            unsafe { ijen_runtime::bind_native(method, body) };
            return Ok(());
        }
        Some(_) => "is not declared as native",
        None => "name or signature does not match",
    };
    let signature = Signature { class: Some(class.name()), name, descriptor };
    Err(t.throw(Exception::NoSuchMethodError, format_args!("Method '{signature}' {problem}")))
}

pub extern "C" fn unregister_natives(env: Env, class: Ref) -> i32 {
    env.run_for_status(|t| {
        let class = class.class(t)?;
        for method in class.methods().filter(|method| method.is_native()) {
            // SAFETY: removing a body only makes the next call look for one.
            unsafe { ijen_runtime::bind_native(method, None) };
        }
        Ok(())
    })
}
