//! Platform and virtual threads: their objects, their start and end, and waiting.

mod continuations;
mod control;
mod fields;
mod lifecycle;
mod mount_lock;
mod natives;
mod virtual_threads;
mod waiting;

use ijen_binding::Bindings;
use ijen_runtime::{Context, Global, Handle, HiddenField, JavaThreads, MethodRef, Obj, Thread, ThreadStatus, Thrown};

use crate::method_traits::MethodTraits;

pub(crate) use self::continuations::{parked, scope_entered_by};
pub use self::control::stop;
pub use self::fields::{DAEMON, GROUP, INTERRUPTED, NAME, PRIORITY};
pub use self::fields::{PARK_BLOCKER, STATUS, THREAD_CLASS, TID, is_virtual, name_of, status};
pub(crate) use self::fields::{PEER, THREAD};
pub use self::lifecycle::{
    THREADS, adopt_first_thread, adopt_thread, attach, end_thread, peer_of, report_uncaught, spawn, spawn_daemon,
    start, start_with,
};
pub(crate) use self::mount_lock::while_no_thread_mounts;
pub(crate) use self::natives::forget_scoped_value_bindings;
pub use self::natives::{all_threads, cpu_time, platform_threads};
pub use self::virtual_threads::status_of;
pub(crate) use self::virtual_threads::{CARRIER, CONTINUATION, MONITOR, VIRTUAL_THREAD};

pub(crate) const BINDINGS: &[Bindings] = &[
    natives::THREAD,
    continuations::CONTINUATION,
    continuations::SUPPORT,
    virtual_threads::VIRTUAL_THREAD,
    waiting::OBJECT,
    waiting::UNSAFE,
];

pub(crate) const HIDDEN_FIELDS: &[(&str, &[HiddenField])] = &[(continuations::CHUNK, continuations::CHUNK_FIELDS)];

/// The part of the library that keeps `Thread` objects.
pub struct ThreadObjects;

impl JavaThreads for ThreadObjects {
    fn set_thread_status(&self, context: &Context, status: ThreadStatus) {
        fields::set_thread_status(context, status);
    }

    fn is_interrupted(&self, context: &Context, clear: bool) -> bool {
        fields::is_interrupted(context, clear)
    }

    fn may_use_reserved_stack(&self, method: MethodRef) -> bool {
        MethodTraits::of(method).has(MethodTraits::USES_RESERVED_STACK)
    }

    fn unmount_to_enter(&self, t: &mut Thread, monitor: Handle) -> Result<bool, Thrown> {
        virtual_threads::unmount_to_enter(t, monitor)
    }

    fn notify_unmounted(&self, context: &Context, thread: Obj<'_>) {
        virtual_threads::notify_unmounted(context, thread);
    }

    fn unblock(&self, _: &Context, thread: Global) {
        virtual_threads::unblock(thread);
    }
}
