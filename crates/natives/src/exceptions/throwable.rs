//! Making the exceptions that the VM throws.

use std::sync::atomic::AtomicBool;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::{LazyLock, OnceLock};

use ijen_binding::{KnownClass, KnownMethod};
use ijen_classfile::JavaStr;
use ijen_runtime::{
    ClassRef, Context, Exception, Global, Handle, Reader, Thread, ThreadRoot, Thrown, Trigger, Value, Writer,
};
use parking_lot::Mutex;

use super::backtrace::{self, BACKTRACE, CAUSE, DEPTH, FRAMES, MESSAGE, THROWABLE};
use super::evidence;
use crate::threads::{self, name_of};

const HEAP_IS_FULL: &str = "Java heap space";
const WITH_MESSAGE: &str = "(Ljava/lang/String;)V";
/// How many times a full heap is reported with a trace, as on HotSpot.
const TRACED_ERRORS: usize = 4;

static OUT_OF_MEMORY: KnownClass = KnownClass::new("java/lang/OutOfMemoryError");
static STACK_OVERFLOW: KnownClass = KnownClass::new("java/lang/StackOverflowError");

/// The preallocated errors of this VM.
pub static RESERVE: LazyLock<Reserve> = LazyLock::new(Reserve::default);

/// What is set aside at boot for throwing with no memory or no stack.
#[derive(Default)]
pub struct Reserve {
    /// Whether the library can run constructors.
    allowed: AtomicBool,
    traced: Mutex<Vec<Global>>,
    /// Thrown again and again once `traced` is empty.
    shared: OnceLock<Global>,
}

impl Reserve {
    pub fn allow(&self) {
        self.allowed.store(true, Relaxed);
    }

    pub fn fill(&self, t: &mut Thread) -> Result<(), Thrown> {
        STACK_OVERFLOW.initialize(t)?;
        let class = OUT_OF_MEMORY.initialize(t)?;
        for _ in 0..TRACED_ERRORS {
            let error = unconstructed(t, class, Some(HEAP_IS_FULL))?;
            backtrace::reserve(t, error)?;
            self.traced.lock().push(Global::strong(t, t.obj(error)));
        }
        let error = unconstructed(t, class, Some(HEAP_IS_FULL))?;
        self.shared.get_or_init(|| Global::strong(t, t.obj(error)));
        Ok(())
    }

    pub fn save(&self, context: &Context, out: &mut Writer) {
        out.list(self.traced.lock().iter().chain(self.shared.get()), |out, error| {
            ijen_runtime::write_object(out, error.get(context))
        });
    }

    /// Restores the errors from a snapshot.
    ///
    /// # Safety
    /// `input` is at what [`Reserve::save`] wrote, in the snapshot that the heap has just been restored from.
    pub unsafe fn restore(&self, context: &Context, input: &mut Reader<'_>) {
        // SAFETY: the caller's promise.
        let mut errors = input.list(|input| {
            Global::strong(context, unsafe { ijen_runtime::read_object(input, context) }.expect("it was strong"))
        });
        self.shared.get_or_init(|| errors.pop().expect("boot has filled the reserve"));
        *self.traced.lock() = errors;
        self.allow();
    }

    fn full_heap_error(&self, t: &mut Thread) -> Option<Handle> {
        let Some(reserved) = self.traced.lock().pop() else { return Some(t.root(self.shared.get()?.get(t)?)) };
        let error = reserved.get(t)?;
        reserved.release(t);
        backtrace::fill_reserved(t, error);
        Some(t.root(error))
    }
}

/// An error on which no Java code has run. The library takes its null fields to mean that it cannot be changed.
fn unconstructed(t: &mut Thread, class: ClassRef, message: Option<&str>) -> Result<Handle, Thrown> {
    let message = message.map(|message| t.new_string(message)).transpose()?;
    let error = t.allocate_object(class)?;
    MESSAGE.store(t, error, message);
    Ok(error)
}

pub(super) fn new_throwable(
    t: &mut Thread,
    kind: Exception,
    message: Option<&str>,
    cause: Option<Handle>,
) -> Result<Option<Handle>, Thrown> {
    if matches!(kind, Exception::StackOverflowError | Exception::OutOfMemoryError | Exception::InternalError) {
        threads::forget_scoped_value_bindings(t);
    }
    let reserve = &RESERVE;
    let exhausted = match kind {
        Exception::OutOfMemoryError if message == Some(HEAP_IS_FULL) => return Ok(reserve.full_heap_error(t)),
        Exception::OutOfMemoryError => &OUT_OF_MEMORY,
        Exception::StackOverflowError => &STACK_OVERFLOW,
        _ if !reserve.allowed.load(Relaxed) => return Ok(None),
        _ => {
            let class = t.load_boot_class(kind.class_name())?;
            let message = message.map(|message| t.new_string(message)).transpose()?;
            return construct(t, class, message, cause);
        }
    };
    let Some(class) = exhausted.if_loaded(t).filter(|class| class.is_initialized()) else { return Ok(None) };
    let error = unconstructed(t, class, message)?;
    backtrace::fill_in_stack_trace(t, error).map(Some)
}

/// `None` if the class has no fitting constructor.
fn construct(
    t: &mut Thread,
    class: ClassRef,
    message: Option<Handle>,
    cause: Option<Handle>,
) -> Result<Option<Handle>, Thrown> {
    let taking = |descriptor, argument| Some((class.declared_method("<init>", descriptor)?, argument));
    let chosen = match (message, cause) {
        (Some(_), _) => taking(WITH_MESSAGE, message),
        (None, Some(_)) => taking("(Ljava/lang/Throwable;)V", cause).or_else(|| taking("()V", None)),
        (None, None) => taking("()V", None),
    };
    let Some((constructor, argument)) = chosen.filter(|_| class.is_concrete()) else { return Ok(None) };
    t.initialize(class, Trigger::Vm)?;
    let throwable = t.allocate_object(class)?;
    let args: [Value; 2] = [throwable.into(), argument.into()];
    t.call(constructor, &args[..1 + usize::from(argument.is_some())])?;
    if cause.is_some() && argument != cause {
        CAUSE.store(t, throwable, cause);
    }
    Ok(Some(throwable))
}

/// A new error of the same class, message and cause (JVMS §5.4.3).
pub(super) fn repeat_failure(t: &mut Thread, first: Handle, subject: Option<JavaStr<'_>>) -> Result<Handle, Thrown> {
    let class = t.class_of(t.obj(first));
    let message = match (MESSAGE.load(t, first), subject) {
        (None, Some(subject)) => Some(t.new_string(subject)?),
        (message, _) => message,
    };
    let cause = CAUSE.load(t, first).filter(|&cause| t.obj(cause) != t.obj(first));
    Ok(construct(t, class, message, cause)?.unwrap_or(first))
}

/// A stand-in with the failure's text and frames, which keeps none of its objects or classes alive.
pub(super) fn record_initializer_failure(t: &mut Thread, failure: Handle) -> Result<Option<Handle>, Thrown> {
    static GET_FRAMES: KnownMethod =
        KnownMethod::new(THROWABLE.class, "getStackTrace", "()[Ljava/lang/StackTraceElement;");
    // Only boot runs without a `Thread` object, and it reports the failure itself.
    let Some(thread) = t.own(ThreadRoot::Current) else { return Ok(None) };
    let message = format!("Exception {} [in thread \"{}\"]", backtrace::summary(t, t.obj(failure)), name_of(t, thread));
    let Some(record) = new_throwable(t, Exception::ExceptionInInitializerError, Some(&message), None)? else {
        return Ok(None);
    };
    let frames = evidence::unreported(t, failure, |t| GET_FRAMES.call(t, &[failure.into()]))?.handle();
    FRAMES.store(t, record, frames);
    BACKTRACE.store(t, record, None);
    DEPTH.set(t, t.obj(record), 0);
    Ok(Some(record))
}
