//! Calls between interpreted and compiled code.

use ijen_regcode::frame::{CompiledFn, Outcome};
use ijen_runtime::{Context, MethodRef, Slot, Thread, Thrown};

use super::control::return_unless_faulted;
use super::operands::operation;
use super::{Exit, Ip, Machine, Resume, sampling, slow};
use crate::Interpreter;
use crate::code::Code;
use crate::frames::{Fp, Position};
use crate::tiering::MethodCode;

#[inline(always)]
fn run_compiled(m: Machine, function: CompiledFn) -> Exit {
    // SAFETY: the function was installed for the instruction that this frame is at.
    let outcome = unsafe { function(m.fp.address(), m.context()) };
    match outcome.status {
        0 => return_unless_faulted(m, Slot(outcome.value)),
        status => {
            let at = Position::innermost(m.context()).unwrap_or(Position { ip: m.ip, fp: m.fp });
            if outcome.failed_entry_point().is_some() {
                report_failed_speculation(m.context(), outcome.value, status);
            }
            Machine::resuming(m.context(), at, Slot(0)).slow_with(after_compiled, status)
        }
    }
}

/// Takes the outcome as two words, since a handler must not pass the address of a local.
#[inline(never)]
fn report_failed_speculation(context: &Context, value: u64, status: u64) {
    // SAFETY: `Outcome::failed_speculation` made the value, from a method that still has a frame.
    let method = unsafe { MethodRef::from_ptr(value as *const _) };
    if let Some(code) = method.as_deref().and_then(Code::existing)
        && let Some(entry_point) = (Outcome { value, status }).failed_entry_point()
        && let Some(Interpreter { compiler: Some(compiler) }) = context.runtime().engine()
    {
        compiler.on_failed_speculation(context, MethodCode(code), entry_point);
    }
}

fn after_compiled(t: &mut Thread, at: Position, status: u64) -> Result<Resume, Thrown> {
    if status == Outcome::UNWIND.status {
        t.check_pending()?;
    }
    Ok(at.retry())
}

operation!(
    /// The entry handler of a method that has compiled code.
    EnterMethod,
    |m, K| match m.ip.compiled_entry() {
        // Another thread has just uninstalled the code.
        function if std::ptr::fn_addr_eq(function, call_interpreted as CompiledFn) => K::run(m),
        function => run_compiled(m, function),
    }
);

operation!(
    /// Replaces the backward jump of a loop that has compiled code.
    EnterLoop,
    |m, K| if m.must_poll() { m.slow(slow::poll) } else { run_compiled(m, loop_function(m.fp, m.ip)) }
);

#[inline(never)]
fn loop_function(fp: Fp, ip: Ip) -> CompiledFn {
    fp.code().loop_function(ip)
}

/// The [`CompiledFn`] of a method that is not compiled.
///
/// # Safety
/// Compiled code has filled the frame, and holds nothing across the call.
#[inline(never)]
pub(crate) unsafe extern "C" fn call_interpreted(frame: *mut Slot, context: &Context) -> Outcome {
    // SAFETY: the caller's promise.
    let (fp, mut thread) = unsafe { (Fp::new(frame), Thread::from_context(context)) };
    let code = fp.code();
    // SAFETY: the intrinsic is that of the frame's method, which has not started yet.
    if let Some(Slot(value)) = code.intrinsic.and_then(|intrinsic| unsafe { intrinsic(context, fp.args()) }) {
        return Outcome { value, status: 0 };
    }
    let changes = context.runtime().class_changes();
    let caller = fp.return_to_compiled();
    let start = Position { ip: code.entry(), fp };
    sampling::count_call_from_compiled(context, code);
    match super::run(&mut thread, start) {
        // The world can stop under compiled code only here and in `call_native`, so only these two check whether
        // the waiting code may have been invalidated.
        Ok(Slot(value)) if context.runtime().class_changes() == changes => Outcome { value, status: 0 },
        Ok(_) => {
            Position { ip: caller.ip.forward(1), ..caller }.publish(context);
            Outcome::RESUME
        }
        Err(_) => {
            caller.publish(context);
            Outcome::UNWIND
        }
    }
}

/// Runs the body of the native method of a frame, whose instruction has been published.
///
/// # Safety
/// Compiled code runs in the frame, and holds nothing across the call.
pub(crate) unsafe extern "C" fn call_native(frame: *mut Slot, context: &Context) -> Outcome {
    // SAFETY: the caller's promise.
    let (fp, mut thread) = unsafe { (Fp::new(frame), Thread::from_context(context)) };
    let ip = Position::innermost(context).expect("compiled code has published it").ip;
    let changes = context.runtime().class_changes();
    let at = Position { ip, fp };
    at.publish(context);
    match thread.scope(|t| slow::native(t, at, 0)) {
        Ok(resume) if context.runtime().class_changes() == changes => {
            Outcome { value: resume.accumulator.0, status: 0 }
        }
        Ok(_) => Outcome::RESUME,
        Err(_) => Outcome::UNWIND,
    }
}
