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
pub static PREALLOCATED_ERRORS: LazyLock<PreallocatedErrors> = LazyLock::new(PreallocatedErrors::default);

/// The errors that boot makes ahead, for throwing when no memory is left.
#[derive(Default)]
pub struct PreallocatedErrors {
    /// Whether boot has got far enough for the constructors of exceptions to run.
    can_construct: AtomicBool,
    /// Errors that have room for a trace. Each is thrown once.
    with_trace: Mutex<Vec<Global>>,
    /// Thrown each time once `with_trace` is empty.
    without_trace: OnceLock<Global>,
}

impl PreallocatedErrors {
    /// Lets exceptions be made by their constructors from now on.
    pub fn allow(&self) {
        self.can_construct.store(true, Relaxed);
    }

    /// Makes the errors, and initializes the classes that must be ready when memory or stack has run out.
    pub fn fill(&self, t: &mut Thread) -> Result<(), Thrown> {
        STACK_OVERFLOW.initialize(t)?;
        let class = OUT_OF_MEMORY.initialize(t)?;
        for _ in 0..TRACED_ERRORS {
            let error = new_without_constructor(t, class, Some(HEAP_IS_FULL))?;
            backtrace::preallocate(t, error)?;
            self.with_trace.lock().push(Global::strong(t, t.obj(error)));
        }
        let error = new_without_constructor(t, class, Some(HEAP_IS_FULL))?;
        self.without_trace.get_or_init(|| Global::strong(t, t.obj(error)));
        Ok(())
    }

    /// Writes the errors to a snapshot.
    pub fn save(&self, context: &Context, out: &mut Writer) {
        out.list(self.with_trace.lock().iter().chain(self.without_trace.get()), |out, error| {
            ijen_runtime::write_object(out, error.get(context))
        });
    }

    /// Restores the errors from a snapshot.
    ///
    /// # Safety
    /// `input` is at what [`PreallocatedErrors::save`] wrote, in the snapshot that the heap has just been restored
    /// from.
    pub unsafe fn restore(&self, context: &Context, input: &mut Reader<'_>) {
        let mut errors = input.list(|input| {
            // SAFETY: the caller's promise.
            let error = unsafe { ijen_runtime::read_object(input, context) };
            Global::strong(context, error.expect("it was strong"))
        });
        self.without_trace.get_or_init(|| errors.pop().expect("boot has filled the reserve"));
        *self.with_trace.lock() = errors;
        self.allow();
    }

    fn full_heap_error(&self, t: &mut Thread) -> Option<Handle> {
        let Some(root) = self.with_trace.lock().pop() else { return Some(t.root(self.without_trace.get()?.get(t)?)) };
        let error = root.get(t)?;
        root.release(t);
        backtrace::fill_preallocated(t, error);
        Some(t.root(error))
    }
}

/// Makes an error without running any Java code. The library takes its null fields to mean that it cannot be changed.
fn new_without_constructor(t: &mut Thread, class: ClassRef, message: Option<&str>) -> Result<Handle, Thrown> {
    let message = message.map(|message| t.new_string(message)).transpose()?;
    let error = t.allocate_object(class)?;
    MESSAGE.store(t, error, message);
    Ok(error)
}

/// Makes an exception that the VM throws; `None` if boot has not got far enough.
pub(super) fn new_throwable(
    t: &mut Thread,
    kind: Exception,
    message: Option<&str>,
    cause: Option<Handle>,
) -> Result<Option<Handle>, Thrown> {
    if matches!(kind, Exception::StackOverflowError | Exception::OutOfMemoryError | Exception::InternalError) {
        threads::forget_scoped_value_bindings(t);
    }
    let preallocated = &PREALLOCATED_ERRORS;
    let error_class = match kind {
        Exception::OutOfMemoryError if message == Some(HEAP_IS_FULL) => return Ok(preallocated.full_heap_error(t)),
        Exception::OutOfMemoryError => &OUT_OF_MEMORY,
        Exception::StackOverflowError => &STACK_OVERFLOW,
        _ if !preallocated.can_construct.load(Relaxed) => return Ok(None),
        _ => {
            let class = t.load_boot_class(kind.class_name())?;
            let message = message.map(|message| t.new_string(message)).transpose()?;
            return construct(t, class, message, cause);
        }
    };
    let Some(class) = error_class.if_loaded(t).filter(|class| class.is_initialized()) else { return Ok(None) };
    let error = new_without_constructor(t, class, message)?;
    backtrace::fill_in_stack_trace(t, error).map(Some)
}

/// Makes an exception by its constructor; `None` if the class has no fitting one.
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

/// Makes an `ExceptionInInitializerError` with the failure's text and frames, which keeps none of the failure's objects
/// or classes alive.
pub(super) fn record_initializer_failure(t: &mut Thread, failure: Handle) -> Result<Option<Handle>, Thrown> {
    static GET_FRAMES: KnownMethod =
        KnownMethod::new(THROWABLE.class, "getStackTrace", "()[Ljava/lang/StackTraceElement;");
    // Only boot runs without a `Thread` object, and it reports the failure itself.
    let Some(thread) = t.own(ThreadRoot::Current) else { return Ok(None) };
    let message = format!("Exception {} [in thread \"{}\"]", backtrace::summary(t, t.obj(failure)), name_of(t, thread));
    let Some(record) = new_throwable(t, Exception::ExceptionInInitializerError, Some(&message), None)? else {
        return Ok(None);
    };
    let frames = evidence::without_reporting_read(t, failure, |t| GET_FRAMES.call(t, &[failure.into()]))?.handle();
    FRAMES.store(t, record, frames);
    BACKTRACE.store(t, record, None);
    DEPTH.set(t, t.obj(record), 0);
    Ok(Some(record))
}
