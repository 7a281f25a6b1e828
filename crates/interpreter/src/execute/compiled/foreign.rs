//! Calls from compiled code to C, which open no frame of the interpreter.

use std::ptr;

use ijen_runtime::{Context, DirectDowncall, Thread};

use super::Activation;

/// What compiled code passes in registers. The floating-point arguments follow in its slots.
#[repr(C)]
pub(super) struct Arguments {
    function: Function,
    /// Twice the number of floating-point arguments, plus 1 if the result is floating-point.
    shape: u64,
    integers: [u64; DirectDowncall::INTEGERS],
}

/// As a variadic function it is told how many vector registers are in use, which any other ignores.
type Function = unsafe extern "C" fn(u64, ...) -> Results;

/// Both registers in which a C function may leave its result.
#[repr(C)]
struct Results(u64, f64);

/// # Safety
/// The stub has stored the arguments that were in registers. `slots` has any others, and `top` the return address. The
/// function takes those arguments.
pub(super) unsafe extern "C" fn call(
    context: &Context,
    arguments: &Arguments,
    slots: *const f64,
    top: *mut u64,
) -> u64 {
    // SAFETY: the caller's promise. Compiled code holds no object outside its frames across a call.
    let (activation, mut thread) = unsafe { (Activation::current(context), Thread::from_context(context)) };
    // SAFETY: the caller's promise.
    unsafe { activation.set_top(top, ptr::null_mut()) };
    activation.publish(context);
    // SAFETY: the caller's promise. An upcall is all that the function can do with the thread.
    let results = unsafe {
        thread.in_direct_downcall(|| {
            let Arguments { function, shape, integers: [a, b, c, d, e, f] } = *arguments;
            let count = (shape / 2) as usize;
            if count == 0 {
                return function(a, b, c, d, e, f);
            }
            let x = |index| if index < count { slots.add(2 + DirectDowncall::INTEGERS + index).read() } else { 0.0 };
            function(a, b, c, d, e, f, x(0), x(1), x(2), x(3), x(4), x(5), x(6), x(7))
        })
    };
    activation.make_current(context);
    if arguments.shape.is_multiple_of(2) { results.0 } else { results.1.to_bits() }
}
