//! Taking the frames of a continuation off the stack, and running them again.
//!
//! Parked frames are cut into [segments](segment). A resume thaws only the innermost, at the height that it had, and
//! leaves the room below it unwritten. When its outermost frame ends, the next segment is thawed and gets the result or
//! the exception. A park copies only the frames that are on the stack. So neither takes longer for a deeper stack.

mod arrays;
mod segment;

use std::ops::ControlFlow;

use ijen_runtime::{Anchor, Context, Exception, Frame, HeldLock, ParkedFrames, ParkedStack, Slot, Thread, Thrown};

pub(crate) use self::arrays::{contents, discard, park};
use self::segment::{Buffer, Segment, Thawed};
use crate::execute::compiled::{Activation, resume_activation};
use crate::execute::{Resume, run_from};
use crate::frames::Position;

/// How far past the stack's limit, in bytes and well within its slack, frames may be thawed. A thread that parked near
/// the limit may be resumed from a little higher up.
const TOLERANCE: usize = 64 << 10;

impl Position {
    /// This frame and its callers, as far as one that Rust has called.
    fn down_to_rust(self) -> impl Iterator<Item = Self> {
        std::iter::successors(Some(self), |position| position.fp.java_caller())
    }
}

pub(crate) fn caller_of_rust(anchor: Anchor) -> Anchor {
    let outermost = Position::from_anchor(anchor).and_then(|top| top.down_to_rust().last());
    outermost.map_or(anchor, |position| position.fp.saved_anchor())
}

/// # Safety
/// [`park`] has put the frames there, and they have not been thawed since.
pub(crate) unsafe fn walk(
    context: &Context,
    frames: ParkedFrames,
    origin: usize,
    visit: &mut dyn FnMut(Frame) -> ControlFlow<()>,
) -> ControlFlow<()> {
    // SAFETY: the caller's promise.
    arrays::segments(context, frames).try_for_each(|segment| unsafe { segment.walk(origin, visit) })
}

/// Moves the first segment of `frames` to the stack, above the frame at `anchor`; `None` if there is none.
///
/// # Safety
/// They are the innermost continuation's, which has no frame on the stack and room for them. The buffer stays untouched
/// and in place until the thawed frames have ended.
#[inline(always)]
unsafe fn thaw(context: &Context, frames: ParkedFrames, anchor: Anchor, buffer: &mut Buffer) -> Option<Thawed> {
    let (mut words, mut references) = arrays::slices(context, frames);
    // SAFETY: the caller's promise.
    let thawed = unsafe { Segment::take(&mut words, &mut references)?.thaw(anchor.frame, anchor, buffer) };
    let rest = ParkedFrames { words: words.len(), references: references.len(), ..frames };
    arrays::clear(context, frames.stack, frames.references, rest.references);
    thawed.top.publish(context);
    // SAFETY: these are the segments that follow.
    unsafe { context.set_unthawed_frames(rest) };
    Some(thawed)
}

/// Runs the continuation until it ends or leaves. The instruction at which it has parked ends as `arrive` does.
///
/// # Safety
/// As for [`Thread::resume_frames`].
pub(crate) unsafe fn resume(
    t: &mut Thread,
    stack: ParkedStack,
    arrive: &mut dyn FnMut(&mut Thread) -> Result<(), Thrown>,
) -> Result<(), Thrown> {
    // All segments are thawed at this depth of the native stack, which has far more to spare than one of them takes.
    t.check_native_stack()?;
    let anchor = t.stack().top();
    let (locks, frames) = contents(t, stack);
    let height = arrays::segments(t, frames).next().expect("a continuation has frames").height();
    if anchor.frame.wrapping_add(height).addr() >= t.stack().limit() + TOLERANCE {
        drop(locks);
        return Err(t.raise(Exception::StackOverflowError));
    }
    let mut lock_count = 0;
    for lock in locks {
        // SAFETY: the continuation has kept the monitor, and its owner moves with the frames.
        unsafe { t.restore_lock(HeldLock { owner: lock.owner.moved(anchor.frame.addr()), ..lock }) };
        lock_count += 1;
    }
    if lock_count > 0 {
        arrays::clear(t, stack, frames.references + lock_count, frames.references);
    }

    let mut buffer = Buffer::new();
    // SAFETY: the caller's promise, and the room has been checked.
    let mut thawed = unsafe { thaw(t, frames, anchor, &mut buffer) }.expect("a continuation has frames");
    let at = thawed.top;
    let resume = match t.scope(arrive) {
        Ok(()) if at.fp.code().method.is_native() => at.end_native(t, Slot(0)),
        Ok(()) => at.done(t),
        Err(thrown) => t.scope(|t| super::raise(t, at, thrown)),
    };
    let mut result = run_published(t, resume);
    while !t.is_leaving_continuation() {
        if let Some(activation) = thawed.activation.take() {
            // SAFETY: all that it has called has ended, and the buffer has its frames.
            result = unsafe { resume_activation(t, activation, buffer.len() - 1, result) };
            continue;
        }
        // SAFETY: the thawed frames have ended, and the next lie below them. Nothing here collects, which a reference
        // in `result` relies on.
        let next = t.unthawed_frames().and_then(|frames| unsafe { thaw(t, frames, anchor, &mut buffer) });
        let Some(next) = next else { break };
        thawed = next;
        if Activation::at(thawed.top).is_none() {
            let resume = end_call(t, thawed, result);
            result = run_published(t, resume);
        }
    }
    // SAFETY: it was the top before this call, whose frames are gone.
    unsafe { t.stack().set_top(anchor) };
    result.map(drop)
}

/// Ends the call that the innermost thawed frame is in.
fn end_call(t: &mut Thread, Thawed { top, result: register, .. }: Thawed, result: Result<Slot, Thrown>) -> Resume {
    match result {
        Ok(value) => {
            top.fp.set(register, value);
            top.go_to(t, top.ip.forward(1), value)
        }
        Err(thrown) => t.scope(|t| super::unwind(t, top, thrown)),
    }
}

#[inline]
fn run_published(t: &mut Thread, resume: Resume) -> Result<Slot, Thrown> {
    run_from(t, Position::innermost(t).expect("frames have been thawed"), resume)
}
