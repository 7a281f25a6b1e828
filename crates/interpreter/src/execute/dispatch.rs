//! Passing control from handler to handler, and to and from Rust.
//!
//! With `tail_calls` each handler ends in a call of the next, which the optimizer turns into a jump, so the machine
//! stays in argument registers. For that, no handler may pass the address of a local to a function that is not inlined.

use std::ptr::NonNull;

use ijen_runtime::{Context, Slot, Thread, Thrown};

use super::{Ip, Machine};
use crate::execute::slow;
use crate::frames::{Fp, Position};

pub(crate) type Handler = extern "C" fn(Ip, Fp, u64, *mut u8, NonNull<Context>, f64, f32) -> Exit;

/// What the outermost frame returned. One word, since the optimizer makes fewer tail calls that return more.
#[cfg(tail_calls)]
#[repr(transparent)]
pub(crate) struct Exit(Slot);

/// What the outermost frame returned, or the handler and machine with which the dispatch loop continues.
#[cfg(not(tail_calls))]
#[repr(C)]
pub(crate) struct Exit(Slot, Option<Handler>, std::mem::MaybeUninit<Machine>);

impl Exit {
    #[inline(always)]
    fn with(result: Slot) -> Self {
        #[cfg(tail_calls)]
        return Self(result);
        #[cfg(not(tail_calls))]
        return Self(result, None, std::mem::MaybeUninit::uninit());
    }
}

/// The fast path of an instruction.
pub(crate) trait Operation: 'static {
    /// Runs the operation, and then `K` if control falls through to the next instruction.
    fn run<K: Continuation>(m: Machine) -> Exit;
}

/// What runs after an operation.
pub(crate) trait Continuation: 'static {
    fn run(m: Machine) -> Exit;
}

/// Continues with the handler of the instruction that the machine is at.
pub(crate) struct Dispatch;

impl Continuation for Dispatch {
    #[inline(always)]
    fn run(m: Machine) -> Exit {
        m.enter(m.ip.handler())
    }
}

pub(crate) extern "C" fn handler<O: Operation>(
    ip: Ip,
    fp: Fp,
    integer: u64,
    heap: *mut u8,
    context: NonNull<Context>,
    double: f64,
    float: f32,
) -> Exit {
    O::run::<Dispatch>(Machine { ip, fp, integer, double, float, heap, context })
}

/// How the handlers resume after a slow path, at the position that this has published.
#[derive(Clone, Copy)]
#[repr(C)]
pub(crate) struct Resume {
    pub handler: Handler,
    pub accumulator: Slot,
}

/// Runs the part of an instruction that may collect, block or throw. The last argument comes from the fast path.
pub(crate) type SlowPath = fn(&mut Thread, Position, u64) -> Result<Resume, Thrown>;

impl Machine {
    #[inline(always)]
    fn call(self, handler: Handler) -> Exit {
        handler(self.ip, self.fp, self.integer, self.heap, self.context, self.double, self.float)
    }

    #[inline(always)]
    pub(super) fn enter(self, handler: Handler) -> Exit {
        #[cfg(tail_calls)]
        return self.call(handler);
        #[cfg(not(tail_calls))]
        return Exit(Slot(0), Some(handler), std::mem::MaybeUninit::new(self));
    }

    /// Leaves the instruction to a slow path.
    #[inline(always)]
    pub fn slow(self, path: SlowPath) -> Exit {
        self.slow_with(path, 0)
    }

    #[inline(always)]
    pub fn slow_with(self, path: SlowPath, word: u64) -> Exit {
        std::hint::cold_path();
        escape(self.ip, self.fp, word, path, self.context)
    }

    /// The machine of a thread that is about to resume at its published position.
    #[inline(always)]
    pub(crate) fn resuming(context: &Context, Position { ip, fp }: Position, accumulator: Slot) -> Self {
        let double = accumulator.get();
        let float = accumulator.get();
        Self { ip, fp, integer: accumulator.0, double, float, heap: context.heap().base(), context: context.into() }
    }
}

#[inline(never)]
#[allow(improper_ctypes_definitions, reason = "only Rust calls it; the ABI is that of the handlers that jump here")]
extern "C" fn escape(ip: Ip, fp: Fp, word: u64, path: SlowPath, context: NonNull<Context>) -> Exit {
    // SAFETY: the thread outlives its machine.
    let context = unsafe { context.as_ref() };
    let resume = take_slow_path(ip, fp, word, path, context);
    let position = Position::innermost(context).unwrap_or(Position { ip, fp });
    Machine::resuming(context, position, resume.accumulator).enter(resume.handler)
}

#[inline(never)]
fn take_slow_path(ip: Ip, fp: Fp, word: u64, path: SlowPath, context: &Context) -> Resume {
    let position = Position { ip, fp };
    position.publish(context);
    // SAFETY: the handlers hold nothing across a slow path, and `run` has the thread borrowed.
    let mut thread = unsafe { Thread::from_context(context) };
    thread.scope(|t| path(t, position, word).unwrap_or_else(|thrown| slow::raise(t, position, thrown)))
}

/// Ends a call from Rust.
struct Leave;

impl Operation for Leave {
    fn run<K: Continuation>(m: Machine) -> Exit {
        Exit::with(Slot(m.integer))
    }
}

/// The return address of a frame that Rust has called. To pass an exception on to Rust, unwinding publishes it.
#[inline]
pub(crate) fn exit_instruction() -> Ip {
    static EXIT: [Handler; 2] = [handler::<Leave>; 2];
    Ip::of(&EXIT)
}

/// The return address of a frame that compiled code has called.
#[inline]
pub(crate) fn exit_to_compiled() -> Ip {
    exit_instruction().forward(1)
}

/// Runs a frame that Rust has opened, until it returns or throws.
pub(crate) fn run(t: &mut Thread, start: Position) -> Result<Slot, Thrown> {
    run_from(t, start, Resume { handler: start.ip.entry_handler(), accumulator: Slot(0) })
}

/// Resumes a frame, and runs until the nearest one that Rust has opened returns or throws.
#[inline(always)]
pub(crate) fn run_from(t: &mut Thread, start: Position, resume: Resume) -> Result<Slot, Thrown> {
    #[allow(unused_mut, reason = "only the loop changes it")]
    let mut exit = Machine::resuming(t, start, resume.accumulator).enter(resume.handler);
    #[cfg(not(tail_calls))]
    while let Exit(_, Some(handler), machine) = exit {
        // SAFETY: `Machine::enter` sets the machine with the handler.
        exit = unsafe { machine.assume_init() }.call(handler);
    }
    if Position::innermost(t).is_some_and(|position| position.ip == exit_instruction()) {
        t.check_pending()?;
    }
    Ok(exit.0)
}
