//! The frames of a thread as agents see them, and the variables in those.

use std::ops::ControlFlow;

use ijen_classfile::{BasicType, FieldType, Kind};
use ijen_interpreter::debugging::has_variable;
use ijen_natives::method_traits::switches_stacks;
use ijen_natives::stack_walk::Stack;
use ijen_runtime::{Context, Frame, MethodRef, Slot, Value};

use crate::error::{Error, Result, require};
use crate::ids::{MethodId, has_type};
use crate::threads::VIRTUAL_THREAD;

/// The most frames that the library has above `yieldContinuation`.
const MAX_YIELD_DEPTH: usize = 8;

/// A `jvmtiFrameInfo`.
#[derive(Clone, Copy)]
#[repr(C)]
pub(crate) struct FrameInfo {
    pub method: MethodId,
    pub location: i64,
}

impl FrameInfo {
    pub fn of(context: &Context, frame: Frame) -> Self {
        let location = if frame.method.is_native() { -1 } else { frame.bci.into() };
        Self { method: MethodId::of_body(context, frame.method), location }
    }
}

/// Whether it is the stack of a carrier, whose virtual thread runs meanwhile.
pub(crate) fn is_carrying(stack: Stack<'_>) -> bool {
    matches!(stack, Stack::Platform(thread) if thread.carries_virtual_thread())
}

/// How many innermost frames only take a virtual thread off its carrier or back.
pub(crate) fn switching_frames(stack: Stack<'_>) -> usize {
    let is_virtual = match stack {
        Stack::Running(thread) => thread.carries_virtual_thread(),
        Stack::Platform(_) => false,
        Stack::Parked(..) => true,
    };
    if !is_virtual {
        return 0;
    }
    let mut depth = 0;
    let found = stack.walk(|frame| {
        depth += 1;
        let is_found = frame.method.name() == "yieldContinuation" && frame.method.class().name() == VIRTUAL_THREAD;
        if is_found || depth == MAX_YIELD_DEPTH { ControlFlow::Break(is_found) } else { ControlFlow::Continue(()) }
    });
    if found == Some(true) { depth } else { 0 }
}

/// Whether it is one of the natives that only switch between a carrier and a virtual thread, or tell of that.
pub(crate) fn is_hidden(method: MethodRef) -> bool {
    switches_stacks(method)
        || method.is_native() && method.class().name() == VIRTUAL_THREAD && method.name().starts_with(b"notifyJvmti")
}

/// Visits the frames that agents see, innermost first.
fn walk<T>(stack: Stack<'_>, mut visit: impl FnMut(Frame) -> ControlFlow<T>) -> Option<T> {
    let mut hidden = 0..switching_frames(stack);
    stack.walk(|frame| {
        if hidden.next().is_some() || is_hidden(frame.method) { ControlFlow::Continue(()) } else { visit(frame) }
    })
}

/// The frames, innermost first. Their values cannot be read, as the walk is over.
pub(crate) fn frames(stack: Stack<'_>) -> Vec<Frame> {
    innermost(stack, usize::MAX)
}

/// The first of [`frames`].
pub(crate) fn innermost(stack: Stack<'_>, limit: usize) -> Vec<Frame> {
    let mut frames = Vec::new();
    walk(stack, |frame| {
        if frames.len() == limit {
            return ControlFlow::Break(());
        }
        frames.push(frame);
        ControlFlow::Continue(())
    });
    frames
}

/// The height of the innermost frame, which is the number of frames.
pub(crate) fn height(stack: Stack<'_>) -> usize {
    let mut count = 0;
    walk(stack, |_| {
        count += 1;
        ControlFlow::<()>::Continue(())
    });
    count
}

/// Calls `work` while a walk is visiting the frame at this depth.
pub(crate) fn with_frame<T>(stack: Stack<'_>, depth: i32, mut work: impl FnMut(Frame) -> T) -> Result<T> {
    require(depth >= 0, Error::ILLEGAL_ARGUMENT)?;
    let mut inner = 0..depth;
    let visit =
        |frame| if inner.next().is_some() { ControlFlow::Continue(()) } else { ControlFlow::Break(work(frame)) };
    walk(stack, visit).ok_or(Error::NO_MORE_FRAMES)
}

/// Checks that a frame has a variable of this kind, and returns its declared type if the class file has that.
fn check_variable<'a>(method: &'a MethodRef, bci: u16, index: usize, kind: Kind) -> Result<Option<FieldType<'a>>> {
    let code = method.bytecode().ok_or(Error::OPAQUE_FRAME)?;
    require(index + kind.slots() <= code.max_locals.into(), Error::INVALID_SLOT)?;
    if code.local_variables().next().is_none() {
        return require(has_variable(method, bci, index), Error::INVALID_SLOT).map(|()| None);
    }
    let mut in_scope =
        code.local_variables().filter(|it| bci.checked_sub(it.start.0).is_some_and(|at| at <= it.length));
    let variable = in_scope.find(|it| usize::from(it.slot) == index).ok_or(Error::INVALID_SLOT)?;
    let declared = FieldType::parse(variable.descriptor).filter(|it| it.basic_type().kind() == Some(kind));
    declared.map(Some).ok_or(Error::TYPE_MISMATCH)
}

/// The value of this kind that starts at `index` among the result of [`Context::frame_values`].
fn typed(variables: &[Value], index: usize, kind: Kind) -> Result<Value> {
    match (variables.get(index..index + kind.slots()).ok_or(Error::INVALID_SLOT)?, kind == Kind::Reference) {
        (&[value @ Value::Reference(_)], true) => Ok(value),
        ([Value::Long(_), Value::Reference(_)], false) => Err(Error::INVALID_SLOT),
        (&[Value::Long(bits)] | &[Value::Long(_), Value::Long(bits)], false) => {
            Ok(Value::primitive(kind.basic_type(), Slot(bits.cast_unsigned())))
        }
        _ => Err(Error::TYPE_MISMATCH),
    }
}

/// # Safety
/// A walk is visiting the frame.
pub(crate) unsafe fn read_variable(context: &Context, frame: Frame, index: usize, kind: Kind) -> Result<Value> {
    check_variable(&frame.method, frame.bci, index, kind)?;
    // SAFETY: the caller's promise.
    typed(&unsafe { context.frame_values(frame) }[0], index, kind)
}

/// Checks that an object fits the declared type of a variable.
pub(crate) fn check_class(context: &Context, frame: Frame, index: usize, value: Value) -> Result {
    let Some(object) = value.handle() else { return Ok(()) };
    let declared = check_variable(&frame.method, frame.bci, index, Kind::Reference)?;
    require(declared.is_none_or(|it| has_type(context.class_of(context.obj(object)), it)), Error::TYPE_MISMATCH)
}

/// The present values of the variables that began as the arguments. One that has got another type is zero.
///
/// # Safety
/// A walk is visiting the frame.
pub(crate) unsafe fn read_arguments(context: &Context, frame: Frame) -> Vec<Value> {
    // SAFETY: the caller's promise.
    let [variables, _] = unsafe { context.frame_values(frame) };
    let mut index = 0;
    let read = |kind: Kind| {
        index += kind.slots();
        typed(&variables, index - kind.slots(), kind).unwrap_or(Value::NULL)
    };
    frame.method.argument_types().filter_map(BasicType::kind).map(read).collect()
}
