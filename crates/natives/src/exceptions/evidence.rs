//! Reading an exception's trace, message and cause without running any Java code.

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

/// The methods and bytecode indexes of an exception's trace, innermost first. They are valid while it is reachable.
pub fn frames(context: &Context, throwable: Obj<'_>) -> Vec<(MethodRef, u16)> {
    let locations = BACKTRACE.get(context, throwable).map(|it| backtrace::unpack_locations(context, it, max_frames()));
    locations.into_iter().flatten().map(|location| (location.method, location.bci.0)).collect()
}

/// The object that holds an exception's frames.
pub fn backtrace<'t>(context: &Context, throwable: Obj<'t>) -> Option<Obj<'t>> {
    BACKTRACE.get(context, throwable)
}

/// The detail message that an exception was made with.
pub fn message(context: &Context, throwable: Obj<'_>) -> Option<String> {
    MESSAGE.get(context, throwable).map(|message| context.text(message).to_string())
}

/// What was null, for a `NullPointerException` that an instruction threw.
pub fn what_was_null(context: &Context, throwable: Obj<'_>) -> Option<String> {
    let top = backtrace::unpack_locations(context, BACKTRACE.get(context, throwable)?, 1).pop()?;
    null_message::message(top.method, top.bci)
}

/// The field whose null value caused a `NullPointerException`, if the null was read straight from a field.
pub fn null_field(context: &Context, throwable: Obj<'_>) -> Option<NullField> {
    let top = backtrace::unpack_locations(context, BACKTRACE.get(context, throwable)?, 1).pop()?;
    null_message::null_field(top.method, top.bci)
}

/// An exception's cause, if it has been set.
pub fn cause<'t>(context: &Context, throwable: Obj<'t>) -> Option<Obj<'t>> {
    CAUSE.get(context, throwable).filter(|&cause| cause != throwable)
}

/// Tells the listeners that the program is reading an exception's trace. Since 21 the native is not given the
/// exception, so it is found on the stack.
pub(super) fn report_trace_read(context: &Context, backtrace: Obj<'_>) {
    if VM_READS.get() {
        return;
    }
    let caller = context.walk(|frame| match frame.method.class().name() {
        name if name == "java/lang/StackTraceElement" => ControlFlow::Continue(()),
        name => {
            ControlFlow::Break((name == THROWABLE.class && !frame.method.is_static()).then_some(frame.args).flatten())
        }
    });
    // SAFETY: the frame is of an instance method of `Throwable`, which never assigns `this`.
    let throwable = caller.flatten().and_then(|args| unsafe { args.obj(context, 0) });
    context.emit(throwable.map_or(Event::BacktraceRead(backtrace), Event::TraceRead));
}

/// Runs `read`, and drops the frames that it made `throwable` cache, so that the program's own reading is still seen.
pub(super) fn without_reporting_read<T>(t: &mut Thread, throwable: Handle, read: impl FnOnce(&mut Thread) -> T) -> T {
    let before = FRAMES.load(t, throwable);
    let outer = VM_READS.replace(true);
    let result = read(t);
    VM_READS.set(outer);
    FRAMES.store(t, throwable, before);
    result
}
