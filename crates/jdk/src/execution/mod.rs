//! Boot and shutdown, threads, exceptions, stack walks and references.
#![allow(unused)]

use ijen_classfile::*;
use ijen_loader::{ClassPath, SourceError};
use ijen_runtime::*;

#[derive(Default)]
pub(crate) struct State {}

pub(crate) const BINDINGS: &[crate::binding::Bindings] = &[];
pub(crate) const HIDDEN_FIELDS: &[(&str, &[HiddenField])] = &[];

pub(crate) fn new_throwable(
    t: &mut Thread,
    kind: Exception,
    message: Option<&str>,
    cause: Option<Handle>,
) -> Result<Option<Handle>, Thrown> {
    unimplemented!()
}

pub(crate) fn repeat_failure(t: &mut Thread, first: Handle) -> Result<Handle, Thrown> {
    unimplemented!()
}

pub(crate) fn record_initializer_failure(t: &mut Thread, failure: Handle) -> Result<Option<Handle>, Thrown> {
    unimplemented!()
}

pub(crate) fn register_finalizer(t: &mut Thread, object: Handle) -> Result<(), Thrown> {
    unimplemented!()
}

pub(crate) fn collected(context: &Context, references_enqueued: bool) {
    unimplemented!()
}

pub(crate) fn set_thread_status(context: &Context, status: ThreadStatus) {
    unimplemented!()
}

pub(crate) fn is_interrupted(context: &Context, clear: bool) -> bool {
    unimplemented!()
}

/// Whether a privileged method is annotated `@CallerSensitive`.
pub(crate) fn is_caller_sensitive(method: MethodRef) -> bool {
    unimplemented!()
}

/// Gives a thread that native code has attached its `Thread` object.
pub(crate) fn adopt_thread(
    t: &mut Thread,
    name: Option<&str>,
    group: Option<Handle>,
    daemon: bool,
) -> Result<(), Thrown> {
    unimplemented!()
}

/// Ends the current thread's `Thread` object, reporting a pending exception as uncaught.
pub(crate) fn end_thread(t: &mut Thread) {
    unimplemented!()
}

/// The `Thread` object's own thread, if it is alive.
pub(crate) fn peer_of(context: &Context, thread: Obj<'_>) -> Option<Peer> {
    unimplemented!()
}
