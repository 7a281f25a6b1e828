//! `Throwable` objects: making them, their stack traces and their messages.

mod backtrace;
pub mod evidence;
mod null_message;
mod throwable;

use ijen_binding::Bindings;
use ijen_classfile::JavaStr;
use ijen_runtime::{Context, Exception, Handle, Obj, Thread, Throwables, Thrown};

pub use self::backtrace::describe_failure;
pub use self::throwable::PREALLOCATED_ERRORS;

pub(crate) const BINDINGS: &[Bindings] =
    &[backtrace::THROWABLE, backtrace::STACK_TRACE_ELEMENT, null_message::NULL_POINTER_EXCEPTION];

/// The part of the library that makes exceptions.
pub struct ExceptionObjects {
    /// Called with the message before an `OutOfMemoryError` is made. It may end the process.
    pub on_out_of_memory: fn(&mut Thread, &str),
}

impl Throwables for ExceptionObjects {
    fn new_throwable(
        &self,
        t: &mut Thread,
        kind: Exception,
        message: Option<&str>,
        cause: Option<Handle>,
    ) -> Result<Option<Handle>, Thrown> {
        if matches!(kind, Exception::OutOfMemoryError) {
            (self.on_out_of_memory)(t, message.unwrap_or_default());
        }
        throwable::new_throwable(t, kind, message, cause)
    }

    fn repeat_failure(&self, t: &mut Thread, first: Handle, subject: Option<JavaStr<'_>>) -> Result<Handle, Thrown> {
        throwable::repeat_failure(t, first, subject)
    }

    fn summarize(&self, context: &Context, throwable: Obj<'_>) -> String {
        backtrace::summary(context, throwable)
    }

    fn record_initializer_failure(&self, t: &mut Thread, failure: Handle) -> Result<Option<Handle>, Thrown> {
        throwable::record_initializer_failure(t, failure)
    }
}
