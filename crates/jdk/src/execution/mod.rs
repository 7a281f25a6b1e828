//! Boot and shutdown, threads, exceptions, stack walks and references.

mod access_control;
mod backtrace;
mod boot;
mod callers;
mod continuations;
mod crash;
pub mod evidence;
mod fatal;
mod inspect;
mod installation;
mod java_home;
mod jlink;
mod launch;
mod lifecycle;
mod machine;
mod null_message;
mod properties;
mod references;
mod services;
mod shutdown;
mod signals;
mod snapshot;
mod stack;
mod stack_walker;
mod thread_control;
mod thread_dump;
mod thread_fields;
mod thread_snapshot;
mod threads;
mod throwable;
mod trace_element;
mod virtual_threads;
mod waiting;

use ijen_runtime::HiddenField;

pub(crate) use backtrace::{Trace, describe_failure, summary};
pub use boot::{BootError, Settings, boot};
pub(crate) use callers::{is_caller_sensitive, is_hidden};
pub use crash::report_crashes;
pub use installation::{FindError, Installation, Origin};
pub(crate) use java_home::{LinkedHome, restoring_body};
pub(crate) use jlink::redirect_jlink;
pub use launch::{Entry, Program, Query, answer, run_program};
pub(crate) use lifecycle::{adopt_thread, end_thread, peer_of, spawn_daemon};
pub use machine::available_memory;
pub(crate) use machine::available_processors;
pub(crate) use references::{collected, register_finalizer};
pub(crate) use services::{runtime_arguments, start_millis, uptime};
pub use shutdown::shut_down;
pub(crate) use snapshot::intrinsic;
pub use snapshot::{RecordError, record};
pub(crate) use stack::Stack;
pub(crate) use thread_dump::thread_dump;
pub(crate) use thread_fields::{
    PARK_BLOCKER, STATUS, THREAD_CLASS, TID, is_interrupted, is_virtual, set_thread_status, status,
};
pub(crate) use threads::{all_threads, cpu_time, platform_threads};
pub(crate) use throwable::{new_throwable, record_initializer_failure, repeat_failure};
pub(crate) use trace_element::new_array as new_trace_elements;
pub(crate) use virtual_threads::{notify_unmounted, unblock, unmount_to_enter};

use crate::binding::Bindings;
use crate::state::jdk;

pub(crate) struct State {
    settings: Settings,
    started: std::time::Instant,
    loaders: callers::BuiltInLoaders,
    references: references::Wakeup,
    threads: lifecycle::Threads,
    throwables: throwable::Reserve,
    unblocked: virtual_threads::Unblocked,
    /// Present while a snapshot is being made.
    watch: std::sync::OnceLock<snapshot::Watch>,
}

impl State {
    fn new(settings: Settings) -> Self {
        let (loaders, references, threads, throwables, unblocked, watch) = Default::default();
        let started = std::time::Instant::now();
        Self { settings, started, loaders, references, threads, throwables, unblocked, watch }
    }
}

#[inline]
fn state() -> &'static State {
    &jdk().execution
}

pub(crate) fn settings() -> &'static Settings {
    &state().settings
}

pub(crate) fn threads() -> &'static lifecycle::Threads {
    &state().threads
}

pub(crate) const BINDINGS: &[Bindings] = &[
    access_control::ACCESS_CONTROLLER,
    backtrace::THROWABLE,
    callers::REFLECTION,
    callers::SECURITY_MANAGER,
    continuations::CONTINUATION,
    continuations::SUPPORT,
    machine::RUNTIME,
    null_message::NULL_POINTER_EXCEPTION,
    properties::RAW_PROPERTIES,
    references::FINALIZER,
    references::PHANTOM_REFERENCE,
    references::REFERENCE,
    services::CDS,
    services::PERF,
    services::PREVIEW_FEATURES,
    services::SYSTEM,
    services::VM,
    shutdown::SHUTDOWN,
    signals::SIGNAL,
    stack_walker::FACTORY,
    stack_walker::FRAME_INFO,
    stack_walker::WALKER,
    thread_snapshot::SNAPSHOT,
    threads::THREAD,
    trace_element::STACK_TRACE_ELEMENT,
    virtual_threads::VIRTUAL_THREAD,
    waiting::OBJECT,
    waiting::UNSAFE,
];

pub(crate) const HIDDEN_FIELDS: &[(&str, &[HiddenField])] = &[
    (continuations::CHUNK, continuations::CHUNK_FIELDS),
    (stack_walker::FRAME_INFO.class, stack_walker::FRAME_INFO_FIELDS),
    (stack_walker::WALKER.class, stack_walker::WALKER_FIELDS),
];

/// The body of a native that has no work on this VM, such as `registerNatives`.
pub(crate) fn nothing_to_do(_: &mut ijen_runtime::Thread) -> Result<(), ijen_runtime::Thrown> {
    Ok(())
}

/// The body of a native that asks about a feature that this VM lacks.
pub(crate) fn absent(_: &mut ijen_runtime::Thread) -> Result<bool, ijen_runtime::Thrown> {
    Ok(false)
}
