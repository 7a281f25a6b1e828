//! The natives that look for a caller on the stack.

use std::ops::ControlFlow;

use ijen_binding::{Bindings, natives};
use ijen_runtime::{ClassRef, Context, Exception, Handle, MethodRef, Thread, Thrown};

use crate::loaders::BUILT_IN_LOADERS;
use crate::method_traits::MethodTraits;

pub(super) const REFLECTION: Bindings = Bindings {
    class: "jdk/internal/reflect/Reflection",
    natives: natives!["getCallerClass" => caller_class],
    intrinsics: &[],
};

pub(super) const SECURITY_MANAGER: Bindings = Bindings {
    class: "java/lang/SecurityManager",
    natives: natives!["getClassContext" => class_context],
    intrinsics: &[],
};

/// The first result of `pick` for the methods on the stack that count as callers, innermost first.
fn find_caller<T>(context: &Context, mut pick: impl FnMut(MethodRef) -> Option<T>) -> Option<T> {
    context.walk(|frame| {
        let picked =
            if MethodTraits::of(frame.method).has(MethodTraits::IS_TRAMPOLINE) { None } else { pick(frame.method) };
        picked.map_or(ControlFlow::Continue(()), ControlFlow::Break)
    })
}

fn caller_class(t: &mut Thread) -> Result<Option<ClassRef>, Thrown> {
    let mut depth = 0;
    // This native is frame 0, and the method that asks is frame 1.
    let caller = t.walk(|frame| {
        depth += 1;
        match (depth - 1, MethodTraits::of(frame.method)) {
            (1, traits) if !traits.has(MethodTraits::CALLER_SENSITIVE) => ControlFlow::Break(Err(())),
            (2.., traits) if !traits.has(MethodTraits::IS_TRAMPOLINE) => ControlFlow::Break(Ok(frame.method.class())),
            _ => ControlFlow::Continue(()),
        }
    });
    caller.transpose().map_err(|()| t.throw(Exception::InternalError, "CallerSensitive annotation expected at frame 1"))
}

fn class_context(t: &mut Thread) -> Result<Handle, Thrown> {
    let mut callers = Vec::new();
    find_caller::<()>(t, |method| {
        if !method.is_native() {
            callers.push(method.class());
        }
        None
    });
    t.new_object_array(t.core().class, callers, |t, class| Ok(Some(t.root(t.mirror(class)))))
}

/// The nearest loader on the stack that is not the JDK's own, with which deserialization finds classes.
pub(crate) fn latest_user_defined_loader(t: &mut Thread) -> Result<Option<Handle>, Thrown> {
    Ok(find_caller(t, |method| {
        let class = method.class();
        let loader = method.class().loader();
        let is_users = !class.is_unchecked() && !BUILT_IN_LOADERS.is_platform(loader);
        loader.object(t).filter(|_| is_users).map(|loader| t.root(loader))
    }))
}
