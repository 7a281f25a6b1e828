//! The slow paths: linking an instruction, and whatever may collect, block or throw.
//!
//! Each runs with its position published, so the collector updates the frame. It therefore reads a reference from the
//! frame only after the last thing that may collect.

mod calls;
pub(crate) mod continuations;
mod faults;
mod members;
mod objects;
mod probes;
mod trivial;
mod unwind;
mod watch;

use ijen_runtime::{Context, Handle, Obj, RawRef, Slot, Thread, Thrown};

pub(crate) use calls::{call, poll_at_call, poll_or_overflow, run_native};
pub(crate) use faults::{divide_by_zero, not_owner, null_pointer, out_of_bounds, page_fault};
pub(crate) use members::link_field;
pub(crate) use objects::{enter_monitor, new_array, new_object, register_finalizer, store_checked, test_type};
pub(crate) use probes::{CheckProbe, TryIntrinsicUnlessProbed};
pub(crate) use trivial::is_trivial;
pub(crate) use unwind::{raise, unwind, unwind_caller};

use crate::execute::operands::operation;
use crate::execute::{Ip, Resume};
use crate::frames::Position;
use ijen_regcode::Register;

/// How a slow path ends: the handlers resume, or an exception is unwound.
type SlowResult = Result<Resume, Thrown>;

operation!(LinkConstant, |m, K| m.slow(members::link_constant));
operation!(LinkAppendix, |m, K| m.slow(calls::link_appendix));
operation!(LinkField, |m, K| m.slow(link_field));
operation!(LinkCall, |m, K| m.slow(calls::link));
operation!(LinkNew, |m, K| m.slow(objects::link_new));
operation!(LinkNewArray, |m, K| m.slow(objects::link_new_array));
operation!(NewMultiArray, |m, K| m.slow(objects::new_multi_array));
operation!(CallNative, |m, K| m.slow(calls::native));
operation!(Report, |m, K| m.slow(watch::report));
operation!(Throw, |m, K| m.slow(faults::throw));

/// The object behind a reference that has been read from a frame since the last collection.
#[inline(always)]
pub(crate) fn object_at(context: &Context, raw: RawRef) -> Option<Obj<'_>> {
    // SAFETY: callers pass what a register of reference type holds now.
    unsafe { context.obj_at(raw) }
}

/// A jump has found that the thread must poll, or that a sample is due.
pub(crate) fn poll(t: &mut Thread, at: Position, _: u64) -> SlowResult {
    super::sampling::sample_loop(t, at);
    t.poll();
    t.check_fault()?;
    t.check_async_exception()?;
    // The frame is past the limit if it is in the reserved zone, or if a virtual thread has been mounted with it.
    t.check_java_stack(at.fp.address())?;
    // SAFETY: the frame has just been accepted.
    unsafe { t.admit_frame(at.fp.address()) };
    Ok(at.retry())
}

impl Position {
    /// The object in a register of reference type.
    pub(crate) fn object(self, context: &Context, register: Register) -> Option<Obj<'_>> {
        object_at(context, self.fp.get(register).get())
    }

    /// Runs the instruction again from its start, with whatever handler it has by now.
    pub(crate) fn retry(self) -> Resume {
        Resume { handler: self.ip.handler(), accumulator: self.fp.get(self.fp.code().site(self.ip).accumulated) }
    }

    /// Resumes at another instruction of the same frame.
    fn go_to(self, context: &Context, ip: Ip, accumulator: Slot) -> Resume {
        Self { ip, ..self }.publish(context);
        Resume { handler: ip.handler(), accumulator }
    }

    /// Ends an instruction of two words that has no result.
    fn done(self, context: &Context) -> Resume {
        self.go_to(context, self.ip.forward(2), Slot(0))
    }

    /// Ends an instruction of `words` words with its result.
    fn produce(self, context: &Context, value: Slot, words: usize) -> Resume {
        self.fp.set(self.ip.register(0), value);
        self.go_to(context, self.ip.forward(words), value)
    }

    /// Ends the instruction that runs a native method's body. Field 1 says whether it has a result.
    fn end_native(self, context: &Context, result: Slot) -> Resume {
        if self.ip.field(1) != 0 { self.produce(context, result, 2) } else { self.done(context) }
    }

    fn produce_object(self, context: &Context, object: Handle, words: usize) -> Resume {
        self.produce(context, Slot::of(Some(context.obj(object))), words)
    }
}
