//! Calling the C function behind a native method.

use std::num::NonZeroUsize;

use ijen_classfile::BasicType;
use ijen_runtime::{Args, MethodRef, NativeFn, Notice, Obj, Slot, Thread, Thrown};

use super::abi::Call;
use super::env::Env;
use super::locals::Ref;
use super::types::{is_float, slot_from_c};

/// The most parameters of a method whose function needs only the integer registers that each processor has.
const SIMPLE_PARAMETERS: usize = 4;
type SimpleFunction = unsafe extern "C" fn(u64, u64, u64, u64, u64, u64) -> u64;

/// The body that makes `method` call the C function at an address.
pub(crate) fn body_for(t: &mut Thread, method: MethodRef, function: NonZeroUsize) -> NativeFn {
    // SAFETY: the library's author answers for the function's signature.
    unsafe { method.set_foreign_function(function.get()) };
    t.announce(Notice::Bound(method));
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
    // SAFETY: an instance method has a receiver.
    let receiver = local(if method.is_static() { Some(t.mirror(method.class())) } else { unsafe { args.obj(t, 0) } });
    let first = usize::from(!method.is_static());
    // SAFETY: the method's descriptor has this argument, of this kind.
    let argument = |index: usize, kind| unsafe {
        if kind == BasicType::Reference { local(args.obj(t, first + index)) } else { args.slot(first + index).0 }
    };

    let function = method.foreign_function();
    let is_simple =
        parameters.len() <= SIMPLE_PARAMETERS && !is_float(result) && !parameters.iter().any(|&it| is_float(it));
    let bits = if is_simple {
        let word = |index| parameters.get(index).map_or(0, |&kind| argument(index, kind));
        let words = [word(0), word(1), word(2), word(3)];
        // SAFETY: the library promises, by the function's name or by registering it, that it fits the descriptor. It
        // ignores any further registers.
        env.leave(t, || unsafe {
            let function = std::mem::transmute::<usize, SimpleFunction>(function);
            function(env.to_bits(), receiver, words[0], words[1], words[2], words[3])
        })
    } else {
        let mut call = Call::default();
        call.push_integer(env.to_bits());
        call.push_integer(receiver);
        for (index, &kind) in parameters.iter().enumerate() {
            let bits = argument(index, kind);
            if is_float(kind) { call.push_float(bits) } else { call.push_integer(bits) }
        }
        // SAFETY: by the same promise.
        let results = env.leave(t, || unsafe { call.run(function) });
        if is_float(result) { results.float.to_bits() } else { results.integer }
    };
    let returned = t.check_async_exception().and_then(|()| t.check_pending());
    // SAFETY: by the same promise; a function that throws may return anything.
    let outcome = returned.map(|()| unsafe { slot_from_c(t, result, bits) });
    env.locals().close_call(t);
    outcome
}
