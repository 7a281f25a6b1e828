//! Calling the C function behind a native method.

use std::num::NonZeroUsize;

use ijen_classfile::BasicType;
use ijen_runtime::{Args, MethodRef, NativeFn, Obj, Slot, Thread, Thrown};

use super::abi::Call;
use super::env::Env;
use super::locals::Ref;
use super::types::{is_float, slot_from_c};

/// The body that makes `method` call the C function at an address.
pub(crate) fn body_for(method: MethodRef, function: NonZeroUsize) -> NativeFn {
    // SAFETY: the library's author answers for the function's signature.
    unsafe { method.set_foreign_function(function.get()) };
    call
}

/// Calls the C function that `method` is bound to.
///
/// ```compile_fail,E0133
/// # fn unbound(t: &mut ijen_runtime::Thread, frame: ijen_runtime::Frame) {
/// ijen_jni::call(t, frame.method, frame.args.unwrap());
/// # }
/// ```
///
/// # Safety
/// The method has been bound to a C function, and `args` are those of a running call of it.
pub unsafe fn call(t: &mut Thread, method: MethodRef, args: Args) -> Result<Slot, Thrown> {
    let env = Env::of(t);
    let (parameters, result) = method.basic_types();
    env.locals().open(t, false);

    let local = |object: Option<Obj<'_>>| object.map_or(0, |object| Ref::local(t.root(object)).to_bits());
    let mut call = Call::default();
    call.push_integer(env.to_bits());
    let receiver = if method.is_static() {
        Some(t.mirror(method.class()))
    } else {
        // SAFETY: an instance method has a receiver.
        unsafe { args.obj(t, 0) }
    };
    call.push_integer(local(receiver));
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
