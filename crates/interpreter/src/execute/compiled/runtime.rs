//! What compiled code calls when it cannot go on by itself.

use std::ptr;

use ijen_codecache::convention::{ARGUMENTS, SCRATCH};
use ijen_codecache::{CompiledFrame, SavedRegisters, SiteKind};
use ijen_regcode::Register;
use ijen_runtime::{Context, RawRef, Slot, Thread};

use super::Activation;
use super::deoptimize::{Arrival, deoptimize};
use super::stubs::{Resumption, SAVE_AREA};
use super::unwind::unwind;
use crate::Interpreter;
use crate::execute::{Handler, Ip, handler, run, sampling, slow};
use crate::frames::Position;

/// A buffer is never refilled with more units than this, which a negative length asks for too.
const MAX_REFILL: u64 = 1 << 24;

/// Tells the compiler that its code has deoptimized where other code need not.
pub(super) fn report_failure(context: &Context, frame: CompiledFrame<'_>, trap: Option<u32>) {
    if let Some(Interpreter { compiler: Some(compiler) }) = context.runtime().engine() {
        compiler.on_failed_speculation(context, frame.code, trap);
    }
}

/// Runs a method for compiled code.
///
/// # Safety
/// The stub has stored the arguments that were in registers. `slots` has any others, and `top` the return address.
pub(super) unsafe extern "C" fn call_interpreted(
    context: &Context,
    entry: Ip,
    slots: *const Slot,
    top: *mut u64,
) -> Resumption {
    // SAFETY: the caller's promise. Compiled code holds no object outside its frames across a call.
    let (activation, mut thread) = unsafe { (Activation::current(context), Thread::from_context(context)) };
    // SAFETY: the caller's promise.
    unsafe { activation.set_top(top, ptr::null_mut()) };
    let code = entry.code();
    let fp = activation.open_callee(entry);
    if usize::from(code.first_temporary.0) > ARGUMENTS.len() {
        for index in ARGUMENTS.len()..code.method.basic_types().0.len() + usize::from(!code.method.is_static()) {
            // SAFETY: the caller's promise.
            fp.set(Register(index as u16), unsafe { slots.add(index).read() });
        }
    }
    let start = Position { ip: entry, fp };
    let result = if ptr::fn_addr_eq(entry.entry_handler(), handler::<slow::CallNative> as Handler) {
        // The method has no monitor, intrinsic or handler, so its frame is only for the body to read.
        start.publish(context);
        let result = thread.scope(|t| slow::run_native(t, start));
        result.inspect_err(|_| activation.publish(context))
    } else {
        sampling::count_call_from_compiled(context, code);
        run(&mut thread, start)
    };
    let resumption = match result {
        Ok(Slot(value)) => Resumption { value, top },
        Err(thrown) => thread.scope(|t| unwind(t, activation, thrown)),
    };
    activation.make_current(context);
    resumption
}

/// Does what a site asks for.
///
/// # Safety
/// The stub has saved the registers there, below the site's return address.
pub(super) unsafe extern "C" fn serve_site(context: &Context, registers: *mut SavedRegisters) -> Resumption {
    // SAFETY: the caller's promise. The site describes every reference that the code holds.
    let (activation, mut thread, operand) = unsafe {
        let activation = Activation::current(context);
        activation.set_top(registers.byte_add(SAVE_AREA).cast(), registers);
        (activation, Thread::from_context(context), (*registers)[usize::from(SCRATCH)])
    };
    activation.publish(context);
    let frame = activation.innermost().expect("compiled code has called");
    let resumption = thread.scope(|t| {
        let arrival = match frame.site.kind() {
            SiteKind::Call { returns_reference, .. } => {
                Arrival::Returned { bits: operand, is_reference: returns_reference }
            }
            SiteKind::Throw { .. } => {
                let exception = slow::object_at(t, RawRef(operand as u32)).expect("the code has checked for null");
                let thrown = t.throw_object(exception);
                return unwind(t, activation, thrown);
            }
            _ if serve(t, activation, frame, operand) => return Resumption { value: 0, top: ptr::null_mut() },
            _ => Arrival::Repeat,
        };
        deoptimize(t, activation, frame, arrival).unwrap_or_else(|thrown| unwind(t, activation, thrown))
    });
    activation.make_current(context);
    resumption
}

/// Returns whether the code can go on.
fn serve(t: &mut Thread, activation: Activation, frame: CompiledFrame<'_>, operand: u64) -> bool {
    let has_succeeded = match frame.site.kind() {
        SiteKind::Poll => {
            t.poll();
            !t.must_throw() && frame.top().addr() >= t.compiled_stack_limit()
        }
        SiteKind::Tick => {
            let runtime = t.runtime();
            let compiler = runtime.engine::<Interpreter>().and_then(|engine| engine.compiler.as_deref());
            compiler.is_some_and(|compiler| compiler.on_tick(t, frame.code))
        }
        SiteKind::Allocate => operand <= MAX_REFILL && refill(t, frame, operand as u32),
        SiteKind::Lock => return lock(t, activation, frame, RawRef(operand as u32)),
        _ => {
            if let Some(trap) = frame.site.trap() {
                report_failure(t, frame, Some(trap));
            }
            false
        }
    };
    has_succeeded && !t.must_deoptimize.take() && !frame.code.is_invalid()
}

fn refill(t: &mut Thread, frame: CompiledFrame<'_>, units: u32) -> bool {
    if t.refill_buffer(units) {
        return true;
    }
    // With no nursery left, only the interpreter may go on allocating: its error reaches the handlers.
    if let Some(Interpreter { compiler: Some(compiler) }) = t.runtime().engine().filter(|_| t.heap().is_large(1)) {
        compiler.withdraw(frame.code);
    }
    false
}

fn lock(t: &mut Thread, activation: Activation, frame: CompiledFrame<'_>, object: RawRef) -> bool {
    let object = slow::object_at(t, object).expect("the code has checked for null");
    if t.try_lock(object, activation.lock_owner()) {
        return true;
    }
    // Only an interpreted frame can leave its carrier to wait.
    if t.carries_virtual_thread() {
        return false;
    }
    let object = t.root(object);
    t.lock(object, activation.lock_owner());
    if frame.code.is_invalid() {
        t.unlock(t.obj(object), activation.lock_owner());
    }
    !frame.code.is_invalid()
}
