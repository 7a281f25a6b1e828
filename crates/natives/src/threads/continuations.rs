//! `Continuation`, on which virtual threads run. Its `tail` is one `StackChunk`, which holds the parked frames.

use std::io::{self, Write};

use ijen_binding::{
    Bindings, KnownClass, KnownField, KnownMethod, Reference, intrinsics, jdk, natives, nothing_to_do, vm_options,
};
use ijen_classfile::BasicType;
use ijen_runtime::{
    Context, Exception, Frame, Handle, HiddenField, LockOwner, Obj, ParkedStack, Pinned, Thread, Thrown, Value,
};

use super::{mount_lock, virtual_threads};
use crate::method_traits::switches_stacks;

pub(super) const SUPPORT: Bindings = Bindings {
    class: "jdk/internal/vm/ContinuationSupport",
    natives: natives!["isSupported0" => |_: &mut Thread| Ok(true)],
    intrinsics: &[],
};

pub(super) const CONTINUATION: Bindings = Bindings {
    class: "jdk/internal/vm/Continuation",
    natives: natives![
        "registerNatives" => nothing_to_do,
        "enterSpecial" => enter,
        "doYield" => leave,
        "isPinned0" => pinned_in_scope,
        "unpin" => unpin,
    ],
    intrinsics: intrinsics![
        "pin" => |context: &Context| if !context.count_critical_section(1) { return None },
        "unpin" => |context: &Context| if !context.count_critical_section(-1) { return None },
    ],
};

pub(super) const CHUNK: &str = "jdk/internal/vm/StackChunk";

pub(super) const CHUNK_FIELDS: &[HiddenField] = &[
    HiddenField { name: "words", kind: BasicType::Reference },
    HiddenField { name: "references", kind: BasicType::Reference },
    HiddenField { name: "monitor", kind: BasicType::Reference },
    HiddenField { name: "ticket", kind: BasicType::Long },
    HiddenField { name: "waitStart", kind: BasicType::Long },
    HiddenField { name: "missedNotification", kind: BasicType::Boolean },
];

static SCOPE: KnownField<Reference> = KnownField::new(CONTINUATION.class, "scope");
static TAIL: KnownField<Reference> = KnownField::new(CONTINUATION.class, "tail");
static WORDS: KnownField<Reference> = KnownField::new(CHUNK, "words");
static REFERENCES: KnownField<Reference> = KnownField::new(CHUNK, "references");
/// Whether a chunk holds frames: the library takes it to be empty when `sp` is zero.
static IS_FULL: KnownField<i32> = KnownField::new(CHUNK, "sp");

/// Whether a virtual thread leaves its carrier while it holds a monitor or waits for one (JEP 491).
pub(super) fn monitors_unmount() -> bool {
    jdk().release >= 24
}

/// If this frame has entered a continuation, that continuation's scope.
pub(crate) fn scope_entered_by(context: &Context, frame: Frame) -> Option<Obj<'_>> {
    if !switches_stacks(frame.method) || frame.method.name() != "enterSpecial" {
        return None;
    }
    // SAFETY: the first argument of the native `enterSpecial` is the continuation.
    SCOPE.get(context, unsafe { frame.args?.obj(context, 0) }?)
}

#[inline(always)]
fn arrays(context: &Context, chunk: Obj<'_>) -> Option<ParkedStack> {
    let (words, references) = WORDS.get(context, chunk).zip(REFERENCES.get(context, chunk))?;
    Some(ParkedStack { words: context.root(words), references: context.root(references) })
}

/// The chunk and the frames of a continuation that is parked.
#[inline]
pub(crate) fn parked(context: &Context, continuation: Handle) -> Option<(Handle, ParkedStack)> {
    let chunk = TAIL.get(context, context.obj(continuation)).filter(|&chunk| IS_FULL.get(context, chunk) != 0)?;
    Some((context.root(chunk), arrays(context, chunk)?))
}

/// Copies the frames of the innermost continuation, which is not pinned, and returns its chunk.
pub(super) fn park(t: &mut Thread) -> Result<Handle, Thrown> {
    static CHUNK_CLASS: KnownClass = KnownClass::new(CHUNK);
    let continuation = t.continuation().ok_or_else(|| t.raise(Exception::IllegalStateException))?;
    let chunk = TAIL.load(t, continuation).map_or_else(|| CHUNK_CLASS.allocate(t), Ok)?;
    // SAFETY: the callers have checked that the continuation is not pinned.
    let stack = unsafe { t.park_frames() }?;
    let holder = t.obj(chunk);
    if WORDS.get(t, holder) != Some(t.obj(stack.words)) {
        WORDS.store(t, chunk, stack.words);
        REFERENCES.store(t, chunk, stack.references);
        TAIL.store(t, continuation, chunk);
    }
    IS_FULL.set(t, holder, 1);
    Ok(chunk)
}

/// Undoes [`park`] for a continuation that stays on its thread after all.
pub(super) fn discard(context: &Context, chunk: Handle) {
    IS_FULL.set(context, context.obj(chunk), 0);
    if let Some(stack) = arrays(context, context.obj(chunk)) {
        // SAFETY: `park` has just filled the arrays, and the chunk forgets them.
        unsafe { stack.discard(context) };
    }
    WORDS.store(context, chunk, None);
    REFERENCES.store(context, chunk, None);
}

fn enter(t: &mut Thread, continuation: Handle, is_started: bool, is_virtual_thread: bool) -> Result<(), Thrown> {
    let of_carrier = t.lock_count(LockOwner::NATIVE);
    let result = start_or_resume(t, continuation, is_started, is_virtual_thread);
    if is_virtual_thread && t.lock_count(LockOwner::NATIVE) > of_carrier {
        release_native_locks(t, of_carrier);
    }
    result
}

/// Leaves the monitors that JNI has entered for a virtual thread that has ended, or the carrier would inherit them.
#[cold]
fn release_native_locks(context: &Context, of_carrier: usize) {
    for _ in of_carrier..context.lock_count(LockOwner::NATIVE) {
        let Some(monitor) = context.last_lock_of(LockOwner::NATIVE) else { return };
        if vm_options().flags.is_on("CheckJNICalls") {
            let class = context.class_of(monitor);
            _ = writeln!(io::stdout(), "Warning: a virtual thread has ended without MonitorExit for a {class}");
        }
        context.unlock(monitor, LockOwner::NATIVE);
    }
}

fn start_or_resume(
    t: &mut Thread,
    continuation: Handle,
    is_started: bool,
    is_virtual_thread: bool,
) -> Result<(), Thrown> {
    static ENTER: KnownMethod = KnownMethod::new(CONTINUATION.class, "enter", "(Ljdk/internal/vm/Continuation;Z)V");
    mount_lock::await_reader();
    if !is_started {
        let method = ENTER.get(t)?;
        // SAFETY: it is a static method of this native's class, which has given the continuation its type.
        let start =
            |t: &mut Thread| unsafe { t.call_unchecked(method, &[continuation.into(), Value::Int(0)]) }.map(drop);
        // SAFETY: the library has marked the continuation as this thread's.
        return unsafe { t.enter_continuation(continuation, is_virtual_thread, start) };
    }
    let (chunk, stack) = parked(t, continuation).ok_or_else(|| t.raise(Exception::IllegalStateException))?;
    let monitor = virtual_threads::MONITOR.load(t, chunk);
    if !virtual_threads::take_awaited_monitor(t, chunk) {
        return Ok(());
    }
    let arrive = |t: &mut Thread| {
        IS_FULL.set(t, t.obj(chunk), 0);
        monitor.map_or(Ok(()), |monitor| virtual_threads::end_wait(t, chunk, monitor))
    };
    // SAFETY: the chunk is full, and the library has marked the continuation as this thread's.
    unsafe { t.enter_continuation(continuation, is_virtual_thread, |t| t.resume_frames(stack, arrive)) }
}

/// Why the thread is pinned, as the library numbers the reasons; 0 if it is not.
fn pinned(context: &Context, is_last: impl Fn(Handle) -> bool) -> i32 {
    match context.pinned(!monitors_unmount(), is_last) {
        None => 0,
        Some(Pinned::CriticalSection) => 2,
        Some(Pinned::NativeFrame) => 3,
        Some(Pinned::Monitor) => 4,
    }
}

/// `doYield`: parks the current continuation, or says why it is pinned. When it is entered again, this call returns 0.
fn leave(t: &mut Thread) -> Result<i32, Thrown> {
    match pinned(t, |_| true) {
        0 => {
            park(t)?;
            // SAFETY: nothing pins the continuation, and its frames have been parked.
            Err(unsafe { t.leave_continuation() })
        }
        reason => Ok(reason),
    }
}

fn pinned_in_scope(t: &mut Thread, scope: Option<Handle>) -> Result<i32, Thrown> {
    Ok(pinned(t, |continuation| SCOPE.get(t, t.obj(continuation)) == scope.map(|scope| t.obj(scope))))
}

/// Runs only if the intrinsic has declined, because nothing is pinned.
fn unpin(t: &mut Thread) -> Result<(), Thrown> {
    Err(t.throw(Exception::IllegalStateException, "pin underflow"))
}
