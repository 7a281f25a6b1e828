//! Entering compiled code from the interpreter, and going on when it has ended.

use ijen_codecache::convention::MAX_INLINED_SLOTS;
use ijen_runtime::{Slot, Thread, Thrown};

use super::stubs::{self, DEPARTURE_OFFSET, Departure, Outcome, Resumption};
use super::{Activation, unwind};
use crate::execute::control::return_unless_faulted;
use crate::execute::operands::operation;
use crate::execute::{Exit, Handler, Ip, Machine, Resume, handler, run_from, slow};
use crate::frames::{Fp, Position};

/// Only a call may overflow the stack, so deoptimization must never leave the interpreter a frame past its limit.
const HEADROOM: usize = MAX_INLINED_SLOTS + Activation::CALLEE_DISTANCE as usize;

/// Runs compiled code in place of the frame; `None` if a stack is too full for that, if the thread must poll first,
/// or if a debugger follows it.
#[inline(always)]
fn run_compiled<const PROBED: bool>(m: Machine, code: usize) -> Option<Outcome> {
    if PROBED && m.context().probes_all.get() || m.context().must_poll(m.fp.address().wrapping_add(HEADROOM)) {
        return None;
    }
    // SAFETY: the code was installed for the instruction that this frame is at, and the room has just been checked.
    let outcome = unsafe { stubs::enter(m.fp.address(), m.context(), code, m.heap) };
    (outcome.has_departed == 0 || outcome.value != Departure::Refused as u64).then_some(outcome)
}

#[inline(always)]
fn finish(m: Machine, outcome: Outcome) -> Exit {
    if outcome.has_departed == 0 { return_unless_faulted(m, Slot(outcome.value)) } else { depart(m, outcome.value) }
}

#[inline(always)]
fn depart(m: Machine, departure: u64) -> Exit {
    let published = Position::innermost(m.context()).filter(|_| departure != Departure::Unwind as u64);
    let at = published.unwrap_or(Position { ip: m.ip, fp: m.fp });
    Machine::resuming(m.context(), at, Slot(0)).slow_with(after_departure, departure)
}

fn after_departure(t: &mut Thread, at: Position, departure: u64) -> Result<Resume, Thrown> {
    if departure == Departure::Resume as u64 {
        super::deoptimize::announce_allocation(t);
        return Ok(at.resume_deoptimized());
    }
    let thrown = t.check_pending().expect_err("the code has thrown");
    Ok(if departure == Departure::Catch as u64 {
        slow::unwind(t, at, thrown)
    } else {
        slow::unwind_caller(t, at, thrown)
    })
}

impl Position {
    /// Like [`Position::retry`], but never straight back into the code for a loop, which may be what has just left.
    pub(super) fn resume_deoptimized(self) -> Resume {
        let retry = self.retry();
        let replaced = self.fp.code().loop_entry(self.ip).map(|(_, jump)| jump);
        Resume { handler: replaced.unwrap_or(retry.handler), ..retry }
    }
}

operation!(
    /// The entry handler of a method that has compiled code.
    EnterMethod<; const PROBED: bool>,
    |m, K| match m.ip.compiled_entry() {
        // Another thread has just uninstalled the code.
        code if code == stubs::interpreted_entry as *const () as usize => K::run(m),
        code => match run_compiled::<PROBED>(m, code) {
            Some(outcome) => finish(m, outcome),
            None => K::run(m.without_accumulators()),
        },
    }
);

operation!(
    /// Replaces the backward jump of a loop that has compiled code.
    EnterLoop<; const PROBED: bool>,
    |m, K| {
        let LoopTargets { code, jump } = loop_targets(m.fp, m.ip);
        match run_compiled::<PROBED>(m, code) {
            Some(outcome) => finish(m, outcome),
            None => m.enter(jump),
        }
    }
);

#[repr(C)]
struct LoopTargets {
    code: usize,
    jump: Handler,
}

#[inline(never)]
extern "C" fn loop_targets(fp: Fp, ip: Ip) -> LoopTargets {
    let (code, jump) = fp.code().loop_entry(ip).expect("the loop has had code");
    LoopTargets { code, jump }
}

operation!(Departed, |m, K| depart(m, m.integer));

/// Goes on with an activation whose frames are in a copy of `words` words, once its callee has ended. Runs until its
/// outermost frame ends too.
///
/// # Safety
/// The activation is the thread's innermost, and Rust has called its base. Its copy is followed by 0 as the outermost
/// return address, and fits the native stack.
pub(crate) unsafe fn resume_activation(
    t: &mut Thread,
    activation: Activation,
    words: usize,
    arrival: Result<Slot, Thrown>,
) -> Result<Slot, Thrown> {
    // SAFETY: the caller's promise.
    let bottom = unsafe { activation.top().add(words) };
    let Resumption { value, top } = match arrival {
        Ok(Slot(value)) => Resumption { value, top: activation.top() },
        Err(thrown) => t.scope(|t| unwind::unwind(t, activation, thrown)),
    };
    // SAFETY: the top is a word of the copy.
    let return_address = unsafe { top.read() };
    let outcome = if return_address <= DEPARTURE_OFFSET {
        Outcome { value, has_departed: return_address }
    } else {
        activation.make_current(t);
        // SAFETY: the frames are the activation's, and the rest is the caller's promise.
        unsafe { stubs::reenter(top, t, bottom.offset_from_unsigned(top), t.heap().base(), value) }
    };
    if outcome.has_departed == 0 {
        return Ok(Slot(outcome.value));
    }
    if outcome.value == Departure::Unwind as u64 {
        return Err(t.check_pending().expect_err("the code has thrown"));
    }
    let base = activation.base();
    let resume = Resume { handler: handler::<Departed>, accumulator: Slot(outcome.value) };
    run_from(t, Position { ip: base.code().entry(), fp: base }, resume)
}
