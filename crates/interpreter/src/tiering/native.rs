//! Calls between interpreted and compiled code.

use ijen_runtime::{Context, Slot, Thread, Thrown};

use super::{Request, Start, profile};
use crate::code::Code;
use crate::execute::control::return_unless_faulted;
use crate::execute::operands::operation;
use crate::execute::{self, Exit, Machine, Resume};
use crate::frames::{Fp, HEADER, Position};

/// The words below a frame, of which a call fills three: the callee's entry at -3, the instruction to return to at -2, and the
/// call's link word at -1.
pub const HEADER_WORDS: usize = HEADER;
/// The byte offset from a method's entry to the [`CompiledFn`] that runs it, compiled or not.
pub const COMPILED_ENTRY: i32 = -8 * crate::code::ENTRY as i32;

/// Runs the method of a frame whose header and live registers are in place. Its arguments are the frame and the thread.
pub type CompiledFn = extern "C" fn(*mut Slot, &Context) -> Outcome;

/// How a [`CompiledFn`] ended. Unless it returned, it has published a position, and its caller passes this on at once.
#[derive(Clone, Copy)]
#[repr(C)]
pub struct Outcome {
    /// The result, if it returned.
    pub value: u64,
    /// Zero if it returned.
    pub status: u64,
}

impl Outcome {
    /// The interpreter is to run the published instruction.
    pub const RESUME: Self = Self { value: 0, status: 1 };
    /// The published call has thrown.
    const UNWIND: Self = Self { value: 0, status: 2 };
    const FIRST_FAILURE: u64 = 3;
}

impl Request {
    /// Like [`Outcome::RESUME`], after a guess of this request's code has proved wrong.
    pub fn failure(self) -> Outcome {
        let start = u64::from(self.start.number());
        Outcome { value: self.method.as_ptr() as u64, status: Outcome::FIRST_FAILURE + start }
    }
}

#[inline(always)]
fn run_compiled(m: Machine, function: CompiledFn) -> Exit {
    let outcome = function(m.fp.address(), m.context());
    match outcome.status {
        0 => return_unless_faulted(m, Slot(outcome.value)),
        status => {
            let at = Position::innermost(m.context()).unwrap_or(Position { ip: m.ip, fp: m.fp });
            if status >= Outcome::FIRST_FAILURE {
                note_failure(m.context(), outcome.value, status);
            }
            Machine::resuming(m.context(), at, Slot(0)).slow_with(after_compiled, status)
        }
    }
}

#[inline(never)]
fn note_failure(context: &Context, method: u64, status: u64) {
    // SAFETY: `Request::failure` made it, for a method that still has a frame.
    let method = unsafe { ijen_runtime::MethodRef::from_ptr(method as *const _) };
    let start = Start::from_number((status - Outcome::FIRST_FAILURE) as u32);
    if let Some(code) = method.as_deref().and_then(Code::existing) {
        code.note_failure(&context.runtime(), start);
    }
}

fn after_compiled(t: &mut Thread, at: Position, status: u64) -> Result<Resume, Thrown> {
    if status == Outcome::UNWIND.status {
        t.check_pending()?;
    }
    Ok(at.again())
}

operation!(
    /// What calls of a compiled method dispatch to.
    EnterMethod,
    |m, K| match m.ip.compiled_entry() {
        // Another thread has just put the code out of use.
        function if std::ptr::fn_addr_eq(function, call_interpreted as CompiledFn) => K::run(m),
        function => run_compiled(m, function),
    }
);

operation!(
    /// Takes the place of the jump that closes a compiled loop.
    EnterLoop,
    |m, K| if m.must_poll() { m.slow(crate::slow::poll) } else { run_compiled(m, loop_function(m.fp, m.ip)) }
);

#[inline(never)]
fn loop_function(fp: Fp, ip: execute::Ip) -> CompiledFn {
    fp.code().loop_function(ip)
}

/// The [`CompiledFn`] of a method that is not compiled.
#[inline(never)]
pub(crate) extern "C" fn call_interpreted(frame: *mut Slot, context: &Context) -> Outcome {
    // SAFETY: compiled code has filled this frame, and holds nothing across the call.
    let (fp, mut thread) = unsafe { (Fp::new(frame), Thread::from_context(context)) };
    let code = fp.code();
    if let Some(Slot(value)) = code.intrinsic.and_then(|intrinsic| intrinsic(context, fp.args())) {
        return Outcome { value, status: 0 };
    }
    let (changes, caller) = (context.runtime().class_changes(), fp.return_to_compiled());
    let start = Position { ip: code.entry(), fp };
    profile::count_call_from_compiled(context, code);
    match execute::run(&mut thread, start) {
        // Compiled code waits while the world stops only here and in `call_native`, so only these two check.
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
pub const CALL_NATIVE: CompiledFn = call_native;

extern "C" fn call_native(frame: *mut Slot, context: &Context) -> Outcome {
    // SAFETY: compiled code runs in this frame, and holds nothing across the call.
    let (fp, mut thread) = unsafe { (Fp::new(frame), Thread::from_context(context)) };
    let ip = Position::innermost(context).expect("compiled code has published it").ip;
    let (at, changes) = (Position { ip, fp }, context.runtime().class_changes());
    at.publish(context);
    match thread.scope(|t| crate::slow::native(t, at, 0)) {
        Ok(resume) if context.runtime().class_changes() == changes => {
            Outcome { value: resume.accumulator.0, status: 0 }
        }
        Ok(_) => Outcome::RESUME,
        Err(_) => Outcome::UNWIND,
    }
}
