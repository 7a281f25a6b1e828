//! What an exception knows, read without running its code.

use std::cell::Cell;
use std::ops::ControlFlow;

use ijen_runtime::{Context, Event, Handle, MethodRef, Obj, Thread};

use super::backtrace::{self, BACKTRACE, CAUSE, FRAMES, MESSAGE, THROWABLE};
use super::null_message;
use crate::stack_walk::max_frames;

pub use null_message::NullField;

thread_local! {
    /// Whether it is the VM that reads a trace, and not the program.
    static VM_READS: Cell<bool> = const { Cell::new(false) };
}

/// The methods and offsets of an exception's trace, innermost first. They are valid while it lives.
pub fn frames(context: &Context, throwable: Obj<'_>) -> Vec<(MethodRef, u16)> {
    let places = BACKTRACE.get(context, throwable).map(|it| backtrace::places(context, it, max_frames()));
    places.into_iter().flatten().map(|place| (place.method, place.bci.0)).collect()
}

/// The detail message that it was made with.
pub fn message(context: &Context, throwable: Obj<'_>) -> Option<String> {
    MESSAGE.get(context, throwable).map(|message| context.text(message).to_string())
}

/// What was null, for a `NullPointerException` that an instruction threw.
pub fn what_was_null(context: &Context, throwable: Obj<'_>) -> Option<String> {
    let top = backtrace::places(context, BACKTRACE.get(context, throwable)?, 1).pop()?;
    null_message::message(top.method, top.bci)
}

/// The field whose null value caused a `NullPointerException`, if the null was read straight from a field.
pub fn null_field(context: &Context, throwable: Obj<'_>) -> Option<NullField> {
    let top = backtrace::places(context, BACKTRACE.get(context, throwable)?, 1).pop()?;
    null_message::null_field(top.method, top.bci)
}

/// Its `cause` field, if that is set.
pub fn cause<'t>(context: &Context, throwable: Obj<'t>) -> Option<Obj<'t>> {
    CAUSE.get(context, throwable).filter(|&cause| cause != throwable)
}

/// Tells the listeners whose trace the library is spelling out. Since 21 the native is not given the exception.
pub(super) fn report_trace_read(context: &Context) {
    if VM_READS.get() {
        return;
    }
    let caller = context.walk(|frame| match frame.method.class().name() {
        name if name == "java/lang/StackTraceElement" => ControlFlow::Continue(()),
        name => ControlFlow::Break((name == THROWABLE.class && !frame.method.is_static()).then_some(frame.args)),
    });
    // SAFETY: the frame or call is of the library's method that has this reference argument, and never assigns it.
    if let Some(throwable) = caller.flatten().and_then(|args| unsafe { args.obj(context, 0) }) {
        context.emit(Event::TraceRead(throwable));
    }
}

/// Runs `read`, and drops the frames that it made `throwable` cache, so that the program's own reading is still seen.
pub(super) fn unreported<T>(t: &mut Thread, throwable: Handle, read: impl FnOnce(&mut Thread) -> T) -> T {
    let (before, outer) = (FRAMES.load(t, throwable), VM_READS.replace(true));
    let result = read(t);
    VM_READS.set(outer);
    FRAMES.store(t, throwable, before);
    result
}
